"""Finds the objects that the project's code can get at, and tells which of them hide their state."""

from __future__ import annotations

import gc
import sys
import weakref
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import date, time, timedelta, tzinfo
from functools import _lru_cache_wrapper, cached_property, partial
from pathlib import PurePath
from types import (
    BuiltinFunctionType,
    CellType,
    FunctionType,
    MappingProxyType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from dagcheck.sandbox import current
from dagcheck.standin.definition.dag import DAG
from dagcheck.standin.definition.defaults import Origin
from dagcheck.standin.definition.dependencies import DependencyMixin
from dagcheck.unknowns.placeholder import Placeholder
from dagcheck.worker.isolation.code_summary import names_in
from dagcheck.worker.isolation.containers import library_of

SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes, range, object, type(...)})
CONTAINERS = frozenset({dict, list, set, defaultdict, OrderedDict})  # Only these get their items back.
WRAPPERS = frozenset(
    {tuple, frozenset, CellType, MappingProxyType, partial, property, classmethod, staticmethod}
    | {MethodType, MethodWrapperType, BuiltinFunctionType}
)
# A task does not change these, or they belong to the process, which a new parse would not renew.
CONSTANTS = (str, int, date, time, timedelta, tzinfo, PurePath, DAG, DependencyMixin, Placeholder, Origin)
CONSTANT_PACKAGES = frozenset(
    {"__future__", "_frozen_importlib", "_frozen_importlib_external", "dateutil", "decimal", "enum"}
    | {"logging", "operator", "re", "types", "typing", "typing_extensions", "uuid"}
)
STAND_IN = ("airflow.", "dagcheck.standin.", "dagcheck.providers.", "dagcheck.unknowns.")
COMPUTED_ACCESS = frozenset({"eval", "exec", "getattr", "globals", "import_module", "vars", "__dict__"})
LARGEST_LIBRARY_OBJECT = 1000  # In objects that it holds. A larger one is slow to compare after each task.
HEAP_TYPE = 1 << 9  # Py_TPFLAGS_HEAPTYPE


