"""From a DAG's schedule arguments to its timetable, its dates and its time zone."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta

from dagcheck.model.cause import Cause
from dagcheck.model.spelling import did_you_mean
from dagcheck.sandbox import current
from dagcheck.schedule.cadences import PRESETS
from dagcheck.schedule.protocol import Timetable
from dagcheck.schedule.zones import Zone, zone_of
from dagcheck.standin.exceptions import mistake
from dagcheck.standin.runtime.assets import is_asset
from dagcheck.standin.timing import timetables, versions
from dagcheck.standin.timing.asset_timetables import AssetTriggeredTimetable
from dagcheck.standin.timing.settings import default_zone, scheduler_flag
from dagcheck.standin.timing.timezone import parse
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT, unknown_of

SCHEDULE_ARGUMENTS = ("schedule", "schedule_interval", "timetable")
CRON_FIELDS = "a cron expression has five fields: minute, hour, day of month, month, day of week"

# These stand in for dates that depend on an unknown, and rule out no run that a user would ask for.
MADE_UP_DATES = {"start_date": datetime(2015, 1, 1), "end_date": None}


def invalid(error: Exception, hint: str | None = None, subject: str | None = None) -> Exception:
    return mistake(error, Cause.INVALID_SCHEDULE, hint, subject=subject)


def is_made_up(value: object) -> bool:
    return bool(unknown_of(value) or (isinstance(value, str) and UNKNOWN_TEXT.search(value)))


def schedule_among(given: Mapping[str, Any]) -> Any:
    """Pick the one of the three arguments that counts. Airflow refuses two only if both are true."""
    present = {name: given[name] for name in SCHEDULE_ARGUMENTS if name in given}
    if present.get("timetable") is None:
        present.pop("timetable", None)
    if sum(map(bool, present.values())) > 1:
        error = ValueError("At most one allowed for args 'schedule_interval', 'timetable', and 'schedule'.")
        raise invalid(error, "keep only schedule=")
    return [versions.DEFAULT_SCHEDULE[current().airflow], *present.values()][-1]


def timetable_of(schedule: Any, zone: Zone) -> Timetable:
    if schedule is None or is_made_up(schedule):
        return timetables.NullTimetable()
    if schedule is False and versions.FALSE_MEANS_NO_SCHEDULE[current().airflow]:
        return timetables.NullTimetable()
    if isinstance(schedule, Timetable):
        return schedule
    if isinstance(schedule, str):
        return _named_timetable(schedule, zone)
    if isinstance(schedule, timedelta | relativedelta):
        if _has_data_intervals("delta"):
            return timetables.DeltaDataIntervalTimetable(schedule)
        return timetables.DeltaTriggerTimetable(schedule)
    if is_asset(schedule) or isinstance(schedule, Collection):
        items = schedule if isinstance(schedule, list | tuple) else ()
        is_nested = any(hasattr(type(each), "dagcheck_needs_all") for each in items)
        if is_nested and not versions.ASSET_LISTS_HOLD_CONDITIONS[current().airflow]:
            error = ValueError("All elements in 'schedule' should be datasets")
            raise invalid(error, "pass a condition such as `a | b` without the list")
        try:
            return AssetTriggeredTimetable(schedule)
        except ValueError as error:
            raise invalid(error, "a list holds assets; a cron expression is a string by itself") from None
    hint = "pass a cron expression, a timedelta, a timetable's instance, assets or None"
    raise invalid(ValueError(f"{schedule!r} is not a valid schedule."), hint)


def _named_timetable(schedule: str, zone: Zone) -> Timetable:
    if schedule == "@once":
        return timetables.OnceTimetable()
    if schedule == "@continuous" and versions.HAS_CONTINUOUS[current().airflow]:
        return timetables.ContinuousTimetable()
    if _has_data_intervals("cron"):
        return timetables.CronDataIntervalTimetable(schedule, zone)
    return timetables.CronTriggerTimetable(schedule, timezone=zone)


def _has_data_intervals(kind: str) -> bool:
    airflow = current().airflow
    if kind not in versions.INTERVAL_SETTING_COVERS[airflow]:
        return True
    return scheduler_flag("create_cron_data_intervals", versions.DATA_INTERVALS_BY_DEFAULT[airflow])


def advice_on(schedule: Any) -> str | None:
    """Say how to fix a schedule that does not validate."""
    if not isinstance(schedule, str):
        return None
    if schedule.strip("@ ").lower() in ("none", "never", ""):
        return "for a DAG that runs only when triggered, pass None, not a string"
    if schedule == "@continuous":
        return "@continuous came with Airflow 2.6"
    return did_you_mean(schedule, [*PRESETS, "@once"]) or CRON_FIELDS


def date_argument(name: str, value: Any) -> datetime | None:
    if is_made_up(value):
        return MADE_UP_DATES[name]
    if not value:
        return None
    if not isinstance(value, datetime):
        error = AttributeError(f"{name} is a {type(value).__name__}, which has no attribute 'tzinfo'")
        raise invalid(error, 'pass a datetime, such as pendulum.datetime(2026, 1, 1, tz="UTC")', name)
    return value


def default_date(name: str, default_args: Mapping[str, Any], zone: Zone | None = None) -> datetime | None:
    """Read a date from `default_args`, the only place where it may be text."""
    value = default_args.get(name)
    is_text = value and isinstance(value, str) and not is_made_up(value)
    return date_argument(name, parse(str(value), zone) if is_text else value)


def zone_among(start_date: datetime | None, default_start_date: datetime | None) -> Zone:
    decides = start_date and (start_date.tzinfo or versions.NAIVE_START_DATE_DECIDES_ZONE[current().airflow])
    deciding = start_date if decides else default_start_date
    return zone_of(deciding) if deciding and deciding.tzinfo else default_zone()
