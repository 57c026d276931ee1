"""Notices when files and folders change. It polls, which also works on mounted and network disks."""

import os
from collections.abc import Hashable, Set
from stat import S_ISDIR
from typing import NamedTuple

from dagcheck.project.cache.fingerprints import changed_since

CLOCK_TICK_NS = 20_000_000  # A file's times can lag this far behind the clock.


class Changes(NamedTuple):
    certain: set[str]
    possible: set[str]  # These paths changed about when they were first read.
    added: set[str]  # These files and folders are new in a watched folder.


class WatchedPaths:
    def __init__(self) -> None:
        self._stamps: dict[str, Hashable] = {}
        self._unsure: set[str] = set()

    def have_changed(self) -> bool:
        return bool(self._unsure) or any(_stamp(path) != known for path, known in self._stamps.items())

    def take_changes(self) -> Changes:
        """Return what has changed since the last call."""
        stamps = {path: _stamp(path) for path in self._stamps}
        changed = {path for path, stamp in stamps.items() if stamp != self._stamps[path]}
        added = {
            os.path.join(path, name)
            for path in changed
            if isinstance(names := stamps[path], frozenset)
            and isinstance(old := self._stamps[path], frozenset)
            for name in names - old
        }
        changes = Changes(changed, self._unsure, added)
        self._unsure, self._stamps = set(), stamps
        return changes

    def add(self, paths: Set[str], read_after_ns: int) -> None:
        """Watch these paths too. One that changed after that moment may have been read in either state."""
        for path in paths - self._stamps.keys():
            self._stamps[path] = _stamp(path)
            if changed_since(path, read_after_ns - CLOCK_TICK_NS):
                self._unsure.add(path)

    def keep_only(self, paths: Set[str]) -> None:
        for path in self._stamps.keys() - paths:
            del self._stamps[path]


def _stamp(path: str) -> Hashable:
    """A folder is known by its names, since its times change whenever an editor replaces a file in it."""
    try:
        status = os.stat(path)
        if S_ISDIR(status.st_mode):
            return frozenset(os.listdir(path))
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
