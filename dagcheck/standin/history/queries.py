"""`DAG.get_last_dagrun` and similar methods, before Airflow 3 took the database away from tasks.

A run that is found among the simulated ones is the answer. That there is none is a fact only under
`complete: true`, and an unknown otherwise. So is any answer outside a task, or about another DAG.
"""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import Any

from dagcheck.fakes.refusal import STUB_THE_TASK
from dagcheck.model.unknown import Attempted, UnknownKind
from dagcheck.model.versions import REACHES_THE_DATABASE
from dagcheck.sandbox import current
from dagcheck.standin.definition.partly_modelled import property_where_real, where_real
from dagcheck.standin.exceptions import AirflowException
from dagcheck.standin.runtime.current import get_current_context
from dagcheck.unknowns.placeholder import Placeholder, unknown_of

Test = Callable[[Any], object]
# The keywords of `DagRun.find` that name an attribute of a run.
ATTRIBUTES = ("execution_date", "external_trigger", "run_id", "run_type", "state")


def _known_runs(dag_id: object) -> list[Any] | None:
    """Give the simulated runs by date, the current one among them, if the running task is of that DAG."""
    try:
        run = get_current_context()["ti"].dagcheck_run
    except AirflowException:
        return None
    if not REACHES_THE_DATABASE[current().airflow] or unknown_of(dag_id) or dag_id != run.dag.dag_id:
        return None
    run.history.was_searched = True
    runs = {**run.history.active_runs, **run.history.runs, run.run_id: run.dag_run}
    return sorted(runs.values(), key=lambda each: each.execution_date)


def _unknown(dag_id: object) -> Any:
    name = f"the other runs of DAG {dag_id}"
    return Placeholder(current().mark(UnknownKind.UNMODELLED, name, STUB_THE_TASK, Attempted.METADATA_QUERY))


def latest_run(dag_id: object, test: Test = lambda run: True) -> Any:
    runs = _known_runs(dag_id)
    found = next(filter(test, reversed(runs or ())), None)
    return found if found or (runs and current().is_closed) else _unknown(dag_id)


def previous_run(dag_run: Any, state: object = None) -> Any:
    """Give the latest run before this one. On Airflow 3 only the absence of any earlier run is known."""
    if not REACHES_THE_DATABASE[current().airflow]:
        history = dag_run.dagcheck_history
        is_only_run = current().is_closed and not history.runs and len(history.active_runs) <= 1
        return None if is_only_run else _unknown(dag_run.dag_id)

    def is_wanted(run: Any) -> bool:
        return bool(run.execution_date < dag_run.execution_date and (state is None or run.state == state))

    return latest_run(dag_run.dag_id, is_wanted)


def _all_runs(dag_id: object, test: Test) -> Any:
    runs = _known_runs(dag_id)
    return list(filter(test, runs)) if runs and current().is_closed else _unknown(dag_id)


class RunQueries:
    """The methods of a DAG that look up its runs."""

    dag_id: str

    @where_real("DAG")
    def get_last_dagrun(self, session: object = None, include_externally_triggered: bool = False) -> Any:
        return latest_run(self.dag_id, lambda run: include_externally_triggered or not run.external_trigger)

    @where_real("DAG")
    def get_latest_execution_date(self, session: object = None) -> Any:
        return latest_run(self.dag_id).execution_date

    @where_real("DAG")
    def get_dagrun(
        self, execution_date: datetime | None = None, run_id: str | None = None, session: object = None
    ) -> Any:
        if not (execution_date or run_id):
            raise TypeError("You must provide either the execution_date or the run_id")
        return latest_run(
            self.dag_id,
            lambda run: execution_date in (None, run.execution_date) and run_id in (None, run.run_id),
        )

    @where_real("DAG")
    def get_dagruns_between(self, start_date: datetime, end_date: datetime, session: object = None) -> Any:
        return _all_runs(self.dag_id, lambda run: start_date <= run.execution_date <= end_date)

    @where_real("DAG")
    def get_active_runs(self) -> Any:
        runs = _all_runs(self.dag_id, lambda run: run.state == "running")
        return runs if unknown_of(runs) else [run.execution_date for run in runs]

    @where_real("DAG")
    def get_num_active_runs(
        self, external_trigger: bool | None = None, only_running: bool = True, session: object = None
    ) -> Any:
        if not only_running:
            return _unknown(self.dag_id)
        runs = RunFinder.find(self.dag_id, state="running", external_trigger=external_trigger)
        return runs if unknown_of(runs) else len(runs)


class PreviousRunQueries:
    """The methods of a task instance that look up the run before its own."""

    task_id: str
    dagcheck_run: Any

    @where_real("TaskInstance")
    def get_previous_dagrun(self, state: object = None, session: object = None) -> Any:
        return previous_run(self.dagcheck_run.dag_run, state)

    @where_real("TaskInstance")
    def get_previous_ti(self, state: object = None, session: object = None, **others: object) -> Any:
        return self._previous_ti(state)

    @where_real("TaskInstance")
    def get_previous_execution_date(self, state: object = None, session: object = None) -> Any:
        return getattr(self._previous_ti(state), "execution_date", None)

    @where_real("TaskInstance")
    def get_previous_start_date(self, state: object = None, session: object = None) -> Any:
        return getattr(self._previous_ti(state), "start_date", None)

    @property_where_real("TaskInstance")
    def previous_ti(self) -> Any:
        return self._previous_ti(None)

    @property_where_real("TaskInstance")
    def previous_ti_success(self) -> Any:
        return self._previous_ti("success")

    @property_where_real("TaskInstance")
    def previous_execution_date_success(self) -> Any:
        return getattr(self._previous_ti("success"), "execution_date", None)

    @property_where_real("TaskInstance")
    def previous_start_date_success(self) -> Any:
        return getattr(self._previous_ti("success"), "start_date", None)

    def _previous_ti(self, state: object) -> Any:
        run = previous_run(self.dagcheck_run.dag_run, state)
        return run if run is None else run.get_task_instance(self.task_id)


class RunFinder:
    @staticmethod
    def find(dag_id: Any = None, *by_position: object, session: object = None, **criteria: Any) -> Any:
        wanted = {name: value for name, value in criteria.items() if value is not None}
        if by_position or not wanted.keys() <= set(ATTRIBUTES):
            return _unknown(dag_id)

        def is_wanted(run: Any) -> bool:
            choices = {
                name: value if isinstance(value, list | tuple | set) else [value]
                for name, value in wanted.items()
            }
            return all(getattr(run, name) in values for name, values in choices.items())

        return _all_runs(dag_id, is_wanted)
