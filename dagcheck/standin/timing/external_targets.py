"""What an `ExternalTaskSensor` waits for, and whether that has happened.

The world's `tasks` decide first, then the other DAG's simulated run. With neither, its work is assumed to
be done.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import cached_property

from dagcheck.engine.contract import FOR_EVER
from dagcheck.model.groups import tasks_in_group
from dagcheck.model.run import State, TaskResult
from dagcheck.sandbox import current
from dagcheck.standin.runtime.other_dags import FinishedRun, OtherRun, other_dags
from dagcheck.standin.timing import versions

STATE_AFTER = {"success": State.SUCCESS, "fail": State.FAILED, "skip": State.SKIPPED}


class Progress(Enum):
    WAITING = auto()
    MET = auto()
    ASSUMED = auto()
    FAILED = auto()
    SKIPPED = auto()


@dataclass
class ExternalTarget:
    dag_id: str
    task_ids: list[str]
    group_id: str | None
    dates: list[datetime]
    allowed: Collection[str]
    failed: Collection[str]
    skipped: Collection[str]

    def __str__(self) -> str:
        """Name it as the world file would."""
        group = f"{self.group_id}." if self.group_id else ""
        return f"{self.dag_id}.{next(iter(self.task_ids), f'{group}*')}"

    @cached_property
    def awaited_tasks(self) -> list[str]:
        """The tasks that it names, or those of its group."""
        if self.group_id and (dag := other_dags().dag(self.dag_id)):
            return tasks_in_group(dag, self.group_id)
        return self.task_ids

    def progress(self) -> Progress:
        by_date = [self._states(date) for date in self.dates]
        needs_all = self.group_id and versions.GROUP_STATE_NEEDS_EVERY_TASK[current().airflow]
        for progress, wanted in ((Progress.FAILED, self.failed), (Progress.SKIPPED, self.skipped)):
            for states in by_date if wanted else ():
                if states and (all if needs_all else any)(state in wanted for state in states):
                    return progress
        good = [sum(state in self.allowed or state == State.UNKNOWN for state in each) for each in by_date]
        is_assumed = any(State.UNKNOWN in states for states in by_date)
        if self.task_ids and not is_assumed:  # Airflow counts instances, so it miscounts a mapped task
            is_met = sum(good) == len(self.task_ids) * len(self.dates)
        else:
            is_met = all(0 < count == len(states) for count, states in zip(good, by_date, strict=True))
        return Progress.WAITING if not is_met else Progress.ASSUMED if is_assumed else Progress.MET

    def next_change(self) -> datetime | None:
        """Return a moment before which a poke cannot succeed, or None if that is unknown."""
        changes = [run.next_change() for run in self._runs.values() if run]
        return None if None in changes else min(filter(None, changes), default=current().clock.now + FOR_EVER)

    def unfinished_task(self) -> TaskResult | None:
        """Return an awaited task that is only taken to succeed, since its own code did not get to its end."""
        runs = (run for run in self._runs.values() if isinstance(run, FinishedRun))
        return next(filter(None, (run.unfinished_task(self.awaited_tasks) for run in runs)), None)

    def why_unmet(self) -> str:
        """Say what the sensor sees, for the first date that keeps it waiting."""
        dag = other_dags().dag(self.dag_id)
        if other_dags().is_absent(self.dag_id):
            return f"there is no DAG {self.dag_id!r}"
        if dag and (lost := [task_id for task_id in self.task_ids if task_id not in dag.tasks]):
            return f"DAG {self.dag_id!r} has no task {lost[0]!r}"
        if dag and self.group_id and self.group_id not in dag.groups:
            return f"DAG {self.dag_id!r} has no group {self.group_id!r}"
        for date in self.dates:
            states = self._states(date)
            if not states:
                return f"DAG {self.dag_id!r} has no run with the logical date {date.isoformat()} by then"
            if other := next((state for state in states if state not in self.allowed), None):
                seen = "has not started" if other == State.NONE else f"is {other}"
                return f"{self} of {date.isoformat()} {seen}"
        return f"Airflow counts each instance of a mapped task, and so never sees {self} as done"

    @cached_property
    def _runs(self) -> dict[datetime, OtherRun | None]:
        """The runs that are needed. One whose outcome the world gives is not simulated."""
        unstated = (date for date in self.dates if not all(self._stated(date)))
        return {date: other_dags().run_on(self.dag_id, date) for date in unstated}

    def _stated(self, date: datetime) -> list[State | None]:
        others = other_dags()
        if others.shares_the_clock and others.dag(self.dag_id):  # the world's entries act on the run itself
            return [None] * max(1, len(self.task_ids))
        of_tasks = [stated_task(self.dag_id, task_id, date) for task_id in self.task_ids]
        return of_tasks or [stated_run(self.dag_id, date, self.group_id)]

    def _states(self, date: datetime) -> list[str]:
        """Return the states that count for one date: those of task instances, or else the run's."""
        stated, run = self._stated(date), self._runs.get(date)
        if run is None:
            return [state or State.UNKNOWN for state in stated]
        if self.task_ids:
            each = (
                [state] if state else run.task_states(name)
                for name, state in zip(self.task_ids, stated, strict=True)
            )
            return [state for states in each for state in states]
        if self.group_id:
            return [state for task_id in self.awaited_tasks for state in run.task_states(task_id)]
        return [state] if (state := run.state()) else []


def stated_task(dag_id: str, task_id: str, date: datetime) -> State | None:
    """Return how the world says that another DAG's task ended. A later entry overrides an earlier one."""
    states = _stated(dag_id, date, lambda pattern: fnmatchcase(task_id, pattern))
    return states[-1] if states else None


def stated_run(dag_id: str, date: datetime, group_id: str | None = None) -> State | None:
    """Return how the world says that another DAG's run, or one of its groups, ended. One failure fails it."""
    prefix = f"{group_id}." if group_id else ""
    states = _stated(dag_id, date, lambda pattern: pattern.startswith(prefix) or fnmatchcase(prefix, pattern))
    if group_id and State.SKIPPED in states and State.FAILED not in states:
        return State.SKIPPED
    return (State.FAILED if State.FAILED in states else State.SUCCESS) if states else None


def _stated(dag_id: str, date: datetime, concerns: Callable[[str], bool]) -> list[State]:
    day, dots = date.date().isoformat(), dag_id.count(".") + 1
    states = []
    for key, stub in current().world.tasks.items():
        *dag_pattern, task_pattern = key.split(".", dots)
        is_meant = dag_pattern and fnmatchcase(dag_id, ".".join(dag_pattern)) and concerns(task_pattern)
        if is_meant and stub.attempts and day in (stub.dates or [day]):
            states.append(STATE_AFTER[stub.attempts[-1]])
    return states
