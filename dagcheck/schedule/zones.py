"""Time zones as text, and the conversions that Airflow makes between them."""

from datetime import UTC, datetime, tzinfo
from functools import cache

import pendulum
from pendulum import DateTime, FixedTimezone, Timezone

from dagcheck.model.regex import regex

Zone = Timezone | FixedTimezone

OFFSET = regex(r"[+-]\d\d:\d\d")


@cache
def zone_named(name: str) -> Zone:
    """The zone for a name such as `Asia/Seoul`, or for an offset such as `+09:00`."""
    if OFFSET.fullmatch(name):
        return zone_of(datetime.strptime(name, "%z"))
    return pendulum.timezone(name)


def zone_of(moment: datetime) -> Zone:
    """Pendulum's zone for an aware datetime, whichever library made it."""
    return pendulum.instance(moment).timezone or pendulum.UTC


def zone_name(zone: tzinfo) -> str:
    return (zone if isinstance(zone, Zone) else zone_of(datetime(2000, 1, 1, tzinfo=zone))).name


def plain_utc(moment: datetime) -> datetime:
    """Convert to a plain `datetime` in UTC, since a worker's messages cannot carry a subclass."""
    if type(moment) is datetime:
        return moment.astimezone(UTC)
    return datetime.combine(moment, datetime.timetz(moment)).astimezone(UTC)


def in_utc(moment: datetime, kind: type[DateTime] = DateTime) -> DateTime:
    """Convert to a pendulum date in UTC, which is what timetables and templates are given."""
    utc = plain_utc(moment)
    return kind(utc.year, utc.month, utc.day, utc.hour, utc.minute, utc.second, utc.microsecond, pendulum.UTC)


def wall_time(moment: datetime, zone: tzinfo) -> datetime:
    return plain_utc(moment).astimezone(zone).replace(tzinfo=None, fold=0)


def instant_of(wall: datetime, zone: tzinfo) -> datetime:
    """A time that the clock skips is moved forward, and one that it repeats is the second of the two."""
    if zone is pendulum.UTC:
        return wall.replace(tzinfo=UTC)
    return max(wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
