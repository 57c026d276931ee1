"""Gives the object behind each dotted path: written by hand if it is, else built from the catalog."""

from __future__ import annotations

import pkgutil
import sys
from importlib import import_module
from typing import Any

from dagcheck.catalog import Catalog, ClassFacts, ConstantFacts, Facts, FunctionFacts, ModuleFacts, Route
from dagcheck.catalog.facts import AttributeFacts, ForeignFacts
from dagcheck.model.errors import InternalError
from dagcheck.standin import exceptions
from dagcheck.standin.importing.classes import build_class
from dagcheck.standin.importing.signatures import declare_signature
from dagcheck.standin.importing.unmodelled import (
    SESSIONS,
    Column,
    UnmodelledAttribute,
    provide_session,
    unmodelled_decorator,
    unmodelled_function,
    unmodelled_value,
)
from dagcheck.standin.importing.values import OUT_OF_REACH, Evaluator, OutOfReach
from dagcheck.standin.registry import lookup
from dagcheck.unknowns.placeholder import unknown_of

# dagcheck needs these itself, so they are always there. Any other package may be absent, or slow to import.
ALWAYS_INSTALLED = frozenset({*sys.stdlib_module_names, "jinja2", "pendulum", "requests"})
EXCEPTIONS = {
    name: value
    for name, value in vars(exceptions).items()
    if isinstance(value, type) and issubclass(value, BaseException)
}
SET_AT_START = "airflow.settings."  # Its `Session` and `engine` are None only in the source.
YAML_WRAPPERS = ("airflow.utils.yaml.", "airflow.sdk.yaml.")
INSPECTED = frozenset({"DAG", "TaskGroup", "BaseOperator", "BaseSensorOperator"})
# These are also tables of the metadata database, so queries name their columns.
TABLES = frozenset({"Connection", "Variable"})
# These are written by hand only in part. The other members of the real classes are unknowns.
COMPLETED = TABLES | {
    *("BaseOperator", "BaseHook", "BaseNotifier", "Param", "ParamsDict"),
    *("Asset", "AssetAlias", "AssetAll", "AssetAny", "Dataset", "XComArg"),
}
BUILT_IN = {**EXCEPTIONS, "provide_session": provide_session, "create_session": SESSIONS}


class Namespace:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.evaluator = Evaluator(self._known)
        self._objects: dict[str, Any] = {}
        self._framework: set[type] = set()

    def get(self, path: str) -> Any:
        if path not in self._objects:
            route = self.catalog.route(path)
            if route is None:
                raise InternalError(f"Airflow {self.catalog.airflow} has no {path}")
            self._objects[path] = self._at_end_of(route)
        return self._objects[path]

    def base(self, path: str) -> type | None:
        """Give the class to inherit from, unless it belongs to a package that may not be installed."""
        if path.endswith(".TypedDict"):
            return dict
        try:
            found = self._known(path)
        except OutOfReach:
            return None
        return found if isinstance(found, type) else None

    def is_framework(self, name: str, bases: tuple[type, ...]) -> bool:
        """Say whether `name` belongs to a hand-written base, such as BaseOperator, that dagcheck calls."""
        return any(name in vars(each) for base in bases for each in base.__mro__ if each in self._framework)

    def _known(self, path: str) -> object:
        facts = self.catalog.find(path)
        is_optional = isinstance(facts, ForeignFacts) and facts.path.partition(".")[0] not in ALWAYS_INSTALLED
        if facts is None or is_optional or unknown_of(found := self.get(path)):
            raise OutOfReach
        return found

    def _at_end_of(self, route: Route) -> Any:
        path, *further = route.steps
        if path.startswith(YAML_WRAPPERS):
            return getattr(import_module("yaml"), path.rpartition(".")[2], unmodelled_value(path))
        if not isinstance(route.facts, ModuleFacts | ForeignFacts | AttributeFacts):
            written = lookup("OBJECTS", path)
            if written is not None:
                self._adopt(written, route.facts)
                return written
            if path.rpartition(".")[2] in BUILT_IN:
                return BUILT_IN[path.rpartition(".")[2]]
        if further and not isinstance(route.facts, ModuleFacts):
            return self.get(further[0])
        return self._build(route.facts)

    def _adopt(self, written: object, facts: Facts) -> None:
        if isinstance(written, type):
            self._framework.update(written.__mro__)
            if isinstance(facts, ClassFacts) and written.__name__ in INSPECTED:
                declare_signature(written, facts, Evaluator(_resolve_nothing))
            if isinstance(facts, ClassFacts) and written.__name__ in COMPLETED:
                _complete(written, facts)

    def _build(self, facts: Facts) -> Any:
        short_name = facts.path.removeprefix("airflow.")
        match facts:
            case ModuleFacts(path):
                return import_module(path)
            case ClassFacts():
                return build_class(facts, self)
            case FunctionFacts(_, decorates):
                return unmodelled_decorator(short_name) if decorates else unmodelled_function(short_name)
            case ConstantFacts("airflow.settings.Session") | AttributeFacts("airflow.settings.Session"):
                return SESSIONS
            case ConstantFacts(path, None) if path.startswith(SET_AT_START):
                found = OUT_OF_REACH
            case ConstantFacts(_, value):
                found = self.evaluator.value_or(OUT_OF_REACH, value)
            case AttributeFacts(path):
                owner, _, name = path.rpartition(".")
                found = OUT_OF_REACH if self.catalog.module(owner) else _attribute(self.get(owner), name)
            case ForeignFacts(path):
                found = _foreign(path)
        return unmodelled_value(short_name) if found is OUT_OF_REACH else found


def _complete(written: type, facts: ClassFacts) -> None:
    for name in facts.members.difference(facts.parameters, dir(written)):
        if not name.startswith("__"):  # `copy` and `pickle` would call such a name.
            setattr(written, name, UnmodelledAttribute(f"{written.__name__}.{name}"))
    if written.__name__ in TABLES:
        for name in facts.members.intersection(facts.parameters):
            setattr(written, name, Column(f"{written.__name__}.{name}"))


def _resolve_nothing(path: str) -> object:
    """Resolve no name, since a signature's defaults are not worth building other classes for."""
    raise OutOfReach


def _attribute(owner: object, name: str) -> object:
    return OUT_OF_REACH if unknown_of(owner) else getattr(owner, name, OUT_OF_REACH)


def _foreign(path: str) -> object:
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError):
        return OUT_OF_REACH
