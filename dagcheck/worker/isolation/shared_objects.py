"""Undoes what user code does to the modules and classes that it shares with later jobs and tasks.

Copying every library for every job would cost too much. So each import by user code copies what that
code can reach by the names that it mentions, and afterwards the names that it assigns to are put back.
"""

import builtins
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import _lru_cache_wrapper
from itertools import islice
from operator import is_
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from dagcheck.sandbox import Sandbox, current
from dagcheck.standin import importing
from dagcheck.worker.isolation import ownership, process_settings
from dagcheck.worker.isolation.caches import SavedCache
from dagcheck.worker.isolation.code_summary import CodeSummary, summary_of_code
from dagcheck.worker.isolation.comparison import Comparison
from dagcheck.worker.isolation.containers import (
    COLLECTIONS,
    are_equal,
    contents_of,
    members_named,
    namespace_of,
    refill,
)
from dagcheck.worker.isolation.library_setters import Setter, setters_in

RESTORED_ELSEWHERE = (sys.modules, sys.path, sys.path_importer_cache)  # See `project_modules`.
ABSENT = object()
FEW_NAMES = 8  # Looking these up one by one is quicker than comparing a whole namespace.

Copies = dict[int, tuple[Any, Any]]  # by id: an object, and a copy of its items or its attributes


class _Owner(NamedTuple):
    """An object with attributes that user code has reached."""

    namespace: dict[str, object]
    is_the_projects: bool  # It is then not shared, but it may lead to a library.

    def members(self, names: set[str]) -> list[object]:
        found = [self.namespace[name] for name in self.namespace.keys() & names]
        if self.is_the_projects:
            return [each for each in found if issubclass(type(each), ModuleType | type)]
        return found


class _Watch:
    """The shared objects that one load or run has got hold of, each with a copy of its earlier state."""

    def __init__(self, summary: CodeSummary) -> None:
        self.summary = summary
        self.originals: Copies = {}
        self.caches: dict[int, Any] = {}  # These are functions of libraries, each with an `lru_cache`.
        self._private: dict[int, str] = {}  # For the state behind a setter, this names the library.
        self._finders = sys.meta_path.copy()
        self._held: list[object] = []
        self._read: dict[int, CodeType] = {}
        self._seen: dict[int, object] = {id(each): each for each in RESTORED_ELSEWHERE}
        self._owners: list[_Owner] = []
        self._followed: set[str] = set()  # These names have been looked up on every owner.
        self._unfollowed = summary.mentioned.copy()
        self._packages: list[tuple[_Owner, int]] = []  # Each has the size that it had when it was searched.

    def read(self, code: CodeType) -> None:
        """Take note of user code that is about to run."""
        if id(code) in self._read:
            return
        self._read[id(code)] = code
        summary = summary_of_code(code)
        self.summary.update(summary)
        self._unfollowed |= summary.mentioned - self._followed
        self._held += filter(None, map(sys.modules.get, summary.module_names))
        self.hold()

    def hold(self, *values: object) -> None:
        """Copy these objects, and what user code can reach through them."""
        self._held += values
        if not self.summary.may_change:
            return
        # What was searched before can lead further only by a new name, or by a package's new submodule.
        if self._unfollowed:
            # The job's earlier loads show which names are to come. One search for all of them is quicker.
            expected = current().once_in_job(_names_followed)
            expected |= self._unfollowed
            names, self._unfollowed = expected - self._followed, set()
            self._followed |= names
            for owner in self._owners:
                if not owner.namespace.keys().isdisjoint(names):
                    self._held += owner.members(names)
        for index, (package, size) in enumerate(self._packages):
            if len(package.namespace) != size:
                self._packages[index] = package, len(package.namespace)
                self._held += package.members(self._followed)
        while self._held:
            self._reach(self._held.pop())

    def hold_behind(self, setter: Setter) -> None:
        """Copy the state that a library's function may change when user code calls it."""
        self.summary.assigned |= setter.assigned
        for value in setter.state:
            if type(value) is _lru_cache_wrapper:
                self.caches[id(value)] = value
                continue
            if not (setter.is_harmless and type(value) is ModuleType):
                self._private[id(value)] = setter.library
            if id(value) not in self.originals:
                self.originals[id(value)] = value, contents_of(value).copy()

    def _reach(self, value: Any) -> None:
        if id(value) in self._seen or (contents := contents_of(value)) is None:
            return
        self._seen[id(value)] = value
        is_the_projects = _is_the_projects(value)
        if not is_the_projects and id(value) not in self.originals:
            self.originals[id(value)] = value, contents.copy()
        if contents is not value:
            self._owners.append(owner := _Owner(contents, is_the_projects))
            self._held += owner.members(self._followed)
            if "__path__" in contents:
                self._packages.append((owner, len(contents)))
        if issubclass(type(value), type):
            self._held += value.__bases__

    def undo(self) -> None:
        if not all(finder in sys.meta_path for finder in self._finders):
            _replaced.add("sys.meta_path")
        self.rewind(self.originals)
        for cached in self.caches.values():
            cached.cache_clear()

    @property
    def assigned(self) -> set[str] | None:
        """The names of the attributes that user code may have set. None stands for all."""
        return None if self.summary.assigns_any_name else self.summary.assigned

    def rewind(self, copies: Copies) -> None:
        """Bring these objects back to their copies."""
        assigned = self.assigned
        for key, (value, before) in copies.items():
            if type(value) not in COLLECTIONS:
                was_changed = _restore_names(value, before, assigned)
            elif was_changed := not are_equal(value, before):
                refill(value, before)
            if was_changed and key in self._private:
                process_settings.irreversible.add(f"the state of {self._private[key]}")


