"""What a scan goes by: the version to reach, the project's code, and what loading that code showed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from dagcheck.catalog import Catalog
from dagcheck.fixes.outdated.codebase import Codebase
from dagcheck.model.dag import Dag, Task
from dagcheck.model.schedule import ScheduleKind
from dagcheck.model.versions import AirflowVersion


@dataclass
class Before:
    """What the project does on its old version. Fixes move lines, so nothing here is stored by line."""

    airflow: AirflowVersion
    catches_up: bool  # by default, under the project's own airflow.cfg
    has_data_intervals: bool  # likewise
    upgraded: set[str] = field(default_factory=set)  # the files that were written for Airflow 3 already
    # By file, and by the position of the call among those in the file that make a DAG.
    made_at: Mapping[tuple[str, int], Sequence[Dag]] = field(default_factory=dict)
    users: Mapping[str, Sequence[Dag]] = field(default_factory=dict)  # the DAGs that read each file
    step_between_runs: Callable[[Dag], timedelta | None] = lambda dag: None  # None if it varies
    pushers: Mapping[tuple[str, str], set[str]] = field(default_factory=dict)  # by DAG id and XCom key

    def step_of(self, file: str) -> timedelta | None:
        """The time between runs, if it is always the same for all the DAGs that read a file."""
        steps = {self.step_between_runs(dag) for dag in self.users.get(file, ())}
        return steps.pop() if len(steps) == 1 else None

    def has_no_schedule(self, file: str) -> bool:
        """Whether all the DAGs that read a file run only when they are triggered."""
        return {dag.schedule.recurrence.kind for dag in self.users.get(file, ())} == {ScheduleKind.NONE}

    def pusher_of(self, file: str, key: str, function: str | None) -> str | None:
        """The one task that can have pushed an XCom by the time that a function or a template pulls it."""
        tasks: set[str] = set()
        for dag in self.users.get(file, ()):
            pullers = [task.task_id for task in dag.tasks.values() if _runs(task, file, function)]
            too_late = set.intersection(*(_from_here_on(dag, each) for each in pullers)) if pullers else set()
            tasks |= self.pushers.get((dag.dag_id, key), set()) - too_late
        return tasks.pop() if len(tasks) == 1 else None


def _runs(task: Task, file: str, function: str | None) -> bool:
    own = (each for functions in task.functions.values() for each in functions)
    return any(each.name == function and each.location.file == file for each in own)


def _from_here_on(dag: Dag, task_id: str) -> set[str]:
    """A task and all the tasks below it."""
    found = [task_id]
    for each in found:
        found += (child for child in dag.tasks[each].downstream if child not in found)
    return set(found)


@dataclass
class Target:
    catalog: Catalog
    code: Codebase
    before: Before | None = None  # `check` has none, and so leaves out what changes silently

    @property
    def airflow(self) -> AirflowVersion:
        return self.catalog.airflow

    @property
    def crosses_into_3(self) -> bool:
        return self.before is not None and self.before.airflow.major < 3 <= self.airflow.major
