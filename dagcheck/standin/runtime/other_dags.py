"""What a task can learn about other DAGs and their runs. Airflow keeps this in its database.

The class here knows only the runs that this one triggers. A worker replaces it by one that simulates the
project's other DAGs on demand, or by one that looks at a whole deployment on a shared clock.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from dagcheck.engine import Awaited
from dagcheck.engine.contract import FOR_EVER
from dagcheck.model.dag import Dag
from dagcheck.model.run import How, Run, State, TaskResult
from dagcheck.sandbox import Sandbox, current
from dagcheck.standin.runtime.current import get_current_context


class OtherRun(Protocol):
    """A run as it looks at this moment. `unknown` stands for a state that is only assumed."""

    def state(self) -> str | None:
        """Return the run's state, or None while there is no such run."""

    def task_states(self, task_id: str) -> list[State]:
        """Return the state of each of a task's instances."""

    def next_change(self) -> datetime | None:
        """Return a moment before which looking again is needless, or None if that is unknown."""


class Trigger(NamedTuple):
    dag_id: str
    run_id: str
    logical_date: datetime
    conf: dict[str, Any] | None
    chosen: tuple[object, ...]  # the run id and the date, as far as the user chose them


class NoRun:
    """A run that never comes."""

    def state(self) -> None:
        return None

    def task_states(self, task_id: str) -> list[State]:
        return []

    def next_change(self) -> datetime:
        return current().clock.now + FOR_EVER


class FinishedRun:
    """A run that has been simulated to its end, seen at the moment that the clock shows."""

    def __init__(self, run: Run, started: datetime) -> None:
        self._run, self._started = run, started
        self._instances: dict[str, list[tuple[TaskResult, datetime]]] = defaultdict(list)
        # A task that never ran has no end. The tasks are in order, so it is settled by those before it.
        self._ended = started
        for task in run.tasks:
            self._ended = max(self._ended, task.ended or started)
            self._instances[task.task_id].append((task, task.ended or self._ended))

    def state(self) -> str | None:
        now = current().clock.now
        if now < self._ended:
            return State.RUNNING if now >= self._started else None
        is_assumed = any(task.how is How.ASSUMED for task in self._run.tasks)
        return State.UNKNOWN if is_assumed and self._run.state is State.SUCCESS else self._run.state

    def task_states(self, task_id: str) -> list[State]:
        now = current().clock.now
        instances = self._instances.get(task_id, ()) if now >= self._started else ()
        return [_state_at(now, task, ended) for task, ended in instances]

    def unfinished_task(self, task_ids: Collection[str]) -> TaskResult | None:
        """Return one of these tasks, or of all if none is named, whose code an unknown has cut short."""
        return next(
            (t for t in self._run.tasks if t.unfinished and t.task_id in (task_ids or [t.task_id])), None
        )

    def next_change(self) -> datetime:
        now = current().clock.now
        moments = [
            self._started,
            *(at for task in self._run.tasks for at in (task.started, task.ended) if at),
        ]
        return min((moment for moment in moments if moment > now), default=now + FOR_EVER)


def _state_at(now: datetime, task: TaskResult, ended: datetime) -> State:
    if now < ended:
        return State.RUNNING if task.started and task.started <= now else State.NONE
    return State.UNKNOWN if task.how is How.ASSUMED else task.state


class OtherDags:
    shares_the_clock = False  # if so, other runs go on only while this task gives up its turn
    time_is_made_up = False  # the run has no schedule, and nobody said when it is triggered

    def __init__(self) -> None:
        self.asset_events: dict[str, list[Any]] = defaultdict(list)  # by each name of the asset, in order
        self._triggered: dict[tuple[str, datetime], OtherRun] = {}
        self._claimed: set[tuple[str, object]] = set()

    def dag(self, dag_id: str) -> Dag | None:
        """Return one of the project's DAGs, if it is known here."""
        return None

    def is_absent(self, dag_id: str) -> bool:
        """Return whether it is certain that no such DAG exists."""
        return False

    def run_on(self, dag_id: str, logical_date: datetime) -> OtherRun | None:
        """Return the run with this logical date, or None if its result is unknown."""
        return self._triggered.get((dag_id, logical_date))

    def wait_for(self, awaited: Awaited) -> None:
        """Note what the current attempt is about to wait for."""

    def trigger_time(self) -> datetime:
        """Return the logical date of a run that is triggered without one."""
        return current().clock.now

    def collides(self, trigger: Trigger) -> bool:
        """Return whether the run exists already. On a real clock, only what the user chose can collide."""
        return any((trigger.dag_id, name) in self._claimed for name in trigger.chosen)

    def trigger(self, trigger: Trigger) -> OtherRun | None:
        """Start a run, or start it again if it exists. Return None if it is not simulated."""
        self._claimed.update((trigger.dag_id, name) for name in trigger.chosen)
        own = get_current_context()["ti"].dagcheck_run
        if (ended := own.trigger(trigger.dag_id, trigger.conf, trigger.logical_date)) is None:
            return None
        run = self._triggered[trigger.dag_id, trigger.logical_date] = FinishedRun(ended, current().clock.now)
        return run

    def note_event(self, names: frozenset[str], event: Any) -> None:
        """Keep an update of an asset, which the current attempt has made."""
        for name in names:
            self.asset_events[name].append(event)

    def events_that_started(self, dag_id: str, run_id: str) -> list[Any] | None:
        """Return the updates that an asset-triggered run consumed, or None if they are unknown."""
        return None


def _current_other_dags(sandbox: Sandbox) -> list[OtherDags]:
    return [OtherDags()]


def other_dags() -> OtherDags:
    return current().service(_current_other_dags)[0]


def use_other_dags(others: OtherDags) -> None:
    """Let this answer for the rest of the current sandbox."""
    current().service(_current_other_dags)[0] = others
