"""One store behind S3, GCS, SFTP and the rest, keyed by URL: the world's objects and the run's changes."""

from __future__ import annotations

import errno
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from dagcheck.fakes.content import described
from dagcheck.fakes.files import source_path
from dagcheck.fakes.files.overlay import failure, guess_absence, remedy
from dagcheck.model.observation import Observed
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.sandbox import Sandbox, current

SCHEME_ALIASES = {"s3a": "s3", "s3n": "s3", "gcs": "gs", "ssh": "sftp"}


def canonical(url: str) -> str:
    """`s3a://conn_id@bucket/key` and `s3://bucket/key` are one object."""
    scheme, _, rest = url.partition("://")
    return f"{SCHEME_ALIASES.get(scheme, scheme)}://{re.sub(r'^[^/]*@', '', rest)}"


@dataclass(frozen=True, slots=True)
class StoredObject:
    data: bytes
    modified: datetime
    headers: Mapping[str, Any] = field(default_factory=dict)  # by S3's names, such as `ContentType`

    @property
    def etag(self) -> str:
        from hashlib import md5

        return md5(self.data, usedforsecurity=False).hexdigest()


class ObjectStore:
    """The objects of one run. Asking for a missing one marks the attempt, unless its absence is a fact."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        files = sandbox.world.files
        self._described = {canonical(url): file for url, file in files.items() if "://" in url}
        self._changed: dict[str, StoredObject | None] = {}
        self.misses: list[Unknown] = []  # each time that nothing was found where something may well be

    def peek(self, url: str) -> StoredObject | None:
        """Give the object if it is there. Unlike `find`, this never marks the attempt."""
        url = canonical(url)
        if url in self._changed or not self._is_there(url):
            return self._changed.get(url)
        file = self._described[url]
        arrived = self._sandbox.started + timedelta(seconds=file.appears_after)
        if file.source is None:
            return StoredObject(file.text.encode(), arrived)
        with open(source_path(file.source), "rb") as source:
            return StoredObject(source.read(), arrived)

    def find(self, url: str) -> StoredObject | None:
        found, url = self.peek(url), canonical(url)
        self._sandbox.read(url)
        if found:  # A missing one is on record as an unknown.
            self._sandbox.observe(Observed.FILE_READ, url)
        if found is None and (url in self._changed or url not in self._described):
            self._mark_unless_certain(url, settled=url in self._changed, is_miss=True)
        return found

    def read(self, url: str) -> bytes:
        """Give the object's content, or raise `FileNotFoundError`."""
        if found := self.find(url):
            return found.data
        raise failure(errno.ENOENT, url)

    def under(self, prefix: str) -> list[str]:
        """List the URLs that start with `prefix`, in order."""
        prefix = canonical(prefix)
        found = [url for url in self._known_under(prefix) if self._is_there(url)]
        name = prefix if prefix[-1] == "/" else f"{prefix}..."
        self._mark_unless_certain(name, settled=self._is_listed(prefix), is_miss=not found)
        return found

    def is_unknown(self, prefix: str) -> bool:
        """Whether something that dagcheck does not know of may lie under the prefix. It never marks."""
        prefix = canonical(prefix)
        is_empty = not any(map(self._is_there, self._known_under(prefix)))
        return is_empty and not self.is_certain(settled=self._is_listed(prefix))

    def is_certain(self, *, settled: bool = False) -> bool:
        """Whether what the store lacks does not exist. `settled` says that the world lists the place."""
        return not self._sandbox.journal.opaque_upstream and (settled or self._sandbox.is_complete("files"))

    def is_folder(self, url: str) -> bool:
        """Whether anything lies, lay or will lie below it."""
        folder = f"{canonical(url).rstrip('/')}/"
        return any(known.startswith(folder) for known in (*self._described, *self._changed))

    def has_bucket(self, url: str) -> bool:
        """Whether the world or the run has used the bucket. Its absence is unknown, as an object's is."""
        return self.is_folder(url) or bool(self.under(f"{url}/"))

    def names_in(self, folder: str) -> list[str]:
        """List the objects and folders right inside a folder, as a file system would. It never marks."""
        folder = canonical(folder)
        rests = {url: url.removeprefix(folder) for url in self._known_under(folder)}
        return sorted(
            {rest.partition("/")[0] for url, rest in rests.items() if "/" in rest or self._is_there(url)}
        )

    def make_folder(self, url: str) -> None:
        url = canonical(url).rstrip("/")
        self._changed[f"{url}/"] = None
        self._sandbox.record("file", f"mkdir {url}", action="mkdir", path=url)

    def remove_folder(self, url: str) -> None:
        """Forget an empty folder, and the objects that once lay in it."""
        url = canonical(url).rstrip("/")
        for known in self._known_under(f"{url}/"):
            self._changed.pop(known, None)
            self._described.pop(known, None)
        self._changed[url] = None
        self._sandbox.record("file", f"rmdir {url}", action="rmdir", path=url)

    def write(self, url: str, data: bytes, headers: Mapping[str, Any] | None = None) -> None:
        url = canonical(url)
        bucket = "/".join(url.split("/")[:3])
        if self._sandbox.is_complete("files") and not url.startswith("sftp:") and not self.is_folder(bucket):
            caveat = f"The world does not list {bucket}/. A real write fails if that bucket does not exist"
            self._sandbox.journal.caveats.append(caveat)
        self._changed[url] = StoredObject(bytes(data), self._sandbox.clock.now, headers or {})
        self._sandbox.wrote(url)
        self._sandbox.record("file", f"write {url}", action="write", path=url, **described(bytes(data)))

    def remove(self, url: str) -> None:
        url = canonical(url)
        self._changed[url] = None
        self._sandbox.record("file", f"remove {url}", action="remove", path=url)

    def _is_there(self, url: str) -> bool:
        if url in self._changed:
            return self._changed[url] is not None
        file = self._described.get(url)
        return file is not None and url[-1] != "/" and self._sandbox.elapsed >= file.appears_after

    def _known_under(self, prefix: str) -> list[str]:
        return sorted(url for url in {*self._described, *self._changed} if url.startswith(prefix))

    def _is_listed(self, prefix: str) -> bool:
        in_listed_folder = any(url[-1] == "/" and prefix.startswith(url) for url in self._described)
        return in_listed_folder or bool(self._known_under(prefix))

    def _mark_unless_certain(self, url: str, *, settled: bool, is_miss: bool) -> None:
        if not self.is_certain(settled=settled):
            unknown = self._sandbox.mark(UnknownKind.FILE, url, remedy(url.removesuffix("...")))
            self.misses += [unknown] * is_miss
            guess_absence(self._sandbox)


def store() -> ObjectStore:
    return current().service(ObjectStore)
