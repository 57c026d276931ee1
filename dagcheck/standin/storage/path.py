"""`ObjectStoragePath`: pathlib's interface to the store, or to local files for `file://` and bare paths."""

from __future__ import annotations

import os
import posixpath
import shutil
from collections.abc import Iterator
from functools import total_ordering
from itertools import chain
from pathlib import Path, PurePosixPath
from stat import S_IFDIR, S_IFREG
from typing import IO, Any

from dagcheck.fakes.files import overlay
from dagcheck.fakes.objects import store
from dagcheck.fakes.objects.listing import glob_pattern, listing
from dagcheck.fakes.objects.streams import open_object
from dagcheck.fakes.partial import unmodelled

LOCAL = ("", "file", "local")
READ_FROM_THE_PATH = frozenset({"name", "stem", "suffix", "suffixes", "parts", "match"})


@total_ordering
class ObjectStoragePath:
    def __init__(
        self, *parts: object, protocol: str | None = None, conn_id: str | None = None, **_: object
    ) -> None:
        scheme, _separator, path = str(parts[0] if parts else "").rpartition("://")
        user, at, bucket_onwards = path.partition("@")
        has_user = bool(scheme and at and "/" not in user)
        self.protocol = protocol or scheme
        self.conn_id = conn_id or (user if has_user else None)
        self._pure = PurePosixPath(bucket_onwards if has_user else path, *map(str, parts[1:]))

    def _at(self, path: object) -> ObjectStoragePath:
        return ObjectStoragePath(path, protocol=self.protocol, conn_id=self.conn_id)

    def dagcheck_from_text(self, rendered: object) -> ObjectStoragePath:
        return ObjectStoragePath(rendered)

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("_", "dagcheck_")) or name == "template_fields":
            raise AttributeError(name)
        if name in READ_FROM_THE_PATH:
            return getattr(self._pure, name)
        return unmodelled(f"ObjectStoragePath.{name}")

    def __str__(self) -> str:
        user = f"{self.conn_id}@" if self.conn_id else ""
        root = "/" if self.bucket and not self.key else ""
        return f"{self.protocol}://{user}{self.path}{root}" if self.protocol else self.path

    __fspath__ = as_uri = as_posix = __str__

    def __repr__(self) -> str:
        return f"ObjectStoragePath({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ObjectStoragePath) and str(self) == str(other)

    def __lt__(self, other: ObjectStoragePath) -> bool:
        return self._pure < other._pure

    def __hash__(self) -> int:
        return hash(str(self))

    def __truediv__(self, other: object) -> ObjectStoragePath:
        return self.joinpath(other)

    def joinpath(self, *others: object) -> ObjectStoragePath:
        parts = [str(other) for other in others]
        if not self._is_local and any(part.startswith("/") for part in parts):
            unmodelled("a key with two slashes in a row")
            parts = [part.lstrip("/") for part in parts]
        return self._at(self._pure.joinpath(*parts))

    def with_name(self, name: str) -> ObjectStoragePath:
        return self._at(self._pure.with_name(name))

    def with_suffix(self, suffix: str) -> ObjectStoragePath:
        return self._at(self._pure.with_suffix(suffix))

    @property
    def parent(self) -> ObjectStoragePath:
        return self._at(self._pure.parent) if self.key else self

    @property
    def path(self) -> str:
        return str(self._pure)

    @property
    def bucket(self) -> str:
        return "" if self._is_local else self.path.partition("/")[0]

    container = bucket

    @property
    def key(self) -> str:
        return self.path.removeprefix(self.bucket).lstrip("/")

    @property
    def _is_local(self) -> bool:
        return self.protocol in LOCAL

    @property
    def _url(self) -> str:
        return f"{self.protocol}://{self.path}"

    def is_dir(self) -> bool:
        return os.path.isdir(self.path) if self._is_local else store().is_folder(self._url)

    def is_file(self) -> bool:
        if self._is_local:
            return os.path.isfile(self.path)
        return not self.is_dir() and store().find(self._url) is not None

    def exists(self) -> bool:
        return self.is_dir() or self.is_file()

    def stat(self) -> os.stat_result:
        if self._is_local:
            return os.stat(self.path)
        mode, size = (S_IFDIR, 0) if self.is_dir() else (S_IFREG, len(self.read_bytes()))
        modified = int(found.modified.timestamp()) if (found := store().peek(self._url)) else 0
        return os.stat_result((mode, 0, 0, 1, 0, 0, size, modified, modified, modified))

    def size(self) -> int:
        return self.stat().st_size

    def open(
        self, mode: str = "r", encoding: str | None = None, newline: str | None = None, **_: object
    ) -> IO[Any]:
        if self._is_local:
            return Path(self.path).open(mode, encoding=encoding, newline=newline)
        return open_object(self._url, mode, encoding, newline)

    def read_bytes(self) -> Any:
        with self.open("rb") as file:
            return file.read()

    def read_text(self, encoding: str | None = None) -> Any:
        with self.open(encoding=encoding) as file:
            return file.read()

    def write_bytes(self, data: bytes) -> int:
        with self.open("wb") as file:
            return file.write(data)

    def write_text(self, data: str, encoding: str | None = None) -> int:
        with self.open("w", encoding) as file:
            return file.write(data)

    def touch(self, mode: int = 0o666, exist_ok: bool = True) -> None:
        self.open("ab" if exist_ok else "xb").close()

    def mkdir(self, mode: int = 0o777, parents: bool = False, exist_ok: bool = False) -> None:
        if self._is_local:
            Path(self.path).mkdir(mode, parents, exist_ok)
        elif not self.is_dir():
            store().make_folder(self._url)

    def unlink(self, missing_ok: bool = False) -> None:
        if self._is_local:
            Path(self.path).unlink(missing_ok)
        elif missing_ok or self.is_file():
            store().remove(self._url)
        else:
            raise FileNotFoundError(str(self))

    def rmdir(self, recursive: bool = True) -> None:
        if self._is_local:
            shutil.rmtree(self.path)
        else:
            for url in store().under(f"{self._url}/"):
                store().remove(url)

    def iterdir(self) -> Iterator[ObjectStoragePath]:
        names = os.listdir(self.path) if self._is_local else chain(*listing(self._url, "", "/"))
        return (self / name for name in sorted(names))

    def glob(self, pattern: str) -> Iterator[ObjectStoragePath]:
        if self._is_local:
            return map(self._at, sorted(Path(self.path).glob(pattern)))
        keys = listing(self._url).keys
        names = {str(above) for key in keys for above in (key, *PurePosixPath(key).parents[:-1])}
        return (self / name for name in sorted(names) if glob_pattern(pattern).fullmatch(name))

    def rglob(self, pattern: str) -> Iterator[ObjectStoragePath]:
        return self.glob(f"**/{pattern}")

    def copy(self, dst: object, recursive: bool = False, **_: object) -> None:
        target = ObjectStoragePath(dst)
        if recursive and self.is_dir():
            for file in filter(ObjectStoragePath.is_file, self.rglob("*")):
                copy = target / posixpath.relpath(file.path, self.path)
                if copy._is_local:
                    copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(file.read_bytes())
        else:
            (target / self.name if target._is_known_folder() else target).write_bytes(self.read_bytes())

    def _is_known_folder(self) -> bool:
        """Say whether this is a folder, and mark no unknown for a file that is about to be written."""
        return overlay().is_folder(self.path) if self._is_local else self.is_dir()

    def move(self, path: object, recursive: bool = False, **_: object) -> None:
        self.copy(path, recursive)
        (self.rmdir if self.is_dir() else self.unlink)()

    def rename(self, target: object) -> ObjectStoragePath:
        self.move(target, recursive=True)
        return ObjectStoragePath(target)

    replace = rename

    def serialize(self) -> dict[str, Any]:
        return {"path": str(self), "conn_id": self.conn_id, "kwargs": {}}

    @classmethod
    def deserialize(cls, data: dict[str, Any], version: int) -> ObjectStoragePath:
        return cls(data["path"], conn_id=data["conn_id"])
