"""The sensor that waits for another DAG, and the marker that points to one."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Any, NoReturn

from dagcheck.engine import Awaited
from dagcheck.sandbox import current
from dagcheck.schedule.zones import plain_utc
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.exceptions import AirflowException, AirflowSkipException, NotModelled
from dagcheck.standin.operators.sensor import BaseSensorOperator
from dagcheck.standin.runtime.current import instance_running
from dagcheck.standin.runtime.helpers import make_kwargs_callable
from dagcheck.standin.runtime.other_dags import other_dags
from dagcheck.standin.timing import versions
from dagcheck.standin.timing.external_targets import ExternalTarget, Progress
from dagcheck.standin.timing.run_dates import run_date
from dagcheck.standin.timing.waiting import before_execution_timeout, excuse_made_up_time
from dagcheck.standin.versions import EXTERNAL_SENSOR_MAY_PUSH_RUN_IDS

RUN_STATES = frozenset({"success", "running", "failed", "queued"})
TASK_STATES = RUN_STATES | {
    *("skipped", "upstream_failed", "up_for_retry", "up_for_reschedule", "scheduled", "deferred"),
    *("removed", "restarting", "shutdown", "sensing", "awaiting_input", None),
}


def state_names(states: Iterable[Any] | None) -> list[Any]:
    return [getattr(state, "value", state) for state in states or ()]


class ExternalTaskSensor(BaseSensorOperator):
    external_dag_id: str
    external_task_id: str | None = None
    external_task_ids: list[str] | None = None
    external_task_group_id: str | None = None
    allowed_states: Any = None
    skipped_states: Any = None
    failed_states: Any = None
    execution_delta: timedelta | None = None
    execution_date_fn: Callable[..., Any] | None = None
    dagcheck_target: ExternalTarget | None = None  # as of the latest poke
    dagcheck_sees_failures = True

    def configure(self) -> None:
        targets = ("external_task_id", "external_task_ids", "external_task_group_id")
        given = [name for name in targets if vars(self).get(name)]
        if len(given) > 1:
            raise ValueError(
                f"Only one of `{given[0]}` or `{given[1]}` may be provided to ExternalTaskSensor"
            )
        if self.execution_delta is not None and self.execution_date_fn is not None:
            raise ValueError(
                "Only one of `execution_delta` or `execution_date_fn` may be provided; not both."
            )
        for name in ("allowed_states", "skipped_states", "failed_states"):
            setattr(self, name, state_names(vars(self).get(name)))
        self.allowed_states = self.allowed_states or ["success"]
        states = [*self.allowed_states, *self.skipped_states, *self.failed_states]
        if len(set(states)) < len(states):
            raise AirflowException(
                "Duplicate values across allowed_states, skipped_states and failed_states."
            )
        for state in set(states) - (TASK_STATES if given else RUN_STATES):
            raise ValueError(f"{state!r} is not a state that {'a task' if given else 'a DAG run'} can have")

        if vars(self).get("deferrable"):
            self._wait_as_its_trigger_does()

    def _wait_as_its_trigger_does(self) -> None:
        """A deferred sensor is played as one that is rescheduled, with its trigger's settings."""
        if versions.EXTERNAL_TRIGGER_IS_LIKE_THE_SENSOR[current().airflow]:
            return
        self.poke_interval = vars(self).get("poll_interval") or 2
        self.timeout = self.execution_timeout.total_seconds() if self.execution_timeout else math.inf
        self.dagcheck_sees_failures = False

    @property
    def reschedule(self) -> bool:
        return self.mode == "reschedule" or bool(vars(self).get("deferrable"))

    def poke(self, context: Context) -> bool:
        target = self.dagcheck_target = self.dagcheck_target_in(context)
        if EXTERNAL_SENSOR_MAY_PUSH_RUN_IDS[current().airflow] and (ti := instance_running(self)):
            ti.dagcheck_xcoms.unknown_keys = ("external_run_ids",)
        self._check_existence(target)
        match target.progress():
            case Progress.FAILED:
                raise (AirflowSkipException if self.soft_fail else AirflowException)(f"{target} failed")
            case Progress.SKIPPED:
                raise AirflowSkipException(f"{target} reached a state in skipped_states")
            case Progress.ASSUMED:
                raise _assumed_done(target, context["ti"])
            case Progress.MET:
                return True
        if not other_dags().is_absent(target.dag_id) and target.dag_id != self.dag_id:
            excuse_made_up_time(self.dag_id)
        can_pause = self.reschedule or type(self).execute is BaseSensorOperator.execute
        if other_dags().shares_the_clock and not (can_pause and context["ti"].task is self):
            raise NotModelled(f"{target} is taken as done, since this task's own code cannot be paused")
        return False

    def dagcheck_target_in(self, context: Context) -> ExternalTarget:
        task_ids = [self.external_task_id] if self.external_task_id else list(self.external_task_ids or ())
        if len(set(task_ids)) < len(task_ids):
            raise ValueError("Duplicate task_ids passed in external_task_ids parameter")
        dates = list(map(plain_utc, self._get_dttm_filter(context)))
        failed, skipped = (
            (self.failed_states, self.skipped_states) if self.dagcheck_sees_failures else ((), ())
        )
        group_id = self.external_task_group_id
        return ExternalTarget(
            self.external_dag_id, task_ids, group_id, dates, self.allowed_states, failed, skipped
        )

    def dagcheck_ready_at(self, context: Context) -> datetime | None:
        target, interval = self.dagcheck_target, self.poke_interval or 1
        if target is None or self.exponential_backoff or target.progress() is not Progress.WAITING:
            return None
        runs = [(target.dag_id, date) for date in target.dates]
        awaited = Awaited(
            runs, target.awaited_tasks, lambda: target.progress() is not Progress.WAITING, interval
        )
        other_dags().wait_for(awaited)
        change = target.next_change()
        return change and before_execution_timeout(change, context["ti"], interval)

    def _check_existence(self, target: ExternalTarget) -> None:
        is_checked = vars(self).get("check_existence") and not vars(self).get("deferrable")
        if not (is_checked and versions.SENSOR_CHECKS_EXISTENCE[current().airflow]):
            return
        if target.progress() is not Progress.WAITING:
            return
        dag = other_dags().dag(target.dag_id)
        lacks_part = dag and not {*dag.tasks, *dag.groups, None} >= {*target.task_ids, target.group_id}
        if lacks_part or other_dags().is_absent(target.dag_id):
            raise AirflowException(target.why_unmet())

    def _time_out(self, context: Context, waited: float) -> NoReturn:
        try:
            super()._time_out(context, waited)
        except AirflowException as error:
            if (target := self.dagcheck_target) and target.progress() is Progress.WAITING:
                error.args = (f"{error}: {target.why_unmet()}",)
            raise

    def _get_dttm_filter(self, context: Context) -> list[datetime]:
        date = run_date(context)
        if self.execution_delta:
            return [date - self.execution_delta]
        found = _dates_from(self.execution_date_fn, date, context) if self.execution_date_fn else date
        return found if isinstance(found, list) else [found]


