"""Shows a test exactly the names that the real classes have, as `hasattr`, `patch` and `Mock(spec=...)` need.

The stand-in's own code still sees the names that it keeps for other versions, and its placeholders.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from types import ModuleType
from typing import Any

from dagcheck.catalog import Catalog, ClassFacts
from dagcheck.fakes.imports import when_imported
from dagcheck.model.world import TaskStub
from dagcheck.plugin.existing_tests.patched import warn_of_idle_patches
from dagcheck.plugin.existing_tests.sandbox import refuse
from dagcheck.sandbox import current
from dagcheck.sandbox.user_code import DAGCHECK
from dagcheck.standin.definition.dag import DAG
from dagcheck.standin.definition.operator import BaseOperator
from dagcheck.standin.importing.hook_methods import HookMethod
from dagcheck.standin.importing.namespace import Namespace
from dagcheck.standin.importing.unmodelled import Column, UnmodelledAttribute, unmodelled_function
from dagcheck.standin.installed import catalog
from dagcheck.standin.runtime.current import is_in_task
from dagcheck.unknowns.placeholder import unknown_of

# The other hand-written classes are the bases of generated ones, which declare their own members.
COMPLETED = frozenset({"Connection", "DAG", "DagBag", "DagRun", "TaskGroup", "TaskInstance", "Variable"})
TRIMMED = frozenset({"BaseOperator", "DAG"})


class FullNamespace(Namespace):
    def __init__(self, facts: Catalog) -> None:
        super().__init__(facts)
        self._matched: set[type] = set()
        UnmodelledAttribute.__get__ = _unmodelled_attribute  # type: ignore[method-assign,assignment]
        DAG.timetable = property(_timetable, lambda dag, value: vars(dag).update(timetable=value))  # type: ignore[assignment]
        for module in ("unittest.mock", "mock.mock"):
            when_imported(module, _teach_autospec)
            when_imported(module, warn_of_idle_patches)

    def _adopt(self, written: object, facts: Any) -> None:
        if not (isinstance(written, type) and isinstance(facts, ClassFacts)):
            super()._adopt(written, facts)
            return
        own = dict(vars(written))
        super()._adopt(written, facts)
        # Here the tables can be queried, so their columns are not the unknown ones of a worker.
        for name in [name for name, member in vars(written).items() if isinstance(member, Column)]:
            delattr(written, name)
            if name in own:
                setattr(written, name, own[name])
        if written not in self._matched:
            self._matched.add(written)
            _match(written, facts)

    def _build(self, facts: Any) -> Any:
        built = super()._build(facts)
        if isinstance(built, type) and getattr(built, "dagcheck_opaque", False) is True:
            built.execute = _only_if_the_world_decides(built.execute)  # type: ignore[attr-defined]
        if _is_providers_operator(built, facts) and "deferrable" in facts.parameters:
            built.execute = _unless_it_would_defer(built.execute)
        return built


def _is_providers_operator(built: object, facts: Any) -> bool:
    is_operator = isinstance(built, type) and issubclass(built, BaseOperator) and not hasattr(built, "poke")
    return is_operator and facts.path.startswith("airflow.providers.") and ".standard." not in facts.path


def _unless_it_would_defer(execute: Callable[..., Any]) -> Callable[..., Any]:
    """Refuse a direct call of a deferrable operator. Airflow would defer, but a fake ends at once."""

    @wraps(execute)
    def checked(task: BaseOperator, context: Any) -> Any:
        if vars(task).get("deferrable") is True and not is_in_task():
            refuse(f"has no model of the trigger that {task.task_type} defers to", "Use dag.test()")
        return execute(task, context)

    return checked


def _only_if_the_world_decides(execute: Callable[..., Any]) -> Callable[..., Any]:
    """A worker assumes that a pod or a cloud job succeeds. In a test, the world must say how it ends."""

    @wraps(execute)
    def checked(task: BaseOperator, context: Any) -> Any:
        stub = getattr((context or {}).get("ti"), "stub", None)
        if not isinstance(stub, TaskStub):
            remedy = f"Patch its execute, or give tasks: {{{task.task_id}: {{returns: ...}}}}"
            refuse(f"does not start the job of {task.task_type} {task.task_id!r}", remedy)
        return execute(task, context)

    return checked


def _timetable(dag: DAG) -> Any:
    """The stand-in's timetables serve every version, so they have more attributes than any real one."""
    timetable = vars(dag)["timetable"]
    is_derived = isinstance(dag.dagcheck_arguments.get("schedule"), str | timedelta | None)
    if is_derived and "timetable" not in dag.dagcheck_arguments and _is_read_by_the_user():
        name = type(timetable).__name__
        paths = (f"airflow.sdk.{name}", *catalog().homes(name))
        real = next(filter(None, map(catalog().find_class, paths)), None)
        vars(timetable)["dagcheck_real"] = real and real.members.union(real.parameters)
        type(timetable).__getattribute__ = _if_real  # type: ignore[assignment]
    return timetable