class ObjectGraph:
    """Says which objects each object holds, without running any code of theirs."""

    def __init__(self, modules: Mapping[str, ModuleType]) -> None:
        """`modules` are the project's own."""
        self.modules = modules
        self.lasting = current().once_in_job(_lasting_objects)
        self._library_objects: dict[int, tuple[object, bool]] = {}  # Each says whether it shows its state.
        self._user_code = current().user_code
        self._readers: dict[type, Callable[[Any], Iterable[object]] | None] = {}

    def parts(self, value: Any) -> Iterable[object] | None:
        """The objects that it holds. None means that it is opaque: its state cannot be seen."""
        if reader := self._reader_of(type(value)):
            return reader(value)
        if id(value) in self.lasting:
            return ()
        if id(value) not in self._library_objects:
            self._library_objects[id(value)] = value, self._shows_its_state(value)
        return _instance_parts(value) if self._library_objects[id(value)][1] else None

    def _shows_its_state(self, root: object) -> bool:
        """Whether a library's object is small, and keeps all its state in attributes and collections."""
        pending, seen = [root], set[int]()
        while pending and len(seen) <= LARGEST_LIBRARY_OBJECT:
            kind = type(value := pending.pop())
            if kind in SCALARS or id(value) in seen or self.is_own(value):
                continue
            seen.add(id(value))
            if kind is _lru_cache_wrapper or (type(value) is FunctionType and value.__closure__):
                return False
            if not ((reader := self._reader_of(kind)) or _is_self_contained(value)):
                return False
            pending += (reader or _instance_parts)(value)
        return not pending

    def _reader_of(self, kind: type) -> Callable[[Any], Iterable[object]] | None:
        if kind not in self._readers:
            self._readers[kind] = self._reader_for(kind)
        return self._readers[kind]

    def is_own(self, value: object) -> bool:
        """Whether it is a function, a class or a module of the project's."""
        if type(value) is FunctionType:
            return value.__code__.co_filename in self._user_code
        if type(value) is ModuleType:
            return str(vars(value).get("__file__")) in self._user_code
        return issubclass(type(value), type) and value.__module__ in self.modules

    def used_by(self, roots: Iterable[object], skipped: Collection[int] = ()) -> Iterator[object]:
        """What code can get at from these objects, nearest first. Only globals that it names count."""
        pending, seen = deque(roots), set()
        while pending:
            value = pending.popleft()
            if type(value) not in SCALARS and id(value) not in seen and id(value) not in skipped:
                seen.add(id(value))
                yield value
                pending += self.parts(value) or ()
                if type(value) is FunctionType and self.is_own(value):
                    pending += self._named_by(value)

    def libraries_used_by(self, roots: Iterable[object]) -> set[str]:
        """The packages of all that code can get at from these objects, or may import itself."""
        libraries = set()
        for value in self.used_by(roots):
            libraries.add(library_of(value))
            if type(value) is FunctionType and self.is_own(value):
                libraries.update(name.partition(".")[0] for name in names_in(value.__code__))
        return libraries

    def _named_by(self, function: FunctionType) -> Iterator[object]:
        names = names_in(function.__code__)
        computes_names = not COMPUTED_ACCESS.isdisjoint(names)
        for namespace in (function.__globals__, *map(vars, self.modules.values())):
            for value in [namespace[name] for name in names if name in namespace]:
                if computes_names or not self._is_own_module(value):
                    yield value
        if not {"eval", "exec", "globals"}.isdisjoint(names):
            yield from members(function.__globals__)
        for module in filter(None, map(sys.modules.get, names)):  # The function may import it itself.
            if computes_names or not self._is_own_module(module):
                yield module

    def _is_own_module(self, value: object) -> bool:
        return type(value) is ModuleType and self.is_own(value)

    def _reader_for(self, kind: type) -> Callable[[Any], Iterable[object]] | None:
        readers: dict[type, Callable[[Any], Iterable[object]]] = {
            FunctionType: self._function_parts,
            ModuleType: lambda module: members(vars(module)) if self.is_own(module) else (),
            SimpleNamespace: _instance_parts,
            cached_property: lambda wrapper: [wrapper.func],
            _lru_cache_wrapper: self._cache_parts,
        }
        if kind in readers:
            return readers[kind]
        if kind in CONTAINERS or kind in WRAPPERS:
            return gc.get_referents
        if issubclass(kind, type):
            return self._class_parts
        is_descriptor = not kind.__flags__ & HEAP_TYPE and hasattr(kind, "__get__")
        if kind in SCALARS or is_descriptor or issubclass(kind, (*CONSTANTS, ModuleType)):
            return _nothing
        module = str(kind.__module__)
        if module in self.modules or module.startswith(STAND_IN) or issubclass(kind, tuple):
            return _instance_parts if _is_written_in_python(kind) else None
        is_constant = module.partition(".")[0] in CONSTANT_PACKAGES or module.startswith("dagcheck.worker.")
        return _nothing if is_constant else None

    def _function_parts(self, function: FunctionType) -> Iterable[object]:
        if not self.is_own(function):  # A library's decorator may have wrapped a function of the project's.
            return [getattr(function, "__wrapped__", None)]
        return [function.__closure__, function.__defaults__, function.__kwdefaults__, vars(function)]

    def _class_parts(self, cls: type) -> Iterable[object]:
        return [*members(vars(cls)), *cls.__bases__, type(cls)] if self.is_own(cls) else ()

    def _cache_parts(self, cached: Any) -> Iterable[object]:
        """The function and its stored results, without the cache's own bookkeeping."""
        if cached.__module__ not in self.modules:
            return ()
        held = [each for part in gc.get_referents(cached) for each in _values_or_itself(part)]
        return [each for each in held if type(each).__name__ != "_lru_list_elem"]


def _lasting_objects() -> dict[int, object]:
    """These opaque objects belong to a library, as `requests.codes` does. No new parse would renew them."""
    return {}


def _nothing(value: object) -> Iterable[object]:
    return ()


def members(namespace: Mapping[str, object]) -> list[object]:
    """The values in a module or a class, without what Python and dagcheck keep there for themselves."""
    return [
        value
        for name, value in namespace.items()
        if type(value) is FunctionType or not str(name).startswith(("__", "_abc_", "dagcheck_"))
    ]


def _instance_parts(instance: object) -> Iterable[object]:
    if type(instance).__dictoffset__:
        object.__getattribute__(instance, "__dict__")  # Python makes this dictionary on first use.
    return gc.get_referents(instance)


def _values_or_itself(value: Any) -> Iterable[object]:
    return value.values() if type(value) is dict else [value]


def _is_self_contained(instance: Any) -> bool:
    """Its state may lie in a registry that lists it, or in a class that was made for it, as a mock's is."""
    kind = type(instance)
    module = sys.modules.get(kind.__module__)
    has_shared_class = type(module) is ModuleType and vars(module).get(kind.__name__) is kind
    registries: list[Any] = [
        each for base in kind.__mro__ for each in members(vars(base)) if type(each) in CONTAINERS
    ]
    is_listed = weakref.getweakrefcount(instance) or any(
        instance is item for each in registries for item in each
    )
    return has_shared_class and _is_written_in_python(kind) and not (is_listed or hasattr(kind, "__del__"))


def _is_written_in_python(kind: type) -> bool:
    """Whether none of its bases keeps state in C, as `dict` or `io.StringIO` does."""
    return all(
        base in (object, tuple) or type(vars(base).get("__new__")) is not BuiltinFunctionType
        for base in kind.__mro__
    )
