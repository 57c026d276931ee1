"""Finds where a change of the clock stalls Airflow's scheduler.

Airflow aligns the next interval of a cron to a tick. If that leads back to the interval before, that run
exists already, and with catchup the scheduler never gets past it.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo
from itertools import islice

from dagcheck.model.schedule import Schedule, Slot
from dagcheck.model.versions import AirflowVersion
from dagcheck.schedule.building import cron_cadence
from dagcheck.schedule.cadences import DAY, EPOCH, LEAD_TICKS
from dagcheck.schedule.timeline import ScheduledRuns
from dagcheck.schedule.versions import STALLS_WHEN_THROWN_BACK
from dagcheck.schedule.zones import zone_named

SEARCH_STEP = timedelta(days=14)  # No zone changes its clock and changes it back sooner.


def stalls(schedule: Schedule, airflow: AirflowVersion, first: datetime, last: datetime) -> Iterator[Slot]:
    """Yield the runs of a cron with data intervals after which it stalls, between two logical dates."""
    if not STALLS_WHEN_THROWN_BACK[airflow]:
        return
    series = ScheduledRuns(schedule, airflow)
    cadence = cron_cadence(schedule.recurrence.crons[0], zone_named(schedule.recurrence.timezone), airflow)
    end = cadence.after(cadence.after(last))
    for change in _changes(cadence.zone, max(first, EPOCH) - DAY, end + DAY):
        for slot in islice(series.runs_near(change), 2 * LEAD_TICKS):
            assert slot.logical_date
            tick = cadence.before(slot.run_after)
            is_thrown_back = tick <= slot.logical_date and cadence.after(tick) != slot.run_after
            if is_thrown_back and first <= slot.logical_date <= last:
                yield slot


def _changes(zone: tzinfo, start: datetime, end: datetime) -> Iterator[datetime]:
    """Yield each change of the clock, to the minute."""
    while start < end:
        before, after = start, (start := start + SEARCH_STEP)
        offset = before.astimezone(zone).utcoffset()
        if after.astimezone(zone).utcoffset() != offset:
            while after - before > timedelta(minutes=1):
                middle = before + (after - before) / 2
                is_before = middle.astimezone(zone).utcoffset() == offset
                before, after = (middle, after) if is_before else (before, middle)
            yield after.replace(second=0, microsecond=0)
