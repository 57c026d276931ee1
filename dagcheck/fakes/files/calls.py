"""`os`'s functions on paths, with their own signatures, in terms of the overlay."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable
from os import access as access_real  # bound before they are patched
from os import chdir as chdir_real
from os import readlink as readlink_real
from typing import Any

from dagcheck.fakes.files.entries import Entries, Entry
from dagcheck.fakes.files.overlay import Overlay, failure

Path = int | str | bytes | os.PathLike[str] | os.PathLike[bytes]


def path_text(files: Overlay, path: Path | None, dir_fd: int | None = None) -> str:
    if isinstance(path, int):
        if path not in files.descriptors:
            raise failure(errno.EBADF, str(path))
        return files.descriptors[path]
    text = os.curdir if path is None else os.fsdecode(path)
    return text if dir_fd is None else os.path.join(path_text(files, dir_fd), text)


def stat(files: Overlay, path: Path, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> Any:
    if isinstance(path, int):
        return os.fstat(path)
    return files.stat(path_text(files, path, dir_fd), follow=follow_symlinks)


def lstat(files: Overlay, path: Path, *, dir_fd: int | None = None) -> Any:
    return stat(files, path, dir_fd=dir_fd, follow_symlinks=False)


def access(files: Overlay, path: Path, mode: int, *, dir_fd: int | None = None, **_: bool) -> bool:
    try:
        node = files.existing(path_text(files, path, dir_fd), only_testing=True)
    except OSError:
        return False
    return access_real(node.real, os.X_OK) if node.mode is None and mode & os.X_OK else node.permits(mode)


def listdir(files: Overlay, path: Path | None = None) -> list[Any]:
    names = files.listdir(path_text(files, path))
    return [os.fsencode(name) for name in names] if isinstance(path, bytes) else names


def scandir(files: Overlay, path: Path | None = None) -> Entries:
    folder = files.tree.absolute(path_text(files, path))
    prefix: Any = "" if isinstance(path, int) else os.fspath(path or os.curdir)
    names = listdir(files, path)
    return Entries(Entry(n, os.path.join(prefix, n), os.path.join(folder, os.fsdecode(n))) for n in names)


def open_(files: Overlay, path: Path, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
    return files.open(path_text(files, path, dir_fd), flags)


def mkdir(files: Overlay, path: Path, mode: int = 0o777, *, dir_fd: int | None = None) -> None:
    files.mkdir(path_text(files, path, dir_fd))


def remove(files: Overlay, path: Path, *, dir_fd: int | None = None) -> None:
    files.remove(path_text(files, path, dir_fd))


def rmdir(files: Overlay, path: Path, *, dir_fd: int | None = None) -> None:
    files.rmdir(path_text(files, path, dir_fd))


def rename(
    files: Overlay, src: Path, dst: Path, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None
) -> None:
    files.rename(path_text(files, src, src_dir_fd), path_text(files, dst, dst_dir_fd))


def link(
    files: Overlay,
    src: Path,
    dst: Path,
    *,
    src_dir_fd: int | None = None,
    dst_dir_fd: int | None = None,
    follow_symlinks: bool = True,
) -> None:
    files.link(path_text(files, src, src_dir_fd), path_text(files, dst, dst_dir_fd))


def symlink(
    files: Overlay, src: Path, dst: Path, target_is_directory: bool = False, *, dir_fd: int | None = None
) -> None:
    files.symlink(path_text(files, src), path_text(files, dst, dir_fd))


def readlink(files: Overlay, path: Path, *, dir_fd: int | None = None) -> str:
    name = path_text(files, path, dir_fd)
    made_here = files.tree.links.get(files.tree.canonical(name, follow=False))
    return made_here or readlink_real(files.existing(name, only_testing=True).real)


def truncate(files: Overlay, path: Path, length: int) -> None:
    with open(files.for_writing(path_text(files, path), os.O_WRONLY).real, "r+b") as file:
        file.truncate(length)


def chmod(files: Overlay, path: Path, mode: int, *, dir_fd: int | None = None, **_: bool) -> None:
    files.chmod(path_text(files, path, dir_fd), mode)


def utime(
    files: Overlay,
    path: Path,
    times: tuple[float, float] | None = None,
    *,
    ns: tuple[int, int] | None = None,
    dir_fd: int | None = None,
    follow_symlinks: bool = True,
) -> None:
    files.utime(path_text(files, path, dir_fd), ns[1] / 1e9 if ns else times[1] if times else None)


def chown(files: Overlay, path: Path, uid: int, gid: int, *, dir_fd: int | None = None, **_: bool) -> None:
    files.chown(path_text(files, path, dir_fd), uid, gid)


def accept(files: Overlay, path: Path, *_: object, dir_fd: int | None = None, **__: object) -> None:
    """Accept a change of extended attributes, which the overlay does not keep."""
    files.existing(path_text(files, path, dir_fd))


def listxattr(files: Overlay, path: Path | None = None, **_: bool) -> list[str]:
    files.existing(path_text(files, path))
    return []


def statvfs(files: Overlay, path: Path) -> Any:
    files.existing(path_text(files, path))
    return os.statvfs(files.tree.scratch())


def chdir(files: Overlay, path: Path) -> None:
    name = path_text(files, path)
    node = files.folder(name)
    files.tree.working_folder = files.tree.without_links(name)
    chdir_real(node.real)  # for imports and native code


CALLS: dict[str, Callable[..., Any]] = {
    "access": access,
    "chdir": chdir,
    "chmod": chmod,
    "chown": chown,
    "fchdir": chdir,
    "fchmod": chmod,
    "fchown": chown,
    "lchown": chown,
    "link": link,
    "listdir": listdir,
    "listxattr": listxattr,
    "lstat": lstat,
    "mkdir": mkdir,
    "open": open_,
    "readlink": readlink,
    "remove": remove,
    "removexattr": accept,
    "rename": rename,
    "replace": rename,
    "rmdir": rmdir,
    "scandir": scandir,
    "setxattr": accept,
    "stat": stat,
    "statvfs": statvfs,
    "symlink": symlink,
    "truncate": truncate,
    "unlink": remove,
    "utime": utime,
}
