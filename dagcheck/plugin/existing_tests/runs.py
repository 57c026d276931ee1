"""`DagRun`, as a row that a test creates, runs and looks at."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Any

from dagcheck.model.run import Instance, State
from dagcheck.plugin.existing_tests.in_process import refuse_if_assumed, task_errors
from dagcheck.plugin.existing_tests.metadata import add_columns, unique_violation
from dagcheck.plugin.existing_tests.run_state import StoredRunState
from dagcheck.plugin.existing_tests.sandbox import refuse
from dagcheck.plugin.existing_tests.signatures import bound_arguments, has_member
from dagcheck.sandbox import Sandbox, current
from dagcheck.standin import versions as core_versions
from dagcheck.standin.definition.dag import DAG
from dagcheck.standin.exceptions import AirflowException
from dagcheck.standin.runtime.executor import RunExecutor
from dagcheck.standin.runtime.states import airflow_state
from dagcheck.standin.timing.timezone import convert_to_utc, utcnow

if TYPE_CHECKING:
    from dagcheck.plugin.existing_tests.instances import TaskInstance

DAG_RUN = "airflow.models.DagRun"
DATE_NAMES = ("execution_date", "logical_date")
COLUMNS = (
    *("dag_id", "run_id", "run_type", "state", "conf", "start_date", "end_date", "external_trigger"),
    *("data_interval_start", "data_interval_end"),
)


def _runs(sandbox: Sandbox) -> list[DagRun]:
    return []


def stored_runs() -> list[DagRun]:
    return current().service(_runs)


def task_state(value: str | None) -> Any:
    return None if value in (None, State.NONE) else airflow_state("TaskInstanceState", str.__str__(value))


class DagRun:
    dag_id: str
    run_id: Any
    run_type: Any
    state: Any
    conf: Any
    start_date: Any
    end_date: Any
    external_trigger: Any
    data_interval_start: Any
    data_interval_end: Any

    dagcheck_date: Any = None
    dagcheck_state: StoredRunState | None = None  # There is one from the moment that its DAG is known.
    dagcheck_is_listed = True  # Before Airflow 2.2, a task instance may have no run.

    def __init__(self, *positional: Any, **named: Any) -> None:
        has_signature = core_versions.SCHEDULED_RUN_HAS_CONF[current().airflow]  # 1.10 takes any column.
        given = bound_arguments(DAG_RUN, positional, named) if has_signature else named
        dates = [given.pop(name, None) for name in DATE_NAMES]
        self.dagcheck_date = convert_to_utc(dates[0] or dates[1])
        self.data_interval_start, self.data_interval_end = given.pop("data_interval", None) or (None, None)
        vars(self).update(given, conf=given.get("conf") or ({} if has_signature else None))

    def __repr__(self) -> str:
        return f"<DagRun {self.dag_id} @ {self.dagcheck_date}: {self.run_id}, state:{self.state}>"

    def __getattr__(self, name: str) -> Any:
        if has_member(DAG_RUN, name) and not name.startswith("_"):
            refuse(f"has no model of DagRun.{name}")
        raise AttributeError(f"'DagRun' object has no attribute {name!r}")

    @staticmethod
    def generate_run_id(run_type: Any, execution_date: Any = None, **dates: Any) -> str:
        moment = execution_date or dates.get("logical_date") or dates["run_after"]
        return f"{str.__str__(run_type)}__{moment.isoformat()}"

    @classmethod
    def find(
        cls, dag_id: Any = None, run_id: Any = None, *, session: Any = None, **criteria: Any
    ) -> list[DagRun]:
        earliest, latest = (
            criteria.pop(f"execution_{end}_date", None) or criteria.pop(f"logical_{end}_date", None)
            for end in ("start", "end")
        )
        criteria.pop("no_backfills", None)
        wanted = {
            name: value if isinstance(value, list | tuple | set) else [value]
            for name, value in {"dag_id": dag_id, "run_id": run_id, **criteria}.items()
            if value is not None
        }
        return [
            run
            for run in sorted(cls.dagcheck_rows(), key=lambda run: run.dagcheck_date or run.start_date)
            if all(getattr(run, name) in values for name, values in wanted.items())
            if (earliest is None or earliest <= run.dagcheck_date)
            and (latest is None or run.dagcheck_date <= latest)
        ]

    @property
    def dag(self) -> DAG | None:
        return self.dagcheck_state.dag if self.dagcheck_state else None

    @dag.setter
    def dag(self, dag: DAG) -> None:
        self.dagcheck_bound_to(dag)

    def get_dag(self) -> DAG:
        if self.dag is None:
            raise AirflowException(f"The DAG (.dag) for {self} needs to be set")
        return self.dag

    @property
    def task_instances(self) -> list[TaskInstance]:
        return self.dagcheck_state.task_instances() if self.dagcheck_state else []

    def get_task_instances(self, state: Any = None, session: Any = None) -> list[TaskInstance]:
        wanted = [state] if isinstance(state, str) else state
        return [ti for ti in self.task_instances if not wanted or ti.state in wanted]

    def get_task_instance(
        self, task_id: str, session: Any = None, *, map_index: int = -1
    ) -> TaskInstance | None:
        found = (ti for ti in self.task_instances if (ti.task_id, ti.map_index) == (task_id, map_index))
        return next(found, None)

    def get_state(self) -> Any:
        return self.state

    def set_state(self, state: Any) -> None:
        self.state = state

    def refresh_from_db(self, session: Any = None) -> None:
        """This object is the row itself."""

    def verify_integrity(self, session: Any = None) -> None:
        """Create an instance of each task whose dates include the run's."""
        state, date = self.dagcheck_bound_to(self.get_dag()), self.dagcheck_date
        for task in state.dag.tasks:
            if date is None or (task.start_date or date) <= date <= (task.end_date or date):
                state.task_instance(Instance(task.task_id))

    def dagcheck_bound_to(self, dag: DAG) -> StoredRunState:
        """A test may have changed the DAG since it was last used, so it is described again."""
        if self.dagcheck_state is None:
            self.dagcheck_state = StoredRunState(self, dag)
        else:
            self.dagcheck_state.switch_to(dag)
        return self.dagcheck_state

    def dagcheck_play(self, marked_successful: str | None = None) -> None:
        """Run every task, as the scheduler would."""
        state = self.dagcheck_bound_to(self.get_dag())
        state.marked_successful = marked_successful
        state.instances.clear()
        with task_errors():
            played = RunExecutor(state).simulate()
        state.view = None
        for result in played.tasks:
            refuse_if_assumed(result)
            if result.state is State.UNKNOWN:
                refuse(f"cannot tell how task {result.task_id!r} ends: {result.reason}", "Remove the race")
        state.instances = {result.instance: state.task_instance(result.instance) for result in played.tasks}
        for result in played.tasks:
            state.instances[result.instance].state = task_state(result.state)
        self.state, self.end_date = airflow_state("DagRunState", played.state.value), utcnow()

    def dagcheck_column(self, name: str) -> Any:
        return self.dagcheck_date if name in DATE_NAMES else None

    @classmethod
    def dagcheck_rows(cls) -> list[DagRun]:
        return [run for run in stored_runs() if run.dagcheck_is_listed]

    def dagcheck_store(self) -> None:
        others = [run for run in stored_runs() if run.dag_id == self.dag_id and run is not self]
        for other in others:
            if other.run_id != self.run_id and (other.dagcheck_date or other) != self.dagcheck_date:
                continue
            if other.dagcheck_is_listed:
                raise unique_violation("dag_run", dag_id=self.dag_id, run_id=self.run_id)
            other.dagcheck_delete()
        if self not in stored_runs():
            stored_runs().append(self)

    def dagcheck_delete(self) -> None:
        stored_runs().remove(self)


def find_run(dag_id: str, run_id: str | None = None, date: datetime | None = None) -> DagRun | None:
    runs = (run for run in stored_runs() if run.dag_id == dag_id)
    return next(
        (run for run in runs if (run.run_id == run_id if run_id else run.dagcheck_date == date)), None
    )


add_columns(DagRun, [*COLUMNS, *(name for name in DATE_NAMES if has_member(DAG_RUN, name))])