class _Checkpoint:
    """Most tasks change no shared object. A comparison shows that, and the watch need not visit each."""

    def __init__(self, watch: _Watch, copies: Copies) -> None:
        self._watch, self._copies = watch, copies
        self._comparison: Comparison | None = None
        self._originals_known = 0
        self._caches = {key: SavedCache(cached) for each in _watches for key, cached in each.caches.items()}

    def rewind(self) -> None:
        """An object that was first reached after the checkpoint goes back to its original."""
        watch = self._watch
        for cache in self._caches.values():
            cache.restore()
        for key in watch.caches.keys() - self._caches.keys() if watch.caches else ():
            watch.caches[key].cache_clear()
        newer = islice(reversed(watch.originals.items()), len(watch.originals) - self._originals_known)
        unseen = {key: original for key, original in newer if key not in self._copies}
        self._originals_known = len(watch.originals)
        self._copies |= unseen
        if self._comparison is None or self._comparison.names != watch.assigned:
            self._comparison, unseen = Comparison(watch.assigned), self._copies
        for value, before in unseen.values():
            self._comparison.add(value, before)
        watch.rewind({key: self._copies[key] for key in self._comparison.differing()})


_watches: list[_Watch] = []
_builtins: dict[str, object] = {}
_replaced: set[str] = set()


def install() -> None:
    importing.WATCHERS.append(_handed_out)
    _builtins.update(vars(builtins))


@contextmanager
def restored(sandbox: Sandbox) -> Iterator[None]:
    _watches.append(watch := _Watch(summary_of(sandbox)))
    try:
        yield
    finally:
        if not _watches[1:]:
            _restore_builtins()
        _watches.pop().undo()
        sandbox.inputs.complete &= not watch.summary.reads_file_times


def _names_followed() -> set[str]:
    return set()


def summary_of(sandbox: Sandbox) -> CodeSummary:
    """The summary of all the user code that this load or run has met so far."""
    return sandbox.service(_new_summary)


def _new_summary(sandbox: Sandbox) -> CodeSummary:
    """A run may call any code that the load around it has read."""
    return _watches[-1].summary.copy() if _watches else CodeSummary()


def checkpoint() -> Callable[[], None]:
    """Give a function that brings the shared objects back to their present state, whenever it is called."""
    reached = {key: value for watch in _watches for key, (value, _) in watch.originals.items()}
    copies = {key: (each, contents_of(each).copy()) for key, each in reached.items()}
    return _Checkpoint(_watches[-1], copies).rewind


def rewind_to_start() -> None:
    """Take away every patch of the job's, so that another parse does not patch a library twice."""
    for watch in reversed(_watches):
        watch.rewind(watch.originals)


def replaced_names() -> list[str]:
    """The shared names that user code has replaced since the last call. They may explain a crash."""
    _restore_builtins()
    names = sorted(_replaced)
    _replaced.clear()
    return names


def _restore_builtins() -> None:
    """Undo changes to `builtins`. This calls no builtin itself, since any of them may be broken."""
    now = builtins.__dict__
    if now == _builtins:
        return
    _replaced.update(
        f"builtins.{name}" for name, old in _builtins.items() if now.get(name, ABSENT) is not old
    )
    now.update(_builtins)
    for name in now.keys() - _builtins.keys():
        del now[name]


def about_to_run(code: CodeType) -> None:
    """Take note of a module of the project's. It may patch what it is handed without importing anything."""
    if _watches:
        _watches[-1].read(code)


def after_import(importer: CodeType, module: ModuleType, wanted: Sequence[str]) -> None:
    """Take note that user code has imported a module, or the `wanted` names from it."""
    if not _watches:  # The team's own fakes are loaded before the watch begins.
        return
    watch = _watches[-1]
    watch.read(importer)
    is_the_projects = _is_the_projects(module)
    if names := watch.summary.setter_names:
        for each in (module, *members_named(module, set(wanted))):
            if type(each) is ModuleType and not _is_the_projects(each):
                process_settings.watch_native_setters(each, names)
    takes_names = wanted and "*" not in wanted and not is_the_projects
    watch.hold(*(taken := members_named(module, set(wanted)) if takes_names else [module]))
    if type(module) is ModuleType and not is_the_projects:  # Airflow's modules are of another type.
        for setter in setters_in(taken, watch.summary.mentioned):
            watch.hold_behind(setter)


def _is_the_projects(value: object) -> bool:
    module = sys.modules.get(str(value.__module__)) if issubclass(type(value), type) else value
    return ownership.is_the_projects(module)


def _handed_out(value: object) -> None:
    """Airflow's modules hold nothing: they look each name up when user code asks for it."""
    if _watches:
        _watches[-1].hold(value)


def _restore_names(owner: Any, before: dict[str, object], names: set[str] | None) -> bool:
    """Put back the old values of these names, or of all, and say whether any had changed."""
    now, was_changed = namespace_of(owner), False
    if names is None or len(names) > FEW_NAMES:
        if len(now) == len(before) and all(map(is_, now.values(), before.values())):
            return False
        present = before.keys() | now.keys()
        names = present if names is None else present & names
    for name in names:
        old, new = before.get(name, ABSENT), now.get(name, ABSENT)
        if old is new or (old is ABSENT and type(new) is ModuleType):  # importing a submodule adds it
            continue
        was_changed = True
        if old is not ABSENT:
            _replaced.add(f"{getattr(owner, '__name__', type(owner).__name__)}.{name}")
        plain: Any = type if isinstance(owner, type) else object  # not the owner's own `__setattr__`
        if old is ABSENT:
            plain.__delattr__(owner, name)
        else:
            plain.__setattr__(owner, name, old)
    return was_changed
