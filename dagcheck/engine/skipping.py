"""Carries out what one task does to others: a branch, a short circuit, or `fail_fast`."""

from dagcheck.engine import reasons, steering, versions
from dagcheck.engine.board import Board, Entry
from dagcheck.engine.contract import Outcome, Steering
from dagcheck.engine.doubts import Doubts, Target, ways_it_runs
from dagcheck.engine.judge import Verdict
from dagcheck.engine.plan import Node, Plan
from dagcheck.engine.trigger_rules import FAILED, SKIPPED, SUCCESS, WAIT
from dagcheck.engine.versions import Reach
from dagcheck.engine.ways import EVERY, Ways


class Skipping:
    def __init__(self, plan: Plan, board: Board, doubts: Doubts) -> None:
        self._plan = plan
        self._board = board
        self._doubts = doubts
        self.remembered: dict[Target, Verdict] = {}
        self.has_steered = False

    def recall(self, entry: Entry) -> Verdict | None:
        """The skip that a parent has left for this instance, which it could not set at the time."""
        return self.remembered.get((entry.node, entry.index)) or self.remembered.get((entry.node, Reach.ALL))

    def steer(self, entry: Entry, outcome: Outcome) -> None:
        options = (outcome.steering,) if outcome.steering else outcome.alternatives
        taken = [EVERY]
        if len(options) > 1:
            taken = self._doubts.choose(f"what {str(entry.instance)!r} decides", len(options))
        elif options[0].follow is not None:
            entry.followed = steering.followed_children(self._plan, entry.node, options[0].follow)
        for option, ways in zip(options, taken, strict=True):
            self._steer_one_way(entry, option, self._doubts.choices.both(ways, ways_it_runs(entry)))

    def stop_all_others(self, failed: Entry) -> None:
        """Teardowns and the other instances of the failed task are spared."""
        cause = failed.node.task_id
        reason = f"the DAG stops at its first failure, and {cause!r} failed"
        for entry in self._board.all_entries():
            if entry.node is failed.node or entry.node.task.is_teardown or entry.state in (SUCCESS, FAILED):
                continue
            if failed.prospects:
                self._doubts.override((entry.node, entry.index), SKIPPED, ways_it_runs(failed))
            elif entry.state is not SKIPPED:
                self._force(entry, Verdict(FAILED if entry.running else SKIPPED, reason, (cause,)))

    def _steer_one_way(self, entry: Entry, option: Steering, ways: Ways) -> None:
        node = entry.node
        at_once, remembered = steering.reach(self._plan, node, option)
        verdict = Verdict(SKIPPED, reasons.steered(node, entry.followed), (node.task_id,))
        children = set(node.task.downstream)
        for other in steering.skipped_tasks(self._plan, node, option):
            self.has_steered = True
            later = remembered if other.task_id in children else Reach.NONE
            if ways != EVERY:
                for reach in {at_once, later} - {Reach.NONE}:
                    self._doubts.override(_target(other, reach, entry), SKIPPED, ways)
                continue
            self._skip_at_once(other, at_once, entry, verdict)
            if later is not Reach.NONE:
                self._remember(other, later, entry, verdict)

    def _remember(self, node: Node, reach: Reach, by: Entry, verdict: Verdict) -> None:
        self.remembered[_target(node, reach, by)] = verdict
        self._board.reconsider(node, by.index)
        is_checked_again = versions.WORKER_RECHECKS_SKIPS[self._plan.dag.airflow]
        for entry in self._reached(node, reach, by):
            is_queued = entry.admitted and entry.state is WAIT and not entry.running
            if is_queued and (is_checked_again or entry.tries):
                self._force(entry, verdict)

    def _reached(self, node: Node, reach: Reach, by: Entry) -> list[Entry]:
        entries = self._board.entries[node]
        if reach is Reach.SAME_INDEX:
            return [entries[by.index]] if by.index in entries else []
        return list(entries.values()) if reach is Reach.ALL else []

    def _skip_at_once(self, node: Node, reach: Reach, by: Entry, verdict: Verdict) -> None:
        spares_started = versions.SKIP_SPARES_STARTED_TASKS[self._plan.dag.airflow]
        for entry in self._reached(node, reach, by):
            has_started = entry.running or entry.state in (SUCCESS, FAILED)
            if entry.state is not SKIPPED and not (spares_started and has_started):
                self._force(entry, verdict)

    def _force(self, entry: Entry, verdict: Verdict) -> None:
        entry.admitted, entry.prospects = True, None
        entry.reason, entry.causes = verdict.reason, verdict.causes
        self._board.settle(entry, verdict.state)


def _target(node: Node, reach: Reach, by: Entry) -> Target:
    return node, Reach.ALL if reach is Reach.ALL else by.index
