"""Google's client for Cloud Storage, on the store. Options that change no object are ignored."""

from __future__ import annotations

import io
import mimetypes
import os
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import IO, Any, Self

from dagcheck.fakes.objects import StoredObject, store
from dagcheck.fakes.objects.listing import glob_pattern, listing
from dagcheck.fakes.objects.missing import StoreClient, content_of, content_of_file
from dagcheck.fakes.objects.streams import Upload, open_object
from dagcheck.fakes.partial import PartialFake, leave_the_rest_unknown, unmodelled, unmodelled_once_used
from dagcheck.model.regex import regex
from dagcheck.providers.google.clients.errors import google_error
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT, unknown_of

# What is kept with an object: each attribute of a blob, with the store's name for it.
HEADERS = {
    "cache_control": "CacheControl",
    "content_disposition": "ContentDisposition",
    "content_encoding": "ContentEncoding",
    "content_type": "ContentType",
    "metadata": "Metadata",
}
BUCKET_NAME = regex(r"[^\W_](.*[^\W_])?")  # all that the client checks
MOST_COMPOSED_AT_ONCE = 32


class Blob(StoreClient):
    """An object. Its size, dates and hash are None until it has been listed, reloaded or uploaded."""

    stands_for = "google.cloud.storage.Blob"
    lookalikes = ("path", "update")
    cache_control = content_disposition = content_encoding = content_type = metadata = None
    md5_hash: Any = None
    size: Any = None
    time_created: Any = None
    updated: Any = None

    def __init__(self, name: str, bucket: Bucket, *_: object, **__: object) -> None:
        if not (isinstance(name, str | bytes) or unknown_of(name)):
            raise ValueError(f"{name!r} could not be converted to unicode")
        self.name = name.decode() if isinstance(name, bytes) else str(name)
        self.bucket = bucket

    @classmethod
    def from_uri(cls, uri: str, client: object = None) -> Self:
        scheme, _separator, path = str(uri).partition("://")
        if scheme != "gs":
            raise ValueError("URI pattern must be gs://bucket/object")
        bucket, _slash, name = path.partition("/")
        return cls(name, Bucket(client, bucket))

    from_string = from_uri

    @property
    def _url(self) -> str:
        return f"gs://{self.bucket.name}/{self.name}"

    def _existing(self) -> StoredObject:
        if found := store().find(self._url):
            return found
        raise google_error("NotFound", f"No such object: {self.bucket.name}/{self.name}")

    def _headers(self) -> dict[str, Any]:
        given = {field: vars(self).get(name) for name, field in HEADERS.items()}
        return {field: value for field, value in given.items() if unknown_of(value) or value}

    def _write(self, data: bytes, content_type: object, if_generation_match: object) -> None:
        if if_generation_match == 0 and store().peek(self._url):
            raise google_error("PreconditionFailed", f"{self._url} exists already")
        headers = self._headers() | {"ContentType": content_type}
        store().write(f"{self.bucket.dagcheck_url()}/{self.name}", data, headers)
        self.reload()

    def exists(self, *_: object, **__: object) -> bool:
        return store().find(self._url) is not None

    def reload(self, *_: object, **__: object) -> None:
        found = self._existing()
        known = {"ContentType": unmodelled_once_used("the content type of an object"), **found.headers}
        vars(self).update({name: known.get(field) for name, field in HEADERS.items()})
        self.size, self.md5_hash = len(found.data), b64encode(bytes.fromhex(found.etag)).decode()
        self.updated = self.time_created = found.modified

    def patch(self, *_: object, **__: object) -> None:
        found = self._existing()
        store().write(self._url, found.data, {**found.headers, **self._headers()})

    def delete(self, *_: object, **__: object) -> None:
        self._existing()
        store().remove(self._url)

    def download_as_bytes(
        self,
        client: object = None,
        start: int | None = None,
        end: int | None = None,
        *_: object,
        **__: object,
    ) -> bytes:
        return self._existing().data[start : None if end is None else end + 1]

    download_as_string = download_as_bytes

    def download_as_text(self, *args: Any, encoding: str | None = None, **kwargs: Any) -> str:
        return self.download_as_bytes(*args, **kwargs).decode(encoding or "utf-8")

    def download_to_file(self, file_obj: IO[bytes], *args: Any, **kwargs: Any) -> None:
        file_obj.write(self.download_as_bytes(*args, **kwargs))

    def download_to_filename(self, filename: str, *args: Any, **kwargs: Any) -> None:
        Path(filename).write_bytes(self.download_as_bytes(*args, **kwargs))

    def upload_from_string(
        self, data: Any, content_type: str | None = "text/plain", *_: object, **options: Any
    ) -> None:
        if not (isinstance(data, str | bytes) or unknown_of(data)):
            raise TypeError(f"{type(data).__name__} could not be converted to bytes")
        self._write(content_of(data), content_type, options.get("if_generation_match"))

    def upload_from_file(
        self,
        file_obj: IO[Any],
        rewind: bool = False,
        size: int | None = None,
        content_type: str | None = None,
        *_: object,
        **options: Any,
    ) -> None:
        if rewind:
            file_obj.seek(0)
        elif size is None and not unknown_of(file_obj) and file_obj.tell():
            raise ValueError("Stream must be at beginning.")
        content_type = content_type or self.content_type or "application/octet-stream"
        self._write(content_of(file_obj.read()), content_type, options.get("if_generation_match"))

    def upload_from_filename(
        self, filename: str, content_type: str | None = None, *_: object, **options: Any
    ) -> None:
        data = content_of_file(filename)
        usual = mimetypes.types_map.get(os.path.splitext(str(filename))[1], "application/octet-stream")
        self._write(data, content_type or self.content_type or usual, options.get("if_generation_match"))

    def open(
        self,
        mode: str = "r",
        chunk_size: object = None,
        ignore_flush: object = None,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
        **options: Any,
    ) -> IO[Any]:
        if mode not in ("r", "rb", "rt", "w", "wb", "wt"):
            raise NotImplementedError(
                "Supported modes strings are 'r', 'rb', 'rt', 'w', 'wb', and 'wt' only."
            )
        if "r" in mode:
            self._existing()
            return open_object(self._url, mode, encoding, newline)
        stated = {"ContentType": options["content_type"]} if "content_type" in options else {}
        stream = Upload(self._url, self._headers() | stated)
        return stream if "b" in mode else io.TextIOWrapper(stream, encoding or "utf-8", errors, newline)

    def rewrite(self, source: Blob, *_: object, **__: object) -> tuple[None, int, int]:
        found = source._existing()
        store().write(self._url, found.data, found.headers)
        self.reload()
        return None, self.size, self.size

    def compose(self, sources: list[Blob], *_: object, **options: Any) -> None:
        if not 0 < len(sources) <= MOST_COMPOSED_AT_ONCE:
            raise google_error(
                "BadRequest", f"It takes from 1 to {MOST_COMPOSED_AT_ONCE} sources, not {len(sources)}"
            )
        data = b"".join(source._existing().data for source in sources)
        self._write(data, self.content_type, options.get("if_generation_match"))


