"""A DAG's scheduled runs, as its scheduler would create them with catchup on."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from dagcheck.model.errors import UsageError
from dagcheck.model.schedule import RunType, Schedule, ScheduleKind, Slot
from dagcheck.model.versions import AirflowVersion
from dagcheck.schedule.building import cadences_of, timetable_for
from dagcheck.schedule.cadences import YEAR, NoSuchTick, duration_of
from dagcheck.schedule.protocol import DagRunInfo, DataInterval, TimeRestriction, Timetable
from dagcheck.schedule.timetables import Intervals
from dagcheck.schedule.zones import in_utc, plain_utc, zone_named

# Stands in for today wherever neither the user nor the DAG gives a date.
REFERENCE_TIME = datetime(2026, 1, 5, tzinfo=UTC)

# A user's timetable may count from its start date, so it is walked from there. Past this many runs
# it is asked for the wanted date directly.
MAX_CUSTOM_WALK = 10_000
CUSTOM_LEAD_TIME = timedelta(days=7)

UNRESTRICTED = TimeRestriction(None, None, catchup=True)


class TimetableError(UsageError):
    """The user's own timetable raised. The scheduler would log that, and create no run."""


def date_of(slot: Slot) -> datetime:
    """The moment that a run is known by."""
    return slot.logical_date or slot.run_after


class ScheduledRuns:
    def __init__(
        self, schedule: Schedule, airflow: AirflowVersion, timetable: Timetable | None = None
    ) -> None:
        """`timetable` is needed only where the schedule's kind is `CUSTOM`."""
        self.schedule = schedule
        self.airflow = airflow
        self.kind = schedule.recurrence.kind
        self.zone = zone_named(schedule.timezone)
        self.timetable = timetable or timetable_for(schedule.recurrence, airflow)
        self._cadences = cadences_of(schedule.recurrence, airflow)

    def runs_near(self, moment: datetime, by_fire_time: bool = False) -> Iterator[Slot]:
        """Yield the runs in order, starting no later than the last one before `moment`."""
        if not by_fire_time:
            moment += duration_of(self.schedule.recurrence.interval)
        moment = min(moment, self.schedule.end_date or moment)
        start = self.schedule.start_date
        try:
            if self.kind is ScheduleKind.CUSTOM:
                yield from self._custom_runs(start, moment)
            else:
                starts = [cadence.skip_ahead(start, moment) for cadence in self._cadences]
                yield from self._runs_from(min(starts, default=start or self._first_event() or moment))
        except (NoSuchTick, OverflowError):
            return  # no such date: 30 February, or past the year 9999

    def estimate(self, start: datetime, end: datetime) -> float:
        """About how many runs lie between two moments; 0 where only a walk can tell."""
        start, end = max(start, self.schedule.start_date or start), min(end, self.schedule.end_date or end)
        try:
            return max((each.estimate(start, end) for each in self._cadences if start < end), default=0)
        except NoSuchTick:
            return 0

    def previous(self, slot: Slot) -> Slot | None:
        """The last scheduled run before this one."""
        try:
            earlier = list(takewhile(lambda run: date_of(run) < date_of(slot), self.runs_near(date_of(slot))))
        except TimetableError:
            return None
        return earlier[-1] if earlier else None

    def manual(self, moment: datetime) -> Slot:
        """The run that a user triggers with this logical date."""
        try:
            start, end = self.timetable.infer_manual_data_interval(run_after=in_utc(moment))
        except (Exception, SystemExit) as error:
            self._blame_the_timetable(error)
            raise
        return Slot(moment, plain_utc(start), plain_utc(end), moment, RunType.MANUAL)

    def date_before(self, slot: Slot) -> datetime | None:
        """`prev_execution_date`, which only a timetable of contiguous intervals has."""
        if isinstance(self.timetable, Intervals):
            return self.timetable._get_prev(in_utc(date_of(slot)))
        return None

    def date_after(self, slot: Slot) -> datetime | None:
        """`next_execution_date`, which ignores the end date."""
        if not (slot.data_interval_start and slot.data_interval_end):
            return None
        interval = DataInterval(in_utc(slot.data_interval_start), in_utc(slot.data_interval_end))
        try:
            following = self._next(DagRunInfo(in_utc(slot.run_after), interval), UNRESTRICTED)
        except TimetableError:
            return None
        return following.logical_date if following else None

    def is_unmodelled(self) -> bool:
        """Whether the timetable is built from the catalog alone, and so lacks Airflow's code."""
        return any(kind.__module__.startswith("airflow.") for kind in type(self.timetable).__mro__)

    def _first_event(self) -> datetime | None:
        return min(self.schedule.recurrence.events, default=None)

    def _custom_runs(self, start: datetime | None, moment: datetime) -> Iterator[Slot]:
        for count, slot in enumerate(self._runs_from(start or moment - YEAR)):
            if count > MAX_CUSTOM_WALK and slot.run_after < moment - CUSTOM_LEAD_TIME:
                yield from self._runs_from(moment - CUSTOM_LEAD_TIME)
                return
            yield slot

    def _runs_from(self, start: datetime) -> Iterator[Slot]:
        end = self.schedule.end_date
        restriction = TimeRestriction(in_utc(start), in_utc(end) if end else None, catchup=True)
        run = self._next(None, restriction)
        while run:
            yield _slot(run)
            if self.kind is not ScheduleKind.CUSTOM:
                restriction = restriction._replace(earliest=None)  # aligning it again each time is slow
            last, run = run, self._next(run, restriction)
            if run and run.run_after <= last.run_after:
                return  # the scheduler cannot create a run twice, so it stalls here

    def _next(self, last: DagRunInfo | None, restriction: TimeRestriction) -> DagRunInfo | None:
        try:
            return self.timetable.next_dagrun_info_v2(last_dagrun_info=last, restriction=restriction)
        except (Exception, SystemExit) as error:
            self._blame_the_timetable(error)
            raise

    def _blame_the_timetable(self, error: BaseException) -> None:
        """Raise a `TimetableError` in its place, if the timetable is not one of dagcheck's own."""
        if self.kind is not ScheduleKind.CUSTOM:
            return
        name = type(self.timetable).__name__
        if self.is_unmodelled() and isinstance(error, NotImplementedError):
            raise TimetableError(f"dagcheck has no model of the dates of timetable {name}") from error
        raise TimetableError(f"timetable {name} raised {type(error).__name__}: {error}") from error


def _slot(run: DagRunInfo) -> Slot:
    start, end = map(plain_utc, run.data_interval) if run.data_interval else (None, None)
    partition_date = plain_utc(run.partition_date) if run.partition_date else None
    return Slot(
        start, start, end, plain_utc(run.run_after), RunType.SCHEDULED, run.partition_key, partition_date
    )
