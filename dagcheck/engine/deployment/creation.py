"""Creates runs: when a schedule fires, when assets are updated, and when a task triggers one."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from dagcheck.engine.contract import AssetUpdate, RunKey
from dagcheck.engine.deployment.agenda import Agenda
from dagcheck.engine.deployment.contract import Firing, Runner
from dagcheck.engine.deployment.runs import DagRuns, DeployedRun, Update
from dagcheck.model.schedule import RunType, Slot
from dagcheck.model.timeline import Collision, MissedRun, Obstacle, Ref, TimedRun, Wait
from dagcheck.schedule.versions import ASSET_RUNS_HAVE_DATES

INSTANT = timedelta(microseconds=1)

# A chain of runs that comes back to the same DAG this often, after the range has ended or with no time
# passing, is taken to be endless.
MAX_REPEATS = 25


class RunFactory:
    def __init__(self, agenda: Agenda, runner: Runner, last: datetime) -> None:
        self._agenda, self._runner, self._last = agenda, runner, last
        self.runs: list[DeployedRun] = []
        self.by_key: dict[RunKey, DeployedRun] = {}
        self.missed: list[MissedRun] = []
        self.collisions: list[Collision] = []
        self.endless: list[Ref] = []

    def create_due_runs(self, dag: DagRuns) -> None:
        while dag.fired and dag.has_room:
            self._create_scheduled(dag, dag.fired.popleft())
        if dag.updated and dag.has_room and dag.dag.schedule.asset_condition.is_met(dag.updated):
            self._create_for_assets(dag)

    def create_triggered(
        self, dag: DagRuns, slot: Slot, run_id: str, conf: dict[str, Any] | None, by: Ref, due: datetime
    ) -> DeployedRun | None:
        """Create a triggered run, unless it would continue an endless chain."""
        if self._is_endless(dag, by):
            return None
        record = TimedRun(dag.dag.dag_id, run_id, slot, due, conf=conf, triggered_by=[by])
        return self._add(dag, record, self.runs[by.run])

    def note_missed_runs(self, dag: DagRuns) -> None:
        """Note the runs that are never created, because the runs before them never end."""
        for blocker in [*dag.running, *dag.queued][:1]:
            self.missed += [MissedRun(dag.dag.dag_id, each.slot, Ref(blocker.number)) for each in dag.fired]

    def _create_scheduled(self, dag: DagRuns, firing: Firing) -> None:
        dag_id, slot = dag.dag.dag_id, firing.slot
        if slot.logical_date and (existing := self.by_key.get((dag_id, slot.logical_date))):
            self.collisions += [
                Collision(by, dag_id, slot.logical_date, Ref(existing.number), replaces_scheduled=True)
                for by in existing.record.triggered_by
                if existing.record.slot.run_type is RunType.MANUAL
            ]
        elif firing.expires and firing.expires <= self._agenda.now and dag.last_ended:
            self.missed.append(MissedRun(dag_id, slot, Ref(dag.last_ended.number)))
        else:
            record = TimedRun(dag_id, self._runner.run_id(dag_id, slot), slot, firing.due)
            record.in_range = firing.in_range
            dag.queued.append(self._add(dag, record, None))

    def _create_for_assets(self, dag: DagRuns) -> None:
        """Airflow dates the run by each asset's first update. Later ones are left to the next run."""
        dag_id, moment = dag.dag.dag_id, max(dag.updated.values())
        due = next(each for each in sorted(dag.updated.values()) if _is_met_at(dag, each))
        consumed = [each for each in dag.updates if each.moment <= moment]
        dag.updates, dag.updated = dag.updates[len(consumed) :], {}
        if self._is_endless(dag, consumed[-1].by):
            return
        while (dag_id, moment) in self.by_key or (dag_id, self._asset_run_id(dag, moment)) in self.by_key:
            moment += INSTANT  # on a real clock, no two updates share an instant
        slot = _asset_slot(dag, moment, consumed)
        record = TimedRun(dag_id, self._runner.run_id(dag_id, slot), slot, due)
        record.triggered_by = list(dict.fromkeys(each.by for each in consumed))
        record.certain = all(each.certain for each in consumed)
        dag.queued.append(self._add(dag, record, consumed[-1].source, [each.update for each in consumed]))

    def _asset_run_id(self, dag: DagRuns, moment: datetime) -> str:
        return self._runner.run_id(dag.dag.dag_id, _asset_slot(dag, moment, ()))

    def _add(
        self, dag: DagRuns, record: TimedRun, cause: DeployedRun | None, updates: Sequence[AssetUpdate] = ()
    ) -> DeployedRun:
        run = DeployedRun(len(self.runs), record, cause, updates)
        self.runs.append(run)
        self.by_key.update(dict.fromkeys(run.keys, run))
        dag.add(run)
        if cause:
            record.certain &= cause.record.certain
        if record.due < self._agenda.now and dag.last_ended:
            held_by, size = [Ref(dag.last_ended.number)], dag.deployed.max_active_runs
            record.waits = [Wait(Obstacle.MAX_ACTIVE_RUNS, record.due, None, record.dag_id, size, held_by)]
        return run

    def _is_endless(self, dag: DagRuns, by: Ref) -> bool:
        now = self._agenda.now
        since = min(now, self._last)
        repeats = sum(run.record.dag_id == dag.dag.dag_id for run in _chain(self.runs[by.run], since))
        if repeats >= MAX_REPEATS:
            self.endless.append(by)
        return repeats >= MAX_REPEATS


def _chain(run: DeployedRun | None, since: datetime) -> Iterator[DeployedRun]:
    while run and run.record.due >= since:
        yield run
        run = run.cause


def _is_met_at(dag: DagRuns, moment: datetime) -> bool:
    return dag.dag.schedule.asset_condition.is_met({name for name, at in dag.updated.items() if at <= moment})


def _asset_slot(dag: DagRuns, moment: datetime, consumed: Sequence[Update]) -> Slot:
    """On Airflow 2, the run's data interval spans those of the runs that updated its assets."""
    if not ASSET_RUNS_HAVE_DATES[dag.dag.airflow]:
        return Slot(None, None, None, moment, RunType.ASSET)
    slots = [each.source.record.slot for each in consumed]
    start = min((slot.data_interval_start or moment for slot in slots), default=moment)
    end = max((slot.data_interval_end or moment for slot in slots), default=moment)
    return Slot(moment, start, end, moment, RunType.ASSET)
