"""The interface by which a team fakes its own hooks and functions. See docs/fakes.md."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple, TypeVar

from dagcheck.fakes.imports import when_imported
from dagcheck.model.errors import UsageError
from dagcheck.model.location import Location
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.sandbox import Sandbox, active, current
from dagcheck.unknowns.placeholder import Placeholder, made_up

__all__ = ["fake", "record", "unknown"]

T = TypeVar("T")

CLASS_INTERNALS = {
    "__dict__",
    "__doc__",
    "__firstlineno__",
    "__module__",
    "__static_attributes__",
    "__weakref__",
}


class Fake(NamedTuple):
    module: str
    name: str
    replacement: Any
    location: Location | None


def fake(target: str) -> Callable[[T], T]:
    """Fake `package.module.Name`. A function replaces the target; a class's methods replace the target's."""
    module, _, name = target.rpartition(".")
    if not module:
        raise ValueError(f"{target!r} is not a dotted path, such as 'hooks.crm.CrmHook'")

    def register(replacement: T) -> T:
        entry = Fake(module, name, replacement, current().caller())
        if module not in sys.modules and _is_the_projects(module):
            _watch(module)  # importing it here would charge its unknowns to files that never use it
            current().service(_waiting).append(entry)
        else:
            _apply(entry, _library(module))
        return replacement

    return register


def record(kind: str, summary: str, /, **details: object) -> None:
    """Add an effect to the running task, for reports to list and tests to assert on."""
    current().record(kind, summary, **details)


def unknown(name: str, remedy: str | None = None) -> Any:
    """A value that the fake cannot know. An error that follows from it is not held against the DAG."""
    return made_up(UnknownKind.UNMODELLED, name, remedy)


def load(sandbox: Sandbox) -> None:
    """Run the team's files afresh, so that what they keep in globals lasts for one load or run."""
    for file in sandbox.setup.fakes:
        try:
            exec(_compiled(Path(file).read_bytes(), file), {"__name__": Path(file).stem, "__file__": file})
        except UsageError:
            raise
        except Exception as error:
            lines = [at.lineno for at in traceback.extract_tb(error.__traceback__) if at.filename == file]
            line = lines[-1] if lines else getattr(error, "lineno", None)
            message = f"cannot load these fakes: {type(error).__name__}: {error}"
            raise UsageError(message, Location(file, line or 1)) from None


@cache
def _compiled(source: bytes, file: str) -> CodeType:
    return compile(source, file, "exec", dont_inherit=True)


def _is_the_projects(module: str) -> bool:
    spec = PathFinder.find_spec(module.partition(".")[0])
    places = (spec.origin or "", *(spec.submodule_search_locations or ())) if spec else ()
    return any(place in current().user_code for place in places)


def _library(name: str) -> ModuleType:
    """Import a library. If it is not installed, make up a module that holds only the team's fakes."""
    parent, _, child = name.rpartition(".")
    package = _library(parent) if parent else None
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name or not isinstance(package, _MissingPackage | None):
            raise
    module = sys.modules[name] = _MissingPackage(name)
    current().cleanup.callback(sys.modules.pop, name, None)
    if package:
        setattr(package, child, module)
    return module


class _MissingPackage(ModuleType):
    dagcheck_holds_only_fakes = True

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.__path__ = []

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Placeholder(Unknown(UnknownKind.UNMODELLED, f"{self.__name__}.{name}"))


def _waiting(sandbox: Sandbox) -> list[Fake]:
    return []


@cache
def _watch(name: str) -> None:
    def apply_waiting(module: ModuleType) -> None:
        sandbox = active()
        for entry in sandbox.service(_waiting) if sandbox else ():
            if entry.module == name:
                _apply(entry, module)

    when_imported(name, apply_waiting)


def _apply(entry: Fake, module: ModuleType) -> None:
    if not hasattr(module, entry.name):
        raise UsageError(f"cannot fake {entry.name!r}: {entry.module} has no such name", entry.location)
    target = getattr(module, entry.name)
    if isinstance(target, type) and isinstance(entry.replacement, type):
        for name in vars(entry.replacement).keys() - CLASS_INTERNALS:
            _replace(target, name, vars(entry.replacement)[name])
    else:
        _replace(module, entry.name, entry.replacement)


def _replace(owner: object, name: str, value: object) -> None:
    """Set the attribute until the run ends, because libraries outlive the run."""
    if name in vars(owner):
        current().cleanup.callback(setattr, owner, name, vars(owner)[name])
    else:
        current().cleanup.callback(delattr, owner, name)
    setattr(owner, name, value)
