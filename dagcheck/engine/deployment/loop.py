"""The scheduler's loop over every DAG."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from dagcheck.engine.blockers import blockers, is_left_out
from dagcheck.engine.contract import RunKey
from dagcheck.engine.dag_run import RunInputs
from dagcheck.engine.deployment.agenda import Agenda
from dagcheck.engine.deployment.contract import Capacity, DeployedDag, Firing, Runner
from dagcheck.engine.deployment.creation import RunFactory
from dagcheck.engine.deployment.limits import DagLimits, Pools
from dagcheck.engine.deployment.live_run import LiveRun
from dagcheck.engine.deployment.runs import DagRuns, DeployedRun
from dagcheck.engine.deployment.shared import DeploymentView, Shared
from dagcheck.engine.deployment.slots import HOLDERS_NAMED, Queue
from dagcheck.engine.plan import Plan
from dagcheck.model.run import State
from dagcheck.model.schedule import ScheduleKind, Slot
from dagcheck.model.timeline import Collision, Obstacle, Ref, TimedTask, Timeline, Wait


class Deployment:
    def __init__(
        self, dags: Iterable[DeployedDag], capacity: Capacity, runner: Runner, last: datetime
    ) -> None:
        """`last` is the end of the range. After it, only what has been started goes on."""
        self._agenda = Agenda()
        self._queue = Queue(self._agenda, capacity.parallelism)
        self._runner, self._last = runner, last
        self._pools = Pools(capacity)
        self._factory = RunFactory(self._agenda, runner, last)
        self._dags = {
            each.dag.dag_id: DagRuns(each, DagLimits(each, self._pools, self._queue.parallelism))
            for each in dags
        }
        self._shared = Shared(self._agenda, self._queue, self._dags, self._factory.by_key)

    @property
    def runs(self) -> Sequence[DeployedRun]:
        return self._factory.runs

    def play(self) -> Timeline:
        for dag in self._dags.values():
            for firing in () if dag.deployed.is_paused else dag.deployed.firings:
                self._agenda.at(firing.due, partial(self._fire, dag, firing))
        while self._agenda.advance():
            self._play_one_moment()
        for dag in self._dags.values():
            self._factory.note_missed_runs(dag)
        for run in self.runs:
            self._close(run)
        factory = self._factory
        records, loads = [run.record for run in self.runs], self._pools.loads()
        return Timeline(
            records, loads, factory.missed, factory.collisions, factory.endless, self._shared.updated_assets
        )

    def find(self, key: RunKey) -> DeployedRun | None:
        return self._factory.by_key.get(key)

    def trigger(
        self, dag_id: str, slot: Slot, run_id: str, conf: dict[str, Any] | None, by: Ref, due: datetime
    ) -> DeployedRun | None:
        """Create a run that may start at `due`. Return None if that would continue an endless chain."""
        dag = self._dags[dag_id]
        if run := self._factory.create_triggered(dag, slot, run_id, conf, by, due):
            self._agenda.at(due, partial(self._queue_run, dag, run))
        return run

    def clear(self, run: DeployedRun, by: Ref, due: datetime) -> None:
        """Have a run start again from the beginning, as `reset_dag_run` does. Its first play is forgotten."""
        dag, record = self._dags[run.record.dag_id], run.record
        if record.state is State.NONE or run is self.runs[by.run]:
            return
        if run.live:
            run.live.state = State.FAILED
            run.live.close()
            run.live = run.executor = None
            del dag.running[run]
        record.state, record.due, record.started, record.ended = State.NONE, due, None, None
        record.tasks, record.waits, record.triggered_by = [], [], [by]
        self._agenda.at(due, partial(self._queue_run, dag, run))

    def note_collision(self, collision: Collision) -> None:
        self._factory.collisions.append(collision)

    def _fire(self, dag: DagRuns, firing: Firing) -> None:
        dag.fired.append(firing)
        self._shared.changed_dags[dag] = None

    def _queue_run(self, dag: DagRuns, run: DeployedRun) -> None:
        dag.queued.append(run)
        self._shared.changed_dags[dag] = None

    def _play_one_moment(self) -> None:
        while True:
            self._agenda.run_due_events()
            while self._shared.changed_runs or self._shared.changed_dags:
                self._schedule_runs()
                self._start_runs()
            if self._agenda.has_due_events:
                continue
            starts = [*self._shared.resumed, *map(self._shared.on_grant.pop, self._queue.grant())]
            if not starts:
                return
            self._shared.resumed = []
            for start in starts:
                start()

    def _schedule_runs(self) -> None:
        for run in list(self._shared.changed_runs):
            if live := run.live:
                live.schedule()
                if live.state is not State.RUNNING:
                    self._end(run)
            del self._shared.changed_runs[run]
            self._shared.tell_watchers(run)

    def _start_runs(self) -> None:
        changed, self._shared.changed_dags = self._shared.changed_dags, {}
        for dag in changed:
            deployed = dag.deployed
            self._factory.create_due_runs(dag)
            while dag.queued and len(dag.running) < deployed.max_active_runs and not deployed.is_paused:
                self._start(dag, dag.queued.popleft())
            for record in (run.record for run in dag.queued if not run.record.waits):
                obstacle = Obstacle.PAUSED if deployed.is_paused else Obstacle.MAX_ACTIVE_RUNS
                held_by = [Ref(run.number) for run in dag.running][:HOLDERS_NAMED]
                record.waits = [
                    Wait(obstacle, record.due, None, record.dag_id, deployed.max_active_runs, held_by)
                ]

    def _start(self, dag: DagRuns, run: DeployedRun) -> None:
        record, now, date = run.record, self._agenda.now, run.record.slot.logical_date
        record.state, record.started = State.RUNNING, now
        record.waits = record.waits if record.due < now else []
        for wait in record.waits:
            wait.until, wait.released_by = now, Ref(dag.last_ended.number) if dag.last_ended else None
        run.executor = self._runner.executor_for(record, run.number)
        inputs = RunInputs(Plan.of(dag.dag), now, date, blockers(dag.dag, date, {}))
        run.live = LiveRun(inputs, run.executor, DeploymentView(self._shared, dag, run))
        dag.running[run] = self._shared.changed_runs[run] = None

    def _end(self, run: DeployedRun) -> None:
        dag, record, now = self._dags[run.record.dag_id], run.record, self._agenda.now
        record.ended = now
        self._close(run)
        del dag.running[run]
        dag.last_ended = run
        self._shared.changed_dags[dag] = None
        is_continuous = dag.dag.schedule.recurrence.kind is ScheduleKind.CONTINUOUS
        if is_continuous and record.started and record.started < now <= self._last:
            start = record.slot.data_interval_end or now
            dag.fired.append(Firing(Slot(start, start, now, now), now))

    def _close(self, run: DeployedRun) -> None:
        if run.record.state is State.NONE:
            dag, date = self._dags[run.record.dag_id].dag, run.record.slot.logical_date
            run.record.tasks = [
                TimedTask(task_id, None, State.NONE, "its run never starts")
                for task_id in Plan.of(dag).nodes
                if not is_left_out(dag, dag.tasks[task_id], date)
            ]
        if not (run.live and run.executor):
            return
        record, simulation = run.record, run.live.close()
        record.state, record.reason = simulation.state, simulation.reason
        record.tasks = run.live.timed_tasks(simulation)
        limits = self._dags[record.dag_id].deployed.tasks
        for task in record.tasks:
            task.pool = limits[task.task_id].pool
        run.executor.finish(simulation)
        run.live = run.executor = None
