"""The file tree that one run sees: its own changes, over the world's files, over the project's."""

from __future__ import annotations

import errno
import os
import shutil
from dataclasses import dataclass, replace
from io import FileIO
from itertools import count
from os import getcwd, listdir, stat  # bound before they are patched
from stat import S_ISDIR

from dagcheck.fakes import outside
from dagcheck.fakes.files.host import Host, Zone, lineage
from dagcheck.model.world import File
from dagcheck.sandbox import Sandbox
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT

MOST_LINKS_FOLLOWED = 40  # as in Linux
_serial = count()


@dataclass(slots=True)
class Node:
    """A file or folder. Its mode and time are kept here, since the kernel layer forbids setting them."""

    real: str
    is_folder: bool = False
    writable: bool = False  # `real` is this run's own copy
    mode: int | None = None
    modified: float | None = None

    def permits(self, access: int) -> bool:
        """The task owns every file and is not root, so the owner's bits count once the run has set them."""
        return self.mode is None or self.mode >> 6 & access == access


class Tree:
    """Every path that it is given is canonical, unless a method says otherwise."""

    def __init__(self, sandbox: Sandbox, host: Host) -> None:
        self._sandbox = sandbox
        self._host = host
        self._scratch: str | None = None
        self.working_folder: str | None = None
        self.links: dict[str, str] = {}  # Each has its target as it was written.
        self._mounts = {os.path.abspath(path): folder for path, folder in sandbox.world.mounts.items()}
        listed = {
            os.path.expanduser(path): file for path, file in sandbox.world.files.items() if "://" not in path
        }
        self._listed = {self.canonical(path): file for path, file in listed.items() if path[-1] != "/"}
        self._described = {folder for path in listed for folder in lineage(self.canonical(path))}
        setup = sandbox.setup
        initial = (*host.own_folders, setup.root, setup.dag_folder, *setup.pythonpath, *self._mounts)
        self._folders = self._described.difference(self._listed).union(*map(lineage, initial))
        self._given: dict[str, Node] = {}
        self._changed: dict[str, Node] = {}
        self._removed: set[str] = set()

    def absolute(self, path: str) -> str:
        if not os.path.isabs(path):
            path = os.path.join(self.working_folder or getcwd(), path)
        return os.path.normpath(path)

    def canonical(self, path: str, *, follow: bool = True) -> str:
        """Resolve mounts and links, so that each file has one name."""
        return self._unmounted(self.without_links(path, follow=follow))

    def without_links(self, path: str, *, follow: bool = True) -> str:
        """Follow the run's links in a path as spelt. Without `follow`, the last part may stay a link."""
        if not self.links:
            return self.absolute(path)
        whole = path if os.path.isabs(path) else os.path.join(self.absolute(os.curdir), path)
        reached, parts, followed = os.sep, whole.split(os.sep), 0
        while parts:
            step = os.path.normpath(os.path.join(reached, parts.pop(0)))
            target = self.links.get(self._unmounted(step)) if follow or parts else None
            if target is None:
                reached = step
            elif (followed := followed + 1) > MOST_LINKS_FOLLOWED:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
            else:
                reached, parts = os.sep if os.path.isabs(target) else reached, target.split(os.sep) + parts
        return reached

    def find(self, path: str) -> Node | None:
        if path in self._changed:
            return self._changed[path]
        if self.was_removed(path):
            return None
        if path in self._listed:
            return self._listed_file(path, self._listed[path])
        if node := self._real(path):
            return node
        if path in self._folders and path not in self._given:
            self._given[path] = self.new_node(path, is_folder=True)
        return self._given.get(path)

    def guess_in_project(self, path: str) -> Node | None:
        """Find the project's file that a server's path ends in: `conf/a.json` for `/srv/etl/conf/a.json`."""
        setup = self._sandbox.setup
        parts = path.split(os.sep)
        made_up = [index for index, part in enumerate(parts[:-1]) if UNKNOWN_TEXT.search(part)]
        if not made_up and (not os.path.isabs(path) or setup.root in lineage(os.path.normpath(path))):
            return None
        # A bare name says too little, unless all before it is unknown.
        starts = [made_up[-1] + 1] if made_up else range(1, len(list(filter(None, parts))))
        tails = (os.path.join(*filter(None, parts[start:]), "") for start in starts if any(parts[start:]))
        places = (os.path.join(top, tail) for tail in tails for top in (setup.root, setup.dag_folder))
        return next(filter(None, (self._real(os.path.normpath(place)) for place in places)), None)

    def names(self, folder: str) -> list[str]:
        """List a folder in order, so that no result depends on the host's file system."""
        known = (*self._folders, *self._listed, *self._changed)
        names = {os.path.basename(path) for path in known if os.path.dirname(path) == folder != path}
        names = {name for name in names if self.find(os.path.join(folder, name))}
        if not self.was_removed(folder) and (node := self._real(folder)) and node.is_folder:
            if self._host.zone(folder) is Zone.PROJECT:
                self._sandbox.inputs.folders.add(folder)
            names.update(name for name in listdir(folder) if self._shows(os.path.join(folder, name)))
        return sorted(names.union(os.path.basename(p) for p in self.links if os.path.dirname(p) == folder))

    def put(self, path: str, node: Node) -> Node:
        self._changed[path] = node
        return node

    def remove(self, path: str) -> None:
        self._changed.pop(path, None)
        self._removed.add(path)

    def copy_changes(self, other: Tree) -> dict[str, str]:
        """Make the other tree's changes here too. Give the real path of each copy by that of its original."""
        copies: dict[str, Node] = {}
        for path, node in other._changed.items():
            if node.writable and node.real not in copies:
                copies[node.real] = self.new_node(path, is_folder=node.is_folder, like=node.real)
            self._changed[path] = replace(copies.get(node.real, node), mode=node.mode)
        self._removed |= other._removed
        self.links |= other.links
        return {real: node.real for real, node in copies.items()}

    def was_removed(self, path: str) -> bool:
        return bool(self._removed) and not self._removed.isdisjoint(lineage(path))

    def outdated_files(self) -> list[str]:
        """The project's real files that the run has changed or removed."""
        written = (path for path, node in self._changed.items() if node.real != path)
        paths = {path for path in (*written, *self._removed) if self._host.zone(path) is Zone.PROJECT}
        return sorted(path for path in paths if self._real(path))

    def is_initial_folder(self, path: str) -> bool:
        """Whether every run starts with this folder. The answer needs no look at the disk."""
        return path in self._folders and path not in self._changed

    def is_beside_deployed_dags(self, path: str) -> bool:
        """Whether a path, as spelt, is in the server's Airflow home but not in the DAG folder."""
        dags = self._sandbox.setup.dag_folder
        places = lineage(self.absolute(path))
        mounted = next((self._mounts[each] for each in places if each in self._mounts), None)
        return mounted in lineage(dags) and dags not in lineage(self.canonical(path))

    def is_described(self, path: str) -> bool:
        """Whether the world lists this file, or one below this folder."""
        return path in self._described

    def new_node(self, path: str, *, is_folder: bool = False, like: str | None = None) -> Node:
        """An empty file or folder in scratch, or a copy of the real file `like`."""
        real = os.path.join(self.scratch(), f"{next(_serial)}-{os.path.basename(path)[-100:]}")
        if is_folder:
            os.mkdir(real)
        elif like:
            outside.call(shutil.copyfile, like, real)
        else:
            FileIO(real, "w").close()
        return Node(real, is_folder, writable=True, modified=self._sandbox.clock.now.timestamp())

    def scratch(self) -> str:
        if self._scratch is None:
            self._scratch = os.path.join(self._host.scratch, f"files-{os.getpid()}-{next(_serial)}")
            os.mkdir(self._scratch)
            self._sandbox.cleanup.callback(shutil.rmtree, self._scratch, ignore_errors=True)
        return self._scratch

    def source(self, path: str) -> str:
        """A readable path to a data file that the world names, which may lie outside the project."""
        self._sandbox.inputs.files.add(path)
        if self._host.zone(os.path.realpath(path)) is Zone.HIDDEN:
            return self.new_node(path, like=path).real
        return path

    def _unmounted(self, path: str) -> str:
        for above in lineage(path):
            if above in self._host.zones:
                break
            if above in self._mounts:
                return self._unmounted(self.absolute(self._mounts[above] + path[len(above) :]))
        return path

    def _shows(self, path: str) -> bool:
        covered = path in self._removed or path in self._listed
        return not covered and self._host.zones.get(path) is not Zone.HIDDEN

    def _real(self, path: str) -> Node | None:
        zone = self._host.zone(path)
        if zone is Zone.HIDDEN:
            return None
        if zone is Zone.PROJECT:
            self._sandbox.inputs.files.add(path)
        try:
            return Node(path, is_folder=S_ISDIR(stat(path).st_mode))
        except OSError:
            return None

    def _listed_file(self, path: str, file: File) -> Node | None:
        if self._sandbox.elapsed < file.appears_after:
            return None
        if path not in self._given:
            real = self.source(file.source) if file.source else self._written_out(path, file.text)
            arrived = self._sandbox.started.timestamp() + file.appears_after
            self._given[path] = Node(real, modified=arrived)
        return self._given[path]

    def _written_out(self, path: str, text: str) -> str:
        real = self.new_node(path).real
        with open(real, "wb") as file:
            file.write(text.encode())
        return real
