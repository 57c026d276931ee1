"""The methods of `DAG` with which user code asks about its schedule."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from pendulum import DateTime

from dagcheck.sandbox import current
from dagcheck.schedule import ScheduledRuns
from dagcheck.schedule.cadences import Cron
from dagcheck.schedule.protocol import DagRunInfo, DataInterval, TimeRestriction, Timetable
from dagcheck.schedule.timeline import UNRESTRICTED
from dagcheck.schedule.timetables import Intervals
from dagcheck.schedule.versions import HAS_TIMETABLES
from dagcheck.schedule.zones import plain_utc
from dagcheck.standin.definition.partly_modelled import where_real
from dagcheck.standin.timing import dates
from dagcheck.standin.timing.dates import cron_presets
from dagcheck.standin.timing.timezone import convert_to_utc, utcnow


def _as_returned(tick: DateTime, timetable: Intervals) -> datetime:
    """Before timetables, a tick at a fixed time of day was a plain datetime, which prints differently."""
    is_fixed = isinstance(timetable.cadence, Cron) and timetable.cadence.on_wall_clock
    return plain_utc(tick) if is_fixed and not HAS_TIMETABLES[current().airflow] else convert_to_utc(tick)


class DagDates:
    timetable: Timetable
    catchup: bool
    schedule_interval: Any

    def dagcheck_timeline(self) -> ScheduledRuns:
        raise NotImplementedError

    @property
    def normalized_schedule_interval(self) -> Any:
        return {**cron_presets, "@once": None}.get(self.schedule_interval, self.schedule_interval)

    @where_real("DAG")
    def following_schedule(self, dttm: datetime) -> datetime | None:
        if not isinstance(self.timetable, Intervals):
            return None
        return _as_returned(self.timetable._get_next(convert_to_utc(dttm)), self.timetable)

    @where_real("DAG")
    def previous_schedule(self, dttm: datetime) -> datetime | None:
        if not isinstance(self.timetable, Intervals):
            return None
        return _as_returned(self.timetable._get_prev(convert_to_utc(dttm)), self.timetable)

    def normalize_schedule(self, dttm: datetime) -> datetime:
        following = self.following_schedule(dttm)
        return following if following and self.previous_schedule(following) != dttm else dttm

    @where_real("DAG")
    def date_range(
        self, start_date: datetime, num: int | None = None, end_date: datetime | None = None
    ) -> list[datetime]:
        return dates.date_range(start_date, None if num else end_date, num, self.normalized_schedule_interval)

    @where_real("DAG")
    def get_run_dates(self, start_date: datetime | None, end_date: datetime | None = None) -> list[DateTime]:
        runs = self.iter_dagrun_infos_between(start_date, end_date or utcnow())
        return [convert_to_utc(run.logical_date or run.run_after) for run in runs]

    def infer_automated_data_interval(self, logical_date: datetime) -> DataInterval:
        start = convert_to_utc(logical_date)
        return DataInterval(start, convert_to_utc(self.following_schedule(start) or start))

    def get_run_data_interval(self, run: Any) -> DataInterval:
        return DataInterval(convert_to_utc(run.data_interval_start), convert_to_utc(run.data_interval_end))

    def next_dagrun_info(
        self, last_automated_dagrun: DataInterval | datetime | None, *, restricted: bool = True
    ) -> DagRunInfo | None:
        last = last_automated_dagrun
        interval = self.infer_automated_data_interval(last) if isinstance(last, datetime) else last
        restriction = self._time_restriction if restricted else UNRESTRICTED
        return self.timetable.next_dagrun_info(last_automated_data_interval=interval, restriction=restriction)

    def iter_dagrun_infos_between(
        self, earliest: datetime | None, latest: datetime, *, align: bool = True
    ) -> Iterator[DagRunInfo]:
        start = convert_to_utc(earliest) if earliest else self._time_restriction.earliest
        restriction = TimeRestriction(start, convert_to_utc(latest), catchup=True)
        run = self.timetable.next_dagrun_info_v2(last_dagrun_info=None, restriction=restriction)
        first_date = run.logical_date if run else restriction.latest
        if not align and start and first_date and first_date != start:
            yield DagRunInfo.interval(start, first_date)
        while run:
            yield run
            run = self.timetable.next_dagrun_info_v2(last_dagrun_info=run, restriction=restriction)

    @property
    def _time_restriction(self) -> TimeRestriction:
        schedule = self.dagcheck_timeline().schedule
        return TimeRestriction(
            convert_to_utc(schedule.start_date), convert_to_utc(schedule.end_date), self.catchup
        )
