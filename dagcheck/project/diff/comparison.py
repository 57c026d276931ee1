"""Sets up the two sides, and compares them DAG by DAG."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from dagcheck.model.dag import Dag
from dagcheck.model.errors import UsageError
from dagcheck.model.schedule import Period, ScheduleKind, When
from dagcheck.project.config import configure, is_scenario_file, parse_day, parse_period
from dagcheck.project.dag import Day
from dagcheck.project.diff.behaviour import VALUES, behaviour_changes, identity
from dagcheck.project.diff.changes import Change, Kind
from dagcheck.project.diff.definition import definition_changes
from dagcheck.project.diff.revision import Export, exported
from dagcheck.project.diff.sides import Side
from dagcheck.project.names import counted, no_such, relative
from dagcheck.project.project import Project
from dagcheck.schedule import Timeline, runs_in

DEFAULT_DAYS = 31
DEFAULT_RUNS = 750  # a DAG that fires more often than hourly gets a shorter default range


@dataclass(repr=False)
class Diff:
    project: Project
    against: str  # the revision, or "Airflow 3.3"
    is_upgrade: bool
    period: Period
    dags: int  # how many were compared
    changes: list[Change]

    def __bool__(self) -> bool:
        return bool(self.changes)

    def __repr__(self) -> str:
        rows = [f"  {change}" for change in self.changes]
        return "\n".join([f"<diff against {self.against}: {counted(len(rows), 'change')}", *rows]) + ">"


def diff(
    project: Project,
    revision: str | None,
    airflow: str | None,
    first: Day | None,
    last: Day | None,
    dag_ids: Sequence[str],
) -> Diff:
    if (revision is None) == (airflow is None):
        raise UsageError(
            "say what to compare with", hint="give either --against REV or --against-airflow VERSION"
        )
    start = parse_day(first or date.today())
    period = parse_period(start, last or start + timedelta(days=DEFAULT_DAYS - 1))
    with ExitStack() as stack:
        if revision is None:
            other = stack.enter_context(_variant(project, project.configuration.targets, airflow=airflow))
            comparison = _Comparison(Side(project), Side(other), period, is_default=last is None)
            against = f"Airflow {other.setup.airflow}"
        else:
            export = stack.enter_context(exported(revision, project.configuration.root))
            old = _at_revision(project, export)
            before = Side(old and stack.enter_context(old), export)
            comparison = _Comparison(before, Side(project), period, last is None, export.changed)
            against = revision
        chosen = comparison.choose(dag_ids, project)
        changes = [] if dag_ids else list(comparison.other_files())
        with project.progress("Comparing", len(chosen)) as advance:
            for dag_id in chosen:
                changes += comparison.of(dag_id)
                advance()
    return Diff(project, against, revision is None, period, len(chosen), changes)


def _variant(project: Project, targets: Sequence[Path], **options: Any) -> Project:
    return Project(
        configure(targets, **{**project.configuration.options, **options}), progress=project.progress
    )


def _at_revision(project: Project, export: Export) -> Project | None:
    """It has its own settings and world. The flags hold for both sides."""
    configuration = project.configuration
    targets = [copy for target in configuration.targets if (copy := export.of(target)).exists()]
    if not targets or not export.of(configuration.root).exists():
        return None
    given = configuration.options
    folders = [export.of(Path(folder).resolve()) for folder in given.get("pythonpath") or ()]
    return _variant(
        project,
        targets,
        no_cache=True,
        dags=given.get("dags") and export.of(project.setup.dag_folder),
        pythonpath=[folder for folder in folders if folder.is_dir()],
        python=project.setup.python,
    )


@dataclass
class _Comparison:
    before: Side
    after: Side
    period: Period
    is_default: bool  # the user did not say where the range ends
    changed: set[Path] | None = None  # None if every file may behave differently

    def choose(self, wanted: Sequence[str], project: Project) -> list[str]:
        known = sorted(self.before.dags.keys() | self.after.dags.keys())
        if not known and not any(map(self.after.failure, self.after.files)):
            raise project.nothing_found()
        for dag_id in wanted:
            if dag_id not in known:
                raise no_such("neither side has a DAG", dag_id, known)
        return list(wanted) or known

    def other_files(self) -> Iterator[Change]:
        """Those that hold no DAG on either side."""
        with_dags = {dag.file for side in (self.before, self.after) for dag in side.dags.values()}
        for file in sorted(self.after.files.keys() - with_dags):
            if self.before.failure(file) != self.after.failure(file):
                yield self._load_change(None, file)

    def of(self, dag_id: str) -> list[Change]:
        old, new = self.before.dags.get(dag_id), self.after.dags.get(dag_id)
        if old and new:
            behaviour = self._behaviour(old, new) if self._may_differ(old, new) else []
            return [
                *definition_changes(self.before.definition(dag_id), self.after.definition(dag_id)),
                *behaviour,
            ]
        file = (self.before.dags | self.after.dags)[dag_id].file
        if (self.after if old else self.before).failure(file):
            return [self._load_change(dag_id, file)]
        if old:
            return [Change(dag_id, None, Kind.DAG_REMOVED, before=relative(file))]
        return [Change(dag_id, None, Kind.DAG_ADDED, after=relative(file))]

    def _load_change(self, dag_id: str | None, file: str) -> Change:
        old, new = self.before.failure(file), self.after.failure(file)
        return Change(dag_id, None, Kind.LOAD, old, new, field=relative(file))

    def _may_differ(self, old: Dag, new: Dag) -> bool:
        """Tasks may read any file. But another DAG's own file is out of their way unless they name it."""
        if self.changed is None or any("TriggerDagRunOperator" in t.ancestry for t in new.tasks.values()):
            return True
        changed = {str(path) for path in self.changed if not is_scenario_file(path)}
        read = {new.file, old.file, *self.after.files[new.file].inputs.files}
        if changed & read or changed - self.before.files.keys() - self.after.files.keys():
            return True
        sources = [Path(file).read_bytes() for file in read if file.endswith(".py") and Path(file).is_file()]
        return any(Path(file).stem.encode() in source for file in changed for source in sources)

    def _behaviour(self, old: Dag, new: Dag) -> list[Change]:
        period = self._period_for(old, new)
        changes = self._differences(self.before, old, new, period)
        if any(change.kind in VALUES for change in changes):
            # What differs between two tries of the same code, such as a fresh UUID, is no change.
            noise = set(map(identity, self._differences(self.after, new, new, period)))
            changes = [change for change in changes if identity(change) not in noise]
        return changes

    def _differences(self, side: Side, old: Dag, new: Dag, period: Period) -> list[Change]:
        dag_id, same_airflow = new.dag_id, old.airflow == new.airflow
        old_runs, new_runs = side.runs(dag_id, period), self.after.runs(dag_id, period)
        changes = behaviour_changes(old_runs, new_runs, same_airflow)
        shared = {run.slot.logical_date for run in old_runs} & {run.slot.logical_date for run in new_runs}
        when = (
            When(logical_date=min(filter(None, shared))) if shared else _off_schedule(old, new, period.first)
        )
        sampled = behaviour_changes(
            [side.sample(dag_id, when)], [self.after.sample(dag_id, when)], same_airflow
        )
        seen = set(map(identity, changes))
        is_all = not (old_runs or new_runs)
        return changes + [
            c for c in sampled if identity(c) not in seen and (is_all or c.kind is Kind.RENDERED)
        ]

    def _period_for(self, old: Dag, new: Dag) -> Period:
        if not self.is_default:
            return self.period
        first = self.period.first
        built_in = [dag for dag in (old, new) if dag.schedule.recurrence.kind is not ScheduleKind.CUSTOM]
        daily = [len(runs_in(Timeline(dag.schedule, dag.airflow), Period(first, first))) for dag in built_in]
        days = min(DEFAULT_DAYS, DEFAULT_RUNS // max([1, *daily]))
        return Period(first, first + timedelta(days=max(0, days - 1)))


def _off_schedule(old: Dag, new: Dag, first: date) -> When:
    """A run that both sides have, where their schedules share none."""
    starts = [
        dag.schedule.start_date.date() + timedelta(days=1) for dag in (old, new) if dag.schedule.start_date
    ]
    is_scheduled = any(dag.schedule.recurrence.kind is not ScheduleKind.NONE for dag in (old, new))
    return When(day=max([first, *starts]), manual=is_scheduled)
