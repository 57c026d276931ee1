"""The trigger-rule table applied to every way at once, where upstream states depend on choices."""

from collections.abc import Sequence
from typing import NamedTuple

from dagcheck.engine.plan import Gate
from dagcheck.engine.trigger_rules import RUN, SKIPPED, UPSTREAM_FAILED, WAIT, Test
from dagcheck.engine.ways import EVERY, NEVER, Choices, Ways
from dagcheck.model.run import State

Prospects = dict[State, Ways]  # the ways on which each state occurs; a state that never does is left out


class Weighed(NamedTuple):
    verdicts: Prospects
    # Where a skip and a failure both reach the task, the first decides. `verdicts` has the failure win.
    contested: Ways


def add(choices: Choices, prospects: Prospects, state: State, ways: Ways) -> None:
    if ways:
        prospects[state] = choices.either(prospects[state], ways) if state in prospects else ways


def merged(choices: Choices, several: Sequence[Prospects]) -> Prospects:
    """The ways on which each state occurs in at least one of several instances."""
    if len(several) == 1:
        return several[0]
    union: Prospects = {}
    for prospects in several:
        for state, ways in prospects.items():
            add(choices, union, state, ways)
    return union


def overruled(choices: Choices, prospects: Prospects, state: State, ways: Ways) -> Prospects:
    """The same prospects, but with `state` on the given ways."""
    if not ways:
        return prospects
    result = {state: ways}
    for other, others in prospects.items():
        add(choices, result, other, choices.without(others, ways))
    return result


def weigh(choices: Choices, gates: Sequence[Gate], upstream: Sequence[Prospects]) -> Weighed:
    """`upstream` holds, for each gate, the merged prospects of the instances that it looks at."""
    verdicts: Prospects = {}
    early: Prospects = {}
    alive, waiting = EVERY, NEVER
    for gate, seen in zip(gates, upstream, strict=True):
        undecided = choices.without(alive, waiting) if gate.rule.comes_last else alive
        for test, verdict in gate.rule.rows:
            if not (holding := _where_it_holds(choices, test, seen)):
                continue
            if verdict is not RUN:
                ended = choices.both(undecided, holding)
                add(choices, verdicts, verdict, ended)
                add(choices, early, verdict, holding if test.early else NEVER)
                alive = choices.without(alive, ended)
            undecided = choices.without(undecided, holding)
        waiting = choices.either(waiting, undecided)
    add(choices, verdicts, WAIT, choices.both(alive, waiting))
    add(choices, verdicts, RUN, choices.without(alive, waiting))
    contested = choices.both(early.get(SKIPPED, NEVER), early.get(UPSTREAM_FAILED, NEVER))
    return Weighed(overruled(choices, verdicts, UPSTREAM_FAILED, contested), contested)


def _where_it_holds(choices: Choices, test: Test, seen: Prospects) -> Ways:
    found = NEVER
    for state, ways in seen.items():
        if (state in test.states) == test.early:
            found = choices.either(found, ways)
    return found if test.early else choices.without(EVERY, found)
