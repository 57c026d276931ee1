"""Runs a DAG a second time, traced, to find what fails whatever the unknowns are.

The search has a world of its own. Only its mistakes are kept: never its states, XComs or effects.
"""

from __future__ import annotations

from collections.abc import Mapping, Set
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from dagcheck.engine.graph import Graph
from dagcheck.model.cause import Cause
from dagcheck.model.dag import Dag
from dagcheck.model.errors import UsageError
from dagcheck.model.run import Failure, How, Run, State, TaskResult
from dagcheck.model.schedule import When
from dagcheck.sandbox import current
from dagcheck.standin.excuses import excuse
from dagcheck.standin.runtime.executor import RunExecutor
from dagcheck.standin.runtime.judging import reason_for
from dagcheck.unknowns.guesses import Guesses
from dagcheck.unknowns.reach import Reach
from dagcheck.unknowns.tracer import tracing
from dagcheck.worker.sessions import FileSession


class DryRun(NamedTuple):
    dag: Dag
    run: Run
    start: datetime


def search(
    session: FileSession,
    guesses: Guesses,
    dry_runs: list[DryRun],
    when: When,
    only: Mapping[str, Set[str]] | None = None,
) -> Reach:
    """Add the mistakes to the runs' results, and say which lines of task code the search reached.

    With `only`, it runs just those tasks of each DAG, and all that lie upstream of them.
    """
    chosen = [each for each in dry_runs if _can_be_searched(each)]
    if not chosen:
        return Reach()
    session.start_over(guesses)
    with tracing(excuse) as tracer:
        for dag, run, start in chosen:
            tracer.only_tasks = None if only is None else _with_upstream(only[dag.dag_id], dag)
            # An entry of the world may not fit what a side that is never taken asks of it.
            with suppress(UsageError), session.run(dag.dag_id, run.slot, start, when) as state:
                _take_over(RunExecutor(state).simulate(), run)
    session.start_over(guesses)
    return Reach(tracer.entered, tracer.reached)


def rests_on_unknowns(dry_run: DryRun) -> bool:
    """Whether a search can find anything that the run has not."""
    own = {task_id for task_id, task in dry_run.dag.tasks.items() if task.runs_user_code}
    results = (each for each in dry_run.run.tasks if each.task_id in own)
    return any(_is_unsettled(each) or _has_excused_callback(each) for each in results)


def is_open_to_search(result: TaskResult) -> bool:
    """Whether a search can add to the result. A certain failure stands as it is."""
    return result.state is not State.FAILED and _is_unsettled(result)


def _with_upstream(task_ids: Set[str], dag: Dag) -> set[str]:
    graph = Graph(dag)
    return {*task_ids, *(above for task_id in task_ids for above in graph.ids(graph.above[task_id]))}


def wrongly_excused(run: Run) -> list[Failure]:
    """List the excused failures that the search found certain, in every task that has them."""
    certain, excused = [], set()
    for result in run.tasks:
        if result.failure and result.failure.excused_by:
            same = [each for each in result.mistakes if _is_same(each, result.failure) and not each.condition]
            certain += same
            excused |= set() if same else {result.failure.location}
    return [failure for failure in certain if failure.location not in excused]


def _can_be_searched(dry_run: DryRun) -> bool:
    """A task that hung would hang again, and a real server is no place for code that runs on guesses."""
    if any(database.real for database in current().world.sql.values()):
        return False
    is_lost = any(each.failure and each.failure.cause == Cause.WORKER_LOST for each in dry_run.run.tasks)
    return not is_lost and any(task.runs_user_code for task in dry_run.dag.tasks.values())


def _take_over(searched: Run, run: Run) -> None:
    found = {result.instance: result for result in searched.tasks}
    for result in run.tasks:
        # Only one of the two runs may have expanded the task.
        counterpart = result.instance._replace(map_index=0 if result.map_index is None else None)
        other = found.get(result.instance) or found.get(counterpart)
        if other is None or result.how is How.STUBBED or result.state is State.FAILED:
            continue
        if _is_unsettled(result):
            result.mistakes = other.mistakes
            _correct_excuse(result, other)
            _add_guesses(result, other)
        result.callback_failures = [
            _rejudged(each, other.callback_failures) for each in result.callback_failures
        ]


def _is_unsettled(result: TaskResult) -> bool:
    """Where the run itself got to the end on known values, its word stands."""
    fails_if_run = result.state is State.UNKNOWN and result.failure is not None
    return bool(result.unknowns) or fails_if_run or result.state is State.UPSTREAM_FAILED


def _has_excused_callback(result: TaskResult) -> bool:
    """The unknowns that a callback uses do not mark its task."""
    return any(failure.excused_by for failure in result.callback_failures)


def _correct_excuse(result: TaskResult, searched: TaskResult) -> None:
    """The tracer knows which unknown the failing line consumed, where the run could only guess."""
    stated, traced = result.failure, searched.failure
    if not (stated and stated.excused_by and traced and traced.excused_by and _is_same(stated, traced)):
        return
    key = traced.excused_by[-1].kind, traced.excused_by[-1].name
    ordered = sorted(stated.excused_by, key=lambda unknown: (unknown.kind, unknown.name) == key)
    if result.reason == reason_for(stated.excused_by):
        result.reason = reason_for(ordered)
    result.failure = replace(stated, excused_by=ordered)


def _add_guesses(result: TaskResult, searched: TaskResult) -> None:
    """The search does not tell which effects came before the test, so none of them is certain."""
    if result.how is How.RAN and "xcom" in searched.guessed and "xcom" not in result.guessed:
        result.guessed = [*result.guessed, "xcom", "effects"]
        result.effects = [replace(effect, guessed=True) for effect in result.effects]


def _rejudged(failure: Failure, traced: list[Failure]) -> Failure:
    certain = (each for each in traced if each.subject == failure.subject and not each.excused_by)
    return next(certain, failure) if failure.excused_by else failure


def _is_same(one: Failure, other: Failure) -> bool:
    return (one.location, one.type) == (other.location, other.type)
