"""Simulates the runs that one DAG's sensors wait for, each on demand and in a world of its own."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Protocol

from msgspec.structs import replace

from dagcheck.model.dag import Dag
from dagcheck.model.errors import UsageError
from dagcheck.model.run import State
from dagcheck.model.schedule import RunType, ScheduleKind, Slot, When
from dagcheck.model.world import World
from dagcheck.sandbox import current
from dagcheck.schedule import clock_start, scheduled_run
from dagcheck.standin.loading.bag import LoadedDag
from dagcheck.standin.runtime.executor import RunExecutor
from dagcheck.standin.runtime.other_dags import FinishedRun, NoRun, OtherDags, OtherRun, other_dags
from dagcheck.standin.runtime.run_state import RunState
from dagcheck.unknowns.tracer import is_tracing
from dagcheck.worker.patching import patches

MOST_RUNS_SHARED = 500  # A calendar asks for another date in each run.


class OtherSession(Protocol):
    def dag(self, dag_id: str, now: datetime) -> LoadedDag: ...

    def run(self, dag_id: str, slot: Slot, now: datetime, when: When) -> AbstractContextManager[RunState]: ...


OpenSession = Callable[[str, World], AbstractContextManager[OtherSession]]


class AwaitedRuns(OtherDags):
    def __init__(
        self, run: RunState, when: When, dag_files: Mapping[str, str] | None, open_session: OpenSession
    ) -> None:
        """`dag_files` has every DAG of the project that a sensor may name. Without it, none is decided."""
        super().__init__()
        self._run, self._open_session = run, open_session
        # A search for mistakes should get past the sensors, and has no use for the other DAGs' mistakes.
        self._dag_files = None if is_tracing() else dag_files
        self._open: Sequence[RunState] = [run]  # this run, after the runs whose sensors wait for it
        self._dags: dict[str, Dag | None] = {run.dag.dag_id: run.loaded.model}
        self._runs: dict[tuple[str, datetime], OtherRun | None] = {}
        self._met_open_runs: set[str] = set()  # With any of these, an answer depends on who is waiting.
        self._has_date = bool(when.now or when.logical_date or when.day or when.on)
        is_scheduled = run.slot.run_type is RunType.SCHEDULED
        self.time_is_made_up = not (is_scheduled or when.now or when.logical_date)

    def dag(self, dag_id: str) -> Dag | None:
        if dag_id not in self._dags:
            self._dags[dag_id] = None
            if file := self._file_of(dag_id):
                with suppress(UsageError), self._open_session(file, current().world) as session:
                    self._dags[dag_id] = session.dag(dag_id, current().clock.now).model
        return self._dags[dag_id]

    def is_absent(self, dag_id: str) -> bool:
        return current().is_closed and self._dag_files is not None and not self._file_of(dag_id)

    def run_on(self, dag_id: str, logical_date: datetime) -> OtherRun | None:
        if (triggered := super().run_on(dag_id, logical_date)) or self._dag_files is None:
            return triggered
        for run in self._open:
            if (run.dag.dag_id, run.slot.logical_date) == (dag_id, logical_date):
                self._met_open_runs.add(dag_id)
                return _OpenRun(run, is_own=run is self._run)
        if (dag_id, logical_date) not in self._runs:
            self._runs[dag_id, logical_date] = self._simulate_once(dag_id, logical_date)
        return self._runs[dag_id, logical_date]

    def _simulate_once(self, dag_id: str, date: datetime) -> OtherRun | None:
        """The DAGs of one factory often all wait for the same run, which need not be simulated for each."""
        if current().world.tasks or patches.are_in_force():  # These may differ for each waiting DAG.
            return self._simulate(dag_id, date)
        shared, key = current().once_in_job(_shared_runs), (dag_id, date, self._has_date)
        if key in shared:
            run, self._dags[dag_id] = shared[key]
            return run
        run = self._simulate(dag_id, date)
        if not self._met_open_runs and (dag := self._dags.get(dag_id)):
            shared[key] = run, dag
            if len(shared) > MOST_RUNS_SHARED:
                del shared[next(iter(shared))]
        return run

    def _file_of(self, dag_id: str) -> str | None:
        return (self._dag_files or {}).get(dag_id)

    def _simulate(self, dag_id: str, date: datetime) -> OtherRun | None:
        if (file := self._file_of(dag_id)) is None:
            return NoRun() if self.is_absent(dag_id) else None
        if current().world.pauses(dag_id):
            return NoRun()
        with self._open_session(file, self._world_for(dag_id)) as session:
            try:
                loaded = session.dag(dag_id, date)
                slot = scheduled_run(loaded.timeline, date)
            except UsageError:  # the file does not load, or its timetable raises
                return None
            self._dags[dag_id] = loaded.model
            if slot is None:
                return NoRun() if self._never_has_run(loaded.model, date) else None
            if any(run.dag.dag_id == dag_id for run in self._open):
                self._met_open_runs.add(dag_id)
                return None  # following a DAG's earlier runs would lead back to its start date
            start = clock_start(slot, When())
            with session.run(dag_id, slot, start, When()) as state:
                if isinstance(inner := other_dags(), AwaitedRuns):
                    inner._open, inner._has_date = [*self._open, state], self._has_date
                    inner._runs = self._runs  # A run that several of these DAGs wait for is simulated once.
                    inner._met_open_runs = self._met_open_runs
                return FinishedRun(RunExecutor(state).simulate(), start)

    def _never_has_run(self, dag: Dag, date: datetime) -> bool:
        """Return whether a date that is not on a DAG's schedule is sure to have no run."""
        schedule = dag.schedule
        if schedule.is_made_up:
            return False
        if schedule.start_date and date < schedule.start_date and not self._has_date:
            return False  # dagcheck chose the first run of the waiting DAG, and later ones may be met
        return current().is_closed or schedule.recurrence.kind not in (
            ScheduleKind.NONE,
            ScheduleKind.CONTINUOUS,
        )

    def _world_for(self, dag_id: str) -> World:
        """Leave out the entries that name tasks of the waiting DAG, since the other may have the same ids."""
        world, own = current().world, self._run.dag.task_dict
        meant = {key: stub for key, stub in world.tasks.items() if not any(fnmatchcase(t, key) for t in own)}
        return replace(world, tasks=meant)


def _shared_runs() -> dict[tuple[str, datetime, bool], tuple[OtherRun | None, Dag]]:
    return {}


class _OpenRun:
    """A run that is being simulated: the sensor's own, or one that waits for the sensor's run."""

    def __init__(self, run: RunState, is_own: bool) -> None:
        self._run, self._is_own = run, is_own

    def state(self) -> str:
        return State.RUNNING if self._is_own else State.UNKNOWN

    def task_states(self, task_id: str) -> list[State]:
        """Another run stands still meanwhile, so the end of its unfinished tasks is unknown."""
        view = self._run.view
        states = [state for each, state in (view.states() if view else {}).items() if each.task_id == task_id]
        unfinished = () if self._is_own else (State.NONE, State.RUNNING)
        return [State.UNKNOWN if state in unfinished else state for state in states]

    def next_change(self) -> None:
        return None
