"""`DAG` and the `@dag` decorator."""

from __future__ import annotations

import copy
import inspect
import os
from collections.abc import Callable, Iterable
from datetime import timedelta
from functools import wraps
from graphlib import TopologicalSorter
from typing import Any, Self

from dagcheck.model.cause import Cause
from dagcheck.model.location import Location
from dagcheck.model.observation import Observed
from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.definition import dag_arguments
from dagcheck.standin.definition.ids import UsedIds
from dagcheck.standin.definition.logs import LoggingMixin
from dagcheck.standin.definition.operator import BaseOperator
from dagcheck.standin.definition.params import DagParam, ParamsDict, declared
from dagcheck.standin.definition.partly_modelled import PartlyModelled
from dagcheck.standin.definition.scope import here, scope
from dagcheck.standin.definition.sentinel import NOTSET
from dagcheck.standin.definition.signatures import reject_unknown, validate_id
from dagcheck.standin.definition.task_group import TaskGroup
from dagcheck.standin.exceptions import AirflowException, DuplicateTaskIdFound, TaskNotFound, mistake
from dagcheck.standin.history.queries import RunQueries
from dagcheck.standin.timing.schedules import Scheduled
from dagcheck.standin.wording import RefusalKind, worded
from dagcheck.templates import Renderer, TemplateOptions
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT, UnknownText, unknown_of, used

SCHEDULING = frozenset({"schedule", "schedule_interval", "timetable", "start_date", "end_date", "catchup"})


class _ReadOnlyInSomeVersions:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, dag: DAG | None, owner: type) -> Any:
        return self if dag is None else vars(dag).get(self._name)

    def __set__(self, dag: DAG, value: object) -> None:
        if self._name in versions.READ_ONLY_ON_DAGS[current().airflow]:
            error = AttributeError(f"property {self._name!r} of 'DAG' object has no setter")
            raise mistake(error, Cause.INVALID_ARGUMENT, f"pass {self._name}= to DAG()")
        vars(dag)[self._name] = value


