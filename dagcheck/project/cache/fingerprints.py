"""Short texts that change whenever something that an answer depends on does."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import escape, glob
from hashlib import sha256
from math import inf
from stat import S_ISDIR, S_ISLNK, S_ISREG

from dagcheck.model.encoding import encode
from dagcheck.model.setup import Setup
from dagcheck.sandbox.user_code import DAGCHECK
from dagcheck.worker.host.launcher import borrowed_folders, user_cache
from dagcheck.worker.isolation.import_graph import PACKAGE_FOLDERS

LARGE = 4 * 1024 * 1024  # bytes. Such a file is known by its times instead, of which ctime cannot be set
COARSEST_CLOCK_NS = 2 * 10**9  # On some file systems, edits this far apart get the same time.
INSTALL_RECORDS = (".dist-info", ".egg-info", ".egg-link", ".pth")


def of_file(path: str) -> str:
    """The fingerprint of whatever is at the path: a file, a folder, a link, or nothing."""
    try:
        status = os.lstat(path)
        if S_ISLNK(status.st_mode):
            target = os.path.realpath(path, strict=True)
            return f"link to {os.fsencode(target)!r}, {of_file(target)}"
        if S_ISDIR(status.st_mode) and os.path.basename(os.path.dirname(path)) in PACKAGE_FOLDERS:
            return _of_package(path)
        if not S_ISREG(status.st_mode):
            return f"mode {status.st_mode:o}"
        if status.st_size > LARGE:
            return f"{status.st_size} bytes, {status.st_mtime_ns}, {status.st_ctime_ns}"
        with open(path, "rb", buffering=0) as file:
            return f"{status.st_mode:o} {sha256(file.read()).hexdigest()}"
    except (OSError, ValueError) as error:
        return type(error).__name__


def stamp(path: str, now_ns: float = inf) -> int | None:
    """A number that every change of a plain file changes. As in git, a file that is too young has none."""
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return None
    if not S_ISREG(status.st_mode) or status.st_ctime_ns > now_ns - COARSEST_CLOCK_NS:
        return None
    return hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _of_package(folder: str) -> str:
    """An installed package is too large to read, so an edit in it shows by the times of its files."""
    return _digest(_files_below(folder))


def of_listing(folder: str) -> str:
    try:
        return sha256(os.fsencode("/".join(sorted(os.listdir(folder))))).hexdigest()
    except OSError as error:
        return type(error).__name__


def changed_since(path: str, moment_ns: int) -> bool:
    """Whether the file changed after that moment. If it is missing, its folder's time tells."""
    for candidate in (path, os.path.dirname(path)):
        with suppress(OSError, ValueError):
            status = os.lstat(candidate)
            target = os.stat(candidate) if S_ISLNK(status.st_mode) else status
            return max(status.st_ctime_ns, target.st_ctime_ns) > moment_ns
    return False


def on_disk(path: str) -> str:
    """The file that holds the path's content. For a member of a zip archive, that is the archive."""
    archive, found, _ = path.partition(".zip" + os.sep)
    return archive + ".zip" if found and os.path.isfile(archive + ".zip") else path


def of_installation(setup: Setup) -> bytes:
    """Everything that is the same for all of a pool's jobs: settings, interpreter, packages, dagcheck."""
    python = setup.python or sys.executable
    prefix = escape(os.path.dirname(os.path.dirname(python)))
    libraries = glob(f"{prefix}/lib/python*/*-packages")
    libraries += glob(f"{escape(user_cache())}/cp*") if setup.python else []
    return encode(
        [
            setup,
            [of_file(file) for file in (*setup.fakes, *setup.rules.custom)],
            sys.version,
            _digest([python, *_install_records({*libraries, *borrowed_folders()}), *_own_sources()]),
        ]
    )


def _install_records(folders: set[str]) -> Iterator[str]:
    for folder in filter(os.path.isdir, folders):
        yield from (
            os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(INSTALL_RECORDS)
        )


def _own_sources() -> Iterator[str]:
    """In a checkout, dagcheck changes without a new version."""
    if "site-packages" not in DAGCHECK.split(os.sep):
        yield from _files_below(DAGCHECK)


def _files_below(top: str) -> Iterator[str]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        yield from (f"{folder}/{name}" for name in names)


def _digest(paths: Iterable[str]) -> str:
    """Digest the names and the times of those files that exist."""
    times = []
    for path in sorted(paths):
        try:
            times.append(f"{path} {os.stat(path).st_mtime_ns}")
        except OSError:
            continue
    return sha256(os.fsencode("\n".join(times))).hexdigest()
