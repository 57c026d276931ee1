"""What an upgrade leaves for a person, as far as the compared runs show it."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from dagcheck.model.dag import Dag
from dagcheck.model.location import Location
from dagcheck.model.observation import Observed
from dagcheck.model.run import Failure, How, Run, State
from dagcheck.project.diff.comparison import DagComparison
from dagcheck.project.diff.playing import unstarted_code


class Problem(Struct, frozen=True):
    location: Location
    message: str
    hint: str | None = None
    is_doubt: bool = False  # Nothing is known to be wrong here, but it could not be compared.


def is_known(failure: Failure, known: list[Problem]) -> bool:
    """Whether reading the source has already found it. A traceback points to the start of a long call."""
    place = failure.location
    return place is not None and any(
        each.location.file == place.file and (each.location.line == place.line or failure.cause is not None)
        for each in known
    )


def new_failures(dag: Dag, outcome: DagComparison, known: list[Problem]) -> list[Problem]:
    def failures(runs: list[Run]) -> dict[tuple[str | None, str], Failure]:
        found: dict[tuple[str | None, str], Failure] = {}
        for run in runs:
            for failure in run.callback_failures:
                found.setdefault((None, "has a callback that fails"), failure)
            for task in run.tasks:
                for failure in task.callback_failures:
                    found.setdefault((task.task_id, "has a callback that fails"), failure)
                counts = task.how is None or (task.state is State.FAILED and task.how is not How.STUBBED)
                if task.failure and counts:
                    found.setdefault((task.task_id, "fails"), task.failure)
        return {key: failure for key, failure in found.items() if not failure.excused_by}

    earlier = failures([*outcome.earlier_runs, *(old for old, _ in outcome.failing_runs)])
    later = failures([*outcome.later_runs, *(new for _, new in outcome.failing_runs)])
    return [
        Problem(
            failure.location or dag.location,
            f"{f'task {task_id!r}' if task_id else 'the DAG'} now {verb}: {failure.type}: {failure.message}",
            failure.hint,
        )
        for (task_id, verb), failure in later.items()
        if not is_known(failure, known)
        # A new error may hide behind a failure that was there before.
        if (task_id, verb) not in earlier or earlier[task_id, verb].type != failure.type
    ]


def not_compared(dag: Dag, runs: list[Run]) -> Iterator[Problem]:
    """Yield what the runs could not compare, so that an assumed task is never reported as unchanged."""
    if not dag.certain:
        unknown = next((each for run in runs for each in run.unknowns), None)
        message = f"which tasks it has may depend on {f'the {unknown}' if unknown else 'something unknown'}"
        yield Problem(dag.location, message, unknown.remedy if unknown else None, is_doubt=True)
    results = (result for run in runs for result in run.tasks if result.task_id in dag.tasks)
    assumed = {each.task_id: each for each in results if each.how is How.ASSUMED or each.unfinished}
    for task in unstarted_code(dag, runs):
        message = f"the code of task {task.task_id!r} is not run, since no compared run starts it"
        hint = "choose days on which it runs, with --first-day and --last-day"
        yield Problem(task.location, message, hint, is_doubt=True)
    for task_id, result in assumed.items():
        yield Problem(
            dag.tasks[task_id].location, f"task {task_id!r} is only assumed to succeed", result.reason, True
        )


def unfinished_callbacks(dag: Dag, outcome: DagComparison) -> list[Problem]:
    """List the callbacks that did not run to their end. The rest may break on the new version."""
    runs = [*outcome.later_runs, *(new for _, new in outcome.failing_runs)]
    observations = [seen for run in runs for seen in run.observations]
    observations += (seen for run in runs for task in run.tasks for seen in task.observations)
    problems = (
        Problem(seen.location or dag.location, f"{seen.subject} is not run to its end", seen.detail, True)
        for seen in observations
        if seen.kind == Observed.UNFINISHED_CALLBACK
    )
    return list(dict.fromkeys(problems))
