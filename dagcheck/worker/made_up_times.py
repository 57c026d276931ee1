"""Excuses what fails only at the time that a check has made up for a run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta

from msgspec.structs import replace

from dagcheck.model.cause import Cause
from dagcheck.model.loaded import TaskCode
from dagcheck.model.run import Failure, Run, TaskResult
from dagcheck.model.schedule import RunType, Slot, When
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.schedule import load_time, select_run
from dagcheck.worker.made_up_conf import OF_PARSING
from dagcheck.worker.sessions import FileSession

# These lead from a made-up trigger time to other times of day, weekdays and days of the month.
OTHER_TIMES = (timedelta(hours=11, minutes=43), timedelta(hours=21, minutes=17))
OTHER_DAYS = (timedelta(days=16, hours=6, minutes=31), timedelta(days=41, hours=15))
FRACTION = timedelta(microseconds=123_456)
TIMELESS = frozenset(
    {Cause.WORKER_LOST, Cause.CALL_MISMATCH}
    | {Cause.TEMPLATE_FIELDS, Cause.TEMPLATE_NOT_FOUND, Cause.TEMPLATE_SYNTAX}
)


@dataclass
class CheckResults:
    previews: dict[str, list[TaskResult]] = field(default_factory=dict)  # by DAG id
    runs: dict[str, Run] = field(default_factory=dict)
    task_code: list[TaskCode] = field(default_factory=list)

    def of(self, dag_id: str) -> list[list[TaskResult]]:
        """Give the DAG's previews, and the tasks of its run."""
        return [self.previews.get(dag_id, []), self.runs[dag_id].tasks if dag_id in self.runs else []]

    def errors_of(self, dag_id: str) -> list[Failure]:
        return [each for stage in self.of(dag_id) for result in stage for each in errors_in(result)]


TryAgain = Callable[[dict[str, Slot]], CheckResults]


def excuse_made_up_times(
    given: When, session: FileSession, slots: dict[str, Slot], results: CheckResults, try_again: TryAgain
) -> None:
    """Nobody knows when a DAG with no schedule is triggered. What fails only at some times is excused."""
    if given.logical_date or given.now:
        return
    in_fractions = {
        dag_id: _a_fraction_later(slot)
        for dag_id, slot in slots.items()
        if any(each.type in OF_PARSING for each in results.errors_of(dag_id))
    }
    _excuse_what_passes_in(in_fractions, results, try_again, remedy="--now")
    unscheduled = {dag_id: slot for dag_id, slot in slots.items() if slot.run_type is not RunType.SCHEDULED}
    for shift in OTHER_TIMES if given.day or given.on else (*OTHER_TIMES, *OTHER_DAYS):
        shifted = {}
        for dag_id in filter(results.errors_of, unscheduled):
            slot, timeline = slots[dag_id], session.dag(dag_id, load_time(given)).timeline
            moment, end = slot.run_after + shift, timeline.schedule.end_date
            if not (end and moment > end):
                when = When(logical_date=moment, manual=slot.run_type is RunType.MANUAL)
                shifted[dag_id] = select_run(timeline, when)
        _excuse_what_passes_in(shifted, results, try_again, remedy="--date")


def _a_fraction_later(slot: Slot) -> Slot:
    """A real run starts within a second, so its time as text has the fraction that `%f` asks for."""
    later = replace(slot, run_after=slot.run_after + FRACTION)
    if slot.run_type is not RunType.SCHEDULED and slot.logical_date:
        return replace(later, logical_date=slot.logical_date + FRACTION)
    return later


def _excuse_what_passes_in(
    other_slots: dict[str, Slot], results: CheckResults, try_again: TryAgain, remedy: str
) -> None:
    """All the DAGs are tried together, since each search loads the whole file."""
    again = try_again(other_slots) if other_slots else CheckResults()
    for dag_id in other_slots:
        for stage, other_stage in zip(results.of(dag_id), again.of(dag_id), strict=True):
            _excuse_what_differs(stage, other_stage, Unknown(UnknownKind.START_TIME, dag_id, remedy))


def errors_in(result: TaskResult) -> list[Failure]:
    failures = (result.failure, *result.mistakes)
    errors = (each for each in failures if each and not each.excused_by)
    return [each for each in errors if each.cause not in TIMELESS and each.type != NameError.__name__]


def _excuse_what_differs(results: list[TaskResult], at_other_time: list[TaskResult], time: Unknown) -> None:
    others = {result.instance: result for result in at_other_time}
    for result in results:
        other = others.get(result.instance)
        if other is None or (result.how and not other.how):  # it was not reached, which shows nothing
            continue
        places = {failure.location for failure in errors_in(other)}
        passing = [failure for failure in errors_in(result) if failure.location not in places]
        result.mistakes = [failure for failure in result.mistakes if failure not in passing]
        if result.failure in passing and result.failure:
            result.failure = replace(result.failure, excused_by=[time])
