"""The stand-in's live objects as the model's plain data."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping, Set
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from types import CodeType, FunctionType
from typing import Any

from msgspec.structs import replace

from dagcheck.catalog.contracts import has_contracts
from dagcheck.model.arguments import DAG_DEFAULTS, TASK_DEFAULTS
from dagcheck.model.dag import Dag, Expansion, Function, Group, RetryPolicy, Role, Task
from dagcheck.model.location import Location
from dagcheck.model.plain import ALREADY_PLAIN, plain
from dagcheck.model.schedule import Schedule
from dagcheck.sandbox import current
from dagcheck.schedule.zones import plain_utc
from dagcheck.standin.definition.assets import BaseAsset
from dagcheck.standin.definition.dag import DAG
from dagcheck.standin.definition.expansion import ExpandInput
from dagcheck.standin.definition.operator import BaseOperator, template_fields_of
from dagcheck.standin.definition.task_group import TaskGroup
from dagcheck.standin.definition.task_settings import as_list
from dagcheck.standin.definition.xcom_arg import XComArg
from dagcheck.standin.operators.branching import SkipMixin
from dagcheck.standin.runtime.configuration import setting
from dagcheck.standin.versions import MAX_BACKOFF_IS_A_SETTING, TOLERATES_DUPLICATE_TASKS
from dagcheck.unknowns.placeholder import unknown_of

# For an operator that can skip others, and that has no model to say how.
ROLES_BY_NAME = {"Branch": Role.BRANCH, "ShortCircuit": Role.SHORT_CIRCUIT}
METHODS = ("__init__", "execute", "poke", "choose_branch", "pre_execute", "post_execute", "execute_complete")
CAN_HOLD_TEMPLATES = (str, list, tuple, dict, XComArg)
SETTABLE_ON_DAGS = DAG_DEFAULTS.keys() - {"default_args", "params"}
EMPTY: tuple[object, ...] = (None, [], {}, set())
STRUCTURAL = frozenset({"dag", "task_group"})


def describe(dag: DAG, schedule: Schedule, certain: bool) -> Dag:
    params = list(map(str, dag.params))
    tasks = {task.task_id: _task(task, params) for task in dag.tasks}
    if TOLERATES_DUPLICATE_TASKS[current().airflow]:
        _mirror_edges(tasks)
    return Dag(
        dag_id=dag.dag_id,
        file=dag.fileloc,
        location=dag.dagcheck_location,
        airflow=current().airflow,
        schedule=schedule,
        groups={group_id: _group(group) for group_id, group in dag.task_group_dict.items()},
        certain=certain,
        dagrun_timeout=_seconds(dag.dagrun_timeout),
        fail_fast=bool(dag.fail_fast or dag.fail_stop),
        arguments=_arguments(dag.dagcheck_arguments),
        functions=_functions(_objects_in(dag.dagcheck_arguments)),
        overrides=_overrides(dag, dag.dagcheck_arguments, SETTABLE_ON_DAGS),
    ).with_tasks(tasks)


def _mirror_edges(tasks: dict[str, Task]) -> None:
    """An edge to a dropped duplicate is known at one end only. The scheduler goes by the upstream ids."""
    for task in tasks.values():
        task.downstream = []
    for task_id in sorted(tasks):
        for parent in filter(tasks.__contains__, tasks[task_id].upstream):
            tasks[parent].downstream.append(task_id)


def _task(task: BaseOperator, dag_params: list[str]) -> Task:
    cls, origin = task.dagcheck_class, task.dagcheck_origin
    is_airflows = cls.dagcheck_is_airflows
    ancestry, provider_class = (_airflows_lineage if is_airflows else _lineage)(cls)
    given, group = origin.arguments, task.task_group
    objects = _objects_in(given)
    return Task(
        task_id=task.task_id,
        operator=task.task_type,
        location=origin.location,
        ancestry=ancestry,
        role=role_of(task, ancestry),
        trigger_rule=str.__str__(task.trigger_rule),
        upstream=sorted(task.upstream_task_ids),
        downstream=sorted(task.downstream_task_ids),
        group=(group and group.group_id) or None,
        expansion=_expansion(task.expand_input),
        retry=_retry_policy(task),
        execution_timeout=_seconds(task.execution_timeout),
        start_date=_moment(task.start_date),
        end_date=_moment(task.end_date),
        depends_on_past=bool(task.depends_on_past),
        wait_for_downstream=bool(task.wait_for_downstream),
        is_setup=bool(task.is_setup),
        is_teardown=bool(task.is_teardown),
        on_failure_fail_dagrun=bool(task.on_failure_fail_dagrun),
        arguments=_arguments(given, objects),
        overrides=_overrides(task, given, TASK_DEFAULTS.keys()),
        template_fields=list(map(str, template_fields_of(task))),
        template_ext=list(map(str, (cls if task.expand_input else task).template_ext or ())),
        params=list(map(str, dict.fromkeys([*dag_params, *task.params]))) if task.params else dag_params,
        attributes=None if is_airflows else _attributes(task),
        functions=_functions(objects if is_airflows else _objects_in({**_methods(cls), **given})),
        outlets=_asset_names(task.outlets) if task.outlets else [],
        provider_class=provider_class,
    )


def _lineage(cls: type) -> tuple[list[str], str | None]:
    """The names of the class and its bases, and the path of the provider's class among them."""
    names = dict.fromkeys(base.__name__ for base in cls.__mro__ if BaseOperator in base.__mro__)
    base = next(base for base in cls.__mro__ if vars(base).get("dagcheck_is_airflows"))
    return list(names), f"{base.__module__}.{base.__name__}" if has_contracts(base.__module__) else None


