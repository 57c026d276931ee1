"""A run as the rest of the deployment sees it, and the runs of one DAG."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from dagcheck.engine.contract import AssetUpdate, RunKey
from dagcheck.engine.deployment.contract import DeployedDag, Firing, RunExecutor
from dagcheck.engine.deployment.limits import DagLimits
from dagcheck.engine.deployment.live_run import LiveRun
from dagcheck.model.run import State
from dagcheck.model.schedule import RunType
from dagcheck.model.timeline import Ref, TimedRun


@dataclass(slots=True, eq=False)
class DeployedRun:
    number: int
    record: TimedRun
    cause: DeployedRun | None = None  # the run that triggered it, or that updated its last asset
    updates: Sequence[AssetUpdate] = ()
    live: LiveRun | None = None  # only while it is in progress, which keeps a long timeline small
    executor: RunExecutor | None = None

    @property
    def keys(self) -> list[RunKey]:
        record = self.record
        return [(record.dag_id, key) for key in (record.slot.logical_date, record.run_id) if key]

    def task_states(self, task_id: str) -> list[State]:
        """Return the state of each of a task's instances at this moment."""
        if self.live is None:
            return [task.state for task in self.record.tasks if task.task_id == task_id]
        board = self.live.board
        entries = board.entries[node].values() if (node := board.plan.nodes.get(task_id)) else ()
        return [State.RUNNING if entry.running else entry.state for entry in entries]

    def task_ended(self, task_id: str) -> datetime | None:
        """Return when the last of a task's instances ended, if they all have."""
        if self.live is None:
            ends = [task.ended for task in self.record.tasks if task.task_id == task_id]
        else:
            board = self.live.board
            ends = [entry.ended for entry in board.entries[board.plan.nodes[task_id]].values()]
        return max(filter(None, ends)) if ends and all(ends) else None


@dataclass(slots=True)
class Update:
    """An update of an asset, as a DAG that is scheduled on it has queued it."""

    update: AssetUpdate
    moment: datetime
    source: DeployedRun
    by: Ref
    certain: bool


class DagRuns:
    """What the scheduler keeps for one DAG."""

    def __init__(self, deployed: DeployedDag, limits: DagLimits) -> None:
        self.deployed, self.dag, self.limits = deployed, deployed.dag, limits
        self.fired: deque[Firing] = deque()  # due, and not yet created
        self.queued: deque[DeployedRun] = deque()
        self.running: dict[DeployedRun, None] = {}
        self.last_ended: DeployedRun | None = None
        self.updates: list[Update] = []  # that no run has consumed
        self.updated: dict[str, datetime] = {}  # each asset's first update since the last run was created
        self._dated: list[tuple[datetime, int, DeployedRun]] = []

    @property
    def has_room(self) -> bool:
        """Whether the scheduler may create another run. A triggered run is created regardless."""
        return len(self.running) + len(self.queued) < self.deployed.max_active_runs

    def add(self, run: DeployedRun) -> None:
        if date := run.record.slot.logical_date:
            insort(self._dated, (date, run.number, run))

    def previous(self, run: DeployedRun) -> DeployedRun | None:
        """Return the run that `depends_on_past` looks at. With catchup, that is no triggered run."""
        date = run.record.slot.logical_date
        for place in reversed(range(bisect_left(self._dated, (date,)) if date else 0)):
            earlier = self._dated[place][2]
            if not (self.dag.schedule.catchup and earlier.record.slot.run_type is RunType.MANUAL):
                return earlier
        return None
