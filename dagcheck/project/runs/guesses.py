"""Decides which results of a run no test may rely on. Scenarios and Python tests both ask here.

A task has *guessed* if it tested a made-up value. It got to its end, but the real value may lead another way.
A task is *unfinished* if an unknown cut its code short. Files and rows are also undecided where work that is
only recorded, such as a command, may have written them.
"""

import glob
import json
import re
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from dagcheck.model.dag import Dag
from dagcheck.model.observation import Observed
from dagcheck.model.regex import regex
from dagcheck.model.run import Effect, How, Run, State, TaskResult
from dagcheck.project.runs.unfinished import how_to_settle, unfinished_if_run, unfinished_tasks, why_undecided
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT

# The kinds of effect whose whole result the fakes know.
CARRIED_OUT = frozenset({"file", "sql", "variable", "http", "email", "slack", "notification"})
WRITTEN_TABLE = regex(r"\b(?:into|update|delete\s+from|truncate(?:\s+table)?|copy)\s+([\w.]+)", re.I)
WRITER_HINT = "give what is unknown, or expect its `rendered` fields or its `effects` instead"


class Doubt(NamedTuple):
    """One task's reason why a result is undecided."""

    task_id: str
    why: str
    hint: str | None = None

    def about(self, what: str) -> str:
        return f"{what} is undecided, as {self.why}"


class Doubts:
    """Each method gives the doubts about one result of a run. If there are none, that result is certain."""

    def __init__(self, run: Run, dag: Dag) -> None:
        self._run = run
        self.unfinished = {task.instance: task for task in unfinished_tasks(run, dag)}

    def of_state(self) -> list[Doubt]:
        """Code that did not run may fail a run that succeeds. It cannot rescue one that fails."""
        tasks = [*self.unfinished.values(), *unfinished_if_run(self._run)]
        return list(map(_cut_short, tasks)) if self._run.state is State.SUCCESS else []

    def of_ending(self, task: TaskResult) -> list[Doubt]:
        """Give the doubt about all that hangs on how the task's code ends, such as its state and tries."""
        return [_cut_short(self.unfinished[task.instance])] if task.instance in self.unfinished else []

    def of_rendered(self, task: TaskResult) -> list[Doubt]:
        return [_guess(task)] if "rendered" in task.guessed else []

    def of_xcom(self, task: TaskResult) -> list[Doubt]:
        """What an unfinished task pushed before it was cut short is certain."""
        if "xcom" in task.guessed or self._may_not_run(task):
            return self.of_ending(task) or [_guess(task)]
        return [] if task.xcom else self.of_ending(task)

    def of_effects(self, task: TaskResult) -> list[Doubt]:
        """Give the doubt whether its certain effects are all that it has."""
        if _has_guessed(task) or len(self.certain_effects(task)) < len(task.effects):
            return self.of_ending(task) or [_guess(task)]
        if task.effects:
            return []
        may_have_some = "effects" in task.guessed or _has_unfinished_callback(task)
        return self.of_ending(task) or ([_guess(task)] if may_have_some else [])

    def certain_effects(self, task: TaskResult) -> list[Effect]:
        """Give those before any guess, if the task is sure to run."""
        return [] if self._may_not_run(task) else [each for each in task.effects if not each.guessed]

    def of_rows(self, query: str) -> list[Doubt]:
        writers = (task for task in self._run.tasks if _may_have_changed(task, query))
        return self._of_all_writes() or [_writer(task, "writes to its table") for task in islice(writers, 1)]

    def of_file(self, path: str, is_absent: bool) -> list[Doubt]:
        writers = (task for task in self._run.tasks if is_absent and _may_have_made(task, path))
        return self._of_all_writes() or [_writer(task, "may write it") for task in islice(writers, 1)]

    def _may_not_run(self, task: TaskResult) -> bool:
        return task.state is State.UNKNOWN and task.instance not in self.unfinished

    def _of_all_writes(self) -> list[Doubt]:
        """Only the first task that guessed is named, since the later ones mostly follow from it."""
        guessers = islice(filter(_may_write_otherwise, self._run.tasks), 1)
        return list(map(_cut_short, self.unfinished.values())) or list(map(_guess, guessers))


def _cut_short(task: TaskResult) -> Doubt:
    return Doubt(task.task_id, why_undecided(task), how_to_settle(task))


def _guess(task: TaskResult) -> Doubt:
    name = repr(str(task.instance))
    if task.state is State.UNKNOWN:
        return Doubt(task.task_id, f"{name} may or may not run: {task.reason}")
    if _has_unfinished_callback(task) and not _has_guessed(task):
        return Doubt(task.task_id, f"an unknown cut a callback of {name} short")
    cause = f": {task.reason}" if task.unknowns else ""
    return Doubt(task.task_id, f"{name} went on from a test of a made-up value{cause}")


def _writer(task: TaskResult, action: str) -> Doubt:
    how = f": {task.reason}" if task.unknowns else ", in work that is only recorded"
    return Doubt(task.task_id, f"{str(task.instance)!r} {action}{how}", WRITER_HINT)


def _has_guessed(task: TaskResult) -> bool:
    """Whether the task's own code got to its end by way of a test of a made-up value."""
    return task.how is How.RAN and "xcom" in task.guessed


def _has_unfinished_callback(task: TaskResult) -> bool:
    return any(seen.kind == Observed.UNFINISHED_CALLBACK for seen in task.observations)


def _may_write_otherwise(task: TaskResult) -> bool:
    """Whether it may leave other rows or files on real values. A template or a callback can guess too."""
    writes = [each for each in task.effects if each.kind in ("file", "sql")]
    if task.state is State.UNKNOWN:
        return bool(writes) or task.how is not How.FAKED
    return _has_guessed(task) or any(each.guessed for each in writes)


def _may_have_made(task: TaskResult, path: str) -> bool:
    """Whether it names the file in work that is not done, or writes to a made-up name that may be it."""
    written = (str(each.details.get("path")) for each in task.effects if each.kind == "file")
    patterns = (UNKNOWN_TEXT.sub("*", glob.escape(each)) for each in written if UNKNOWN_TEXT.search(each))
    return PurePosixPath(path).name in _work_not_done(task) or any(fnmatchcase(path, p) for p in patterns)


def _may_have_changed(task: TaskResult, query: str) -> bool:
    """Whether it writes to one of the query's tables in such work, as `psql` may, or with a placeholder."""
    statements = (str(each.details.get("sql")) for each in task.effects if each.kind == "sql")
    text = " ".join([_work_not_done(task), *filter(UNKNOWN_TEXT.search, statements)]).replace('"', "")
    tables = {name.rpartition(".")[2].lower() for name in WRITTEN_TABLE.findall(text)}
    return not tables.isdisjoint(re.findall(r"\w+", query.lower()))


def _work_not_done(task: TaskResult) -> str:
    sent = [effect.details for effect in task.effects if effect.kind not in CARRIED_OUT]
    if not sent and task.how is not How.ASSUMED:
        return ""
    return json.dumps([task.rendered, *sent], ensure_ascii=False).replace("\\n", " ").replace('\\"', "")