_airflows_lineage = lru_cache(maxsize=1024)(_lineage)  # A team's classes are made anew by each load.


def _overrides(owner: object, given: Mapping[str, Any], names: Set[str]) -> dict[str, Any]:
    """The attributes that differ from the arguments. An empty one that was not given is the default."""
    held = vars(owner)
    changed = [
        name
        for name in held.keys() & names
        if (held[name] is not given[name] if name in given else held[name] not in EMPTY)
    ]
    return _arguments({name: held[name] for name in sorted(changed)}) if changed else {}


def _asset_names(outlets: object) -> list[str]:
    assets = (each for each in as_list(outlets) if isinstance(each, BaseAsset))
    return [name for asset in assets for name in asset.dagcheck_asset_names()]


def role_of(task: BaseOperator, ancestry: list[str]) -> Role:
    if task.dagcheck_role is Role.EMPTY:  # the scheduler passes over it only if nothing hangs on running it
        return (
            Role.PLAIN if task.on_execute_callback or task.on_success_callback or task.outlets else Role.EMPTY
        )
    if task.dagcheck_role is Role.PLAIN and issubclass(task.dagcheck_class, SkipMixin):
        named = (role for word, role in ROLES_BY_NAME.items() for name in ancestry if word in name)
        return next(named, Role.PLAIN)
    return task.dagcheck_role


def _retry_policy(task: BaseOperator) -> RetryPolicy:
    retries, backoff = task.retries if isinstance(task.retries, int) else 0, task.retry_exponential_backoff
    policy = RetryPolicy(retries, _seconds(task.retry_delay) or 0, max_delay=_seconds(task.max_retry_delay))
    if not backoff:
        return policy
    ceiling = (MAX_BACKOFF_IS_A_SETTING[current().airflow] and setting("core", "max_task_retry_delay")) or ""
    return replace(
        policy,
        backoff=2 if backoff is True else float(backoff),
        ceiling=int(ceiling) if ceiling.strip().isdecimal() else None,
    )


def _group(group: TaskGroup) -> Group:
    return Group(
        group_id=group.group_id,
        location=group.dagcheck_location,
        parent=(group.task_group and group.task_group.group_id) or None,
        roots=[task.task_id for task in group.roots],
        expansion=_expansion(group.expand_input),
    )


def _expansion(over: ExpandInput | None) -> Expansion | None:
    if over is None:
        return None
    sources = list(dict.fromkeys(task.task_id for task in over.sources))
    return Expansion(sources, None if sources or over.is_made_up else over.length(lambda task: None))


def _methods(cls: type) -> dict[str, Any]:
    return {name: getattr(cls, name, None) for name in METHODS}


def _attributes(task: BaseOperator) -> dict[str, Any]:
    held = vars(task).items()
    return _arguments({name: value for name, value in held if isinstance(value, CAN_HOLD_TEMPLATES)})


def _objects_in(given: Mapping[str, Any]) -> dict[str, Any]:
    """Give the few arguments that are not in JSON form as they are."""
    return {name: value for name, value in given.items() if type(value) not in ALREADY_PLAIN}


def _arguments(given: Mapping[str, Any], objects: Mapping[str, Any] | None = None) -> dict[str, Any]:
    arguments = dict(given)
    for name in STRUCTURAL:
        arguments.pop(name, None)
    for name, value in (_objects_in(given) if objects is None else objects).items():
        if name in arguments:
            arguments[name] = _value(value)
    return arguments


def _value(value: object) -> Any:
    try:
        return plain(value)
    except Exception:  # the user's own mapping or sequence
        return f"<{type(value).__name__}>"


def _functions(objects: Mapping[str, Any]) -> dict[str, list[Function]]:
    return {
        name: functions
        for name, value in objects.items()
        if callable(value) or name.endswith("callback")
        if (functions := list(user_functions(value)))
    }


def user_functions(value: Any) -> Iterator[Function]:
    """The user's own functions in an argument, which may be a list of them."""
    for given in value if isinstance(value, (list, tuple)) else [value]:
        code = _code_of(given)
        if code and code.co_filename in current().user_code:
            wrapped = type(given) is not FunctionType or given.__code__ is not code
            yield Function(code.co_name, Location(code.co_filename, code.co_firstlineno), wrapped)


def _code_of(function: Any) -> CodeType | None:
    """Behind any partials and decorators."""
    while isinstance(function, partial):
        function = function.func
    if unknown_of(function) or not callable(function):
        return None
    innermost = inspect.unwrap(function) if hasattr(function, "__wrapped__") else function
    return getattr(innermost, "__code__", None)


def _seconds(duration: object) -> float | None:
    return duration.total_seconds() if isinstance(duration, timedelta) else None


def _moment(date: object) -> datetime | None:
    return _in_utc(date, date.fold) if isinstance(date, datetime) else None


@lru_cache(maxsize=16)
def _in_utc(date: datetime, fold: int) -> datetime:
    """Most tasks share their DAG's date. Dates that differ only in `fold` compare equal."""
    return plain_utc(date if date.tzinfo else date.replace(tzinfo=UTC))