class Blobs(PartialFake):
    """A listing. It can be iterated once, and it knows its `prefixes` only after that."""

    stands_for = "the iterator over a bucket's blobs"

    def __init__(self, blobs: list[Blob], prefixes: list[str]) -> None:
        self._blobs, self._prefixes = iter(blobs), prefixes
        self._is_started = False
        self.prefixes: set[str] = set()
        self.next_page_token = None

    def __iter__(self) -> Iterable[Blob]:
        if self._is_started:
            raise ValueError("Iterator has already started")
        self._is_started = True
        self.prefixes.update(self._prefixes)
        return self._blobs

    def __next__(self) -> Blob:
        self.prefixes.update(self._prefixes)
        return next(self._blobs)


class Bucket(StoreClient):
    stands_for = "google.cloud.storage.Bucket"
    lookalikes = ()

    def __init__(self, client: object, name: Any = None, *_: object, **__: object) -> None:
        if isinstance(name, str) and not (BUCKET_NAME.fullmatch(name) or UNKNOWN_TEXT.search(name)):
            raise ValueError(f"Bucket names must start and end with a number or letter, unlike {name!r}")
        self.client = client
        self.name = self.id = name

    def dagcheck_url(self) -> str:
        """Give the bucket's URL. A name with a slash cannot be a bucket's."""
        if "/" in str(self.name):
            raise google_error(
                "NotFound", f"No bucket {self.name!r}: give its name alone, with no gs:// or folder"
            )
        return f"gs://{self.name}"

    def blob(self, blob_name: str, *_: object, **__: object) -> Blob:
        return Blob(blob_name, self)

    def get_blob(self, blob_name: str, *_: object, **__: object) -> Blob | None:
        blob = self.blob(blob_name)
        if not blob.exists():
            return None
        blob.reload()
        return blob

    def list_blobs(
        self,
        max_results: int | None = None,
        page_token: object = None,
        prefix: str | None = None,
        delimiter: str | None = None,
        *_: object,
        **options: Any,
    ) -> Any:
        if any(map(options.get, ("start_offset", "end_offset", "versions"))):
            return unmodelled("a listing with offsets or versions")
        names, prefixes = listing(self.dagcheck_url(), prefix and str(prefix), delimiter)
        if glob := options.get("match_glob"):
            names = list(filter(glob_pattern(glob).fullmatch, names))
        return Blobs(list(filter(None, map(self.get_blob, names[:max_results]))), prefixes)

    def copy_blob(
        self, blob: Blob, destination_bucket: Bucket, new_name: str | None = None, *_: object, **__: object
    ) -> Blob:
        copy = destination_bucket.blob(new_name or blob.name)
        copy.rewrite(blob)
        return copy

    def rename_blob(self, blob: Blob, new_name: str, *_: object, **__: object) -> Blob:
        copy = self.copy_blob(blob, self, new_name)
        if new_name != blob.name:
            blob.delete()
        return copy

    def delete_blob(self, blob_name: str, *_: object, **__: object) -> None:
        self.blob(blob_name).delete()

    def delete_blobs(
        self, blobs: Iterable[Blob | str], on_error: Any = None, *_: object, **__: object
    ) -> None:
        for given in blobs:
            blob = self.blob(given) if isinstance(given, str) else given
            if on_error and not blob.exists():
                on_error(given)
            else:
                blob.delete()

    def exists(self, *_: object, **__: object) -> bool:
        return store().has_bucket(f"gs://{self.name}")

    def create(self, *_: object, **__: object) -> None:
        store().make_folder(f"gs://{self.name}")


