"""Which runs a user means by a date, a firing day or a range."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import islice, takewhile

from msgspec import Struct
from msgspec.structs import replace

from dagcheck.model.errors import UsageError
from dagcheck.model.schedule import Period, RunType, ScheduleKind, Slot, When
from dagcheck.schedule.cadences import EPOCH
from dagcheck.schedule.protocol import DataInterval
from dagcheck.schedule.timeline import REFERENCE_TIME, ScheduledRuns, TimetableError, date_of
from dagcheck.schedule.versions import ASSET_RUNS_HAVE_DATES, RUN_ID_DATE, RUN_TYPE_NAMES
from dagcheck.schedule.zones import in_utc, plain_utc

MAX_RUNS = 100_000

# No scheduler starts a run at the very instant that it is due, and LatestOnlyOperator relies on that.
SCHEDULER_DELAY = timedelta(seconds=5)

INSTANT = timedelta(microseconds=1)


class _Window(Struct, frozen=True):
    """A stretch of logical dates or of firing times. It excludes its end."""

    start: datetime
    end: datetime
    by_fire_time: bool = False

    @classmethod
    def of_days(cls, first: date, last: date, firing_zone: tzinfo | None = None) -> _Window:
        if not 1 < first.year <= last.year < date.max.year:
            raise UsageError(f"dates must lie between the years 2 and {date.max.year - 1}")
        start, end = (_midnight(day, firing_zone or UTC) for day in (first, last + timedelta(days=1)))
        return cls(start, end, firing_zone is not None)

    @classmethod
    def of_period(cls, period: Period, series: ScheduledRuns) -> _Window:
        if period.last < period.first:
            raise UsageError(f"the range ends on {period.last}, before it starts on {period.first}")
        return cls.of_days(period.first, period.last, series.zone if period.by_fire_time else None)

    def key(self, slot: Slot) -> datetime:
        return slot.run_after if self.by_fire_time else date_of(slot)

    def neighbours(self, series: ScheduledRuns) -> tuple[Slot | None, Slot | None]:
        """Find the last run before the window's start, and the first from its start on."""
        before = None
        for slot in series.runs_near(self.start, self.by_fire_time):
            if self.key(slot) >= self.start:
                return before, slot
            before = slot
        return before, None


def select_run(series: ScheduledRuns, when: When) -> Slot:
    """Find the run that `when` means. If the schedule has no such run, a `UsageError` names its neighbours.

    With no date it is the latest run that is due at `when.now`, or else a fixed one that every task has.
    """
    window = _window(series, when)
    if when.manual or series.kind is ScheduleKind.NONE:
        moment = window.start if window else when.now or _fixed_moment(series)
        return _triggered(series, plain_utc(moment), when.manual)
    if window is None:
        return _representative(series, when.now)
    before, after = window.neighbours(series)
    if after and window.key(after) < window.end:
        return after
    if _runs_at_any_time(series, window.start):
        return _scheduled_at(series, window.start)
    raise _no_such_run(series, when, before, after)


def runs_in(series: ScheduledRuns, period: Period) -> list[Slot]:
    """The scheduled runs of a range of days, as if catchup were on. More than `MAX_RUNS` are refused."""
    window = _Window.of_period(period, series)
    too_many = UsageError(
        f"the schedule has over {MAX_RUNS:,} runs from {period.first} to {period.last}",
        hint="choose a shorter range",
    )
    if estimate_in(series, period) > MAX_RUNS:
        raise too_many
    near = series.runs_near(window.start, window.by_fire_time)
    until_end = takewhile(lambda slot: window.key(slot) < window.end, near)
    runs = list(islice((slot for slot in until_end if window.key(slot) >= window.start), MAX_RUNS + 1))
    if len(runs) > MAX_RUNS:
        raise too_many
    return runs


def estimate_in(series: ScheduledRuns, period: Period) -> float:
    """About how many runs a range of days has; 0 where only a walk can tell."""
    window = _Window.of_period(period, series)
    return series.estimate(window.start, window.end)


def runs_between(series: ScheduledRuns, first: datetime, last: datetime) -> Iterator[Slot]:
    """Yield the scheduled runs that fire between two moments, both included, as if catchup were on."""
    until_last = takewhile(lambda slot: slot.run_after <= last, series.runs_near(first, by_fire_time=True))
    return (slot for slot in until_last if slot.run_after >= first)


def scheduled_run(series: ScheduledRuns, logical_date: datetime) -> Slot | None:
    """Return the scheduled run with exactly this logical date, if the schedule has one."""
    if series.kind is ScheduleKind.NONE:
        return None
    _, found = _Window(logical_date, logical_date).neighbours(series)
    return found if found and found.logical_date == logical_date else None


