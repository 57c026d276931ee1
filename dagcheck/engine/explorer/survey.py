"""Every task's state on every way at once, in one sweep from the roots down."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

from dagcheck.engine import steering
from dagcheck.engine.explorer.options import FAIL, Option, Witness, as_witness
from dagcheck.engine.mapping import literal_count
from dagcheck.engine.plan import Node, Plan
from dagcheck.engine.trigger_rules import FAILED, RUN, SKIPPED, SUCCESS, UPSTREAM_FAILED
from dagcheck.engine.versions import Reach
from dagcheck.engine.ways import EVERY, NEVER, Choices, Ways
from dagcheck.engine.weighing import Prospects, Weighed, add, merged, overruled, weigh

BUDGET = 600_000
EXAMPLES_PER_FAILURE = 4
WHICH_FAILS = ("which task fails",)  # no task id can be mistaken for it


@dataclass(slots=True)
class Findings:
    """For one task, the ways on which ..."""

    states: Prospects
    runs: Ways
    contested: Ways  # ... both a skip and a failure reach it through its trigger rule
    overtaken: Ways  # ... it may have started, or ended otherwise, before a task skips it
    unsettled: Ways  # ... one of these two holds for it or for a task above it


class Survey:
    """One of `suspects` at a time may fail. With `either_wins`, a race is one more choice."""

    def __init__(
        self,
        plan: Plan,
        options: Mapping[str, Sequence[Option]],
        nodes: Iterable[Node],
        suspects: Sequence[str] = (),
        either_wins: bool = False,
    ) -> None:
        self.choices = choices = Choices(BUDGET)
        self.tasks: dict[str, Findings] = {}
        self.skips: dict[str, dict[str, Ways]] = {}  # by the task skipped, then by the one that skips it
        self._plan, self._options, self._suspects = plan, options, suspects
        self._taken: dict[str, list[Ways]] = {}
        self._skip_wins: dict[str, Ways] = {}
        self._weighed: dict[Hashable, Weighed] = {}
        nodes = list(nodes)
        for node in nodes:
            if node.task_id in options:
                self._taken[node.task_id] = choices.add(node.task_id, len(options[node.task_id]))
            if either_wins:
                self._skip_wins[node.task_id], _ = choices.add(node, 2)
        # Added last, it is asked first. The other way round, a diagram would list every mix of branches.
        self._failures = choices.add(WHICH_FAILS, len(suspects) + 1)
        self._fails = dict(zip(suspects, self._failures[1:], strict=True))
        for node in nodes:
            self.tasks[node.task_id] = self._sweep(node)

    def surely(self, task_id: str, *states: Hashable) -> Ways:
        """The ways on which a task ends in one of the states, whichever task ends first."""
        found = self.tasks[task_id]
        ways = self.choices.any_of(ways for state, ways in found.states.items() if state in states)
        return self.choices.without(ways, found.unsettled)

    def examples(self, ways: Ways) -> Iterator[dict[Hashable, int]]:
        """A few of these ways for each task that may be the one to fail, beginning with none."""
        choices = self.choices
        while ways:
            failure = self._failures[choices.example(ways).get(WHICH_FAILS, 0)]
            left, ways = choices.both(ways, failure), choices.without(ways, failure)
            for _ in range(EXAMPLES_PER_FAILURE):
                if not left:
                    break
                yield (way := choices.example(left))
                taken = [self._taken[name][option] for name, option in way.items() if isinstance(name, str)]
                left = choices.without(left, reduce(choices.both, taken, EVERY))

    def witness(self, ways: Ways) -> Witness:
        return as_witness(self.options_taken(self.choices.example(ways)))

    def options_taken(self, way: Mapping[Hashable, int]) -> dict[str, Option]:
        taken = {
            name: self._options[name][option]
            for name, option in reversed(list(way.items()))
            if isinstance(name, str)
        }
        if failing := way.get(WHICH_FAILS):
            taken[self._suspects[failing - 1]] = FAIL
        return taken

    def _sweep(self, node: Node) -> Findings:
        choices = self.choices
        verdicts, contested = self._weigh(node)
        unsettled = overtaken = NEVER
        for parent in node.task.upstream:
            unsettled = choices.either(unsettled, self.tasks[parent].unsettled)
        if contested and node.task_id in self._skip_wins:
            verdicts = overruled(
                choices, verdicts, SKIPPED, choices.both(contested, self._skip_wins[node.task_id])
            )
        if node.task_id in self.skips:
            verdicts, overtaken = self._apply_skips(node, verdicts, unsettled)
            contested = choices.without(contested, overtaken)
        runs = verdicts.get(RUN, NEVER)
        states = {state: ways for state, ways in verdicts.items() if state is not RUN}
        if runs:
            self._run(node, runs, states)
        return Findings(
            states,
            runs,
            contested,
            overtaken,
            choices.either(unsettled, choices.either(contested, overtaken)),
        )

    def _weigh(self, node: Node) -> Weighed:
        """Tasks in a row or side by side mostly ask the same question."""
        seen = [merged(self.choices, [self.tasks[m.task_id].states for m in g.members]) for g in node.gates]
        question = tuple(
            [(gate.rule, *states.items()) for gate, states in zip(node.gates, seen, strict=True)]
        )
        if question not in self._weighed:
            self._weighed[question] = weigh(self.choices, node.gates, seen)
        return self._weighed[question]

    def _apply_skips(self, node: Node, verdicts: Prospects, unsettled: Ways) -> tuple[Prospects, Ways]:
        """Also gives the ways on which the task may have started, or failed others, before the skip comes."""
        choices, skippers = self.choices, self.skips[node.task_id]
        skipped = choices.any_of(skippers.values())
        waits_for_skipper = node.trigger and (not node.starts_early or list(skippers) == node.task.upstream)
        starts = choices.both(verdicts.get(RUN, NEVER), unsettled if waits_for_skipper else EVERY)
        overtaken = choices.both(skipped, choices.either(starts, verdicts.get(UPSTREAM_FAILED, NEVER)))
        if node.task_id in self._skip_wins:
            skipped = choices.without(skipped, choices.without(overtaken, self._skip_wins[node.task_id]))
        return overruled(choices, verdicts, SKIPPED, skipped), overtaken

    def _run(self, node: Node, runs: Ways, states: Prospects) -> None:
        choices, task_id = self.choices, node.task_id
        if task_id in self._fails:
            add(choices, states, FAILED, choices.both(runs, self._fails[task_id]))
            runs = choices.without(runs, self._fails[task_id])
        if task_id not in self._taken:
            add(choices, states, SUCCESS, runs)
            return
        for option, taken in zip(self._options[task_id], self._taken[task_id], strict=True):
            add(choices, states, option.state, choices.both(runs, taken))
        self._steer(node, choices.both(runs, states.get(SUCCESS, NEVER)))

    def _steer(self, node: Node, succeeds: Ways) -> None:
        taken = zip(self._options[node.task_id], self._taken[node.task_id], strict=True)
        options = [(option.steering, ways) for option, ways in taken if option.steering]
        for skip in steering.skips(self._plan, self.choices, node, options, succeeds):
            other, reaches = skip.node, (skip.at_once, skip.remembered)
            lines_up = other.expands if node.expands else not (other.expands and literal_count(other))
            if Reach.ALL in reaches or (Reach.SAME_INDEX in reaches and lines_up):
                self.skips.setdefault(other.task_id, {})[node.task_id] = skip.ways
