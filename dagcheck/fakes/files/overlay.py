"""The system calls on files, carried out on the run's tree. Each takes the path as the caller spelt it."""

from __future__ import annotations

import errno
import os
import re
from contextlib import suppress
from dataclasses import replace
from io import FileIO
from itertools import takewhile
from os import open as open_real  # bound before they are patched
from os import stat as stat_real
from stat import S_IFLNK, S_IFMT, S_IMODE

from dagcheck.fakes import caller
from dagcheck.fakes.files.host import Host, Zone, lineage
from dagcheck.fakes.files.tree import Node, Tree
from dagcheck.model.observation import Observed
from dagcheck.model.run import Effect
from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import Journal, Sandbox, listeners

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
UNNAMED_TEMPORARY = getattr(os, "O_TMPFILE", -1)


def failure(code: int, path: str) -> OSError:
    return OSError(code, os.strerror(code), path)


def remedy(path: str) -> str:
    """The world's entry for a file, or for a folder if the path ends in a slash."""
    content = "{}" if path.endswith(("/", os.sep)) else '{text: "..."}'
    return f'files: {{"{path}": {content}}}'


def guess_absence(sandbox: Sandbox) -> bool:
    """Note that code is told of no such file, although a task that was not run may have made it.

    Return whether this is the attempt's first guess. In a search, every absence is unknown already.
    """
    journal = sandbox.journal
    is_first = bool(journal.opaque_upstream) and not listeners and not journal.has_tested_unknown
    journal.has_tested_unknown |= is_first
    return is_first


