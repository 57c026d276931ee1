"""When a DAG runs, and how a user picks one of its runs."""

from datetime import date, datetime
from enum import StrEnum
from typing import Any

from msgspec import Struct


class RunType(StrEnum):
    SCHEDULED = "scheduled"
    MANUAL = "manual"
    ASSET = "asset_triggered"


class Slot(Struct, frozen=True):
    """One run's dates. On Airflow 3 an asset-triggered run has only `run_after`."""

    logical_date: datetime | None
    data_interval_start: datetime | None
    data_interval_end: datetime | None
    run_after: datetime
    run_type: RunType = RunType.SCHEDULED


class When(Struct, frozen=True, omit_defaults=True):
    """Which run is meant. With no date at all, a fixed one is derived from the schedule."""

    day: date | None = None  # the first run with this `ds`
    logical_date: datetime | None = None
    on: date | None = None  # the run that fires on this local day
    manual: bool = False
    now: datetime | None = None
    conf: dict[str, Any] | None = None


class Period(Struct, frozen=True, omit_defaults=True):
    """A range of days, both ends included."""

    first: date
    last: date
    by_fire_time: bool = False


class Schedule(Struct, frozen=True, omit_defaults=True):
    """A DAG's timetable as data."""

    summary: str  # as a person would say it: "@daily", "every 6 hours", "none"
    timezone: str = "UTC"
    start_date: datetime | None = None
    end_date: datetime | None = None
    catchup: bool = False
    assets: list[str] = []  # the assets that trigger it
