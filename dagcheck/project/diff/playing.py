"""Plays one DAG on both sides, and compares the runs."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date
from functools import cached_property
from operator import methodcaller

from dagcheck.model.dag import Dag, Task
from dagcheck.model.location import Location
from dagcheck.model.run import Run
from dagcheck.model.schedule import Period, ScheduleKind, When
from dagcheck.project.diff.behaviour import behaviour_changes, identity
from dagcheck.project.diff.changes import VALUES, Change, Kind
from dagcheck.project.diff.definition import timing
from dagcheck.project.diff.sides import Side
from dagcheck.project.runs.calendar import shifted
from dagcheck.schedule import ScheduledRuns, runs_in

UNPAIRED = (Kind.RUNS_ADDED, Kind.RUNS_REMOVED)
DEFAULT_DAYS = 31
DEFAULT_RUNS = 750  # A DAG that fires more often than hourly gets a shorter default range.
MOST_TASKS_ALONE = 8
AFTER_A_FAILURE = ("on_failure_callback", "on_retry_callback")


class Playing:
    """Each run is played when it is first needed. The two lists hold the runs that each side has played."""

    def __init__(self, before: Side, after: Side, dag_id: str, period: Period, most_runs: int | None) -> None:
        self._before, self._after = before, after
        self._old, self._new = before.dags[dag_id], after.dags[dag_id]
        self._period = _shortened(period, most_runs, self._old, self._new) if most_runs else period
        # Even one day can have far too many runs. The first of them then stands for all.
        self._is_too_frequent = bool(most_runs and _daily_runs(period, self._old, self._new) > 4 * most_runs)
        self.earlier_runs: list[Run] = []
        self.later_runs: list[Run] = []
        self.unstable: list[Change] = []  # the values that differ between two tries of the same code

    @property
    def runs(self) -> list[Run]:
        return self.earlier_runs + self.later_runs

    def sampled_changes(self) -> list[Change]:
        """Give the changes in one run, in which every task is rendered."""
        old, new = self._samples
        return self._changes([old], [new])

    def all_changes(self) -> list[Change]:
        """Give the changes in every run of the range, except what also differs between two tries."""
        dag_id = self._new.dag_id
        old_runs, new_runs = self._series
        changes = self._changes(old_runs, new_runs)
        seen = set(map(identity, changes))
        is_all = not (old_runs or new_runs)
        needs_sample = not (old_runs and new_runs and _starts_all(old_runs) and _starts_all(new_runs))
        sampled = self.sampled_changes() if needs_sample or any(c.kind in UNPAIRED for c in changes) else []
        changes += [c for c in sampled if identity(c) not in seen and (is_all or c.kind is Kind.RENDERED)]
        values = [change for change in changes if change.kind in VALUES]
        if not values:
            return changes
        noise = []
        if sampled:
            noise += self._changes([self._samples[1]], [self._after.again.sample(dag_id, self._sample_date)])
        if new_runs:  # A value's first difference is enough to tell whether it is noise.
            last = max(date.fromisoformat(change.dates[0]) for change in values)
            again = self._after.again.runs(dag_id, Period(self._period.first, min(last, self._period.last)))
            noise += self._changes(new_runs[: len(again)], again)
        unstable = set(map(identity, noise))
        self.unstable = [change for change in changes if identity(change) in unstable]
        return [change for change in changes if identity(change) not in unstable]

    def changes_of_unstarted_code(self) -> list[Change]:
        """Run each task alone that no run has started, such as one that handles a failure."""
        tasks = unstarted_code(self._new, self.later_runs)
        task_ids = [task.task_id for task in tasks if not task.expansion and task.task_id in self._old.tasks]
        changes = []
        for task_id in task_ids[:MOST_TASKS_ALONE]:
            run = methodcaller("alone", self._new.dag_id, self._sample_date, task_id)
            old, new = run(self._before), run(self._after)
            self.earlier_runs.insert(0, old)
            self.later_runs.insert(0, new)
            found = self._changes([old], [new])
            noise = set(map(identity, found and self._changes([new], [run(self._after.again)])))
            changes += [each for each in found if each.task_id == task_id and identity(each) not in noise]
        return changes

    def failing_runs(self) -> list[tuple[Run, Run]]:
        """Runs of both sides that call each callback which only a failure calls."""
        callers: dict[Location, str | None] = {}
        tasks = [task for task in self._new.tasks.values() if task.task_id in self._old.tasks]
        owners = [(task.task_id, task.functions) for task in tasks if not task.expansion]
        for task_id, functions in [(None, self._new.functions), *owners] if tasks else ():
            for function in (each for name in AFTER_A_FAILURE for each in functions.get(name, ())):
                callers.setdefault(function.location, task_id)
        task_ids = list(dict.fromkeys(callers.values()))[:MOST_TASKS_ALONE]
        runs = (methodcaller("failing", self._new.dag_id, self._sample_date, each) for each in task_ids)
        return [(run(self._before), run(self._after)) for run in runs]

    def _changes(self, old_runs: list[Run], new_runs: list[Run]) -> list[Change]:
        changes = behaviour_changes(old_runs, new_runs, self._old.airflow == self._new.airflow)
        return [change for change in changes if not _is_a_choice(change, self._new)]

    @cached_property
    def _series(self) -> tuple[list[Run], list[Run]]:
        if self._is_too_frequent:
            return [], []
        old, new = (side.runs(self._new.dag_id, self._period) for side in (self._before, self._after))
        self.earlier_runs += old
        self.later_runs += new
        return old, new

    @cached_property
    def _samples(self) -> tuple[Run, Run]:
        old, new = (side.sample(self._new.dag_id, self._sample_date) for side in (self._before, self._after))
        self.earlier_runs.append(old)
        self.later_runs.append(new)
        return old, new

    @cached_property
    def _sample_date(self) -> When:
        """The first run that both sides have. Where their schedules share none, one is triggered."""
        dags = (self._old, self._new)
        if any(map(_has_own_timetable, dags)):
            old, new = ({run.slot.logical_date for run in runs} for runs in self._series)
        else:
            old, new = (
                {slot.logical_date for slot in runs_in(each, self._period)} for each in _schedules(dags)
            )
        if shared := list(filter(None, old & new)):
            return When(logical_date=min(shared))
        is_scheduled = any(dag.schedule.recurrence.kind is not ScheduleKind.NONE for dag in dags)
        if is_scheduled and _bounded_timing(self._old) == _bounded_timing(self._new):
            return When()  # Such as `@once`: both sides have the same runs, though none in the range.
        starts = [shifted(dag.schedule.start_date.date(), 1) for dag in dags if dag.schedule.start_date]
        return When(day=max([self._period.first, *starts]), manual=is_scheduled)


def unstarted_code(dag: Dag, runs: list[Run]) -> list[Task]:
    """The tasks with code of the user's that none of the runs starts."""
    started = {task.task_id for run in runs for task in run.tasks if task.how}
    return [task for task in dag.tasks.values() if task.runs_user_code and task.task_id not in started]


