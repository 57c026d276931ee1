"""Builds a timetable from the data that describes a schedule."""

from functools import lru_cache

from dagcheck.model.schedule import Recurrence, ScheduleKind
from dagcheck.model.versions import AirflowVersion
from dagcheck.schedule.cadences import Cron, Delta, duration_of
from dagcheck.schedule.protocol import Timetable
from dagcheck.schedule.timetables import (
    Events,
    ExecutionDates,
    Intervals,
    Never,
    Once,
    SeveralTriggers,
    Triggers,
)
from dagcheck.schedule.versions import HAS_TIMETABLES
from dagcheck.schedule.zones import in_utc, zone_named

cron_cadence = lru_cache(maxsize=1024)(Cron)


def cadences_of(recurrence: Recurrence, airflow: AirflowVersion) -> list[Cron | Delta]:
    if recurrence.kind in (ScheduleKind.DELTA_INTERVAL, ScheduleKind.DELTA_TRIGGER):
        return [Delta(duration_of(recurrence.every))]
    return [cron_cadence(cron, zone_named(recurrence.timezone), airflow) for cron in recurrence.crons]


def timetable_for(recurrence: Recurrence, airflow: AirflowVersion) -> Timetable:
    cadences = cadences_of(recurrence, airflow)
    match recurrence.kind:
        case ScheduleKind.CRON_INTERVAL | ScheduleKind.DELTA_INTERVAL:
            return (Intervals if HAS_TIMETABLES[airflow] else ExecutionDates)(cadences[0])
        case ScheduleKind.CRON_TRIGGER | ScheduleKind.DELTA_TRIGGER:
            return SeveralTriggers([Triggers(each, duration_of(recurrence.interval)) for each in cadences])
        case ScheduleKind.EVENTS:
            return Events([in_utc(event) for event in recurrence.events], recurrence.restrict_to_events)
        case ScheduleKind.ONCE | ScheduleKind.CONTINUOUS:
            return Once()  # when a continuous DAG's later runs start depends on how long each takes
        case ScheduleKind.NONE:
            return Never()
    raise ValueError("a custom timetable cannot be rebuilt from its data")
