"""What the tasks of one run share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import datetime
from fnmatch import fnmatchcase
from functools import cached_property, partial
from typing import Any

from msgspec import Struct, structs

from dagcheck.engine import RunView
from dagcheck.model.run import Instance, Run, State
from dagcheck.model.schedule import RunType, Slot, When
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.model.world import TaskStub
from dagcheck.sandbox import current
from dagcheck.schedule import clock_start, run_id
from dagcheck.standin import importing, versions
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.definition.params import ParamsDict
from dagcheck.standin.exceptions import AirflowNotFoundException, ParamValidationError
from dagcheck.standin.history.records import PastRun
from dagcheck.standin.loading.bag import LoadedDag
from dagcheck.standin.runtime import configuration, variables
from dagcheck.standin.runtime.assets import asset_keys, unknown_once_used
from dagcheck.standin.runtime.connections import Connection
from dagcheck.standin.runtime.dag_run import DagRun
from dagcheck.standin.runtime.states import airflow_state
from dagcheck.standin.runtime.task_instance import TaskInstance
from dagcheck.standin.runtime.trigger_input import AbsentConf, OpenParams, UnknownParams, conf_remedy
from dagcheck.standin.runtime.xcoms import XComs
from dagcheck.standin.supervisor import Supervisor
from dagcheck.templates import PreviousSuccess, RunContext, build_context, run_context
from dagcheck.unknowns.placeholder import Placeholder, unknown_of

Trigger = Callable[[str, When], Run | None]

NO_STUB = TaskStub()
# The macros of these providers ask a metastore or describe the deployment, so they are unknown.
PROVIDER_PLUGINS = ("hive", "OpenLineageProviderPlugin")


class History(Struct):
    """What the earlier runs of a sequence left behind."""

    states: dict[Instance, State] | None = None  # of the run before; None if it is assumed to have succeeded
    xcoms: list[XComs] = []  # latest first
    success: PreviousSuccess | None = None
    runs: dict[str, PastRun] = {}  # by run id
    active_runs: dict[str, DagRun] = {}  # In a timeline, runs may overlap.
    has_idle_plugins: bool = False  # They add no macro and make nothing up, so later runs need not load them.
    has_lost_xcoms: bool = False  # A timeline has dropped those of its oldest runs.
    was_searched: bool = False  # A task has read `xcoms` or `runs`, so it may depend on any earlier run.


class RunState:
    def __init__(
        self,
        loaded: LoadedDag,
        slot: Slot,
        conf: dict[str, Any] | None,
        supervisor: Supervisor,
        history: History | None = None,
        trigger: Trigger = lambda dag_id, when: None,
    ) -> None:
        self.loaded, self.dag, self.slot = loaded, loaded.dag, slot
        self.supervisor = supervisor
        self.history = history or History()
        self.run_id = run_id(loaded.timeline, slot)
        self.dag_run = DagRun(self, conf)
        self.xcoms = XComs()
        self.view: RunView | None = None
        self.triggered: list[Run] = []
        self.opaque_upstream: dict[str, str] = {}
        self._trigger = trigger
        self._instances: dict[Instance, TaskInstance] = {}

    def task_instance(self, instance: Instance) -> TaskInstance:
        if instance not in self._instances:
            self._instances[instance] = TaskInstance(self, instance)
        return self._instances[instance]

    def task_instances(self) -> list[TaskInstance]:
        states = self.view.states() if self.view else {}
        for instance, state in states.items():
            if state not in (State.NONE, State.RUNNING, State.UNKNOWN):
                self.task_instance(instance).state = airflow_state("TaskInstanceState", state.value)
        return [self.task_instance(instance) for instance in states]

    def relevant_indexes(self, instance: Instance, upstream_id: str) -> int | range | None:
        return self.view.relevant_indexes(instance, upstream_id) if self.view else None

    def stub_for(self, instance: Instance) -> TaskStub | None:
        """Merge the world's entries for an instance. The later ones win, field by field."""
        entries = current().world.tasks
        if not entries:
            return None
        day = (self.slot.logical_date or self.slot.run_after).date().isoformat()
        names = (instance.task_id, f"{self.dag.dag_id}.{instance.task_id}")
        merged: dict[str, Any] = {}
        for pattern, stub in entries.items():
            matches = pattern == str(instance) or any(fnmatchcase(name, pattern) for name in names)
            if matches and (not stub.dates or day in stub.dates):
                merged |= {k: v for k, v in structs.asdict(stub).items() if v != getattr(NO_STUB, k)}
        return TaskStub(**merged) if merged else None

    def mark_opaque(self, task: BaseOperator) -> None:
        """The task was not really run, so what it would have written is missing below it."""
        pending = list(task.downstream_task_ids)
        while pending:
            if (task_id := pending.pop()) not in self.opaque_upstream:
                self.opaque_upstream[task_id] = task.task_id
                pending += self.dag.task_dict[task_id].downstream_task_ids

    def trigger(self, dag_id: str, conf: dict[str, Any] | None, logical_date: datetime | None) -> Run | None:
        """Simulate a triggered run of another DAG. Give None if the project does not have it."""
        sandbox = current()
        now, journal = sandbox.clock.now, sandbox.journal
        run = self._trigger(dag_id, When(logical_date=logical_date, manual=True, now=now, conf=conf or {}))
        sandbox.journal = journal
        sandbox.clock.move_to(now)
        if run is not None:
            self.triggered.append(run)
        return run

    def context_for(self, ti: TaskInstance) -> Context:
        count = self.view.instance_count(ti.task_id) if self.view and ti.map_index >= 0 else None
        return build_context(
            self._shared_context,
            task=ti.task,
            ti=ti,
            params=self.params_for(ti.task),
            expanded_ti_count=count,
            **asset_keys(ti),
        )

    def params_for(self, task: BaseOperator) -> dict[str, Any]:
        if self._has_conf and not (self.dag_run.conf or self.dag.params or task.params):
            return {}
        airflow = current().airflow
        overrides = configuration.setting("core", "dag_run_conf_overrides_params")
        takes_conf = (
            configuration.is_true(overrides) if overrides else versions.CONF_OVERRIDES_PARAMS[airflow]
        )
        layers = (
            self.dag.params,
            task.params,
            dict(self.dag_run.conf or {}) if takes_conf and self._has_conf else {},
        )
        params: Any = ParamsDict() if versions.PARAMS_ARE_VALIDATED[airflow] else {}
        for layer in layers:
            params.update(layer)
        if isinstance(params, ParamsDict):
            params = {name: self._param(params, name) for name in params}
        if any(map(unknown_of, params)):
            return UnknownParams(params)
        return OpenParams(params) if takes_conf and not self._has_conf else dict(params)

    @cached_property
    def date_variable(self) -> dict[str, str]:
        """The environment variable that has the run's logical date, if there is one."""
        name, date = versions.DATE_VARIABLE[current().airflow], self.slot.logical_date
        return {f"AIRFLOW_CTX_{name}": date.isoformat()} if date else {}

    @cached_property
    def max_map_length(self) -> int:
        return int(configuration.setting("core", "max_map_length") or 0)

    @property
    def _has_conf(self) -> bool:
        return not isinstance(self.dag_run.conf, AbsentConf)

    def _param(self, params: ParamsDict, name: str) -> Any:
        """Give a param's value. Without a valid default it is unknown, since the trigger form asks for it."""
        try:
            return params[name]
        except ParamValidationError:
            if self._has_conf:
                raise
            return Placeholder(Unknown(UnknownKind.CONF, name, conf_remedy(name)))

    @cached_property
    def _shared_context(self) -> RunContext:
        context = run_context(
            self.loaded.timeline,
            self.slot,
            run_id=self.run_id,
            dag=self.dag,
            dag_run=self.dag_run,
            conf=configuration.conf,
            variable=variables.lookup,
            connection=Connection.get,
            not_found=AirflowNotFoundException,
            previous=self._previous_success(),
            plugin_macros=self._macros,
        )
        if self.slot.run_type is RunType.ASSET and getattr(self.dag.timetable, "partitioned", False):
            for key in context.keys & {"partition_key", "partition_date"}:  # A partition mapper gives them.
                context.values[key] = unknown_once_used(key.replace("_", " "))
        return context

    @cached_property
    def _macros(self) -> Mapping[str, object]:
        of_providers = {name: unknown_once_used(f"macros.{name}") for name in PROVIDER_PLUGINS}
        if self.history.has_idle_plugins:
            return of_providers
        macros, journal = importing.plugin_macros(), current().journal
        self.history.has_idle_plugins = not (macros or journal.unknowns or journal.effects)
        if not macros:
            return of_providers
        return self.supervisor.isolate_macros(
            of_providers | macros, partial(importing.plugin_macros, anew=True)
        )

    def _previous_success(self) -> PreviousSuccess | None:
        if self.history.states is not None or current().is_closed:
            return self.history.success
        before = self.loaded.timeline.previous(self.slot)
        if before is None:
            return None
        started = clock_start(before, When())
        return PreviousSuccess(before, started, started)