class Overlay:
    def __init__(self, sandbox: Sandbox, host: Host) -> None:
        self.tree = Tree(sandbox, host)
        self.descriptors: dict[int, str] = {}  # the path that each was opened by
        self.last_write: Effect | None = None
        self._sandbox = sandbox
        self._host = host
        self._private: set[str] = set()  # made by `tempfile`: nobody else knows of them
        self._first_guess: tuple[Journal, str] | None = None  # an attempt, and the path that it missed

    def copy_changes(self, other: Overlay) -> dict[str, str]:
        """See `Tree.copy_changes`."""
        self._private |= other._private
        return self.tree.copy_changes(other.tree)

    @property
    def has_temporary_files(self) -> bool:
        return bool(self._private)

    def has_open_files(self) -> bool:
        """Whether a file that was written is still open. A closed file's number may have been used again."""
        for descriptor, path in self.descriptors.items():
            node = self.tree.find(self.tree.canonical(path))
            with suppress(OSError):
                if node and node.writable and os.path.samestat(stat_real(descriptor), stat_real(node.real)):
                    return True
        return False

    def existing(self, path: str, *, only_testing: bool = False, as_folder: bool = False) -> Node:
        name = self.tree.canonical(path)
        node = self.tree.find(name) if path else None
        if node is None:
            if self._is_below_a_file(name):
                raise failure(errno.ENOTDIR, path)
            if path and not self.tree.is_described(name) and self._host.zone(name) is not Zone.LIBRARY:
                self._mark_missing(os.path.join(path, "") if as_folder else path, only_testing=only_testing)
                if guess := self._guess_if_marked(path):
                    return guess
            raise failure(errno.ENOENT, path)
        if not only_testing:
            self._sandbox.read(node.real, name)
            if self._may_be_outdated(name, node) and caller.is_user(self._sandbox):
                self._sandbox.mark(UnknownKind.FILE, self._shown(path), remedy(self._shown(path)))
                self._sandbox.journal.has_tested_unknown = True  # The old content is only a guess.
        return node

    def folder(self, path: str) -> Node:
        node = self.existing(path, as_folder=True)
        if not node.is_folder:
            raise failure(errno.ENOTDIR, path)
        return node

    def is_folder(self, path: str) -> bool:
        """Say whether a path is a known folder, without marking the task as resting on an unknown."""
        node = self.tree.find(self.tree.canonical(path))
        return node is not None and node.is_folder

    def is_file(self, path: str) -> bool:
        """Say whether a path is a known file. Like `is_folder`, this never marks the attempt."""
        node = self.tree.find(self.tree.canonical(path))
        return node is not None and not node.is_folder

    def stat(self, path: str, *, follow: bool = True) -> os.stat_result:
        if not follow and self._is_link(path):
            return _stat_with(stat_real(self.tree.scratch()), S_IFLNK | 0o777, None)
        node = self.existing(path, only_testing=True)
        status = stat_real(node.real, follow_symlinks=follow or node.real != self.tree.absolute(path))
        if node.modified is not None and not status.st_size:  # An unknown may have left it empty.
            self._sandbox.read(node.real, self.tree.canonical(path))
        if node.mode is None and node.modified is None:
            return status
        mode = status.st_mode if node.mode is None else S_IFMT(status.st_mode) | S_IMODE(node.mode)
        return _stat_with(status, mode, node.modified)

    def listdir(self, path: str) -> list[str]:
        node = self.folder(path)
        _require(os.R_OK, node, path)
        name = self.tree.canonical(path)
        name = name if self.tree.find(name) else node.real
        names = self.tree.names(name)
        # A folder that holds only `.gitkeep` is one that gets filled in production.
        entries = (os.path.join(name, entry) for entry in names if not entry.startswith("."))
        is_outside = self._host.zone(name) is Zone.HIDDEN  # The path to the project does not fill `/tmp`.
        is_filled = any(not (is_outside and self.tree.is_initial_folder(entry)) for entry in entries)
        if self._sandbox.journal.task_id and self.tree.is_beside_deployed_dags(path):
            is_filled = False  # The server's folder may hold files that were never committed.
        known = is_filled or self.tree.is_described(name) or self._host.zone(name) is Zone.LIBRARY
        if self._sandbox.journal.opaque_upstream or not known:
            self._mark_missing(os.path.join(path, ""))
        return names

    def open(self, path: str, flags: int) -> int:
        if flags & UNNAMED_TEMPORARY == UNNAMED_TEMPORARY:
            return open_real(self.tree.scratch(), flags, 0o600)
        is_device = self._host.zone(self.tree.absolute(path)) is Zone.DEVICE
        node = self.for_writing(path, flags) if flags & WRITING and not is_device else self.existing(path)
        if flags & os.O_ACCMODE != os.O_WRONLY:
            _require(os.R_OK, node, path)
        descriptor = open_real(node.real, flags & ~os.O_EXCL)
        if not flags & WRITING and (node.writable or self.tree.is_described(self.tree.canonical(path))):
            self._sandbox.observe(Observed.FILE_READ, self._shown(path))
        self.descriptors[descriptor] = self.tree.absolute(path)
        return descriptor

    def for_writing(self, path: str, flags: int) -> Node:
        """Give the run's own copy of the file, and make it first if there is none."""
        if flags & os.O_EXCL and self._is_link(path):
            raise failure(errno.EEXIST, path)
        name = self.tree.canonical(path)
        node = self.tree.find(name) if path and flags & os.O_CREAT else self.existing(path)
        if node is None:
            self._refuse_as_folder(path, errno.EISDIR)
            self._prepare_for(path, follow=True)
        elif flags & os.O_EXCL:
            raise failure(errno.EEXIST, path)
        elif node.is_folder:
            raise failure(errno.EISDIR, path)
        _require(os.W_OK, node, path)
        if node is None or not node.writable:
            node = self.tree.new_node(name, like=node.real if node and not flags & os.O_TRUNC else None)
        if flags & os.O_TRUNC:
            self._take_back_guess(name)
        else:
            self._sandbox.read(node.real, name)
        self._sandbox.wrote(node.real)
        node.modified = self._sandbox.clock.now.timestamp()
        self.last_write = self._record("append" if flags & os.O_APPEND else "write", path)
        return self.tree.put(name, node)

    def mkdir(self, path: str) -> None:
        self._require_free(path)
        name = self.tree.canonical(path)
        self.tree.put(name, self.tree.new_node(name, is_folder=True))
        for spelling in (path, os.path.join(path, "")):  # whether it was there before no longer matters
            self._sandbox.journal.unknowns.pop((UnknownKind.FILE, self._shown(spelling)), None)
        self._take_back_guess(name)
        self._record("mkdir", path)

    def remove(self, path: str) -> None:
        if not self.tree.links.pop(self.tree.canonical(path, follow=False), None):
            if self.existing(path).is_folder:
                raise failure(errno.EISDIR, path)
            self._require_writable(os.path.dirname(self.tree.without_links(path)), path)
            self.tree.remove(self.tree.canonical(path))
        self._record("remove", path)

    def rmdir(self, path: str) -> None:
        if self._is_link(path):
            raise failure(errno.ENOTDIR, path)
        self.folder(path)
        if self.tree.names(self.tree.canonical(path)):
            raise failure(errno.ENOTEMPTY, path)
        self.tree.remove(self.tree.canonical(path))
        self._record("rmdir", path)

    def rename(self, path: str, to: str) -> None:
        old, new = self.tree.canonical(path, follow=False), self.tree.canonical(to, follow=False)
        is_folder = old not in self.tree.links and self.existing(path).is_folder
        if old == new:
            return
        if old in lineage(new):
            raise failure(errno.EINVAL, path)
        if is_folder and new in self.tree.links:
            raise failure(errno.ENOTDIR, to)
        if (occupant := self.tree.find(new)) is None:
            if not is_folder:
                self._refuse_as_folder(to, errno.ENOTDIR)
            self._prepare_for(to)
        elif occupant.is_folder != is_folder:
            raise failure(errno.EISDIR if occupant.is_folder else errno.ENOTDIR, to)
        elif occupant.is_folder and self.tree.names(new):
            raise failure(errno.ENOTEMPTY, to)
        self._move(old, new)
        if self._private.isdisjoint(lineage(old)):
            self._record("rename", path, to=self._shown(self.tree.absolute(to)))
        else:
            self._record("write", to)

    def symlink(self, target: str, path: str) -> None:
        self._require_free(path)
        self.tree.links[self.tree.canonical(path)] = target
        self._record("link", path, to=target)

    def link(self, target: str, path: str) -> None:
        node = self.existing(target)
        self._require_free(path)
        self.tree.put(self.tree.canonical(path), node)
        self._record("link", path, to=target)

    def chmod(self, path: str, mode: int) -> None:
        self.tree.put(self.tree.canonical(path), replace(self.existing(path), mode=mode))
        self._record("chmod", path, mode=f"{S_IMODE(mode):o}")

    def chown(self, path: str, user: int, group: int) -> None:
        self.existing(path)
        is_given_away = user not in (-1, os.getuid()) or group not in (-1, os.getgid())
        if is_given_away and caller.is_user(self._sandbox):
            self._sandbox.mark(
                UnknownKind.UNMODELLED, f"the right to change the owner of {self._shown(path)}"
            )

    def utime(self, path: str, modified: float | None) -> None:
        moment = self._sandbox.clock.now.timestamp() if modified is None else modified
        node = self.existing(path, only_testing=True)  # `Path.touch` tries this before it makes the file.
        self.tree.put(self.tree.canonical(path), replace(node, modified=moment))

    def _move(self, old: str, new: str) -> None:
        self.tree.links.pop(new, None)
        if old in self.tree.links:
            self.tree.links[new] = self.tree.links.pop(old)
            self.tree.remove(new)  # a file that the link replaces
            self.tree.remove(old)
        elif node := self.tree.find(old):
            self.tree.put(new, node)
            for name in self.tree.names(old) if node.is_folder else ():
                self._move(os.path.join(old, name), os.path.join(new, name))
            self.tree.remove(old)

    def _is_link(self, path: str) -> bool:
        return self.tree.canonical(path, follow=False) in self.tree.links

    def _require_free(self, path: str) -> None:
        """See that a new folder or link can have this path."""
        if not path:
            raise failure(errno.ENOENT, path)
        if self._is_link(path) or self.tree.find(self.tree.canonical(path)):
            raise failure(errno.EEXIST, path)
        self._prepare_for(path)

    def _refuse_as_folder(self, path: str, code: int) -> None:
        """No file has a path that ends in a slash. `shutil.copy` tries one if it finds no folder there."""
        if path.endswith(os.sep):
            self._mark_missing(path)
            raise failure(code, path)

    def _prepare_for(self, path: str, *, follow: bool = False) -> None:
        """See that a new file's folder exists."""
        folder = os.path.dirname(self.tree.without_links(path, follow=follow))
        name = self.tree.canonical(path, follow=follow)
        if self._is_below_a_file(name):
            raise failure(errno.ENOTDIR, path)
        if not self.tree.find(self.tree.canonical(folder)):
            self._assume_folder(folder, path)
        self._require_writable(folder, path)
        if not caller.is_user(self._sandbox):
            self._private.add(name)

    def _require_writable(self, folder: str, path: str) -> None:
        _require(os.W_OK | os.X_OK, self.tree.find(self.tree.canonical(folder)), path)

    def _assume_folder(self, folder: str, path: str) -> None:
        """Take a missing folder to exist, if the world may only have left it out."""
        name = self.tree.canonical(folder)
        if caller.is_making_folders() or not self._may_exist(name):
            raise failure(errno.ENOENT, path)
        self._mark_missing(os.path.join(folder, ""), is_answer=False)
        for above in lineage(name):
            self.tree.put(above, self.tree.find(above) or self.tree.new_node(above, is_folder=True))

    def _is_below_a_file(self, name: str) -> bool:
        unsure = takewhile(lambda path: not self.tree.is_initial_folder(path), lineage(os.path.dirname(name)))
        nearest = next(filter(None, map(self.tree.find, unsure)), None)
        return nearest is not None and not nearest.is_folder

    def _may_exist(self, name: str) -> bool:
        if self._sandbox.journal.opaque_upstream:
            return True
        settled = self.tree.was_removed(name) or not self._private.isdisjoint(lineage(name))
        return not settled and not self._sandbox.is_complete("files")

    def _may_be_outdated(self, name: str, node: Node) -> bool:
        """Whether earlier work that was not carried out may have replaced this data file of the project's."""
        sandbox = self._sandbox
        if not sandbox.journal.opaque_upstream or node.writable or node.is_folder or name.endswith(".py"):
            return False
        if sandbox.setup.root not in lineage(name) or self.tree.is_described(name):
            return False
        # DuckDB first writes a file under its name with that prefix.
        words = re.findall(r"(?:tmp_)?([\w.-]+)", str(sandbox.work_not_done))
        return os.path.basename(name) in words or _has_no_rows(node.real)

    def _mark_missing(self, path: str, *, only_testing: bool = False, is_answer: bool = True) -> None:
        """Mark the attempt if the path may exist. `is_answer` says that the code is told that it does not."""
        may_exist = self._may_exist(self.tree.canonical(path))
        if may_exist and caller.is_user(self._sandbox, only_testing=only_testing):
            shown = self._shown(path)
            if (UnknownKind.FILE, shown.rstrip("/")) in self._sandbox.journal.unknowns:
                shown = shown.rstrip("/")
            self._sandbox.mark(UnknownKind.FILE, shown, remedy(shown))
            if is_answer and guess_absence(self._sandbox):
                self._first_guess = self._sandbox.journal, self.tree.canonical(path)

    def _take_back_guess(self, name: str) -> None:
        """Forget the guess that a path was missing. The code asked only so that it could make the path."""
        journal, guessed = self._first_guess or (None, "")
        if journal is self._sandbox.journal and guessed == name:
            journal.has_tested_unknown, self._first_guess = False, None

    def _guess_if_marked(self, path: str) -> Node | None:
        """Guess only a path that is marked as unknown, so that nothing takes the guess for a fact."""
        marks = self._sandbox.journal.unknowns
        is_marked = any(
            (UnknownKind.FILE, self._shown(each)) in marks for each in (path, os.path.join(path, ""))
        )
        return self.tree.guess_in_project(path) if is_marked else None

    def _shown(self, path: str) -> str:
        """Write the home folder as `~`, because its real name differs from worker to worker."""
        return f"~{path.removeprefix(self._host.home)}" if self._host.home in lineage(path) else path

    def _record(self, action: str, path: str, **details: str) -> Effect | None:
        private = not self._private.isdisjoint(lineage(self.tree.canonical(path, follow=False)))
        if private or not caller.is_user(self._sandbox):
            return None
        path = self._shown(self.tree.absolute(path))
        summary = " ".join((action, path, *details.values()))
        self._sandbox.record("file", summary, action=action, path=path, **details)
        return self._sandbox.journal.effects[-1]


def _has_no_rows(real: str) -> bool:
    """Whether the file only holds the place for data: it is as short as `[]`, or is a CSV file's header."""
    with FileIO(open_real(real, os.O_RDONLY)) as file:
        start = file.read(4096).strip()
    return len(start) <= len("[]") or (real.endswith(".csv") and b"\n" not in start)


def _require(access: int, node: Node | None, path: str) -> None:
    if node and not node.permits(access):
        raise failure(errno.EACCES, path)


def _stat_with(status: os.stat_result, mode: int, modified: float | None) -> os.stat_result:
    fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
    moment = status.st_mtime if modified is None else modified
    for name in ("st_atime", "st_mtime", "st_ctime"):
        fields |= {name: moment, f"{name}_ns": int(moment * 1e9)}
    in_tuple = ("st_mode", "st_ino", "st_dev", "st_nlink", "st_uid", "st_gid", "st_size")
    named = {name: value for name, value in fields.items() if name not in in_tuple}
    return os.stat_result((mode, *status[1:7], *[int(moment)] * 3), named)
