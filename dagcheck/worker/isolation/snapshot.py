"""Saves the state of the project's objects before a task, and puts back what it can afterwards."""

from __future__ import annotations

import copyreg
import gc
import sys
from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from functools import _lru_cache_wrapper
from types import CellType, FunctionType, MappingProxyType, ModuleType
from typing import Any

from dagcheck.worker.isolation.caches import SavedCache
from dagcheck.worker.isolation.containers import are_equal, refill
from dagcheck.worker.isolation.object_graph import CONTAINERS, SCALARS, WRAPPERS, ObjectGraph, members


class Snapshot:
    """The state of some objects, and of all that they hold."""

    def __init__(self, graph: ObjectGraph, roots: Iterable[object], besides: Snapshot | None = None) -> None:
        """What `besides` has saved already is left out."""
        self.opaque_objects: list[object] = []
        self.objects: dict[int, object] = {}  # They are kept alive, so that their ids stay theirs.
        self._graph = graph
        self._containers: list[Any] = []
        self._class_members: list[MappingProxyType[str, object]] = []
        self._holders: list[object] = []  # These are cells, and objects that may have slots.
        self._caches: list[SavedCache] = []
        self._saved_elsewhere = besides.objects if besides else {id(sys.modules): None, id(sys.path): None}
        self._pending = list(roots)
        while self._pending:
            if type(value := self._pending.pop()) not in SCALARS and self._is_new(value):
                self._add(value)
        self._empty = [each for each in self._containers if not each]  # Most functions' attributes are.
        self._containers = list(filter(None, self._containers))
        self._copies = list(map(copy, self._containers))
        self._unrestorable = gc.get_referents(*self._holders), [each.copy() for each in self._class_members]

    def restore(self) -> bool:
        """Put back what can be put back, and say whether everything visible is now as it was."""
        if not are_equal(self._containers, self._copies):
            for live, saved in zip(self._containers, self._copies, strict=True):
                if not are_equal(live, saved):
                    refill(live, saved)
        for filled in filter(None, self._empty):
            filled.clear()
        restored_caches = [each.restore() for each in self._caches]
        present = gc.get_referents(*self._holders), self._class_members
        return all(restored_caches) and are_equal(present, self._unrestorable)

    def _is_new(self, value: object) -> bool:
        if (key := id(value)) in self.objects or key in self._saved_elsewhere:
            return False
        self.objects[key] = value
        return True

    def _add(self, value: Any) -> None:
        kind, parts = type(value), self._graph.parts(value)
        if parts is None:
            self.opaque_objects.append(value)
        self._pending += parts or ()
        if kind in CONTAINERS:
            self._containers.append(value)
        elif kind in (ModuleType, FunctionType):
            namespace = vars(value) if kind is ModuleType else value.__globals__
            if self._graph.is_own(value) and self._is_new(namespace):
                self._containers.append(namespace)
                self._pending += members(namespace)
        elif parts and kind is _lru_cache_wrapper:
            self._caches.append(SavedCache(value))
        elif parts and issubclass(kind, type):
            _store_slot_names(value)
            self._class_members.append(vars(value))
        elif kind is CellType or (parts and kind not in WRAPPERS):
            self._holders.append(value)


def _store_slot_names(cls: type) -> None:
    """Python stores a class's slot names in it when a task first copies an instance. That is no change."""
    if "__slotnames__" not in vars(cls):
        with suppress(Exception):  # The class may have a metaclass of the user's.
            copyreg._slotnames(cls)  # type: ignore[attr-defined]
