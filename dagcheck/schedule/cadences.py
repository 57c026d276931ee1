"""The two ways to step from one tick of a schedule to the next: a cron expression and a duration."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import cached_property, lru_cache
from itertools import takewhile
from math import prod
from typing import TYPE_CHECKING, Any

from dateutil.relativedelta import relativedelta
from dateutil.relativedelta import weekday as Weekday
from pendulum import DateTime

from dagcheck.model.regex import regex
from dagcheck.model.schedule import Span
from dagcheck.model.versions import AirflowVersion
from dagcheck.schedule.versions import LONG_STEPS_BACK_ON_WALL_CLOCK, WALL_CLOCK, WallClock
from dagcheck.schedule.zones import in_utc, instant_of, plain_utc, wall_time

if TYPE_CHECKING:
    from croniter import croniter

Duration = timedelta | relativedelta

PRESETS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 */3 *",
    "@yearly": "0 0 1 1 *",
}

ONCE_A_DAY = regex(r"([0-5]?[0-9]) ([01]?[0-9]|2[0-3]) \* \* \*")

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DAY = timedelta(days=1)
YEAR = timedelta(days=365)
MINUTE_FIELD, HOUR_FIELD, SECOND_FIELD = 0, 1, 5
TIME_FIELDS = {MINUTE_FIELD: 60, HOUR_FIELD: 24, SECOND_FIELD: 60}  # with how many values each has

FIXED_UNITS = ("days", "hours", "minutes", "seconds", "microseconds")
RELATIVE_FIELDS = ("years", "months", "leapdays", *FIXED_UNITS)
ABSOLUTE_FIELDS = ("year", "month", "day", "hour", "minute", "second", "microsecond")

# A walk that skips ahead lands this many ticks early: enough to see the run before the one that is
# wanted, and to get in step if it lands on a change of daylight saving time.
LEAD_TICKS = 3


class NoSuchTick(ValueError):
    """The expression names a day that never comes, such as 30 February."""


class Cron:
    def __init__(self, expression: str, zone: tzinfo, airflow: AirflowVersion) -> None:
        self.expression = PRESETS.get(expression, expression)
        self.zone = zone
        self._airflow = airflow
        # The commonest schedule needs no croniter, which is slow to import and to read an expression.
        daily = ONCE_A_DAY.fullmatch(self.expression)
        self._daily_at = time(int(daily[2]), int(daily[1])) if daily else None
        # Aligning to a tick steps there and back, and each run's context asks for its neighbours.
        self._remembered_step = lru_cache(maxsize=16384)(self._step)

    @cached_property
    def _ticks(self) -> croniter:
        from croniter import croniter

        return croniter(self.expression, start_time=0)  # Without a start, it would read the clock.

    @cached_property
    def _choices(self) -> dict[int, int]:
        """How many values each time-of-day field allows."""
        if self._daily_at:
            return dict.fromkeys(TIME_FIELDS, 1)
        fields = dict(enumerate(self._ticks.expanded))
        allowed = {index: fields.get(index, [0]) for index in TIME_FIELDS}
        return {i: TIME_FIELDS[i] if values == ["*"] else len(values) for i, values in allowed.items()}

    @cached_property
    def _times_of_every_day(self) -> list[time]:
        """The times of its ticks in order, if all days are alike. Else the list is empty."""
        if self._daily_at:
            return [self._daily_at]
        if self.expression.split()[2:] != ["*", "*", "*"]:
            return []
        minutes, hours, *_ = self._ticks.expanded
        return sorted(
            time(int(hour), int(minute))
            for hour in (range(24) if hours == ["*"] else hours)
            for minute in (range(60) if minutes == ["*"] else minutes)
        )

    @cached_property
    def on_wall_clock(self) -> bool:
        if WALL_CLOCK[self._airflow] is WallClock.ONE_TIME_OF_DAY:
            return self._choices[HOUR_FIELD] == self._choices[MINUTE_FIELD] == 1
        return self._choices[HOUR_FIELD] < TIME_FIELDS[HOUR_FIELD]

    def validate(self) -> None:
        """Raise `ValueError` if croniter cannot read the expression."""
        _ = self._choices

    def after(self, moment: datetime) -> DateTime:
        return self._remembered_step(plain_utc(moment), forward=True)

    def before(self, moment: datetime) -> DateTime:
        return self._remembered_step(plain_utc(moment), forward=False)

    def _step(self, moment: datetime, forward: bool) -> DateTime:
        wall = wall_time(moment, self.zone)
        tick = self._tick_beside(wall, forward)
        if self.on_wall_clock or (LONG_STEPS_BACK_ON_WALL_CLOCK[self._airflow] and wall - tick >= DAY):
            return in_utc(instant_of(tick, self.zone))
        return in_utc(moment + (tick - wall))

    def _tick_beside(self, wall: datetime, forward: bool) -> datetime:
        """Find the next tick or the previous one, on the wall clock."""
        if times := self._times_of_every_day:
            position = bisect_right(times, wall.time()) if forward else bisect_left(times, wall.time()) - 1
            days, position = divmod(position, len(times))
            return datetime.combine(wall, times[position]) + days * DAY
        from croniter import CroniterBadDateError

        self._ticks.set_current(wall, force=True)
        try:
            return self._ticks.get_next(datetime) if forward else self._ticks.get_prev(datetime)
        except CroniterBadDateError as error:
            raise NoSuchTick(*error.args) from None

    def skip_ahead(self, start: datetime | None, moment: datetime) -> datetime:
        """Give a start a few ticks before `moment`, which leads to the same ticks as `start` does."""
        for _ in range(LEAD_TICKS):
            if start and moment <= start:
                break
            moment = self.before(moment)
        return max(start or moment, moment)

    def estimate(self, start: datetime, end: datetime) -> float:
        """About how many ticks lie between two moments, from the days that have any in the first year."""
        if times := self._times_of_every_day:
            return len(times) * (end - start).days
        sampled = min(end - start, YEAR)
        first = wall_time(start, self.zone).replace(microsecond=0)
        days = takewhile(lambda day: day < sampled.days, self._days_with_ticks(first))
        return prod(self._choices.values()) * len(list(days)) * ((end - start) / sampled)

    def _days_with_ticks(self, first: datetime) -> Iterator[int]:
        offset = 0
        while True:
            tick = self._tick_beside(first + offset * DAY - timedelta(seconds=1), forward=True)
            offset = (tick - first).days + 1
            yield offset - 1


class Delta:
    """Steps are taken in UTC, so they ignore daylight saving time."""

    def __init__(self, duration: Duration) -> None:
        self.duration = duration

    def validate(self) -> None:
        if self._typical_length() <= timedelta():
            raise ValueError(f"schedule interval must be positive, not {self.duration!r}")

    def after(self, moment: datetime) -> DateTime:
        return in_utc(plain_utc(moment) + self.duration)

    def before(self, moment: datetime) -> DateTime:
        return in_utc(plain_utc(moment) - self.duration)

    def skip_ahead(self, start: datetime | None, moment: datetime) -> datetime:
        """See `Cron.skip_ahead`. Months drift from the 31st to the 28th, so they cannot be skipped."""
        start, step = start or EPOCH, self.fixed_length()
        return start + max(0, (moment - start) // step - LEAD_TICKS) * step if step else start

    def estimate(self, start: datetime, end: datetime) -> float:
        return (end - start) / self._typical_length()

    def fixed_length(self) -> timedelta | None:
        if isinstance(self.duration, timedelta):
            return self.duration
        units = {unit: getattr(self.duration, unit) for unit in FIXED_UNITS}
        return timedelta(**units) if relativedelta(**units) == self.duration else None

    def _typical_length(self) -> timedelta:
        tick = EPOCH + self.duration
        return tick + self.duration - tick


def span_of(duration: Duration) -> Span:
    if isinstance(duration, timedelta):
        return Span(duration.total_seconds())
    relative = [(name, getattr(duration, name)) for name in RELATIVE_FIELDS if getattr(duration, name)]
    absolute = [(name, getattr(duration, name)) for name in ABSOLUTE_FIELDS]
    fields = (*relative, *((name, value) for name, value in absolute if value is not None))
    weekday = duration.weekday
    return Span(fields=fields, weekday=(weekday.weekday, weekday.n) if weekday else None)


def duration_of(span: Span) -> Duration:
    if not span.fields and not span.weekday:
        return timedelta(seconds=span.seconds)
    fields: dict[str, Any] = {name: int(value) if value % 1 == 0 else value for name, value in span.fields}
    return relativedelta(**fields, weekday=Weekday(*span.weekday) if span.weekday else None)
