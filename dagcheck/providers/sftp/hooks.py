"""`SFTPHook`. Its files are `sftp://HOST/PATH`, by the connection's host."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from fnmatch import filter as matching
from io import BytesIO
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import Any

from dagcheck.fakes.objects import store
from dagcheck.providers.sftp import versions
from dagcheck.providers.ssh.clients.sftp import Attributes, SftpClient
from dagcheck.providers.ssh.hooks import SSHHook, remote_host
from dagcheck.standin.exceptions import AirflowException

Visit = Callable[[str], object]


def sftp_hook(task: object) -> SFTPHook:
    hook = SFTPHook()
    hook.remote_host = remote_host(task)
    return hook


class SFTPHook(SSHHook):
    def get_conn(self) -> Any:
        if "_client" not in vars(self):
            self._client = SftpClient(remote_host(self))
            if not versions.CLIENT_IS_PARAMIKOS:
                self._client.only_others = None
        return self._client

    conn = property(get_conn, lambda hook, client: None)

    @contextmanager
    def get_managed_conn(self) -> Iterator[SftpClient]:
        yield self.get_conn()

    def close_conn(self) -> None:
        vars(self).pop("_client", None)

    def list_directory(self, path: str, recursive: bool = False) -> list[str] | None:
        try:
            if recursive:
                return sorted(posixpath.relpath(file, path) for file in self.get_tree_map(path)[0])
            return list(self.get_conn().listdir(path))
        except OSError:
            if versions.MISSING_FOLDER_LISTS_AS_NONE:
                return None
            raise

    def list_directory_with_attr(self, path: str) -> list[Attributes]:
        return list(self.get_conn().listdir_attr(path))

    def describe_directory(self, path: str) -> dict[str, dict[str, object]]:
        return {
            entry.filename: {
                "size": entry.st_size,
                "type": "dir" if S_ISDIR(entry.st_mode) else "file",
                "modify": _stamp(entry.st_mtime),
            }
            for entry in self.list_directory_with_attr(path)
        }

    def walktree(
        self, path: str, fcallback: Visit, dcallback: Visit, ucallback: Visit, recurse: bool = True
    ) -> None:
        for entry in self.list_directory_with_attr(path):
            inner, is_folder = posixpath.join(path, entry.filename), S_ISDIR(entry.st_mode)
            (dcallback if is_folder else fcallback)(inner)
            if is_folder and recurse:
                self.walktree(inner, fcallback, dcallback, ucallback)

    def get_tree_map(
        self, path: str, prefix: str | None = None, delimiter: str | None = None
    ) -> tuple[list[str], ...]:
        """Give the files, the folders and the other entries whose paths start and end as asked."""
        found: tuple[list[str], ...] = ([], [], [])
        self.walktree(path, found[0].append, found[1].append, found[2].append)
        return tuple(
            [each for each in paths if each.startswith(prefix or "") and each.endswith(delimiter or "")]
            for paths in found
        )

    def get_files_by_pattern(self, path: str, fnmatch_pattern: str) -> list[str]:
        return matching(self.get_conn().listdir(path), fnmatch_pattern)

    def get_file_by_pattern(self, path: str, fnmatch_pattern: str) -> str:
        names: Any = self.list_directory(path)
        return next(iter(matching(names, fnmatch_pattern)), "")

    def _mode(self, path: str) -> int:
        with suppress(OSError):
            return int(self.get_conn().stat(path).st_mode)
        return 0

    def path_exists(self, path: str) -> bool:
        return bool(self._mode(path))

    def isdir(self, path: str) -> bool:
        return S_ISDIR(self._mode(path))

    def isfile(self, path: str) -> bool:
        return S_ISREG(self._mode(path))

    def get_mod_time(self, path: str) -> str:
        return _stamp(self.get_conn().stat(path).st_mtime)

    def mkdir(self, path: str, mode: int = 0o777) -> None:
        self.get_conn().mkdir(path)

    def create_directory(self, path: str, mode: int = 0o777) -> None:
        client = self.get_conn()
        if store().peek(client.url(path)):
            raise AirflowException(f"{path} already exists and is a file")
        if not client.is_folder(path):
            if store().is_certain():  # otherwise the folders above it are taken to exist
                self.create_directory(posixpath.dirname(client.normalize(path)))
            client.mkdir(path)

    def delete_directory(self, path: str, include_files: bool = False) -> None:
        files, folders, _ = self.get_tree_map(path) if include_files else ([], [], [])
        for file in files:
            self.delete_file(file)
        for folder in (*reversed(folders), path):
            self.get_conn().rmdir(folder)

    def delete_file(self, path: str) -> None:
        self.get_conn().remove(path)

    def retrieve_file(self, remote_full_path: str, local_full_path: Any, prefetch: bool = True) -> None:
        fetch = self.get_conn().getfo if hasattr(local_full_path, "write") else self.get_conn().get
        fetch(remote_full_path, local_full_path)

    def store_file(self, remote_full_path: str, local_full_path: Any, confirm: bool = True) -> None:
        send = self.get_conn().putfo if isinstance(local_full_path, BytesIO) else self.get_conn().put
        send(local_full_path, remote_full_path)

    def retrieve_directory(
        self, remote_full_path: str, local_full_path: str, *_: object, **__: object
    ) -> None:
        files, folders, _others = self.get_tree_map(remote_full_path)
        try:
            os.makedirs(local_full_path)
        except FileExistsError:
            raise AirflowException(f"{local_full_path} already exists") from None
        for folder in folders:
            Path(local_full_path, posixpath.relpath(folder, remote_full_path)).mkdir()
        for file in files:
            self.retrieve_file(file, Path(local_full_path, posixpath.relpath(file, remote_full_path)))

    def store_directory(self, remote_full_path: str, local_full_path: str, *_: object, **__: object) -> None:
        if self.get_conn().is_folder(remote_full_path):
            raise AirflowException(f"{remote_full_path} already exists")
        for folder, _folders, files in os.walk(local_full_path):
            remote = posixpath.join(remote_full_path, Path(folder).relative_to(local_full_path).as_posix())
            self.create_directory(remote)
            for name in files:
                self.store_file(posixpath.join(remote, name), Path(folder, name))

    retrieve_directory_concurrently = retrieve_directory
    store_directory_concurrently = store_directory


def _stamp(modified: float) -> str:
    return f"{datetime.fromtimestamp(modified):%Y%m%d%H%M%S}"