class DAG(Scheduled, RunQueries, LoggingMixin, PartlyModelled):
    dagcheck_stands_for = "DAG"

    description: Any = _ReadOnlyInSomeVersions()
    dag_display_name: Any = _ReadOnlyInSomeVersions()
    default_view: Any = _ReadOnlyInSomeVersions()
    doc_md: str | None = None
    template_searchpath: Any = None
    template_undefined: Any = None
    user_defined_macros: dict[str, Any] | None = None
    user_defined_filters: dict[str, Any] | None = None
    jinja_environment_kwargs: dict[str, Any] | None = None
    render_template_as_native_obj: bool = False
    concurrency: int = 16
    max_active_tasks: int = 16
    max_active_runs: int = 16
    max_consecutive_failed_dag_runs: int = 0
    dagrun_timeout: timedelta | None = None
    on_success_callback: Any = None
    on_failure_callback: Any = None
    sla_miss_callback: Any = None
    is_paused_upon_creation: bool | None = None
    access_control: Any = None
    auto_register: bool = True
    fail_stop: bool = False
    fail_fast: bool = False
    parent_dag: DAG | None = None
    is_subdag: bool = False

    def __init__(self, *positional: Any, **given: Any) -> None:
        given = dag_arguments.by_name(positional, given)
        self.dag_id = validate_id(given["dag_id"], "DAG id")
        self.dagcheck_location = here()
        self.dagcheck_arguments = given
        self.dagcheck_used_ids = UsedIds()
        self.dagcheck_edges: dict[tuple[str, str], Location] = {}
        self._renderers: dict[bool, Renderer] = {}
        self.fileloc = self.dagcheck_location.file
        self.task_dict: dict[str, BaseOperator] = {}
        self.task_group_dict: dict[str, TaskGroup] = {}
        vars(self)["dag_display_name"] = self.dag_id
        self.tags: Any = []
        self.owner_links: dict[str, str] = {}
        self._take({name: value for name, value in given.items() if not unknown_of(value)})
        self.task_group = TaskGroup(None, dag=self)
        scope().made.append(self)

    def _take(self, given: dict[str, Any]) -> None:
        airflow = current().airflow
        dag_arguments.check_values(f"DAG {self.dag_id!r}", given)
        self.__dict__.update({k: v for k, v in given.items() if k not in SCHEDULING and v is not None})
        if limit := given.get("concurrency") or given.get("max_active_tasks"):
            self.concurrency = self.max_active_tasks = limit
        if versions.TAGS_ARE_A_SET[airflow]:
            self.tags = set(self.tags)
        self.default_args: dict[str, Any] = copy.copy(given.get("default_args") or {})
        params = {**declared(given.get("params") or {}), **declared(self.default_args.pop("params", {}))}
        if unknown := unknown_of(self.dagcheck_arguments.get("default_args")):
            used(unknown)
            self.default_args["start_date"] = self.dagcheck_arguments["default_args"]  # Most have one.
        if unknown := unknown_of(self.dagcheck_arguments.get("params")):
            params[UnknownText(unknown)] = None  # This key stands for any other.
        self.params: Any = ParamsDict(params) if versions.PARAMS_ARE_VALIDATED[airflow] else params
        if isinstance(self.template_searchpath, str):
            self.template_searchpath = [self.template_searchpath]
        self.dagcheck_set_schedule(self.dagcheck_arguments)

    def __setattr__(self, name: str, value: Any) -> None:
        scope().will_change(self)
        object.__setattr__(self, name, value)

    def __enter__(self) -> Self:
        scope().dags.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        state = scope()
        state.exited.append(state.dags.pop())

    def __lt__(self, other: DAG) -> bool:
        return self.dag_id < other.dag_id

    def __repr__(self) -> str:
        return f"<DAG: {self.dag_id}>"

    @property
    def safe_dag_id(self) -> str:
        return self.dag_id.replace(".", "__dot__")

    @property
    def folder(self) -> str:
        return os.path.dirname(self.fileloc)

    @property
    def relative_fileloc(self) -> str:
        return os.path.relpath(self.fileloc, current().setup.dag_folder)

    @property
    def owner(self) -> str:
        return ", ".join(sorted({task.owner for task in self.tasks}))

    @property
    def tasks(self) -> list[BaseOperator]:
        return list(self.task_dict.values())

    @property
    def task_ids(self) -> list[str]:
        return list(self.task_dict)

    @property
    def task_count(self) -> int:
        return len(self.task_dict)

    @property
    def roots(self) -> list[BaseOperator]:
        return [task for task in self.tasks if not task.upstream_task_ids]

    @property
    def leaves(self) -> list[BaseOperator]:
        return [task for task in self.tasks if not task.downstream_task_ids]

    @property
    def teardowns(self) -> list[BaseOperator]:
        return [task for task in self.tasks if task.is_teardown]

    @property
    def task(self) -> Callable[..., Any]:
        from dagcheck.standin.definition.taskflow import task  # Most files need no Python operator.

        return lambda *args, **options: task(*args, **options, dag=self)

    def has_task(self, task_id: str) -> bool:
        return task_id in self.task_dict

    def get_task(self, task_id: str, include_subdags: bool = False) -> BaseOperator:
        if task_id not in self.task_dict:
            self.dagcheck_mark_made_up_ids()
            raise TaskNotFound(f"Task {task_id} not found")
        return self.task_dict[task_id]

    def dagcheck_mark_made_up_ids(self) -> None:
        """Call it when a task is not found. One whose id is made up may be that task."""
        if any(map(UNKNOWN_TEXT.search, self.task_dict)):
            current().mark(UnknownKind.UNMODELLED, "the real ids of the tasks whose ids are made up")

    def topological_sort(self, include_subdag_tasks: bool = False) -> tuple[BaseOperator, ...]:
        parents = {task.task_id: sorted(task.upstream_task_ids) for task in self.tasks}
        return tuple(self.task_dict[task_id] for task_id in TopologicalSorter(parents).static_order())

    def set_dependency(self, upstream_task_id: str, downstream_task_id: str) -> None:
        self.get_task(upstream_task_id).set_downstream(self.get_task(downstream_task_id))

    def param(self, name: str, default: Any = NOTSET) -> DagParam:
        return DagParam(self, name, default)

    def add_tasks(self, tasks: Iterable[BaseOperator]) -> None:
        for task in tasks:
            self.add_task(task)

    def add_task(self, task: BaseOperator) -> None:
        is_added = self.task_dict.get(task.task_id) is task
        if is_added and versions.TOLERATES_DUPLICATE_TASKS[current().airflow]:
            return
        if task._dag is not None and task._dag is not self:
            raise AirflowException(f"task {task.task_id!r} is in DAG {task.dag_id!r}, and cannot be moved")
        start_date, end_date = self._dates_of(task)
        scope().will_grow(self)
        task.__dict__.update(_dag=self, start_date=start_date, end_date=end_date)
        if task.task_id in self.dagcheck_used_ids.names:
            if UNKNOWN_TEXT.search(task.task_id):  # The real ids may well differ.
                task.task_id += self.dagcheck_used_ids.next_suffix(task.task_id, "task")
            elif self._tolerates_duplicate(task):
                return
        self.dagcheck_used_ids.take(task.task_id, "task")
        self.task_dict[task.task_id] = task
        (task.task_group or self.task_group).add(task)

    def _dates_of(self, task: BaseOperator) -> tuple[Any, Any]:
        """Give the task's start and end dates, limited to those of the DAG."""
        start, end = task.start_date or self.start_date, task.end_date or self.end_date
        if not start:
            self._allow_no_start_date(task)
        if task.start_date and self.start_date:
            start = max(task.start_date, self.start_date)
        if task.end_date and self.end_date:
            end = min(task.end_date, self.end_date)
        return start or None, end or None

    def _allow_no_start_date(self, task: BaseOperator) -> None:
        given = (self.dagcheck_arguments.get("start_date"), task.dagcheck_origin.arguments.get("start_date"))
        if versions.TASKS_NEED_A_START_DATE[current().airflow] and not any(map(unknown_of, given)):
            message = f"task {task.task_id!r} has no start_date, and neither has DAG {self.dag_id!r}"
            raise mistake(AirflowException(message), Cause.MISSING_ARGUMENT, "give the DAG a start_date")

    def _tolerates_duplicate(self, task: BaseOperator) -> bool:
        first = self.task_dict.get(task.task_id) or self.task_group_dict[task.task_id]
        where = first.dagcheck_location if isinstance(first, TaskGroup) else first.dagcheck_origin.location
        message = f"task id {task.task_id!r} is already used in DAG {self.dag_id!r}, on line {where.line}"
        if not versions.TOLERATES_DUPLICATE_TASKS[current().airflow]:
            error = worded(DuplicateTaskIdFound(message), RefusalKind.DUPLICATE_TASK_ID, task_id=task.task_id)
            raise mistake(error, Cause.DUPLICATE_TASK_ID, "give each task its own task_id")
        current().observe(Observed.DUPLICATE_TASK_ID, task.task_id, message)
        return True

    def dagcheck_renderer(self, native: bool | None = None) -> Renderer:
        native = self.render_template_as_native_obj if native is None else native
        if native not in self._renderers:
            options = TemplateOptions(
                folder=self.folder,
                searchpath=self.template_searchpath or (),
                undefined=self.template_undefined,
                native=native,
                macros=self.user_defined_macros or {},
                filters=self.user_defined_filters or {},
                environment_kwargs=self.jinja_environment_kwargs or {},
            )
            self._renderers[native] = Renderer(current().airflow, options)
        return self._renderers[native]

    def get_template_env(self, *, force_sandboxed: bool = False) -> Any:
        return self.dagcheck_renderer().new_environment(force_sandboxed)


