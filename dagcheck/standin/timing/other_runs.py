"""The operators that start a run of another DAG."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from math import ceil
from typing import Any

from dagcheck.engine import Awaited
from dagcheck.engine.contract import FOR_EVER
from dagcheck.model.run import Run, State
from dagcheck.sandbox import current
from dagcheck.schedule.zones import plain_utc
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.exceptions import (
    AirflowException,
    AirflowFailException,
    AirflowRescheduleException,
    AirflowSkipException,
    DagRunTriggerException,
    NotModelled,
    Pause,
)
from dagcheck.standin.operators.branching import SkipMixin
from dagcheck.standin.runtime.current import (
    get_current_context,
    instance_for_bookkeeping,
    instance_running,
    is_in_task,
)
from dagcheck.standin.runtime.other_dags import OtherRun, Trigger, other_dags
from dagcheck.standin.timing import versions
from dagcheck.standin.timing.external_targets import stated_run
from dagcheck.standin.timing.external_tasks import state_names
from dagcheck.standin.timing.run_dates import run_date
from dagcheck.standin.timing.timezone import parse
from dagcheck.standin.timing.waiting import before_execution_timeout
from dagcheck.unknowns.placeholder import unknown_of

LEAVES_THAT_SKIP = {"ALL_LEAVES": all, "ANY_LEAF": any}


@dataclass
class DagRunOrder:
    run_id: str | None = None
    payload: Any = None


class TriggerDagRunOperator(BaseOperator):
    trigger_dag_id: str
    trigger_run_id: str | None = None
    python_callable: Callable[[Context, DagRunOrder], DagRunOrder | None] | None = None  # 1.10
    conf: Any = None
    reset_dag_run: bool = False
    skip_when_already_exists: bool = False
    wait_for_completion: bool = False
    poke_interval: float = 60
    allowed_states: Any = None
    failed_states: Any = None

    def configure(self) -> None:
        for name in ("logical_date", "execution_date"):
            if vars(self).get("execution_date") and name in self.template_fields:
                setattr(self, name, vars(self)["execution_date"])
        self.allowed_states = state_names(self.allowed_states) or ["success"]
        self.failed_states = state_names(["failed"] if self.failed_states is None else self.failed_states)

    def execute(self, context: Context) -> None:
        if not (versions.RUNNER_TRIGGERS[current().airflow] and is_in_task()):
            return self.dagcheck_trigger_and_wait(context)
        start = partial(self.dagcheck_trigger_and_wait, get_current_context())
        if instance_running(self) and type(self).execute is TriggerDagRunOperator.execute:
            return start()  # No code of the user's lies between this call and the runner.
        raise DagRunTriggerException(trigger_dag_id=self.trigger_dag_id, conf=self.conf, dagcheck_start=start)

    def dagcheck_trigger_and_wait(self, context: Context) -> None:
        """A task that has given up its turn comes here again, and then only goes on waiting."""
        ti: Any = instance_for_bookkeeping(context)
        earlier = ti.__dict__.setdefault("dagcheck_triggers", {}) if ti.task is self else {}
        is_resumed = ti.dagcheck_tries in earlier
        if not is_resumed:
            if (trigger := self.dagcheck_trigger(context)) is None:
                return
            earlier[ti.dagcheck_tries] = trigger, self.dagcheck_start(trigger)
        trigger, run = earlier[ti.dagcheck_tries]
        pushed = {"date": trigger.logical_date.isoformat(), "run_id": trigger.run_id}
        for key, what in versions.TRIGGER_XCOMS[current().airflow].items():
            context["ti"].xcom_push(key=key, value=pushed[what])
        if not self.wait_for_completion:
            return
        if run and other_dags().shares_the_clock:
            self.dagcheck_pause_for(trigger, run, ti, is_resumed)
        else:
            self.dagcheck_sleep_for(trigger, run)

    def dagcheck_trigger(self, context: Context) -> Trigger | None:
        """Work out the run to create. On Airflow 1.10 a function may change it, or call it off."""
        chosen_date = self.dagcheck_chosen_date()
        date = plain_utc(chosen_date or other_dags().trigger_time())
        prefix = versions.TRIGGERED_RUN_PREFIX[current().airflow]
        run_id = self.trigger_run_id or f"{prefix}__{(chosen_date or date).isoformat()}"
        order: DagRunOrder | None = DagRunOrder(str(run_id), self.conf)
        if self.python_callable and order:
            order = self.python_callable(context, order)
        if not order:
            return None
        chosen = tuple(filter(None, (self.trigger_run_id, chosen_date and date)))
        return Trigger(self.trigger_dag_id, order.run_id or run_id, date, _as_conf(order.payload), chosen)

    def dagcheck_start(self, trigger: Trigger) -> OtherRun | None:
        sandbox, others, dag_id = current(), other_dags(), trigger.dag_id
        if others.shares_the_clock and others.is_absent(dag_id):
            raise AirflowException(f"there is no DAG {dag_id!r}")
        if vars(self).get("fail_when_dag_is_paused") and sandbox.world.pauses(dag_id):
            raise AirflowException(f"DAG {dag_id!r} is paused")
        if not self.reset_dag_run and others.collides(trigger):
            message = f"this run of DAG {dag_id!r} already exists"
            if self.skip_when_already_exists:
                raise AirflowSkipException(message)
            error = (
                AirflowException
                if versions.EXISTING_RUN_IS_RETRIED[sandbox.airflow]
                else AirflowFailException
            )
            raise error(f"{message}; pass reset_dag_run=True")
        details = {"run_id": trigger.run_id, "logical_date": trigger.logical_date, "conf": trigger.conf}
        sandbox.record("trigger", f"trigger {dag_id}", dag_id=dag_id, **details)
        return others.trigger(trigger)

    def dagcheck_chosen_date(self) -> datetime | None:
        for name in ("logical_date", "execution_date", "run_after"):
            value = vars(self).get(name)
            if isinstance(value, str | datetime) and not unknown_of(value):
                moment: datetime = parse(value) if isinstance(value, str) else value
                if moment.tzinfo is None:
                    raise ValueError(f"The {name} should be localized")
                return moment
        return None

    def dagcheck_sleep_for(self, trigger: Trigger, run: OtherRun | None) -> None:
        """Wait for a run whose end is known already."""
        clock, interval = current().clock, self.poke_interval or 1
        time.sleep(interval)
        while run and run.state() == State.RUNNING and (change := run.next_change()):
            if change - clock.now >= FOR_EVER:
                break
            time.sleep(ceil((change - clock.now).total_seconds() / interval) * interval)
        state = run.state() if run else stated_run(trigger.dag_id, trigger.logical_date)
        if state in (State.SUCCESS, State.FAILED) and not self.dagcheck_accepts(state):
            raise AirflowFailException(
                f"{self.trigger_dag_id} ended as {state}, which is in neither allowed_states nor "
                "failed_states, so this task would wait for ever"
            )
        self.dagcheck_conclude(state)

    def dagcheck_pause_for(self, trigger: Trigger, run: OtherRun, ti: Any, has_waited: bool) -> None:
        """Wait for a run on the same clock, by giving up this task's turn."""

        def is_over() -> bool:
            return run.state() == State.UNKNOWN or self.dagcheck_accepts(run.state())

        if has_waited and is_over():
            return self.dagcheck_conclude(run.state())
        if ti.task is not self or type(self).execute is not TriggerDagRunOperator.execute:
            raise _taken_to_succeed(trigger.dag_id)  # the user's own code cannot be entered twice
        now, interval = current().clock.now, self.poke_interval or 1
        other_dags().wait_for(
            Awaited(
                [(trigger.dag_id, trigger.logical_date), (trigger.dag_id, trigger.run_id)],
                (),
                is_over,
                interval,
            )
        )
        wake = before_execution_timeout(now + FOR_EVER, ti, interval)
        wake = wake if wake > now else now + timedelta(seconds=interval)
        raise AirflowRescheduleException(wake) if vars(self).get("deferrable") else Pause(wake)

    def dagcheck_accepts(self, state: str | None) -> bool:
        """Return whether a state of the triggered run ends the wait."""
        return state in self.failed_states or state in self.allowed_states

    def dagcheck_conclude(self, state: str | None) -> None:
        if state in self.failed_states:
            raise AirflowException(f"{self.trigger_dag_id} failed with failed states {state}")
        if state not in self.allowed_states:
            raise _taken_to_succeed(self.trigger_dag_id)


