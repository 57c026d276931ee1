"""What boto3's S3 client gives back: answers, the bodies of objects, and the pages of listings."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

from dagcheck.fakes.objects.missing import or_unknown
from dagcheck.fakes.partial import PartialFake, unmodelled
from dagcheck.unknowns.placeholder import unknown_of

PAGE_SIZE = 1000
CHUNK_SIZE = 1024
# The real answer may have these fields. They depend on the bucket's settings or on the request.
UNKNOWN_FIELDS = (
    *("ArchiveStatus", "BucketKeyEnabled", "BucketRegion", "Checksum", "CopySourceVersionId", "DeleteMarker"),
    *("Expiration", "Expires", "HostId", "HTTPHeaders", "ObjectLock", "Owner", "PartsCount", "Replication"),
    *("RequestId", "Restore", "ServerSideEncryption", "SSE", "TagCount", "VersionId"),
)


class Answer(dict[str, Any]):
    """A field that the real answer may have, and this one lacks, is an unknown."""

    def __missing__(self, field: str) -> Any:
        if not str(field).startswith(UNKNOWN_FIELDS):
            raise KeyError(field)
        return unmodelled(f"the {field} in S3's answer")

    def get(self, field: str, default: Any = None) -> Any:
        return self[field] if field in self or str(field).startswith(UNKNOWN_FIELDS) else default


def answer(status: int = 200, **fields: Any) -> Answer:
    return Answer(ResponseMetadata=Answer(HTTPStatusCode=status, RetryAttempts=0), **fields)


class StreamingBody(io.IOBase):
    """An object's content. It can be read once, and iterating over it gives chunks, not lines."""

    def __init__(self, data: bytes) -> None:
        self._raw_stream = io.BytesIO(data)

    def readable(self) -> bool:
        return True

    def read(self, amt: int | None = None) -> bytes:
        return self._raw_stream.read(amt)

    def readinto(self, b: Any) -> int:
        return self._raw_stream.readinto(b)

    def readlines(self, hint: int = -1) -> list[bytes]:
        return self._raw_stream.readlines(hint)

    def tell(self) -> int:
        return self._raw_stream.tell()

    def iter_chunks(self, chunk_size: int = CHUNK_SIZE) -> Iterator[bytes]:
        return iter(lambda: self.read(chunk_size), b"")

    def iter_lines(self, chunk_size: int = CHUNK_SIZE, keepends: bool = False) -> Iterator[bytes]:
        return iter(self.read().splitlines(keepends))

    def set_socket_timeout(self, timeout: float) -> None:
        """There is no socket."""

    def __iter__(self) -> Iterator[bytes]:
        return self.iter_chunks()

    def __next__(self) -> bytes:
        return next(self.iter_chunks())

    next = __next__

    def __enter__(self) -> Any:
        """botocore hands out the stream beneath it here, which does iterate by lines."""
        return self._raw_stream


class Paginator(PartialFake):
    stands_for = "boto3's paginator"

    def __init__(self, list_page: Callable[..., Answer], token_name: str) -> None:
        self._list_page = list_page
        self._token_name = token_name

    def paginate(self, *, PaginationConfig: dict[str, Any] | None = None, **request: Any) -> Pages:
        return Pages(self, PaginationConfig or {}, request)

    def pages(self, limits: dict[str, Any], request: dict[str, Any]) -> Iterator[Answer]:
        left, token = int(limits.get("MaxItems") or 0) or float("inf"), limits.get("StartingToken")
        while left > 0:
            size = min(int(limits.get("PageSize") or request.get("MaxKeys") or PAGE_SIZE), left)
            page = self._list_page(
                **request | {"MaxKeys": size} | ({self._token_name: token} if token else {})
            )
            yield page
            left = left - len(page.get("Contents", ())) if page["IsTruncated"] else 0
            token = page.get(f"Next{self._token_name}")


class Pages(PartialFake):
    """Each iteration lists the bucket anew."""

    stands_for = "boto3's page iterator"

    def __init__(self, paginator: Paginator, limits: dict[str, Any], request: dict[str, Any]) -> None:
        self._pages = partial(paginator.pages, limits, request)

    def _read(self) -> list[Answer]:
        pages: list[Answer] = or_unknown(list, self._pages())
        return pages

    def __iter__(self) -> Iterator[Answer]:
        return iter(self._read())

    def search(self, expression: str) -> Iterator[Any]:
        query = import_module("jmespath").compile(expression)
        for page in self:
            found = page if unknown_of(page) else query.search(page)
            yield from found if isinstance(found, list) else [found]

    def build_full_result(self) -> Any:
        if unknown_of(pages := self._read()):
            return pages
        lists = {
            name: [each for page in pages for each in page.get(name, ())]
            for name in ("Contents", "CommonPrefixes")
        }
        return {name: entries for name, entries in lists.items() if entries} | {"Prefix": pages[0]["Prefix"]}
