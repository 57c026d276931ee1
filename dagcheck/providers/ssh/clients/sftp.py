"""paramiko's SFTP client, on the objects under `sftp://host/`.

A folder exists if something lies in it, if the world lists it, or if a task has made it.
"""

from __future__ import annotations

import errno
import posixpath
from collections.abc import Iterator
from pathlib import Path
from stat import S_IFDIR, S_IFREG
from typing import IO, Any, Self

from dagcheck.fakes.files.overlay import failure
from dagcheck.fakes.objects.missing import StoreClient, content_of, content_of_file
from dagcheck.fakes.objects.store import store
from dagcheck.fakes.partial import PartialFake
from dagcheck.providers.ssh.clients.sftp_file import SftpFile
from dagcheck.sandbox import current
from dagcheck.unknowns.placeholder import unknown_of


class Attributes(PartialFake):
    stands_for = "paramiko.SFTPAttributes"

    def __init__(self, filename: str, mode: int, size: int, modified: float) -> None:
        self.filename = filename
        self.st_mode = mode
        self.st_size = size
        self.st_mtime = self.st_atime = int(modified)


def _refusal(path: str, reason: str) -> OSError:
    """The protocol has only one code for all of these, so paramiko raises a plain `OSError`."""
    return OSError(f"Failure: {path} {reason}")


class SftpClient(StoreClient):
    stands_for = "paramiko.SFTPClient"
    only_others: tuple[str, ...] | None = (
        *("chmod", "chown", "from_transport", "get_channel", "logger", "readlink", "sock", "symlink"),
        *("truncate", "utime"),
    )

    def __init__(self, host: str) -> None:
        self._root = f"sftp://{host}"
        self._folder: str | None = None

    def url(self, path: str) -> str:
        return self._root + self.normalize(path)

    def is_folder(self, path: str) -> bool:
        """Unlike `stat`, it never marks the attempt."""
        return self.normalize(path) == "/" or store().is_folder(self.url(path))

    def normalize(self, path: str) -> str:
        if not (isinstance(path, str | bytes) or unknown_of(path)):
            raise TypeError(f"Expected unicode or bytes, got {type(path)}")
        text = path.decode() if isinstance(path, bytes) else str(path)
        return "/" + posixpath.normpath(posixpath.join(self._folder or "/", text)).lstrip("/")

    def chdir(self, path: str | None = None) -> None:
        if path is not None:
            self._require_folder(path)
        self._folder = None if path is None else self.normalize(path)

    def getcwd(self) -> str | None:
        return self._folder

    def stat(self, path: str) -> Attributes:
        name = posixpath.basename(self.normalize(path))
        if self.is_folder(path):
            return Attributes(name, S_IFDIR | 0o755, 0, current().started.timestamp())
        if found := store().find(self.url(path)):
            return Attributes(name, S_IFREG | 0o644, len(found.data), found.modified.timestamp())
        raise failure(errno.ENOENT, path)

    lstat = stat

    def listdir(self, path: str = ".") -> list[str]:
        folder = self.url(path).rstrip("/") + "/"
        store().under(folder)  # which marks the attempt if the folder may hold more
        if not self.is_folder(path):
            raise failure(errno.ENOENT, path)
        return store().names_in(folder)

    def listdir_attr(self, path: str = ".") -> list[Attributes]:
        return [self.stat(posixpath.join(path, name)) for name in self.listdir(path)]

    def listdir_iter(self, path: str = ".", read_aheads: int = 50) -> Iterator[Attributes]:
        return iter(self.listdir_attr(path))

    def open(self, filename: str, mode: str = "r", bufsize: int = -1) -> SftpFile:
        url = self.url(filename)
        if "r" in mode:
            return SftpFile(url, mode, self._read(filename))
        self._require_place_for(filename)
        if (earlier := store().peek(url)) and "x" in mode:
            raise _refusal(filename, "exists")
        return SftpFile(url, mode, earlier.data if earlier and "a" in mode else b"")

    file = open

    def get(self, remotepath: str, localpath: str, *_: object, **__: object) -> None:
        Path(localpath).write_bytes(self._read(remotepath))

    def getfo(self, remotepath: str, fl: IO[bytes], *_: object, **__: object) -> int:
        return fl.write(self._read(remotepath))

    def put(self, localpath: str, remotepath: str, *_: object, **__: object) -> Attributes:
        return self._write(remotepath, content_of_file(localpath))

    def putfo(self, fl: IO[Any], remotepath: str, *_: object, **__: object) -> Attributes:
        return self._write(remotepath, fl.read())

    def remove(self, path: str) -> None:
        self._read(path)
        store().remove(self.url(path))

    unlink = remove

    def rename(self, oldpath: str, newpath: str) -> None:
        self.stat(oldpath)
        if store().peek(self.url(newpath)) or self.is_folder(newpath):
            raise _refusal(newpath, "exists, and only posix_rename replaces a file")
        self.posix_rename(oldpath, newpath)

    def posix_rename(self, oldpath: str, newpath: str) -> None:
        if self.is_folder(oldpath):
            self.mkdir(newpath)
            for name in self.listdir(oldpath):
                self.posix_rename(posixpath.join(oldpath, name), posixpath.join(newpath, name))
            self.rmdir(oldpath)
        else:
            self._write(newpath, self._read(oldpath))
            store().remove(self.url(oldpath))

    def mkdir(self, path: str, mode: int = 0o777) -> None:
        if self.is_folder(path) or store().peek(self.url(path)):
            raise _refusal(path, "exists")
        self._require_place_for(path)
        store().make_folder(self.url(path))

    def rmdir(self, path: str) -> None:
        if self.listdir(path):
            raise _refusal(path, "is not empty")
        store().remove_folder(self.url(path))

    def close(self) -> None:
        """There is no connection to close."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _read(self, path: str) -> bytes:
        if self.is_folder(path):
            raise _refusal(path, "is a folder")
        return store().read(self.url(path))

    def _write(self, path: str, data: object) -> Attributes:
        self._require_place_for(path)
        store().write(self.url(path), content_of(data))
        return self.stat(path)

    def _require_place_for(self, path: str) -> None:
        if self.is_folder(path):
            raise _refusal(path, "is a folder")
        self._require_folder(posixpath.dirname(self.normalize(path)))

    def _require_folder(self, path: str) -> None:
        """A folder that the world may merely have left out is taken to exist."""
        if not self.is_folder(path) and store().is_certain():
            raise failure(errno.ENOENT, path)
