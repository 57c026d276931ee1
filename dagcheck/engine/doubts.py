"""Instances whose state hangs on an undecided choice: a branch, a length, or an earlier run.

Such an instance waits until all its upstream instances have ended, and is then weighed over every way that
the choices can go. If it runs on any of them it is attempted, once.
"""

import math
from collections.abc import Sequence

from dagcheck.engine import reasons
from dagcheck.engine.board import Entry
from dagcheck.engine.plan import Node
from dagcheck.engine.trigger_rules import RUN, SKIPPED, WAIT
from dagcheck.engine.versions import Reach
from dagcheck.engine.ways import EVERY, NEVER, Choices, Ways
from dagcheck.engine.weighing import Prospects, add, merged, overruled, weigh
from dagcheck.model.run import State

BUDGET = 300_000
Target = tuple[Node, int | Reach | None]  # one instance by its index, or `Reach.ALL`


def prospects_of(entry: Entry) -> Prospects:
    return entry.prospects if entry.prospects and entry.state is State.UNKNOWN else {entry.state: EVERY}


def ways_it_runs(entry: Entry) -> Ways:
    return entry.prospects.get(RUN, NEVER) if entry.prospects else EVERY


class Doubts:
    """If `rough`, it forgets how states go together. That is cheap, but leaves more of them unknown."""

    def __init__(self, rough: bool) -> None:
        self.choices = Choices(budget=math.inf if rough else BUDGET)
        self.any = False
        self._rough = rough
        self._options: dict[str, list[Ways]] = {}
        self._overrides: dict[Target, Prospects] = {}

    def choose(self, question: str, count: int) -> list[Ways]:
        """`question` completes "it depends on ...". Asking it again gives the same choice."""
        self.any = True
        if question not in self._options:
            self._options[question] = self.choices.add(question, count)
        return self._options[question]

    def override(self, target: Target, state: State, ways: Ways) -> None:
        """On these ways the target is in this state, whatever its trigger rule says."""
        self._overrides[target] = overruled(self.choices, self._overrides.get(target, {}), state, ways)

    def is_overridden(self, entry: Entry) -> bool:
        return (entry.node, entry.index) in self._overrides or (entry.node, Reach.ALL) in self._overrides

    def weigh(self, entry: Entry, upstream: Sequence[Sequence[Prospects]]) -> Prospects:
        """`upstream` holds, for each of the entry's gates, the prospects of the instances it looks at."""
        choices = self.choices
        seen = [merged(choices, several) for several in upstream]
        prospects, contested = weigh(choices, entry.node.gates, seen)
        if contested:
            skip_is_first, _ = self.choose(f"which task upstream of {entry.node.task_id!r} ends first", 2)
            prospects = overruled(choices, prospects, SKIPPED, choices.both(contested, skip_is_first))
        for key in (entry.index, Reach.ALL):
            for state, ways in self._overrides.get((entry.node, key), {}).items():
                prospects = overruled(choices, prospects, state, ways)
        return self._roughened(prospects) if self._rough and len(prospects) > 1 else prospects

    def held_back(self, prospects: Prospects, question: str) -> Prospects:
        held, _ = self.choose(question, 2)
        return overruled(self.choices, prospects, WAIT, self.choices.both(prospects.get(RUN, NEVER), held))

    def having_run(self, prospects: Prospects, state: State) -> Prospects:
        ended = {other: ways for other, ways in prospects.items() if other is not RUN}
        add(self.choices, ended, state, prospects.get(RUN, NEVER))
        return ended

    def explain(self, prospects: Prospects) -> str:
        question = self.choices.latest_choice(prospects.values())
        return f"it ends as {reasons.one_of(prospects)}, depending on {question}"

    def _roughened(self, prospects: Prospects) -> Prospects:
        question = self.choices.latest_choice(prospects.values())
        return dict(zip(prospects, self.choices.add(question, len(prospects)), strict=True))
