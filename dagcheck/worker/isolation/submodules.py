"""Decides whether `import xml` is enough to use `xml.etree`.

In Python it is, if anything in the process has imported the submodule. So the answer must follow what
Airflow and the job's own code have imported, and never what an earlier job did in this worker.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from functools import cache, lru_cache
from importlib import import_module
from os import listdir  # bound before it is patched
from types import ModuleType
from typing import Any

from dagcheck.model.unknown import UnknownKind
from dagcheck.model.versions import ByVersion
from dagcheck.sandbox import active, current
from dagcheck.sandbox.undo import Undo
from dagcheck.worker.isolation import import_graph

# `python -m ci.preloaded_modules` generates these lists from real Airflow 2.11 and 3.3.
PRELOADED = ByVersion({"1.10": "airflow2.txt", "3.0": "airflow3.txt"})

_loaded_at_start: set[str] = set()
_lookups: dict[str, _Lookup] = {}


class _Lookup:
    """A package's `__getattr__` for one job. It decides on the submodules that user code mentions."""

    def __init__(self, package: ModuleType) -> None:
        self.mentioned: set[str] = set()
        self.submodules: list[str] = []  # those among the mentioned names
        self._package = package
        self._hidden: dict[str, ModuleType] = {}
        self._own_lookup = vars(package).get("__getattr__")

    def __call__(self, name: str) -> Any:
        full_name, sandbox = f"{self._package.__name__}.{name}", active()
        is_users = sandbox and sys._getframe(1).f_code.co_filename in sandbox.user_code
        if not is_users and name in self._hidden:
            return self._hidden[name]
        if (
            is_users
            and name in self.mentioned
            and ((is_sure := _is_imported(full_name)) or _may_be_imported())
        ):
            with suppress(ImportError):
                limit(submodule := import_module(full_name), self.mentioned)
                if not is_sure:
                    current().mark(
                        UnknownKind.UNMODELLED, f"import of {full_name}", f"`import {full_name}` in the file"
                    )
                return submodule
        if self._own_lookup:
            return self._own_lookup(name)
        message = f"module {self._package.__name__!r} has no attribute {name!r}"
        raise AttributeError(message, name=name, obj=self._package)

    def hide(self) -> None:
        """Take from the package the submodules that only an earlier job or task has imported."""
        namespace = vars(self._package)
        namespace["__getattr__"] = self
        for name in self.submodules:
            if type(namespace.get(name)) is ModuleType and not _is_imported(namespace[name].__name__):
                self._hidden[name] = namespace.pop(name)

    def remove(self) -> None:
        namespace = vars(self._package)
        namespace.update(self._hidden)
        namespace.pop("__getattr__", None)
        if self._own_lookup:
            namespace["__getattr__"] = self._own_lookup


def install() -> None:
    _loaded_at_start.update(sys.modules)


def limit(package: ModuleType, mentioned: set[str]) -> None:
    """Let code that mentions these names see only the submodules that it would see in Airflow."""
    namespace, needs_lookup = vars(package), False
    for name in mentioned & _submodule_names(package):
        member = namespace.get(name)
        if type(member) is ModuleType and member.__name__ == f"{package.__name__}.{name}":
            limit(member, mentioned)
            needs_lookup |= not _is_imported(member.__name__)
        needs_lookup |= name not in namespace
    if needs_lookup:
        lookup = _lookups.setdefault(package.__name__, _Lookup(package))
        lookup.mentioned |= mentioned
        lookup.submodules = list(lookup.mentioned & _submodule_names(package))
        lookup.hide()


def checkpoint() -> Undo:
    """Give a function that makes what is imported from now on count no longer."""
    asked_for, is_outermost = import_graph.asked_for.copy(), active() is None
    for lookup in _lookups.values():
        lookup.hide()

    def undo() -> None:
        import_graph.asked_for.intersection_update(asked_for)
        while is_outermost and _lookups:
            _lookups.popitem()[1].remove()

    return undo


def _is_imported(name: str) -> bool:
    if name in _loaded_at_start or "._" in name or name in _preloaded(PRELOADED[current().airflow]):
        return True
    return name in _closure(frozenset(import_graph.asked_for))


def _may_be_imported() -> bool:
    """Whether the job uses a provider or a missing package. Nothing here knows what the real one imports."""
    return any(
        name.partition(".")[0] not in sys.modules
        or (name.startswith("airflow.providers.") and not name.startswith("airflow.providers.standard"))
        for name in import_graph.asked_for
    )


_closure = lru_cache(maxsize=16)(import_graph.closure)


@cache
def _preloaded(file: str) -> frozenset[str]:
    with open(os.path.join(os.path.dirname(__file__), "preloaded", file), encoding="utf-8") as names:
        return frozenset(names.read().split())


@cache
def _submodule_names(package: ModuleType) -> frozenset[str]:
    folders = vars(package).get("__path__", ()) if type(package) is ModuleType else ()
    with suppress(OSError):
        return frozenset(name.partition(".")[0] for folder in folders for name in listdir(folder))
    return frozenset()
