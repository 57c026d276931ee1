"""The context's `ti`."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from dagcheck.engine import Steering
from dagcheck.model.cause import Cause
from dagcheck.model.observation import Observed
from dagcheck.model.run import RETURN_KEY, Instance
from dagcheck.model.unknown import UnknownKind
from dagcheck.model.world import TaskStub
from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.definition.partly_modelled import PartlyModelled, property_where_real, where_real
from dagcheck.standin.definition.sentinel import NOTSET
from dagcheck.standin.definition.signatures import has_member
from dagcheck.standin.exceptions import AirflowException, mistake
from dagcheck.standin.history.queries import PreviousRunQueries
from dagcheck.standin.runtime.configuration import setting
from dagcheck.standin.runtime.other_dags import other_dags
from dagcheck.standin.runtime.pulling import STYLES, Pull
from dagcheck.standin.runtime.serde import LazyXComSequence
from dagcheck.standin.runtime.state_queries import StateQueries
from dagcheck.standin.runtime.xcoms import InstanceXComs
from dagcheck.unknowns.placeholder import made_up, unknown_of
from dagcheck.unknowns.tracer import is_tracing, tracer

if TYPE_CHECKING:
    from dagcheck.standin.runtime.run_state import RunState

# Attributes that repeat the task's, or the run's, where the version has them.
FROM_TASK = {
    "max_tries": "retries",
    "operator": "task_type",
    "priority_weight": "priority_weight_total",
    **{
        name: name
        for name in ("executor_config", "operator_name", "pool", "pool_slots", "queue", "task_display_name")
    },
}
FROM_RUN = frozenset({"execution_date", "logical_date"})


class TaskInstance(StateQueries, PreviousRunQueries, PartlyModelled):
    dagcheck_stands_for = "TaskInstance"

    state: Any = None
    start_date: datetime | None = None
    end_date: datetime | None = None
    hostname = "localhost"
    test_mode = False

    dagcheck_tries = 0  # It counts the tries that have begun.
    dagcheck_xcoms: InstanceXComs
    dagcheck_context: Context
    dagcheck_steering: Steering | None = None
    dagcheck_certain = True
    dagcheck_last_try = True
    dagcheck_pokes = 0
    dagcheck_awaits_unfinished_code = False  # in another DAG

    def __init__(self, run: RunState, instance: Instance) -> None:
        self.dagcheck_run = run
        self.dagcheck_instance = instance
        self.task: BaseOperator = run.dag.task_dict[instance.task_id]
        self.task_id = instance.task_id
        self.dagcheck_waits: dict[int, Any] = {}  # a sensor's, by try
        self.map_index = -1 if instance.map_index is None else instance.map_index
        self.dag_id = run.dag.dag_id
        self.run_id = run.run_id
        self.stub: TaskStub | None = run.stub_for(instance)

    def __repr__(self) -> str:
        return f"<TaskInstance: {self.dag_id}.{self.dagcheck_instance} {self.run_id} [{self.state}]>"

    def __getattr__(self, name: str) -> Any:
        if name in FROM_TASK and has_member("TaskInstance", name):
            return getattr(self.task, FROM_TASK[name])
        if name in FROM_RUN and versions.DAG_RUN_READS_DATABASE[current().airflow]:
            return getattr(self.dagcheck_run.dag_run, name)
        return self.dagcheck_unmodelled(name)

    @property
    def try_number(self) -> int:
        looks_ahead = self.state != "running" and versions.TRY_NUMBER_LOOKS_AHEAD[current().airflow]
        return self.dagcheck_tries + looks_ahead

    @property_where_real("TaskInstance")
    def prev_attempted_tries(self) -> int:
        return self.dagcheck_tries

    @property_where_real("TaskInstance")
    def dag_run(self) -> Any:
        return self.dagcheck_run.dag_run

    @property_where_real("TaskInstance")
    def duration(self) -> float | None:
        return (
            (self.end_date - self.start_date).total_seconds() if self.start_date and self.end_date else None
        )

    @property_where_real("TaskInstance")
    def log(self) -> Any:
        return self.task.log

    @property
    def log_url(self) -> str:
        section, path, index_part = versions.LOG_URL[current().airflow]
        date = self.dagcheck_run.slot.logical_date or self.dagcheck_run.slot.run_after
        return (setting(section, "base_url") or "http://localhost:8080").rstrip("/") + path.format(
            ti=self,
            run_id=quote(self.run_id),
            date=quote(date.isoformat()),
            whole_seconds=quote(f"{date:%Y-%m-%dT%H:%M:%S%z}"),
            exact_date=quote(f"{date:%Y-%m-%dT%H:%M:%S.%f%z}"),
            index=f"{index_part}{self.map_index}" if self.map_index >= 0 else "",
        )

    @where_real("TaskInstance")
    def get_dagrun(self, session: Any = None) -> Any:
        return self.dagcheck_run.dag_run

    def get_template_context(self, *args: Any, **options: Any) -> Context:
        return dict(self.dagcheck_context)

    @where_real("TaskInstance")
    def current_state(self, session: Any = None) -> Any:
        return self.state

    @where_real("TaskInstance")
    def is_eligible_to_retry(self) -> bool:
        return not self.dagcheck_last_try

    def xcom_push(self, key: str, value: Any, execution_date: Any = None, session: Any = None) -> None:
        if versions.XCOM_KEYS_ARE_CHECKED[current().airflow] and not (
            unknown_of(key) or (isinstance(key, str) and key)
        ):
            raise ValueError(f"an XCom's key must be text that is not empty, not {key!r}")
        pushed, name = self.dagcheck_xcoms, str(key)
        if is_tracing():
            # A key that some pass sets on a condition may hold either value.
            if is_traced := pushed.is_traced.get(name, True) and tracer().is_pushed_for_certain(value):
                value = tracer().memory.heap.spelt_out(value)
            pushed.is_traced[name] = is_traced and not unknown_of(value)
        self.dagcheck_run.xcoms.push(pushed, name, value)

    def xcom_pull(
        self,
        task_ids: Any = None,
        dag_id: str | None = None,
        key: str | None = RETURN_KEY,
        include_prior_dates: bool = False,
        session: Any = None,
        *,
        map_indexes: Any = NOTSET,
        default: Any = None,
        run_id: str | None = None,
    ) -> Any:
        run, sandbox = self.dagcheck_run, current()
        if unknown_of(task_ids) or unknown_of(key):
            return made_up(UnknownKind.XCOM, str(task_ids))
        if task_ids is not None and not isinstance(task_ids, str):
            task_ids = list(task_ids)
        is_ours = dag_id in (None, self.dag_id) and run_id in (None, self.run_id)
        for task_id in task_ids if isinstance(task_ids, list) else [task_ids]:
            sandbox.observe(
                Observed.XCOM_PULL if is_ours else Observed.FOREIGN_XCOM_PULL, str(task_id or ""), key
            )
            if is_ours and task_id and task_id not in run.dag.task_dict and not run.loaded.model.certain:
                return made_up(UnknownKind.XCOM, str(task_id))  # something made up may have made that task
        run.history.was_searched |= bool(include_prior_dates)
        earlier = run.history.xcoms if include_prior_dates else []
        pull = Pull(
            self.task_id,
            [run.xcoms, *earlier] * is_ours,
            task_ids,
            key,
            map_indexes,
            default,
            self.dagcheck_certain,
        )
        looks_elsewhere = not sandbox.is_closed and (not is_ours or (include_prior_dates and not earlier))
        # Even a complete world has the other runs of a calendar or a timeline, whose XComs are out of reach.
        is_simulated = not is_ours and (run_id in run.history.runs or other_dags().shares_the_clock)
        may_be_lost = is_simulated or (include_prior_dates and run.history.has_lost_xcoms)
        if (looks_elsewhere or may_be_lost) and not (pull.names_one_task and pull.find(task_ids)):
            name = f"{dag_id or self.dag_id}.{task_ids} of another run"
            return made_up(UnknownKind.XCOM, name, "complete: true" if looks_elsewhere else None)
        return STYLES[versions.XCOM_PULL_STYLE[sandbox.airflow]](pull)

    def dagcheck_output_of(self, source: BaseOperator, key: str, *, by_item: bool = False) -> Any:
        """Give the value of an `XComArg`."""
        run = self.dagcheck_run
        current().observe(Observed.XCOM_ARGUMENT, source.task_id, key)
        is_mapped = source.dagcheck_has_map_indexes
        indexes = run.relevant_indexes(self.dagcheck_instance, source.task_id) if is_mapped else None
        found = [pushed for pushed in run.xcoms.of_task(source.task_id, indexes) if pushed.is_asked_for(key)]
        values = [pushed.read(key, self.dagcheck_certain, by_item=by_item) for pushed in found]
        style = versions.XCOM_PULL_STYLE[current().airflow]
        if style == "sdk" and source.expand_input:
            return LazyXComSequence(values)
        if values and (not is_mapped or isinstance(indexes, int) or found[0].instance.map_index is None):
            return values[0]
        if values:
            return LazyXComSequence(values) if style != "sdk" else values[0] if len(values) == 1 else values
        if key == RETURN_KEY or source.multiple_outputs:
            return None
        error = AirflowException(f"task {source.task_id!r} pushed no XCom with the key {key!r}")
        hint = "to index a returned dict, set multiple_outputs=True or annotate the function with -> dict"
        raise mistake(error, Cause.XCOM_NOT_PUSHED, hint)
