"""Task instances whose state depends on an undecided choice: a branch, a length, or an earlier run.

Such an instance waits until all its upstream instances have ended. Its trigger rule is then evaluated for
every option of the choices. If it can run under any of them, it is attempted, once.
"""

import math
from collections.abc import Sequence
from typing import Self

from dagcheck.engine import reasons
from dagcheck.engine.bdd import FALSE, TRUE, Bdd, Condition
from dagcheck.engine.board import Entry
from dagcheck.engine.plan import Node
from dagcheck.engine.symbolic import PossibleStates, add, evaluate, merged, overruled
from dagcheck.engine.trigger_rules import RUN, SKIPPED, WAIT
from dagcheck.engine.versions import SkipScope
from dagcheck.model.run import State

BUDGET = 300_000
Target = tuple[Node, int | SkipScope | None]  # one instance by its index, or `SkipScope.ALL`


def possible_states(entry: Entry) -> PossibleStates:
    return entry.possible if entry.possible and entry.state is State.UNKNOWN else {entry.state: TRUE}


def run_condition(entry: Entry) -> Condition:
    return entry.possible.get(RUN, FALSE) if entry.possible else TRUE


class UndecidedChoices:
    """The undecided choices of one run.

    Once its diagram has `exact_nodes` nodes, it forgets which states go together. That is cheap, but leaves
    more states unknown.
    """

    def __init__(self, budget: float, exact_nodes: float) -> None:
        self.bdd = Bdd(budget)
        self.any = False
        self._exact_nodes = exact_nodes
        self._options: dict[str, list[Condition]] = {}
        self._overrides: dict[Target, PossibleStates] = {}

    @classmethod
    def exact(cls) -> Self:
        """Make one that never forgets, and raises `BddTooLarge` instead."""
        return cls(BUDGET, math.inf)

    @classmethod
    def approximate(cls, exact_nodes: int = 0) -> Self:
        return cls(math.inf, exact_nodes)

    def choose(self, question: str, count: int) -> list[Condition]:
        """Add a choice, or find it again by its `question`, which completes "it depends on ..."."""
        self.any = True
        if question not in self._options:
            self._options[question] = self.bdd.add(question, count)
        return self._options[question]

    def override(self, target: Target, state: State, condition: Condition) -> None:
        """Put the target in this state wherever the condition is true, whatever its trigger rule says."""
        self._overrides[target] = overruled(self.bdd, self._overrides.get(target, {}), state, condition)

    def is_overridden(self, entry: Entry) -> bool:
        return (entry.node, entry.index) in self._overrides or (entry.node, SkipScope.ALL) in self._overrides

    def evaluate(self, entry: Entry, upstream: Sequence[Sequence[PossibleStates]]) -> PossibleStates:
        """Decide an instance. `upstream` has, for each of its gates, the instances that the gate checks."""
        bdd = self.bdd
        seen = [merged(bdd, several) for several in upstream]
        possible, contested = evaluate(bdd, entry.node.gates, seen)
        if contested:
            skip_is_first, _ = self.choose(f"which task upstream of {entry.node.task_id!r} ends first", 2)
            possible = overruled(bdd, possible, SKIPPED, bdd.both(contested, skip_is_first))
        for key in (entry.index, SkipScope.ALL):
            for state, condition in self._overrides.get((entry.node, key), {}).items():
                possible = overruled(bdd, possible, state, condition)
        forgets = len(possible) > 1 and bdd.size >= self._exact_nodes
        return self._uncorrelated(possible) if forgets else possible

    def maybe_blocked(self, possible: PossibleStates, question: str) -> PossibleStates:
        blocked, _ = self.choose(question, 2)
        return overruled(self.bdd, possible, WAIT, self.bdd.both(possible.get(RUN, FALSE), blocked))

    def having_run(self, possible: PossibleStates, state: State) -> PossibleStates:
        ended = {other: condition for other, condition in possible.items() if other is not RUN}
        add(self.bdd, ended, state, possible.get(RUN, FALSE))
        return ended

    def explain(self, possible: PossibleStates) -> str:
        question = self.bdd.latest_choice(possible.values())
        return f"it ends as {reasons.one_of(possible)}, depending on {question}"

    def _uncorrelated(self, possible: PossibleStates) -> PossibleStates:
        question = self.bdd.latest_choice(possible.values())
        return dict(zip(possible, self.bdd.add(question, len(possible)), strict=True))