def _assumed_done(target: ExternalTarget, ti: Any) -> NotModelled:
    if cause := target.unfinished_task():
        ti.dagcheck_awaits_unfinished_code = True
        return NotModelled(f"it waits for {target.dag_id}.{cause.task_id}, where {cause.reason}")
    return NotModelled(
        f"another DAG's work is taken as done; to fail it: tasks: {{{target}: {{attempts: [fail]}}}}"
    )


def _dates_from(function: Callable[..., Any], date: datetime, context: Context) -> Any:
    """Call an `execution_date_fn` with the date, and with as much of the context as it asks for."""
    if not versions.DATE_FUNCTION_TAKES_KEYWORDS[current().airflow]:
        _, *others = inspect.signature(function).parameters.values()
        wants_context = others and others[0].kind is others[0].POSITIONAL_OR_KEYWORD
        return function(date, context) if wants_context else function(date)
    offered = {key: value for key, value in context.items() if key not in ("execution_date", "logical_date")}
    return make_kwargs_callable(function)(date, **offered, context=context)


class ExternalTaskMarker(BaseOperator):
    """It derives from the empty operator, and matters only when someone clears tasks."""

    recursion_depth: int

    def configure(self) -> None:
        if self.recursion_depth <= 0:
            raise ValueError("recursion_depth should be a positive integer")
