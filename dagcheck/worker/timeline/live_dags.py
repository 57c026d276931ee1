"""Lets a task see and trigger the other runs of a timeline."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from dagcheck.engine import AssetUpdate, Awaited, RunKey
from dagcheck.engine.contract import FOR_EVER
from dagcheck.engine.deployment import Deployment, Firing
from dagcheck.model.dag import Dag
from dagcheck.model.masking import secrets_in
from dagcheck.model.run import State
from dagcheck.model.schedule import RunType, ScheduleKind, Slot
from dagcheck.model.timeline import Collision, Ref
from dagcheck.sandbox import current
from dagcheck.schedule import TimetableError, scheduled_run
from dagcheck.standin.loading.bag import LoadedDag
from dagcheck.standin.runtime.other_dags import NoRun, OtherDags, OtherRun, Trigger

SECOND = timedelta(seconds=1)


class AttemptNotes:
    """What one attempt did that concerns other runs."""

    def __init__(self, by: Ref, certain: bool) -> None:
        self.by, self.certain = by, certain
        self.awaited: Awaited | None = None
        self.updates: list[AssetUpdate] = []
        self.saw_other_run = False  # so its length is simulated, and not to be taken from the past


class LiveDags(OtherDags):
    shares_the_clock = True
    deployment: Deployment

    def __init__(
        self, dags: Mapping[str, LoadedDag], firings: Mapping[str, Sequence[Firing]], first: datetime
    ) -> None:
        super().__init__()
        self._dags, self._first = dags, first
        self._planned = {(dag_id, each.slot.logical_date) for dag_id in firings for each in firings[dag_id]}
        self.notes = AttemptNotes(Ref(0), certain=True)

    def dag(self, dag_id: str) -> Dag | None:
        return self._dags[dag_id].model if dag_id in self._dags else None

    def is_absent(self, dag_id: str) -> bool:
        return current().is_closed and dag_id not in self._dags

    def run_on(self, dag_id: str, logical_date: datetime) -> OtherRun | None:
        if dag_id not in self._dags:
            return NoRun() if self.is_absent(dag_id) else None
        if not self.deployment.find((dag_id, logical_date)) and self._lies_outside(dag_id, logical_date):
            return None
        self.notes.saw_other_run = True
        return _LiveRun(self.deployment, (dag_id, logical_date))

    def wait_for(self, awaited: Awaited) -> None:
        self.notes.awaited = awaited

    def trigger_time(self) -> datetime:
        """On a real clock, no two triggers share an instant, and none hits a schedule's tick."""
        return current().clock.now + timedelta(microseconds=len(self.deployment.runs) % 999_999 + 1)

    def collides(self, trigger: Trigger) -> bool:
        dag_id, date = trigger.dag_id, trigger.logical_date
        if dag_id not in self._dags:
            return super().collides(trigger)
        existing = self.deployment.find((dag_id, date)) or self.deployment.find((dag_id, trigger.run_id))
        if not existing:
            earlier = self._unplanned_run(dag_id, date) if date in trigger.chosen else None
            if not earlier or earlier.run_after > current().clock.now:
                return False
        ref = Ref(existing.number) if existing else None
        self.deployment.note_collision(Collision(self.notes.by, dag_id, date, ref))
        return True

    def trigger(self, trigger: Trigger) -> OtherRun | None:
        dag_id, date = trigger.dag_id, trigger.logical_date
        deployment, now = self.deployment, current().clock.now
        if dag_id not in self._dags:
            return super().trigger(trigger)
        current().secrets.update(secrets_in(trigger.conf))
        due = date if date > now + SECOND else now  # Airflow starts no task before its logical date.
        if run := deployment.find((dag_id, date)) or deployment.find((dag_id, trigger.run_id)):
            deployment.clear(run, self.notes.by, due)
        else:
            slot = self._manual_slot(dag_id, date)
            run = deployment.trigger(dag_id, slot, trigger.run_id, trigger.conf or {}, self.notes.by, due)
        if run is None:
            return None
        run.record.certain &= self.notes.certain
        self.notes.saw_other_run = True
        return _LiveRun(deployment, run.keys[0])

    def note_event(self, names: frozenset[str], event: Any) -> None:
        super().note_event(names, event)
        self.notes.updates.append(AssetUpdate(names, event))

    def events_that_started(self, dag_id: str, run_id: str) -> list[Any] | None:
        run = self.deployment.find((dag_id, run_id))
        return [update.event for update in run.updates] if run else None

    def _lies_outside(self, dag_id: str, date: datetime) -> bool:
        """Return whether a run with this date may exist, although the timeline does not play it."""
        schedule = self._dags[dag_id].model.schedule
        if (dag_id, date) in self._planned or current().world.pauses(dag_id):
            return False
        if schedule.recurrence.kind is ScheduleKind.NONE and not current().is_closed:
            return date < self._first or schedule.is_made_up
        return self._unplanned_run(dag_id, date) is not None

    def _unplanned_run(self, dag_id: str, date: datetime) -> Slot | None:
        if (dag_id, date) in self._planned or current().world.pauses(dag_id):
            return None
        try:
            return scheduled_run(self._dags[dag_id].timeline, date)
        except TimetableError:
            return Slot(date, date, date, date + FOR_EVER)

    def _manual_slot(self, dag_id: str, date: datetime) -> Slot:
        try:
            return self._dags[dag_id].timeline.manual(date)
        except TimetableError:
            return Slot(date, date, date, date, RunType.MANUAL)


class _LiveRun:
    """A run of the timeline, which may not have been created yet."""

    def __init__(self, deployment: Deployment, key: RunKey) -> None:
        self._deployment, self._key = deployment, key

    def state(self) -> str | None:
        run = self._deployment.find(self._key)
        return None if run is None else "queued" if run.record.state is State.NONE else run.record.state

    def task_states(self, task_id: str) -> list[State]:
        run = self._deployment.find(self._key)
        return run.task_states(task_id) if run else []

    def next_change(self) -> datetime:
        """The engine wakes the task when the run changes."""
        return current().clock.now + FOR_EVER
