"""Plays one run alone, with endless slots: passes of the scheduler alternate with attempts."""

from collections.abc import Mapping
from datetime import datetime
from enum import Enum, auto
from heapq import heappop, heappush

from dagcheck.engine.bdd import BddTooLarge
from dagcheck.engine.board import Board, Entry
from dagcheck.engine.contract import AttemptResult, Ending
from dagcheck.engine.dag_run import DagRun, RunInputs
from dagcheck.engine.plan import Node
from dagcheck.engine.recording import Recording
from dagcheck.engine.trigger_rules import WAIT
from dagcheck.engine.undecided import UndecidedChoices
from dagcheck.model.dag import Role
from dagcheck.model.run import State


class Order(Enum):
    """Which of the tasks that are due at the same moment goes first."""

    WAVES = auto()  # all of them, and then one pass of the scheduler
    FIRST = auto()  # the first defined, and then passes until nothing changes
    LAST = auto()


Ranks = Mapping[Node, int]  # Before the order counts, a task of lower rank goes first. The default is 0.


class Scheduler(DagRun):
    def __init__(
        self, inputs: RunInputs, recording: Recording, order: Order, ranks: Ranks, undecided: UndecidedChoices
    ) -> None:
        super().__init__(inputs, recording, Board(inputs.plan), undecided, failure_wins=order is Order.LAST)
        self._order, self._ranks = order, ranks
        self._due: list[tuple[datetime, int, int, int, Entry]] = []

    def play(self) -> None:
        self._create_instances()
        deadline = self._inputs.deadline
        self._run_until(deadline)
        if self._undecided.any:
            self._evaluate_undecided(deadline)
        if not self._due:
            self._decide_run_state()
        if deadline and self.state is State.RUNNING:
            self._time_out(deadline, (entry for *_, entry in self._due if entry.state is WAIT))

    def _evaluate_undecided(self, deadline: datetime | None) -> None:
        """Decide the undecided instances that still wait, because a task above them never ends."""
        for entry in self.board.all_entries():
            if not (entry.admitted or self._due) and self._admission.is_undecided(entry):
                self._carry_out(entry, self._admission.evaluate(entry))
                self._run_until(deadline)

    def _run_until(self, deadline: datetime | None) -> None:
        board, due, in_waves = self.board, self._due, self._order is Order.WAVES
        while True:
            for entry, decision in self._admission.decisions():
                self._carry_out(entry, decision)
            while due and due[0][-1].state is not WAIT:
                heappop(due)  # another task has skipped or stopped it
            if board.stale and not (in_waves and due and due[0][0] == self.now):
                continue
            if not due or (deadline and due[0][0] > deadline):
                return
            self.now = due[0][0]
            self._go_on(in_waves)

    def _go_on(self, in_waves: bool) -> None:
        due = self._due
        batch = [heappop(due)[-1]]
        while in_waves and due and due[0][0] == self.now:
            batch.append(heappop(due)[-1])
        for entry in batch:
            if entry.running:
                self._conclude(entry, entry.running)
            elif entry.state is WAIT:
                self._attempt(entry)

    def _admit(self, entry: Entry) -> None:
        if entry.node.task.role is Role.EMPTY:
            self._attempt(entry)
        else:
            self._wake_at(self.now, entry)

    def _retry_at(self, moment: datetime, entry: Entry) -> None:
        self._wake_at(moment, entry)

    def _wake_at(self, moment: datetime, entry: Entry) -> None:
        sign = -1 if self._order is Order.LAST else 1
        rank = self._ranks.get(entry.node, 0)
        heappush(self._due, (moment, rank, sign * entry.node.position, sign * (entry.index or 0), entry))

    def _attempt(self, entry: Entry) -> None:
        result, took = self._execute(entry)
        if took or result.ending is Ending.WAITING:
            self._wake_at(self.now + took, entry)
        else:
            self._conclude(entry, result)

    def _conclude(self, entry: Entry, result: AttemptResult) -> None:
        if result.ending is Ending.WAITING:
            self._attempt(entry)
        else:
            self._end_try(entry, result)


def play(inputs: RunInputs, recording: Recording, order: Order, ranks: Ranks | None = None) -> Scheduler:
    """Play a run to its end. If its undecided choices are too many, start again with an approximation."""
    scheduler = Scheduler(inputs, recording, order, ranks or {}, UndecidedChoices.exact())
    try:
        scheduler.play()
    except BddTooLarge:
        scheduler = Scheduler(inputs, recording, order, ranks or {}, UndecidedChoices.approximate())
        scheduler.play()
    return scheduler
