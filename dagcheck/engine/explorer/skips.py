"""Traces a skipped task back to what skipped it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import partial, reduce

from dagcheck.engine.explorer.options import Witness
from dagcheck.engine.explorer.survey import Survey
from dagcheck.engine.trigger_rules import SKIPPED, SUCCESS
from dagcheck.engine.ways import EVERY, NEVER
from dagcheck.model.dag import Dag
from dagcheck.model.run import State


@dataclass(frozen=True)
class Skip:
    """One way on which a task is skipped although nothing fails. If it can, it has a parent succeed."""

    always: bool  # the task is skipped on every way on which nothing fails
    origin: str  # the branch or short circuit behind it, or else the first task that was skipped
    directly: bool  # `origin` skips it outright, whatever its trigger rule
    through: list[str]  # its parents that are skipped on this way
    beside: list[str]  # its parents that succeed on this way
    witness: Witness


def trace(survey: Survey, dag: Dag, task_id: str) -> Skip | None:
    choices, parents = survey.choices, dag.tasks[task_id].upstream
    if not (skipped := survey.surely(task_id, SKIPPED)):
        return None
    a_parent_succeeds = choices.any_of(survey.surely(parent, SUCCESS) for parent in parents)
    way = _OneWay(survey, choices.example(choices.both(skipped, a_parent_succeeds) or skipped))
    first = way.first_skipped(dag, task_id)
    through, beside = way.among(parents, SKIPPED), way.among(parents, SUCCESS)
    told = dict.fromkeys([first, *through], SKIPPED) | dict.fromkeys(beside, SUCCESS)
    as_told = reduce(choices.both, (survey.surely(other, state) for other, state in told.items()), skipped)
    return Skip(
        always=skipped == EVERY,
        origin=way.skipper(first) or first,
        directly=way.skipper(task_id) is not None,
        through=through,
        beside=beside,
        witness=survey.witness(as_told),
    )


class _OneWay:
    def __init__(self, survey: Survey, options: Mapping[Hashable, int]) -> None:
        self._survey = survey
        self._includes = partial(survey.choices.includes, way=options)

    def among(self, task_ids: list[str], state: State) -> list[str]:
        return [t for t in task_ids if self._includes(self._survey.tasks[t].states.get(state, NEVER))]

    def skipper(self, task_id: str) -> str | None:
        skips = self._survey.skips.get(task_id, {})
        return next((skipper for skipper, ways in skips.items() if self._includes(ways)), None)

    def first_skipped(self, dag: Dag, task_id: str) -> str:
        """Walks up for as long as the skip was only handed down."""
        while not self.skipper(task_id) and not self._includes(self._survey.tasks[task_id].runs):
            if not (above := self.among(dag.tasks[task_id].upstream, SKIPPED)):
                break
            task_id = above[0]
        return task_id
