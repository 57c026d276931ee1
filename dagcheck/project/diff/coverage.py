"""Whether the compared runs have shown the effect of an edit.

Where no run could show it, as in a task that an unknown cut short, the edit itself is reported.
"""

from __future__ import annotations

from collections.abc import Iterator

from dagcheck.model.dag import Dag, Task
from dagcheck.model.grouping import grouped
from dagcheck.model.run import How, Run, State, TaskResult
from dagcheck.model.unknown import UnknownKind
from dagcheck.project.diff.changes import Change, Kind
from dagcheck.project.diff.edits import Edited, is_rare_callback

ENVIRONMENT = "environment"  # the fingerprint of the variables that the file sets
UNSTABLE = "its results differ from one try to the next"


class RunCoverage:
    """What the runs of both sides have shown of each task."""

    def __init__(self, dag: Dag, runs: list[Run], unstable: list[Change]) -> None:
        self._dag = dag
        self._unstable = unstable
        self._results = grouped((each for run in runs for each in run.tasks), lambda each: each.task_id)

    def unverified(self, edits: list[Edited], shown: list[Change]) -> Iterator[Change]:
        """The edits whose effect is unknown. A task that shows a change already needs no second one."""
        dag_id, changed = self._dag.dag_id, {change.task_id for change in shown}
        rendered = {(change.task_id, change.field) for change in shown if change.kind is Kind.RENDERED}
        for each in edits:
            is_reported = (each.task_id, each.name) in rendered or (
                each.task_id in changed and not each.edits_code
            )
            if is_reported or not (reason := self.gap(each)):
                continue
            if each.new.functions or each.old.digest == each.new.digest:
                yield Change(
                    dag_id, each.task_id, Kind.CODE, after=each.places, field=each.name, reason=reason
                )
            else:
                yield each.as_setting(dag_id)

    def gap(self, edited: Edited) -> str | None:
        """Say why the runs do not show the whole effect of an edit. None means that they do."""
        if is_rare_callback(edited.name):
            return "the runs do not call it in every way that Airflow does"
        if edited.task_id is None and edited.name == ENVIRONMENT:
            results = (each for found in self._results.values() for each in found)
            if external := next(filter(_starts_external_work, results), None):
                return f"task {external.task_id!r} inherits it, and its work is not carried out"
        if edited.task_id is None:
            gaps = (self._gap_in_user_code(task) for task in self._dag.tasks.values())
            return next(filter(None, gaps), None)
        task = self._dag.tasks[edited.task_id]
        if edited.files and (not task.runs_user_code or any(name.endswith(".py") for name in edited.files)):
            return "the task names the file, and may have another system run or read it"
        if edited.new.functions or task.runs_user_code:
            return self.gap_in_run(task)
        if any((each.task_id, each.field) == (edited.task_id, edited.name) for each in self._unstable):
            return UNSTABLE
        is_hidden = edited.old.value == edited.new.value
        return "the edit lies inside an object" if is_hidden else self._gap_in_user_code(task)

    def gap_in_run(self, task: Task) -> str | None:
        """Why the task's work was not done in full, with nothing made up."""
        started = [result for result in self._results.get(task.task_id, ()) if result.how]
        if not started:
            return "no run in the range starts the task"
        for result in started:
            if result.unknowns:
                return f"the {result.unknowns[0]} is unknown"
            if result.how in (How.ASSUMED, How.STUBBED) or result.unfinished:
                return "the task is not run to its end"
        if all(result.state is State.FAILED for result in started):
            return "the task fails in every run"
        return UNSTABLE if any(each.task_id == task.task_id for each in self._unstable) else None

    def _gap_in_user_code(self, task: Task) -> str | None:
        """An operator of Airflow's own need not run, since it does the same with the same rendered fields."""
        if task.runs_user_code:
            return self.gap_in_run(task)
        for result in self._results.get(task.task_id, ()):
            for unknown in result.unknowns:
                if unknown.kind not in (UnknownKind.UNMODELLED, UnknownKind.CONNECTION):
                    return f"the {unknown} is unknown"
        return None


def _starts_external_work(result: TaskResult) -> bool:
    return result.how is How.ASSUMED or any(effect.kind == "bash" for effect in result.effects)
