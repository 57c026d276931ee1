"""The questions that rules put to the explorer. Each is worked out only when it is asked."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain
from typing import TypeVar

from dagcheck.engine.bdd import FALSE, TRUE, BddTooLarge
from dagcheck.engine.explorer.options import (
    FAIL,
    SUCCEED,
    Branches,
    Option,
    ScriptedExecutor,
    Witness,
    as_witness,
    options_of,
)
from dagcheck.engine.explorer.skips import Skip, trace
from dagcheck.engine.explorer.survey import Survey
from dagcheck.engine.plan import Node, Plan
from dagcheck.engine.simulation import simulate
from dagcheck.engine.trigger_rules import FAILED, FAILURES, SKIPPED, WAIT
from dagcheck.model.dag import Dag
from dagcheck.model.run import Race, State

T = TypeVar("T")

REPLAYED_TASKS = 20_000  # how many tasks in all are played to confirm races
ANY_TIME = datetime(2000, 1, 1, tzinfo=UTC)


def explore(dag: Dag, branches: Branches | None = None, can_skip: Iterable[str] = ()) -> "Exploration":
    """Look at every way that a run of the DAG can go.

    `branches` gives, by task id, the lists of task or group ids that a branch may return. Any other branch
    follows one child at a time, and a short circuit or latest-only task goes either way. The tasks in
    `can_skip` may skip themselves. A mapped task counts as one task. Tasks' own dates and the DAG's
    `fail_fast` are ignored.
    """
    return Exploration(Plan.of(dag), options_of(dag, branches or {}, frozenset(can_skip)))


class Exploration:
    """Answers questions about all runs of a DAG, whichever task ends first.

    A search that is given up sets `cut_short`.
    """

    def __init__(self, plan: Plan, options: dict[str, list[Option]]) -> None:
        self.cut_short = False
        self._plan = plan
        self._options = options

    def witness(self, states: Mapping[str, State]) -> Witness | None:
        """Find a run in which nothing fails and these tasks end in these states."""

        def search(survey: Survey) -> Witness | None:
            condition = TRUE
            for task_id, state in states.items():
                condition = survey.bdd.both(condition, survey.surely(task_id, state))
            return survey.witness(condition) if condition else None

        return (
            self._within_budget(lambda: search(self._without_failures), None) if self._is_surveyed else None
        )

    def skip(self, task_id: str) -> Skip | None:
        """How the task comes to be skipped while nothing fails, if it can be."""
        if not self._is_surveyed or SKIPPED not in self._without_failures.tasks[task_id].states:
            return None
        return self._within_budget(lambda: trace(self._without_failures, self._plan.dag, task_id), None)

    def never_run(self) -> list[str]:
        """The tasks that no mix of choices, skips and any number of failures lets run. Upstream first."""
        idle = (
            [t for t, found in self._without_failures.tasks.items() if not found.runs]
            if self._is_surveyed
            else []
        )
        return self._within_budget(lambda: self._never_run(idle), []) if idle else []

    def hidden_failures(self) -> dict[str, Witness]:
        """The tasks, other than teardowns, that can be the one failure of a run that still succeeds."""
        fatal = self._fatal_tasks()
        nodes = self._plan.nodes.values()
        suspects = [n.task_id for n in nodes if n.can_fail and n not in fatal and not n.task.is_teardown]
        return self._within_budget(lambda: self._hidden_failures(suspects), {}) if suspects else {}

    def races(self) -> list[tuple[Race, Witness]]:
        """Where races begin, given at most one failure. Each is confirmed by playing a few examples."""
        return self._within_budget(self._races, []) if self._may_race() else []

    @cached_property
    def _without_failures(self) -> Survey:
        """The survey of the runs in which nothing fails."""
        return Survey(self._plan, self._options, self._plan.nodes.values())

    @cached_property
    def _is_surveyed(self) -> bool:
        return self._within_budget(lambda: self._without_failures, None) is not None

    def _within_budget(self, search: Callable[[], T], otherwise: T) -> T:
        try:
            return search()
        except BddTooLarge:
            self.cut_short = True
            return otherwise

    def _never_run(self, idle: list[str]) -> list[str]:
        graph = self._plan.graph
        concerned = graph.bits(idle)
        for task_id in idle:
            concerned |= graph.above[task_id]
        nodes = [self._plan.nodes[task_id] for task_id in graph.ids(concerned)]
        failing = {n.task_id: [*self._options.get(n.task_id, [SUCCEED]), FAIL] for n in nodes if n.can_fail}
        survey = Survey(self._plan, self._options | failing, nodes, either_wins=True)
        return [task_id for task_id in idle if not survey.tasks[task_id].runs]

    def _fatal_tasks(self) -> set[Node]:
        """Return the tasks whose failure always reaches a leaf. They need no search."""
        fatal = set(self._plan.leaves)
        for node in reversed(self._plan.nodes.values()):
            if node in fatal and node.trigger and node.trigger.rule.hands_on_failure:
                fatal.update(node.trigger.members)
        return fatal

    def _hidden_failures(self, suspects: list[str]) -> dict[str, Witness]:
        survey = Survey(self._plan, self._options, self._plan.nodes.values(), suspects)
        bdd = survey.bdd
        stuck = bdd.any_of(found.states.get(WAIT, FALSE) for found in survey.tasks.values())
        leaves = [survey.tasks[leaf.task_id] for leaf in self._plan.leaves]
        red = bdd.any_of(leaf.states.get(state, FALSE) for leaf in leaves for state in FAILURES)
        not_green = bdd.any_of([red, stuck, *(leaf.unsettled for leaf in leaves)])
        hidden = {task_id: bdd.without(survey.surely(task_id, FAILED), not_green) for task_id in suspects}
        return {task_id: survey.witness(condition) for task_id, condition in hidden.items() if condition}

    def _may_race(self) -> bool:
        """Races begin where paths meet and a skip is involved, or where a task starts early."""
        if not self._is_surveyed:
            return False
        nodes = self._plan.nodes.values()
        hands_on_failure = all(not n.trigger or n.trigger.rule.hands_on_failure for n in nodes)
        joins = (node for node in nodes if len(node.task.upstream) > 1)
        may_skip = (
            not hands_on_failure or SKIPPED in self._without_failures.tasks[n.task_id].states for n in joins
        )
        return self._plan.is_order_sensitive or any(may_skip)

    def _races(self) -> list[tuple[Race, Witness]]:
        graph, nodes = self._plan.graph, self._plan.nodes.values()
        survey = Survey(self._plan, self._options, nodes, [node.task_id for node in nodes if node.can_fail])
        plays = iter(range(max(REPLAYED_TASKS // len(nodes), 1)))
        found: dict[str, tuple[Race, Witness]] = {}
        for task_id, task in survey.tasks.items():
            for assignment in chain(survey.examples(task.contested), survey.examples(task.overtaken)):
                if next(plays, None) is None:
                    self.cut_short = True
                    return list(found.values())
                races, witness = self._replay(survey, assignment, task_id)
                # The contested task may always end up skipped, and only those below it have seen otherwise.
                concerned = graph.below[task_id] | graph.bit[task_id]
                if race := next((race for race in races if graph.bit[race.task_id] & concerned), None):
                    found.setdefault(race.task_id, (race, witness))
                    break
        return list(found.values())

    def _replay(
        self, survey: Survey, assignment: Mapping[Hashable, int], suspect: str
    ) -> tuple[list[Race], Witness]:
        """Play one example. Its witness pins every choice, because any of them may shift the order."""
        taken = {other: options[0] for other, options in self._options.items()} | survey.options_taken(
            assignment
        )
        races = simulate(self._plan.dag, ScriptedExecutor(taken), ANY_TIME, None, suspect=suspect).races
        return races, as_witness(taken)
