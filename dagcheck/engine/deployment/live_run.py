"""A run in progress, whose task instances must queue for slots and may wait for other runs."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from math import ceil
from typing import TYPE_CHECKING

from dagcheck.engine import races
from dagcheck.engine.board import Board, Entry
from dagcheck.engine.contract import AttemptResult, Awaited, Ending, Executor, Simulation
from dagcheck.engine.dag_run import DagRun, RunInputs
from dagcheck.engine.deployment.agenda import HORIZON, Event
from dagcheck.engine.deployment.slots import Request
from dagcheck.engine.recording import InstantReplay, Recording
from dagcheck.engine.scheduler import Order, play
from dagcheck.engine.trigger_rules import WAIT
from dagcheck.engine.undecided import UndecidedChoices
from dagcheck.model.dag import Role
from dagcheck.model.run import State
from dagcheck.model.timeline import Obstacle, TimedTask, Wait

if TYPE_CHECKING:
    from dagcheck.engine.deployment.shared import DeploymentView

# A run on a shared clock cannot start again when its choices grow too many, so it approximates from here on.
EXACT_NODES = 30_000


@dataclass(slots=True, eq=False)
class Job:
    """An instance whose trigger rule is met."""

    entry: Entry
    request: Request
    ready: datetime
    next_event: Event | None = None
    awaited: Awaited | None = None


class LiveRun(DagRun):
    def __init__(self, inputs: RunInputs, executor: Executor, deployment: DeploymentView) -> None:
        board = Board(inputs.plan, self._on_settle)
        super().__init__(inputs, Recording(executor), board, UndecidedChoices.approximate(EXACT_NODES))
        self._deployment, self._agenda = deployment, deployment.agenda
        self._jobs: dict[Entry, Job] = {}
        self._active: dict[Entry, Job] = {}
        self._settled_at: dict[Entry, datetime] = {}
        self._timeout = inputs.deadline and self._agenda.at(inputs.deadline, self._on_timeout)
        self._create_instances()

    def schedule(self) -> None:
        """Make passes of the scheduler until nothing changes. This sets `state` if the run is over."""
        self.now = self._agenda.now
        while self.state is State.RUNNING:
            for entry, decision in self._admission.decisions():
                self._carry_out(entry, decision)
            if self.board.stale:
                continue
            if self._active:
                return
            if entry_left := self._undecided_entry():
                self._carry_out(entry_left, self._admission.evaluate(entry_left))
                entry_left.admitted = True
            else:
                self._decide_run_state()
                return

    def close(self) -> Simulation:
        """Stop whatever is still going on, and return how the run has ended, or where it is stuck."""
        if self._timeout:
            self._timeout.cancel()
        if self.state is State.RUNNING:
            self._explain_stuck_jobs()
        else:
            for job in list(self._active.values()):
                self._retire(job)
        simulation = super().close()
        if not (self.timed_out or self._active) and races.is_possible(self._plan, self):
            self._leave_races_open(simulation)
        return simulation

    def timed_tasks(self, simulation: Simulation) -> list[TimedTask]:
        tasks = []
        for entry, fate in zip(self.board.all_entries(), simulation.fates.values(), strict=True):
            task = TimedTask(entry.node.task_id, entry.index, fate.state, fate.reason, fate.tries)
            if job := self._jobs.get(entry):
                task.ready, task.waits = job.ready, job.request.waits
                task.started, task.ended = entry.started, entry.ended
            tasks.append(task)
        return tasks

    def _undecided_entry(self) -> Entry | None:
        """Find an undecided instance that still waits, because a task above it never ends."""
        entries = self.board.all_entries() if self._undecided.any else ()
        return next((e for e in entries if not e.admitted and self._admission.is_undecided(e)), None)

    def _admit(self, entry: Entry) -> None:
        job = self._jobs[entry] = self._active[entry] = Job(
            entry, self._deployment.request_for(entry), self.now
        )
        if entry.node.task.depends_on_past and (unmet := self._deployment.unmet_past(entry.node.task)):
            key, ref = unmet
            job.request.begin_wait(Wait(Obstacle.PREVIOUS_RUN, self.now, name=key[0], held_by=[ref]))
            self._deployment.watch([key], partial(self._is_past_met, job))
        else:
            self._queue(job)

    def _is_past_met(self, job: Job) -> bool:
        if job.entry not in self._active:
            return True
        if unmet := self._deployment.unmet_past(job.entry.node.task):
            job.request.waits[-1].held_by = [unmet[1]]
            return False
        job.request.end_wait(self._agenda.now, job.request.waits[-1].held_by[0])
        self._queue(job)
        return True

    def _queue(self, job: Job) -> None:
        if job.entry.node.task.role is Role.EMPTY:  # the scheduler ends it without a slot
            self._attempt(job)
        else:
            self._deployment.enqueue(job.request, partial(self._attempt, job))

    def _retry_at(self, moment: datetime, entry: Entry) -> None:
        job = self._active[entry]
        self._deployment.queue.release(job.request)
        job.request.begin_wait(Wait(Obstacle.RETRY_DELAY, self.now))
        job.next_event = self._agenda.at(moment, partial(self._retry, job))

    def _retry(self, job: Job) -> None:
        job.request.end_wait(self._agenda.now)
        self._queue(job)

    def _attempt(self, job: Job) -> None:
        if job.entry not in self._active:  # a task that started at the same moment has stopped it
            return
        self.now = self._agenda.now
        result, took = self._execute(job.entry)
        self._deployment.changed()
        if result.released and result.released < result.ended:
            job.next_event = self._agenda.at(result.released, partial(self._release_early, job, result))
        elif took or result.ending is Ending.WAITING:
            self._await_end(job, result)
        else:
            self._on_due(job, result)

    def _release_early(self, job: Job, result: AttemptResult) -> None:
        self._deployment.queue.release(job.request, result.is_deferred)
        self._await_end(job, result)

    def _await_end(self, job: Job, result: AttemptResult) -> None:
        now = self._agenda.now
        is_endless = result.ended - now > HORIZON
        job.next_event = (
            None if is_endless else self._agenda.at(result.ended, partial(self._on_due, job, result))
        )
        if awaited := result.awaited:
            job.awaited = awaited
            self._note_wait_for(job, awaited)
            if not (wake := partial(self._wake_if_over, job, result, now))():
                self._deployment.watch(awaited.runs, wake)

    def _note_wait_for(self, job: Job, awaited: Awaited) -> None:
        now, waits = self._agenda.now, job.request.waits
        if waits and waits[-1].obstacle is Obstacle.OTHER_RUN and waits[-1].until == now:
            waits[-1].until = None  # one more poke of the same wait
        else:
            dag_id, key = awaited.runs[0]
            date = key if isinstance(key, datetime) else None
            job.request.begin_wait(Wait(Obstacle.OTHER_RUN, now, name=dag_id, logical_date=date))

    def _wake_if_over(self, job: Job, result: AttemptResult, last_poke: datetime) -> bool:
        """Bring the job's next attempt forward, to its first poke after the wait is over."""
        if not (awaited := result.awaited) or job.awaited is not awaited:
            return True
        if not awaited.is_over():
            return False
        pokes = max(1, ceil((self._agenda.now - last_poke).total_seconds() / awaited.interval))
        moment = last_poke + timedelta(seconds=pokes * awaited.interval)
        if moment < result.ended:
            if job.next_event:
                job.next_event.cancel()
            job.next_event = self._agenda.at(moment, partial(self._on_due, job, result))
        return True

    def _end_wait_for_other_run(self, job: Job) -> None:
        if job.awaited:
            refs = job.request.waits[-1].held_by = self._deployment.refs(job.awaited)
            job.request.end_wait(self._agenda.now, refs[-1] if refs and job.awaited.is_over() else None)
            job.awaited = None

    def _on_due(self, job: Job, result: AttemptResult) -> None:
        self.now = self._agenda.now
        self._end_wait_for_other_run(job)
        if result.ending is not Ending.WAITING:
            if result.ending is Ending.SUCCESS and result.updates:
                self._deployment.publish(result.updates, job.request.ref, certain=not job.entry.possible)
            self._end_try(job.entry, result)
        elif result.released:
            self._deployment.queue.release(job.request)
            self._queue(job)
        else:
            self._deployment.resume(partial(self._attempt, job))

    def _on_settle(self, entry: Entry) -> None:
        self._settled_at[entry] = self._agenda.now
        self._deployment.changed()
        if job := self._active.get(entry):
            entry.ended = entry.started and self._agenda.now
            self._retire(job)

    def _retire(self, job: Job) -> None:
        del self._active[job.entry]
        if job.next_event:
            job.next_event.cancel()
        self._end_wait_for_other_run(job)
        job.request.end_wait(self._agenda.now)
        job.request.is_withdrawn = True
        self._deployment.queue.release(job.request)

    def _on_timeout(self) -> None:
        self._time_out(self._agenda.now, self._active)
        self._deployment.changed()

    def _explain_stuck_jobs(self) -> None:
        for entry, job in self._active.items():
            if job.awaited:
                job.request.waits[-1].held_by = self._deployment.refs(job.awaited)
            entry.state = State.RUNNING if entry.running else WAIT
            entry.reason = "it never ends" if entry.running else "it is ready, but never starts"
        self.reason = self.reason or "it never ends"

    def _leave_races_open(self, simulation: Simulation) -> None:
        """Make a state unknown if it depends on the order of tasks that ended at the same moment."""
        plays = [play(self._inputs, InstantReplay(self._recording), order) for order in Order]
        for node, race in races.between(self._plan, plays).items():
            rivals = [e for name in race.between for e in self.board.entries[self._plan.nodes[name]].values()]
            if len({self._settled_at.get(entry) for entry in rivals}) == 1:
                simulation.races.append(race)
                for entry in self.board.entries[node].values():
                    fate = simulation.fates[entry.instance]
                    fate.state, fate.reason = State.UNKNOWN, races.explain(race)
        if simulation.races and len({each.state for each in plays}) > 1:
            simulation.state, simulation.reason = State.UNKNOWN, races.explain(simulation.races[0])
        found = races.in_any_order(self._inputs, self._recording, self)
        simulation.races = list(found.values())
        simulation.may_have_more_races = races.may_have_more(self._plan, self, found)