def _if_real(timetable: object, name: str) -> Any:
    real = object.__getattribute__(timetable, "__dict__").get("dagcheck_real")
    if real and name[0] != "_" and name not in real and _is_read_by_the_user():
        raise AttributeError(f"{type(timetable).__name__!r} object has no attribute {name!r}")
    return object.__getattribute__(timetable, name)


def _is_read_by_the_user() -> bool:
    """Whether the user's own line has asked for the attribute that the caller is about to give."""
    return sys._getframe(2).f_code.co_filename in current().user_code


def _match(written: type, facts: ClassFacts) -> None:
    ours = {name for name in dir(written) if not name.startswith(("_", "dagcheck"))}
    for name in facts.members - ours if written.__name__ in COMPLETED else ():
        if not name.startswith("_"):
            setattr(written, name, _Declared(written.__name__, name))
    for name in ours.difference(facts.members, facts.parameters) if written.__name__ in TRIMMED else ():
        member = inspect.getattr_static(written, name)
        if not (isinstance(member, property) and member.fset):
            setattr(written, name, _Internal(name, member))


class _Declared:
    """Shows a name on the class. An instance answers as if the class did not have it."""

    def __init__(self, owner: str, name: str) -> None:
        self._name = name
        self._on_class = unmodelled_function(f"{owner}.{name}")

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return self._on_class
        if hasattr(owner, "__getattr__"):
            raise AttributeError(self._name)  # Python then asks `__getattr__`.
        return self._on_class()


class _Internal:
    """A member that the real class lacks in this version. Only dagcheck's own code finds it."""

    def __init__(self, name: str, member: Any) -> None:
        self._name, self._member = name, member

    def __get__(self, instance: object, owner: type) -> Any:
        if _is_read_by_the_user():
            raise AttributeError(f"{owner.__name__!r} object has no attribute {self._name!r}")
        bind = getattr(type(self._member), "__get__", None)
        return bind(self._member, instance, owner) if bind else self._member


_placeholder_of = UnmodelledAttribute.__get__


def _unmodelled_attribute(attribute: UnmodelledAttribute, instance: object, owner: type) -> Any:
    """Fail the test that reads it, since `is not None` would pass on a placeholder. `mock` may read it."""
    placeholder, reader = _placeholder_of(attribute, instance, owner), sys._getframe(1).f_code.co_filename
    if reader.startswith(DAGCHECK) or (unknown := unknown_of(placeholder)) is None:
        return placeholder
    on_class = unmodelled_function(unknown.name)
    return on_class() if instance is not None and reader in current().user_code else on_class


def _teach_autospec(mock: ModuleType) -> None:
    """`autospec` drops `self` only from the signature of a plain function, which a hook's method is not."""
    real = mock._must_skip

    def must_skip(spec: object, entry: str, is_type: bool) -> Any:
        is_method = isinstance(inspect.getattr_static(spec, entry, None), HookMethod)
        return is_type if is_method else real(spec, entry, is_type)

    vars(mock)["_must_skip"] = must_skip
