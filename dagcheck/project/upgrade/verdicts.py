"""Says of each DAG whether the upgrade keeps its behaviour."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from dagcheck.fixes.outdated.report import Outdated
from dagcheck.model.dag import Dag
from dagcheck.model.errors import UsageError
from dagcheck.model.fingerprint import FingerprintedFile
from dagcheck.model.grouping import grouped
from dagcheck.model.location import Location
from dagcheck.model.observation import Observed
from dagcheck.model.run import Run
from dagcheck.model.schedule import ScheduleKind
from dagcheck.project.diff.changes import Change, Kind
from dagcheck.project.diff.comparison import Comparison, DagComparison
from dagcheck.project.diff.definition import definition_changes
from dagcheck.project.upgrade.problems import (
    Problem,
    is_known,
    new_failures,
    not_compared,
    unfinished_callbacks,
)
from dagcheck.project.upgrade.rewriting import Rewritten
from dagcheck.source.module import Source
from dagcheck.source.syntax import first_line, statements_at

DATES = (Kind.DS, Kind.DATA_INTERVAL, Kind.FIRING_TIME)


class Status(StrEnum):
    SAME = "same"
    CHANGED = "changed"
    NEEDS_PERSON = "needs_person"
    ALREADY_UPGRADED = "already_upgraded"  # It loads only on the new version, and was not rewritten.


class Verdict(Struct):
    dag_id: str | None  # None for a file that gives no DAG on either version
    file: str
    status: Status
    changes: list[Change] = []
    problems: list[Problem] = []


class Verifier:
    def __init__(self, comparison: Comparison, rewritten: Rewritten) -> None:
        self._comparison = comparison
        self._revision = rewritten.revision
        self._left = rewritten.left
        self._by_schedule = rewritten.by_schedule
        self._before, self._after = comparison.before, comparison.after
        self._reported: set[Outdated] = set()

    def of_dag(self, dag_id: str) -> tuple[Verdict, DagComparison]:
        old, new = self._before.dags.get(dag_id), self._after.dags.get(dag_id)
        file = (new or self._before.dags[dag_id]).file
        problems, outcome = self._left_in(file, new), DagComparison([])
        if old and new:
            outcome, found = self._compared(old, new, problems)
            problems += found
        elif old:
            problems += self._why_not_loaded(file, problems)
            problems = problems or [Problem(Location(file), "the file no longer makes this DAG")]
        elif self._is_rewritten(file):
            message = "it did not load before the upgrade, so there is nothing to compare it with"
            problems.append(Problem(Location(file), message, self._before.failure(file), is_doubt=True))
        elif not problems:
            return Verdict(dag_id, file, Status.ALREADY_UPGRADED), outcome
        if outcome.changes and all(problem.is_doubt for problem in problems):
            return Verdict(dag_id, file, Status.CHANGED, outcome.changes, problems), outcome
        status = Status.NEEDS_PERSON if problems else Status.SAME
        return Verdict(dag_id, file, status, outcome.changes, problems), outcome

    def of_files_without_dags(self) -> Iterator[Verdict]:
        """The files that fail on both versions, then the helpers and plugins with something left to do."""
        with_dags = {dag.file for side in (self._before, self._after) for dag in side.dags.values()}
        for file in sorted(self._after.files.keys() - with_dags):
            if self._after.failure(file):
                problems = self._left_in(file, None)
                yield Verdict(
                    None, file, Status.NEEDS_PERSON, [], problems + self._why_not_loaded(file, problems)
                )
        problems = [self._problem(each) for each in self._left if each not in self._reported]
        by_file = grouped(problems, lambda problem: problem.location.file)
        yield from (Verdict(None, file, Status.NEEDS_PERSON, [], by_file[file]) for file in sorted(by_file))

    def _compared(self, old: Dag, new: Dag, known: list[Problem]) -> tuple[DagComparison, list[Problem]]:
        try:
            outcome = self._comparison.of(new.dag_id)
        except UsageError as error:
            problem = Problem(new.location, f"its runs cannot be played: {error.message}", error.hint, True)
            return DagComparison(list(definition_changes(old, new))), [problem]
        if old.schedule.recurrence.kind is new.schedule.recurrence.kind is ScheduleKind.NONE:
            # A triggered run may have no dates on Airflow 3. That matters only where a task shows it.
            outcome.changes = [each for each in outcome.changes if each.kind not in DATES]
        outcome.changes += _other_connections(new.dag_id, outcome)
        doubts = [*not_compared(new, outcome.later_runs), *unfinished_callbacks(new, outcome)]
        return outcome, [*new_failures(new, outcome, known), *dict.fromkeys(self._other_dates(old)), *doubts]

    def _other_dates(self, dag: Dag) -> Iterator[Problem]:
        """Find rewritten dates in a DAG with no schedule. They are right only for scheduled runs."""
        is_triggered = dag.schedule.recurrence.kind is ScheduleKind.NONE
        for item in self._by_schedule if is_triggered else ():
            if _may_read(self._before.files[dag.file], dag, item):
                message = f"the replacement for {item.key} may give another date in a DAG with no schedule"
                hint = "a scheduled DAG shares this file; in this one, compute it from logical_date"
                yield Problem(Location(item.location.file), message, hint)

    def _is_rewritten(self, file: str) -> bool:
        return any(
            Path(module).resolve() in self._revision.changed for module in self._after.files[file].modules
        )

    def _left_in(self, file: str, dag: Dag | None) -> list[Problem]:
        """List what is left to do in the code that a DAG loads, except in functions that it never runs."""
        sides = [side.files[file] for side in (self._before, self._after) if file in side.files]
        # Every file reads the plugins, but a DAG's own code is what it loads and what its tasks reach.
        read = {name for side in sides for name in side.loaded.inputs.files if not name.endswith(".py")}
        read |= {file, *(name for side in sides for name in side.modules)}
        read |= {place.file for place in _reached(sides[-1], dag)} if dag else sides[-1].loaded.inputs.files
        candidates = [each for each in self._left if each.location.file in read]
        found = [each for each in candidates if dag is None or self._concerns(each, dag, sides[-1])]
        self._reported.update(found)
        return list(map(self._problem, found))

    def _concerns(self, item: Outdated, dag: Dag, loaded: FingerprintedFile) -> bool:
        file, line = item.location.file, item.location.line
        if not file.endswith(".py") or (file == dag.file and len(loaded.loaded.dags) == 1):
            return True
        around = statements_at(Source(file, self._revision.read(file)).tree, line)
        functions = [each for each in around if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)]
        if not functions or dag.dag_id not in loaded.dags:
            return True
        places = _reached(loaded, dag) | {dag.location, *(task.location for task in dag.tasks.values())}
        lines = range(first_line(functions[0]), (functions[0].end_lineno or 0) + 1)
        return any(place.file == file and place.line in lines for place in places)

    def _problem(self, item: Outdated) -> Problem:
        obstacle = self._revision.obstacle(item.location.file)
        hint = f"{obstacle}, so it is not edited: {item.hint}" if obstacle else item.hint
        return Problem(item.location, item.message, hint)

    def _why_not_loaded(self, file: str, known: list[Problem]) -> list[Problem]:
        failure = self._after.files[file].loaded.failure if file in self._after.files else None
        if failure is None or is_known(failure, known):
            return []
        if failure.excused_by:
            unknown = failure.excused_by[-1]
            message = f"the file cannot be loaded here, as the {unknown} is unknown"
            return [Problem(failure.location or Location(file), message, unknown.remedy, is_doubt=True)]
        message = f"the file does not load: {failure.type}: {failure.message}"
        return [Problem(failure.location or Location(file), message, failure.hint)]


def _reached(loaded: FingerprintedFile, dag: Dag) -> set[Location]:
    """The functions that a DAG's tasks and callbacks can run."""
    fingerprints = loaded.dags.get(dag.dag_id)
    owners = (fingerprints.own, *fingerprints.tasks.values()) if fingerprints else ()
    return {place for owner in owners for each in owner.values() for place in each.functions.values()}