class SubDagOperator(BaseOperator):
    subdag: Any
    propagate_skipped_state: Any = None
    conf: Any = None

    def configure(self) -> None:
        if not self.has_dag():
            raise AirflowException("Please pass in the `dag` param or call within a DAG context manager")
        expected = f"{self.dag.dag_id}.{self.dagcheck_origin.arguments.get('task_id', self.task_id)}"
        if self.subdag.dag_id != expected and not unknown_of(self.subdag):
            raise AirflowException(f"The subdag's dag_id should be {expected!r}, not {self.subdag.dag_id!r}")
        self.subdag.parent_dag, self.subdag.is_subdag = self.dag, True

    def execute(self, context: Context) -> None:
        own = instance_for_bookkeeping(context).dagcheck_run
        run = own.trigger(self.subdag.dag_id, self.conf, plain_utc(run_date(context)))
        if run and run.state is State.FAILED:
            raise AirflowException(f"the run of sub-DAG {self.subdag.dag_id!r} failed")
        if not run or run.state is not State.SUCCESS:
            raise _taken_to_succeed(self.subdag.dag_id)
        if self.propagate_skipped_state:
            self._propagate_skips(run)

    def _propagate_skips(self, run: Run) -> None:
        leaves = {leaf.task_id for leaf in self.subdag.leaves}
        states = [task.state for task in run.tasks if task.task_id in leaves]
        option = getattr(self.propagate_skipped_state, "name", None)
        if option not in LEAVES_THAT_SKIP:
            raise AirflowException("propagate_skipped_state must be one of SkippedStatePropagationOptions")
        if State.UNKNOWN in states:
            raise NotModelled(f"the last tasks of {self.subdag.dag_id!r} are taken not to be skipped")
        if LEAVES_THAT_SKIP[option](state is State.SKIPPED for state in states):
            SkipMixin().skip(tasks=self.downstream_list)


def _as_conf(conf: Any) -> Any:
    """Give a `conf` as it is after Airflow has stored it as JSON."""
    try:
        return json.loads(conf if isinstance(conf, str) else json.dumps(conf)) if conf else None
    except (TypeError, ValueError):
        raise AirflowException(f"conf parameter should be JSON Serializable: {conf}") from None


def _taken_to_succeed(dag_id: str) -> NotModelled:
    return NotModelled(f"the run of {dag_id!r} is taken to succeed")
