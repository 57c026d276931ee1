"""What happens in a run whoever keeps the clock: decisions are carried out, and tries begin and end."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from msgspec import Struct

from dagcheck.engine import reasons, versions
from dagcheck.engine.admission import Admission
from dagcheck.engine.bdd import TRUE
from dagcheck.engine.blockers import Blocker, is_left_out
from dagcheck.engine.board import Board, Entry
from dagcheck.engine.contract import FOR_EVER, Attempt, AttemptResult, Ending, Fate, Simulation
from dagcheck.engine.dependencies import Decision
from dagcheck.engine.mapping import Expansions, literal_count
from dagcheck.engine.plan import Plan
from dagcheck.engine.recording import Recording
from dagcheck.engine.retries import MAX_TRIES, is_last_try, retry_delay
from dagcheck.engine.run_state import run_state
from dagcheck.engine.skipping import Skipping
from dagcheck.engine.trigger_rules import FAILED, RUN, SKIPPED, SUCCESS, WAIT
from dagcheck.engine.undecided import UndecidedChoices, run_condition
from dagcheck.engine.view import View
from dagcheck.model.dag import Role
from dagcheck.model.run import State

FINAL_STATES = {Ending.SUCCESS: SUCCESS, Ending.SKIPPED: SKIPPED}


class RunInputs(Struct, frozen=True):
    plan: Plan
    started: datetime
    logical_date: datetime | None
    blockers: Mapping[str, Blocker]

    @property
    def deadline(self) -> datetime | None:
        """When the run reaches its `dagrun_timeout`."""
        timeout = self.plan.dag.dagrun_timeout
        return self.started + timedelta(seconds=min(timeout, FOR_EVER.total_seconds())) if timeout else None


def fate_of(entry: Entry) -> Fate:
    return Fate(
        entry.state, entry.reason, entry.tries, entry.started, entry.ended, entry.followed, entry.is_stopped
    )


class DagRun(ABC):
    """One run of a DAG. A subclass moves `now`, and decides when an instance that is ready starts."""

    def __init__(
        self,
        inputs: RunInputs,
        recording: Recording,
        board: Board,
        undecided: UndecidedChoices,
        failure_wins: bool = False,
    ) -> None:
        self._inputs, self._recording, self._undecided = inputs, recording, undecided
        self._plan = plan = inputs.plan
        self.board = board
        self.now = inputs.started
        self.state, self.reason = State.RUNNING, ""
        self.timed_out = False
        self._skipping = Skipping(plan, board, undecided)
        expansions = Expansions(plan, board, recording.length)
        self._view = View(plan, board, expansions)
        self._admission = Admission(
            board, expansions, self._skipping, undecided, inputs.blockers, failure_wins
        )

    @property
    def has_steered(self) -> bool:
        return self._skipping.has_steered

    def close(self) -> Simulation:
        """Return how the run has ended, or where it is stuck."""
        for entry in self.board.all_entries():
            if entry.state is WAIT and not entry.reason:
                entry.reason = self._admission.dependencies.why_stuck(entry)
        fates = {entry.instance: fate_of(entry) for entry in self.board.all_entries()}
        return Simulation(self.state, self.reason, self.now, fates, [])

    @abstractmethod
    def _admit(self, entry: Entry) -> None:
        """Take on an instance whose trigger rule is met."""

    @abstractmethod
    def _retry_at(self, moment: datetime, entry: Entry) -> None:
        """Arrange the next try of an instance that has failed."""

    def _create_instances(self) -> None:
        for node in self._plan.nodes.values():
            if is_left_out(self._plan.dag, node.task, self._inputs.logical_date):
                self.board.leave_out(node)
            elif node.expands and (count := literal_count(node)):
                self.board.expand(node, count)

    def _carry_out(self, entry: Entry, decision: Decision) -> None:
        if decision.state is WAIT or entry.state is not WAIT:
            return
        entry.admitted = True
        if decision.state is RUN:
            self._admit(entry)
        else:
            entry.causes = decision.causes
            self._end(entry, decision.state, decision.reason)

    def _execute(self, entry: Entry) -> tuple[AttemptResult, timedelta]:
        """Begin a try, or go on with one that was waiting. Return how it will end, and after how long."""
        if not entry.running:
            entry.tries += 1
            entry.started = entry.started or self.now
        last_try = is_last_try(entry.node.task, entry.tries)
        attempt = Attempt(entry.instance, entry.tries, self.now, last_try, not entry.possible, self._view)
        result, took = self._recording.step(attempt, entry.steps)
        entry.running = result
        entry.steps += 1
        return result, took

    def _end_try(self, entry: Entry, result: AttemptResult) -> None:
        dag, task = self._plan.dag, entry.node.task
        if result.ending is Ending.FAILED and not is_last_try(task, entry.tries):
            entry.running = None
            delay = result.retry_delay
            if delay is None:
                delay = retry_delay(dag, task, entry.tries, self._inputs.logical_date)
            self._retry_at(self.now + self._recording.pause(min(delay, FOR_EVER.total_seconds())), entry)
        else:
            self._finish(entry, FINAL_STATES.get(result.ending, FAILED), result)

    def _finish(self, entry: Entry, state: State, result: AttemptResult) -> None:
        dag = self._plan.dag
        if result.steering or result.alternatives:
            self._skipping.steer(entry, result)
        if state is FAILED and dag.fail_fast:
            self._skipping.stop_all_others(entry)
        if state is SUCCESS and entry.node.task.role is Role.EMPTY:
            entry.tries = versions.EMPTY_TASK_TRIES[dag.airflow]
        entry.ended = self.now
        reason = result.reason or reasons.met(entry.node)
        if state is FAILED and entry.tries == MAX_TRIES:
            reason += f" (no more than {MAX_TRIES} tries are simulated)"
        self._end(entry, state, reason)

    def _end(self, entry: Entry, state: State, reason: str) -> None:
        entry.reason = reason
        if entry.possible:
            possible = self._undecided.having_run(entry.possible, state)
            entry.possible = possible if len(possible) > 1 else None
            if entry.possible:
                state, entry.reason = State.UNKNOWN, self._undecided.explain(possible)
        self.board.settle(entry, state)

    def _decide_run_state(self) -> None:
        """Set the run's state, once none of its instances can do anything more."""
        blocked = frozenset(self._inputs.blockers)
        self.state, self.reason = run_state(self._plan, self.board, self._undecided, blocked)

    def _time_out(self, deadline: datetime, overdue: Iterable[Entry]) -> None:
        conditions = list(map(run_condition, overdue))
        certain = not conditions or self._undecided.bdd.any_of(conditions) == TRUE
        self.now, self.timed_out = deadline, True
        self.state = State.FAILED if certain else State.UNKNOWN
        self.reason = reasons.timed_out(deadline - self._inputs.started, certain)
        skips_scheduled = versions.TIMEOUT_SKIPS_SCHEDULED_TASKS[self._plan.dag.airflow]
        skips_all = versions.TIMEOUT_SKIPS_UNSCHEDULED_TASKS[self._plan.dag.airflow]
        for entry in self.board.all_entries():
            if entry.state is WAIT:
                skips = skips_all or (skips_scheduled and (entry.admitted or entry.started))
                left = FINAL_STATES.get(entry.running.ending, State.RUNNING) if entry.running else WAIT
                entry.is_stopped = bool(skips) and entry.is_at_work
                entry.state = State.UNKNOWN if not certain else SKIPPED if skips else left
                entry.reason, entry.ended = self.reason, entry.started and deadline
