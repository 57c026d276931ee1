"""The arguments and the code that differ between two sides.

A difference in a setting is a change by itself. A difference in a template or in code is one only if it does
something, so runs decide.
"""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass

from dagcheck.model.fingerprint import Bearing, DagFingerprints, Fingerprint
from dagcheck.project.diff.changes import Change, Kind
from dagcheck.project.names import place

ABSENT = Fingerprint("")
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
        """Whether it is a change by itself. A new or removed function is one, and an edited one is not."""
        is_code = self.old.functions and self.new.functions
        bearings = {self.old.bearing, self.new.bearing}
        return Bearing.INPUT not in bearings and not is_code and self.old.digest != self.new.digest

    @property
    def is_outside_runs(self) -> bool:
        """Whether it is reported in any case, and playing runs would add nothing."""
        return self.name in OUTSIDE_RUNS or is_rare_callback(self.name)

    @property
    def edits_code(self) -> bool:
        return self.old.functions.keys() != self.new.functions.keys()

    @property
    def places(self) -> list[str]:
        """The edited functions. If there is none, the first function, which reads an edited value."""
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


def is_rare_callback(name: str) -> bool:
    return name.endswith("callback") and name not in CALLED_IN_A_GOOD_RUN


def is_noise(edited: Edited, second_load: DagFingerprints) -> bool:
    """Whether the value differs between two loads of the same code, and its functions are the same."""
    values = second_load.own if edited.task_id is None else second_load.tasks.get(edited.task_id, {})
    is_unstable = values.get(edited.name, ABSENT).digest != edited.new.digest
    return is_unstable and not edited.edits_code and not edited.files
