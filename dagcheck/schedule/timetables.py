"""The built-in timetables. Their underscored methods have Airflow's names, since users override them."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from pendulum import DateTime

from dagcheck.schedule.cadences import EPOCH, Cron, Delta, Duration
from dagcheck.schedule.protocol import DagRunInfo, DataInterval, TimeRestriction, Timetable
from dagcheck.schedule.zones import in_utc, plain_utc


def _now() -> DateTime:
    return in_utc(datetime.now(UTC))


def _within(moment: datetime, restriction: TimeRestriction) -> bool:
    return restriction.latest is None or moment <= restriction.latest


class Periodic(Timetable):
    def __init__(self, cadence: Cron | Delta) -> None:
        self.cadence = cadence

    def _get_next(self, current: DateTime) -> DateTime:
        return self.cadence.after(current)

    def _get_prev(self, current: DateTime) -> DateTime:
        return self.cadence.before(current)

    def _align_to_next(self, current: DateTime) -> DateTime:
        return current if isinstance(self.cadence, Delta) else self._tick_from(current)

    def _align_to_prev(self, current: DateTime) -> DateTime:
        if isinstance(self.cadence, Delta):
            return current
        earlier = self._get_prev(current)
        return current if self._get_next(earlier) == current else earlier

    def _tick_from(self, current: DateTime) -> DateTime:
        later = self._get_next(current)
        return current if self._get_prev(later) == current else later


class Intervals(Periodic):
    """A run covers the time between two ticks, and starts at the second."""

    def infer_manual_data_interval(self, run_after: DateTime) -> DataInterval:
        end = self._align_to_prev(run_after)
        return DataInterval(self._get_prev(end), end)

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        start = restriction.earliest
        if not restriction.catchup:
            start = self._skip_to_latest(start)
        elif start:
            start = self._align_to_next(start)
        if last := last_automated_data_interval:
            resumed = self._align_to_prev(last.end)
            start = max(resumed, start or resumed)
            if start <= last.start:  # thrown back by daylight saving time; Airflow 2 stalls here
                retried = self._get_next(start)
                start = retried if retried > last.start else last.end
        if start is None or not _within(start, restriction):
            return None
        return DagRunInfo.interval(start, self._get_next(start))

    def _skip_to_latest(self, earliest: DateTime | None) -> DateTime:
        now = _now()
        if isinstance(self.cadence, Delta) and (step := self.cadence.fixed_length()):
            now = in_utc(plain_utc(now) - (plain_utc(now) - EPOCH) % step)
        latest = self._get_prev(self._align_to_prev(now))
        return max(latest, self._align_to_next(earliest)) if earliest else latest


class ExecutionDates(Intervals):
    """The scheduler before timetables: it checks the start date against a step there and back."""

    def _align_to_next(self, current: DateTime) -> DateTime:
        return self._tick_from(current)

    def _align_to_prev(self, current: DateTime) -> DateTime:
        return current

    def infer_manual_data_interval(self, run_after: DateTime) -> DataInterval:
        return DataInterval.exact(run_after)


class Triggers(Periodic):
    """A run starts at each tick, and covers `interval` before it."""

    def __init__(self, cadence: Cron | Delta, interval: Duration = timedelta()) -> None:
        super().__init__(cadence)
        self._interval = interval

    def infer_manual_data_interval(self, *, run_after: DateTime) -> DataInterval:
        return DataInterval(in_utc(plain_utc(run_after) - self._interval), run_after)

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        last = last_automated_data_interval
        tick = self._next_tick(last.end if last else None, restriction)
        return DagRunInfo.interval(in_utc(plain_utc(tick) - self._interval), tick) if tick else None

    def _next_tick(self, last: DateTime | None, restriction: TimeRestriction) -> DateTime | None:
        candidates = [self._get_next(last)] if last else []
        if restriction.earliest and not (last and restriction.catchup):
            candidates.append(self._align_to_next(restriction.earliest))
        if not candidates or not restriction.catchup:
            candidates.append(self._align_to_prev(_now()))
        return max(candidates) if _within(max(candidates), restriction) else None


class SeveralTriggers(Timetable):
    """Whichever timetable's tick comes first. Ticks that coincide make one run."""

    def __init__(self, timetables: Sequence[Triggers]) -> None:
        self._timetables = timetables

    def infer_manual_data_interval(self, *, run_after: DateTime) -> DataInterval:
        return self._timetables[0].infer_manual_data_interval(run_after=run_after)

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        offers = [
            each.next_dagrun_info(
                last_automated_data_interval=last_automated_data_interval, restriction=restriction
            )
            for each in self._timetables
        ]
        runs = sorted((run for run in offers if run), key=lambda run: run.run_after)
        due = [] if restriction.catchup else [run for run in runs if run.run_after <= _now()]
        return due[-1] if due else next(iter(runs), None)


class Events(Timetable):
    def __init__(self, event_dates: Sequence[DateTime], restrict_to_events: bool = False) -> None:
        self.event_dates = event_dates
        self.restrict_to_events = restrict_to_events

    def infer_manual_data_interval(self, *, run_after: DateTime) -> DataInterval:
        if not self.restrict_to_events or not self.event_dates:
            return DataInterval.exact(run_after)
        past = (event for event in reversed(self.event_dates) if event <= run_after)
        return DataInterval.exact(next(past, self.event_dates[0]))

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        bounds = [bound for bound in (restriction.earliest, not restriction.catchup and _now()) if bound]
        last = last_automated_data_interval
        for event in self.event_dates:
            if (last is None or event > last.end) and all(event >= bound for bound in bounds):
                return DagRunInfo.exact(event) if _within(event, restriction) else None
        return None


class Never(Timetable):
    periodic = False
    can_be_scheduled = False

    def infer_manual_data_interval(self, *, run_after: DateTime) -> DataInterval:
        return DataInterval.exact(run_after)

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        return None


class Once(Never):
    can_be_scheduled = True

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        start = restriction.earliest
        if last_automated_data_interval or start is None or not _within(start, restriction):
            return None
        return DagRunInfo.exact(start)