def clock_start(slot: Slot, when: When) -> datetime:
    """Give the time at which the run's clock starts."""
    return when.now or slot.run_after + SCHEDULER_DELAY


def load_time(when: When) -> datetime:
    """Give the time at which to load a file whose run is not known yet.

    It lies on the wanted day, so that a start date such as `days_ago(1)` comes before that day.
    """
    day = when.day or when.on
    return when.now or when.logical_date or (_midnight(day, UTC) if day else REFERENCE_TIME)


def run_id(series: ScheduledRuns, slot: Slot) -> str:
    run_type = _RunTypeName(RUN_TYPE_NAMES[series.airflow].get(slot.run_type, slot.run_type.value))
    name = RUN_ID_DATE[series.airflow]
    start, end = slot.data_interval_start, slot.data_interval_end
    generated = series.timetable.generate_run_id(
        run_type=run_type,
        data_interval=DataInterval(in_utc(start), in_utc(end)) if start and end else None,
        partition_key=slot.partition_key,
        **{name: in_utc(getattr(slot, name))},
    )
    # Airflow adds eight random characters here. These are fixed, so that a run can be repeated.
    is_undated = slot.run_type is RunType.ASSET and slot.logical_date is None
    return f"{generated}_dagcheck" if is_undated else generated


class _RunTypeName(str):
    """The part of Airflow's `DagRunType` that a timetable uses to name a run."""

    @property
    def value(self) -> str:
        return str(self)

    def generate_run_id(self, logical_date: datetime | None = None, *, suffix: str = "") -> str:
        return f"{self}__{logical_date.isoformat() if logical_date else suffix}"


def _midnight(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time(), zone).astimezone(UTC)


def _window(series: ScheduledRuns, when: When) -> _Window | None:
    if when.logical_date:
        moment = plain_utc(when.logical_date)
        return _Window(moment, moment + INSTANT)
    if when.day:
        return _Window.of_days(when.day, when.day)
    return _Window.of_days(when.on, when.on, series.zone) if when.on else None


def _fixed_moment(series: ScheduledRuns) -> datetime:
    schedule = series.schedule
    start = schedule.last_task_start or schedule.start_date
    moment = start if start and start > EPOCH else REFERENCE_TIME  # `datetime.min` means "always"
    return min(moment, schedule.end_date or moment)


def _representative(series: ScheduledRuns, now: datetime | None) -> Slot:
    moment = _fixed_moment(series)
    with suppress(TimetableError):  # it needs something unknown, and the tasks can still be checked
        if now and (due := _Window(now + INSTANT, now, by_fire_time=True).neighbours(series)[0]):
            return due
        before, after = _Window(moment, moment).neighbours(series)
        if found := after or before:
            return found
    return Slot(moment, moment, moment, moment, RunType.MANUAL)


def _triggered(series: ScheduledRuns, moment: datetime, manual: bool) -> Slot:
    if manual or not series.schedule.assets:
        return series.manual(moment)
    dated = moment if ASSET_RUNS_HAVE_DATES[series.airflow] else None
    return Slot(dated, dated, dated, moment, RunType.ASSET)


def _runs_at_any_time(series: ScheduledRuns, moment: datetime) -> bool:
    """Whether the run's date depends on when the DAG was switched on, or on when the run before ended."""
    start, end = series.schedule.start_date, series.schedule.end_date
    unanchored = start is None and series.kind in (ScheduleKind.DELTA_INTERVAL, ScheduleKind.DELTA_TRIGGER)
    within = (start or moment) <= moment <= (end or moment)
    return within and (unanchored or series.kind is ScheduleKind.CONTINUOUS)


def _scheduled_at(series: ScheduledRuns, moment: datetime) -> Slot:
    restarted = ScheduledRuns(replace(series.schedule, start_date=moment), series.airflow)
    return next(restarted.runs_near(moment))


def _no_such_run(series: ScheduledRuns, when: When, before: Slot | None, after: Slot | None) -> UsageError:
    if when.logical_date:
        wanted = f"has the logical date {when.logical_date.isoformat()}"
    elif when.day:
        wanted = f"has the ds {when.day}"
    else:
        wanted = f"fires on {when.on} in {series.schedule.timezone}"
    labels = ("the run before", "the run after") if before and after else ("the last run", "the first run")
    neighbours = ", ".join(
        f"{label} is {_described(slot, series.zone)}"
        for label, slot in zip(labels, (before, after), strict=True)
        if slot
    )
    return UsageError(
        f"no run of schedule {series.schedule.summary!r} {wanted}: {neighbours or 'it never runs'}",
        hint="use --manual to simulate a run triggered at that time",
    )


def _described(slot: Slot, zone: tzinfo) -> str:
    return f"{date_of(slot).isoformat()} (fires {slot.run_after.astimezone(zone):%Y-%m-%d %H:%M %Z})"
