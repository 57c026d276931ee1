"""Undoes what user code does to the modules and classes that it shares with later jobs and tasks.

Copying every library for every job would cost too much. So each import by user code copies what that
code can reach by the names that it mentions, and afterwards the names that it assigns to are put back.
"""

import builtins
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from opcode import opmap
from types import CodeType, ModuleType
from typing import Any

from dagcheck.fakes.user_code import UserCode
from dagcheck.standin import importing

ASSIGNMENTS = (opmap["STORE_ATTR"], opmap["DELETE_ATTR"])
ASSIGNS_ANY_NAME = frozenset({"setattr", "delattr", "__setattr__", "__dict__", "vars"})
CHANGING_NAMES = ASSIGNS_ANY_NAME | {
    *("append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse"),
    *("update", "setdefault", "popitem", "add", "discard"),
}
CHANGING_OPERATIONS = frozenset({*ASSIGNMENTS, opmap["STORE_SUBSCR"], opmap["DELETE_SUBSCR"]})
IN_PLACE = (bytes([opmap["BINARY_OP"], 13]), bytes([opmap["BINARY_OP"], 20]))  # += and |=
IMMUTABLE_TYPE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
COLLECTIONS = (list, dict, set)
ABSENT = object()

Copies = dict[int, tuple[Any, Any]]  # by id: an object, and a copy of its items or its attributes

_import = builtins.__import__


class _Watch:
    def __init__(self, user_code: UserCode, outer: "_Watch | None") -> None:
        """A run may call any code that the load around it has read."""
        self.user_code = user_code
        self._mentioned: set[str] = outer._mentioned.copy() if outer else set()
        self._assigned: set[str] = outer._assigned.copy() if outer else set()
        # Most DAG files cannot, and then nothing needs copying.
        self._may_change: bool = outer._may_change if outer else False
        self.modules_run = 0
        self.checkpoints: list[Copies] = []
        self._finders = sys.meta_path.copy()
        self._held: list[object] = []
        self._read: dict[int, CodeType] = {}
        self.originals: Copies = {}
        # The import system's own, which `project_modules` looks after.
        self._exempt = {id(sys.modules), id(sys.path), id(sys.path_importer_cache)}

    def read(self, code: CodeType) -> None:
        if id(code) not in self._read:
            self._take_in(code)
            self.hold()

    def _take_in(self, code: CodeType) -> None:
        self._read[id(code)] = code
        self._mentioned.update(code.co_names)
        self._assigned.update(_assigned_attributes(code))
        self._may_change = self._may_change or _may_change_objects(code)
        for constant in code.co_consts:
            if type(constant) is CodeType:
                self._take_in(constant)
        if "modules" in code.co_names or "import_module" in code.co_names:
            for constant in code.co_consts:
                if type(constant) is str and constant in sys.modules:
                    self._held.append(sys.modules[constant])

    def hold(self, *values: object) -> None:
        """User code has got hold of these."""
        self._held += values
        while self._may_change and self._held:
            self._reach(self._held.pop(), set())

    def _reach(self, value: Any, seen: set[int]) -> None:
        if id(value) in seen or id(value) in self._exempt:
            return
        seen.add(id(value))
        if id(value) not in self.originals and (contents := _contents(value)) is not None:
            self.originals[id(value)] = value, contents.copy()
        for member in _members(value, self._mentioned):
            self._reach(member, seen)
        if issubclass(type(value), type):
            for base in value.__bases__:
                self._reach(base, seen)

    def undo(self) -> None:
        if not all(finder in sys.meta_path for finder in self._finders):
            _replaced.add("sys.meta_path")
        self.rewind({})

    def rewind(self, copies: Copies) -> None:
        """What was first reached after the copies were made goes back to its original."""
        assigns_any_name = not ASSIGNS_ANY_NAME.isdisjoint(self._mentioned)
        for value, before in (self.originals | copies).values():
            if type(value) in COLLECTIONS:
                _restore_items(value, before)
            else:
                names = before.keys() | _namespace(value).keys() if assigns_any_name else self._assigned
                _restore_names(value, before, names)


_watches: list[_Watch] = []
_builtins: dict[str, object] = {}
_replaced: set[str] = set()


def install() -> None:
    builtins.__import__ = _watched_import
    importing.WATCHERS.append(_handed_out)
    _builtins.update(vars(builtins))