def dag(dag_id_or_func: Any = "", *positional: Any, **given: Any) -> Any:
    """Turn a function into one that builds a DAG. Its arguments become the DAG's params."""
    if callable(dag_id_or_func):
        return dag()(dag_id_or_func)
    dag_id = given.pop("dag_id", dag_id_or_func)
    decorated_at = here()
    if versions.DAG_DECORATOR_CHECKS_ARGUMENTS[current().airflow]:
        reject_unknown("DAG", given)

    def decorate(function: Callable[..., Any]) -> Callable[..., DAG]:
        @wraps(function)
        def build(*args: Any, **kwargs: Any) -> DAG:
            scope().uncalled.pop(build, None)
            arguments = inspect.signature(function).bind(*args, **kwargs)
            arguments.apply_defaults()
            with _made_at(decorated_at, dag_id or function.__name__, positional, given) as built:
                built.doc_md = built.doc_md or function.__doc__
                function(**{name: built.param(name, value) for name, value in arguments.arguments.items()})
            return built

        scope().uncalled[build] = decorated_at
        return build

    return decorate


def _made_at(location: Location, dag_id: str, positional: tuple[Any, ...], given: dict[str, Any]) -> DAG:
    """Build a DAG whose mistakes are reported at the decorator, where its arguments are written."""
    try:
        built = DAG(dag_id, *positional, **given)
    except Exception as error:
        error.__dict__["dagcheck_location"] = location
        raise
    built.dagcheck_location = location
    return built