def _starts_all(runs: list[Run]) -> bool:
    started = {task.task_id for run in runs for task in run.tasks if task.how}
    return all(task.task_id in started for run in runs for task in run.tasks)


def _has_own_timetable(dag: Dag) -> bool:
    """Only a worker can ask the user's own timetable for its dates."""
    return dag.schedule.recurrence.kind is ScheduleKind.CUSTOM


def _bounded_timing(dag: Dag) -> object:
    return timing(dag.schedule), dag.schedule.start_date, dag.schedule.end_date


def _schedules(dags: Iterable[Dag]) -> list[ScheduledRuns]:
    return [ScheduledRuns(dag.schedule, dag.airflow) for dag in dags if not _has_own_timetable(dag)]


def _daily_runs(period: Period, *dags: Dag) -> int:
    return max([1, *(len(runs_in(each, Period(period.first, period.first))) for each in _schedules(dags))])


def _shortened(period: Period, most_runs: int, *dags: Dag) -> Period:
    """The range up to the day on which a DAG has had that many runs."""
    schedules, daily = _schedules(dags), _daily_runs(period, *dags)
    is_rare = daily == 1 and schedules and all(len(runs_in(each, period)) <= most_runs for each in schedules)
    last = shifted(period.first, max(0, most_runs // daily - 1))
    return period if is_rare else Period(period.first, min(period.last, last))


def _is_a_choice(change: Change, dag: Dag) -> bool:
    """Whether it is a branch's return value. That is reported through the states of the next tasks."""
    task = dag.tasks.get(change.task_id or "")
    steers = task is not None and task.role.steers
    return steers and change.kind is Kind.XCOM and change.field == "return_value"