@contextmanager
def restored(user_code: UserCode) -> Iterator[None]:
    _watches.append(_Watch(user_code, _watches[-1] if _watches else None))
    try:
        yield
    finally:
        if not _watches[1:]:
            _restore_builtins()
        _watches.pop().undo()


def checkpoint() -> Callable[[], None]:
    """What brings the shared objects back to their present state, as often as it is called."""
    watch = _watches[-1]
    watch.checkpoints.append(copies := _present_state())
    return partial(watch.rewind, copies)


def _present_state() -> Copies:
    return {
        key: (value, _contents(value).copy())
        for watch in _watches
        for key, (value, _) in watch.originals.items()
    }


def casualties() -> list[str]:
    """The shared names that user code has replaced since the last call."""
    _restore_builtins()
    names = sorted(_replaced)
    _replaced.clear()
    return names


def _restore_builtins() -> None:
    """It uses no builtin itself."""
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
    """For a module of the project's, which may patch what it is handed without importing anything."""
    if _watches:
        _watches[-1].read(code)
        _watches[-1].modules_run += 1


def _watched_import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> ModuleType:
    if globals and str(globals.get("__name__")).startswith("dagcheck."):  # a late import of our own
        return _import(name, globals, locals, fromlist, level)
    caller = sys._getframe().f_back
    if not (_watches and caller and caller.f_code.co_filename in _watches[-1].user_code):
        return _import(name, globals, locals, fromlist, level)
    watch = _watches[-1]
    modules_run = watch.modules_run
    try:
        module = _import(name, globals, locals, fromlist, level)
    finally:
        importing.hide_placeholders()
    if watch.modules_run > modules_run:  # a module runs once, so the next task to import it needs its patches
        for copies in watch.checkpoints:
            copies.update(_present_state())
    watch.read(caller.f_code)
    watch.hold(*(_members(module, set(fromlist)) if fromlist and "*" not in fromlist else [module]))
    return module


def _members(owner: object, names: set[str]) -> list[object]:
    namespace = _namespace(owner) or {}
    return [namespace[name] for name in names.intersection(namespace)]


def _handed_out(value: object) -> None:
    """Airflow's modules hold nothing: they look each name up when user code asks for it."""
    if _watches:
        _watches[-1].hold(value)


def _may_change_objects(code: CodeType) -> bool:
    instructions = code.co_code
    return (
        not CHANGING_NAMES.isdisjoint(code.co_names)
        or not CHANGING_OPERATIONS.isdisjoint(instructions[::2])
        or any(operation in instructions for operation in IN_PLACE)
    )


def _assigned_attributes(code: CodeType) -> Iterator[str]:
    instructions = code.co_code
    operations = instructions[::2]
    for assignment in ASSIGNMENTS:
        at = -1
        while (at := operations.find(assignment, at + 1)) >= 0:
            yield from code.co_names[instructions[2 * at + 1] :: 256]  # whatever EXTENDED_ARG came before


def _contents(value: object) -> Any:
    return value if type(value) in COLLECTIONS else _namespace(value)


def _namespace(value: object) -> Any:
    """Without running any of the object's code: it may be a placeholder or a lazy module."""
    if issubclass(type(value), type):
        return None if value.__flags__ & IMMUTABLE_TYPE else vars(value)  # type: ignore[attr-defined]
    try:
        return object.__getattribute__(value, "__dict__")
    except AttributeError:
        return None


def _restore_names(owner: Any, before: dict[str, object], names: set[str]) -> None:
    now = _namespace(owner)
    for name in names:
        old, new = before.get(name, ABSENT), now.get(name, ABSENT)
        if old is new or (old is ABSENT and type(new) is ModuleType):  # importing a submodule adds it
            continue
        if old is not ABSENT:
            _replaced.add(f"{getattr(owner, '__name__', type(owner).__name__)}.{name}")
        plain: Any = type if isinstance(owner, type) else object  # not the owner's own `__setattr__`
        if old is ABSENT:
            plain.__delattr__(owner, name)
        else:
            plain.__setattr__(owner, name, old)


def _restore_items(collection: Any, before: Any) -> None:
    if type(collection) is list:
        collection[:] = before
    else:
        collection.clear()
        collection.update(before)
