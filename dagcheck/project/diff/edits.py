"""The arguments and the code that differ between two sides, and whether the runs have shown their effect.

A difference in a setting is a change by itself. A difference in a template or in code is one only if it does
something, so runs decide. Where no run could decide, as in a task that an unknown cut short, the edit itself
is reported.
"""

from __future__ import annotations

from collections.abc import Iterator, Set
from dataclasses import dataclass

from dagcheck.model.dag import Dag, Task
from dagcheck.model.fingerprint import Bearing, DagFingerprints, Fingerprint
from dagcheck.model.grouping import grouped
from dagcheck.model.run import How, Run, State, TaskResult
from dagcheck.model.unknown import UnknownKind
from dagcheck.project.diff.changes import Change, Kind
from dagcheck.project.names import place

ABSENT = Fingerprint("")
ENVIRONMENT = "environment"  # the fingerprint of the variables that the file sets
UNSTABLE = "its results differ from one try to the next"
CALLED_IN_A_GOOD_RUN = ("on_execute_callback", "on_success_callback")
# These say where and for whom a task runs, which changes nothing within one run.
OUTSIDE_RUNS = frozenset(
    {
        *("owner", "email", "email_on_failure", "email_on_retry", "run_as_user", "access_control", "sla"),
        *("pool", "pool_slots", "queue", "priority_weight", "weight_rule", "executor", "executor_config"),
    }
)


@dataclass(frozen=True)
class Edited:
    """One argument or attribute of a task, or of the DAG itself."""

    task_id: str | None
    name: str
    old: Fingerprint
    new: Fingerprint
    files: tuple[str, ...]  # the edited files that it names, and may therefore read or run

    @property
    def is_setting(self) -> bool:
        """Whether it is a change by itself. A function that is new or gone counts, and an edited one not."""
        is_code = self.old.functions and self.new.functions
        bearings = {self.old.bearing, self.new.bearing}
        return Bearing.INPUT not in bearings and not is_code and self.old.digest != self.new.digest

    @property
    def is_outside_runs(self) -> bool:
        """Whether it is reported in any case, and playing runs would add nothing."""
        return self.name in OUTSIDE_RUNS or _is_rare_callback(self.name)

    @property
    def edits_code(self) -> bool:
        return self.old.functions.keys() != self.new.functions.keys()

    @property
    def places(self) -> list[str]:
        """The edited functions. Failing that, the first function, which then reads an edited value."""
        edited = [at for digest, at in self.new.functions.items() if digest not in self.old.functions]
        if not edited and self.old.digest != self.new.digest:
            edited = list(self.new.functions.values())[:1]
        return [*map(place, edited), *self.files]

    def as_setting(self, dag_id: str) -> Change:
        return Change(dag_id, self.task_id, Kind.SETTING, self.old.value, self.new.value, field=self.name)


def edited_values(
    old: DagFingerprints, new: DagFingerprints, loaded: Set[str], importable: Set[str]
) -> list[Edited]:
    """`loaded` names the edited modules that the file imports, and `importable` the other edited ones."""
    owners = [(None, old.own, new.own)]
    tasks = [(task_id, old.tasks[task_id], now) for task_id, now in new.tasks.items() if task_id in old.tasks]
    found = []
    for task_id, before, after in (*owners, *tasks):
        for name in sorted(before.keys() | after.keys()):
            was, now = before.get(name, ABSENT), after.get(name, ABSENT)
            files = {*now.named_files, *(importable if now.imports_by_name else ())} - loaded
            if was.digest != now.digest or files:
                found.append(Edited(task_id, name, was, now, tuple(sorted(files))))
    return found


def _is_rare_callback(name: str) -> bool:
    return name.endswith("callback") and name not in CALLED_IN_A_GOOD_RUN


def is_noise(edited: Edited, second_load: DagFingerprints) -> bool:
    """Whether the value differs between two loads of the same code, and its functions are the same."""
    values = second_load.own if edited.task_id is None else second_load.tasks.get(edited.task_id, {})
    is_unstable = values.get(edited.name, ABSENT).digest != edited.new.digest
    return is_unstable and not edited.edits_code and not edited.files


def _hands_work_over(result: TaskResult) -> bool:
    return result.how is How.ASSUMED or any(effect.kind == "bash" for effect in result.effects)


class ShownByRuns:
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
            is_told = (each.task_id, each.name) in rendered or (
                each.task_id in changed and not each.edits_code
            )
            if is_told or not (reason := self.gap(each)):
                continue
            if each.new.functions or each.old.digest == each.new.digest:
                yield Change(
                    dag_id, each.task_id, Kind.CODE, after=each.places, field=each.name, reason=reason
                )
            else:
                yield each.as_setting(dag_id)

    def gap(self, edited: Edited) -> str | None:
        """Why the runs cannot vouch for an edit. None if they can."""
        if _is_rare_callback(edited.name):
            return "the runs do not call it in every way that Airflow does"
        if edited.task_id is None and edited.name == ENVIRONMENT:
            results = (each for found in self._results.values() for each in found)
            if heir := next(filter(_hands_work_over, results), None):
                return f"task {heir.task_id!r} inherits it, and its work is not carried out"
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