def _may_read(loaded: FingerprintedFile, dag: Dag, item: Outdated) -> bool:
    """Whether a DAG reaches the function that reads a key, or has a template that may use the key."""
    file, line = item.location.file, item.location.line
    if file not in {dag.file, *loaded.modules, *loaded.loaded.inputs.files}:
        return False
    fingerprints = loaded.dags.get(dag.dag_id)
    tasks = fingerprints.tasks.values() if fingerprints else ()
    words = {word for task in tasks for each in task.values() for word in re.findall(r"\w+", str(each.value))}
    if item.key in words or not file.endswith(".py"):
        return not words.isdisjoint({item.key, Path(file).stem, "include", "extends", "import"})
    around = statements_at(Source.of(file).tree, line)
    functions = [each for each in around if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)]
    # A lambda starts somewhere in the innermost statement.
    spans = [range(first_line(each), (each.end_lineno or 0) + 1) for each in functions or around[-1:]]
    return any(place.file == file and place.line in span for place in _reached(loaded, dag) for span in spans)


def _other_connections(dag_id: str, outcome: DagComparison) -> Iterator[Change]:
    """A new operator may ask for another connection, and a made-up one answers to any name."""

    def asked(runs: list[Run]) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for task in (task for run in runs for task in run.tasks if task.how):
            names = {seen.subject for seen in task.observations if seen.kind == Observed.CONNECTION}
            found.setdefault(task.task_id, set()).update(names)
        return found

    old, new = asked(outcome.earlier_runs), asked(outcome.later_runs)
    for task_id in sorted(old.keys() & new.keys()):
        if new[task_id] - old[task_id]:
            before, after = (", ".join(sorted(names[task_id])) or None for names in (old, new))
            yield Change(dag_id, task_id, Kind.SETTING, before, after, field="the connection")