class Client(StoreClient):
    stands_for = "google.cloud.storage.Client"
    lookalikes = ()

    def __init__(self, project: str | None = None, *_: object, **__: object) -> None:
        if project:
            self.project = project

    @classmethod
    def from_service_account_json(cls, *_: object, **__: object) -> Self:
        """No credential is read."""
        return cls()

    from_service_account_info = create_anonymous_client = from_service_account_json

    def bucket(self, bucket_name: str, *_: object, **__: object) -> Bucket:
        return Bucket(self, bucket_name)

    def get_bucket(self, bucket_or_name: Bucket | str, *_: object, **__: object) -> Bucket:
        return bucket_or_name if isinstance(bucket_or_name, Bucket) else self.bucket(bucket_or_name)

    def create_bucket(self, bucket_or_name: Bucket | str, *_: object, **__: object) -> Bucket:
        bucket = self.get_bucket(bucket_or_name)
        bucket.create()
        return bucket

    def list_blobs(self, bucket_or_name: Bucket | str, *args: Any, **kwargs: Any) -> Any:
        return self.get_bucket(bucket_or_name).list_blobs(*args, **kwargs)

    def close(self) -> None:
        """There is no connection to close."""


def patch_storage(storage: ModuleType) -> None:
    vars(storage).update(Blob=Blob, Bucket=Bucket, Client=Client)


def fill_storage(storage: ModuleType) -> None:
    patch_storage(storage)
    leave_the_rest_unknown(storage)
