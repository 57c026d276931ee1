"""Days, timestamps and durations, read alike in files, flags and Python keywords."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any, TypeVar

import msgspec

from dagcheck.model.errors import UsageError
from dagcheck.model.plain import plain
from dagcheck.model.regex import regex
from dagcheck.model.schedule import Period, When

T = TypeVar("T")

YEAR_FIRST = regex(r"(\d{4})[-/.] ?(\d\d?)[-/.] ?(\d\d?)\.?|(\d{4})(\d\d)(\d\d)")
YEAR_LAST = regex(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)")
NAMED_MONTH_FORMATS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
TIMESTAMP = regex(r"(.+?)[Tt ]\s*(\d\d?):(\d\d(?::\d\d(?:[.,]\d+)?)?)\s*(.*)")
DAY_HINT = "write it as YYYY-MM-DD"

UNITS = {
    **dict.fromkeys(("ms", "millisecond", "milliseconds"), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "week", "weeks"), 604800),
}
AMOUNT = r"\d{1,9}(?:\.\d+)?"
RANGE_BASES = {"ds": False, "fire-time": True}


def parse_day(value: str | date) -> date:
    text = str(plain(value)).strip()
    try:
        return date(*_day_parts(text))
    except ValueError:
        raise UsageError(f"{text!r} is not a date", hint=DAY_HINT) from None


def parse_moment(value: str | date) -> datetime:
    """A timestamp without an offset is in UTC, and a bare day is its midnight."""
    text = str(plain(value)).strip()
    match = TIMESTAMP.fullmatch(text)
    day, hour, rest, zone = match.groups() if match else (text, "0", "00", "")
    offset = "Z" if zone.upper() in ("Z", "UTC", "GMT") else zone
    try:
        moment = datetime.fromisoformat(f"{parse_day(day)}T{hour:0>2}:{rest}{offset}")
        moment = moment.replace(tzinfo=moment.tzinfo or UTC)
        moment.astimezone(UTC)  # This overflows if the offset leads out of the years 1 to 9999.
        return moment
    except (ValueError, OverflowError):
        hint = "write it as 2027-01-05T16:00:00+00:00, with a 24-hour time and a numeric offset"
        raise UsageError(f"{text!r} is not a timestamp", hint=hint) from None


def parse_duration(text: str) -> float:
    """Seconds, from `90`, `15m`, `1h 30m`, `2 days` or `01:30:00`."""
    words = text.strip().lower()
    if re.fullmatch(AMOUNT, words):
        return float(words)
    if clock := re.fullmatch(r"(\d{1,4}):([0-5]\d):([0-5]\d)", words):
        return float(int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3]))
    part = rf"({AMOUNT})\s*([a-z]+)\s*"
    parts = re.findall(part, words) if re.fullmatch(f"(?:{part})+", words) else []
    if not parts or any(unit not in UNITS for _, unit in parts):
        raise UsageError(f"{text!r} is not a duration", hint="write it as 30s, 15m, 1h30m or 2d")
    return sum(float(amount) * UNITS[unit] for amount, unit in parts)


def parse_when(
    date: str | date | None = None,
    on: str | date | None = None,
    now: str | date | None = None,
    manual: bool = False,
    conf: str | Mapping[str, Any] | None = None,
) -> When:
    """`date` is a `ds` if it is a bare day, and the logical date itself if it has a time."""
    if date is not None and on is not None:
        raise UsageError("'date' and 'on' both choose the run", hint="keep one")
    has_time = bool(TIMESTAMP.fullmatch(str(plain(date)).strip()))
    when = When(
        day=parse_day(date) if date is not None and not has_time else None,
        logical_date=parse_moment(date) if date is not None and has_time else None,
        on=None if on is None else parse_day(on),
        manual=manual,
        now=None if now is None else parse_moment(now),
        conf=None if conf is None else _parse_conf(conf),
    )
    return _unfrozen(when)


def parse_period(first: str | date, last: str | date, by: str = "ds") -> Period:
    if by not in RANGE_BASES:
        raise UsageError(f"cannot take a range by {by!r}", hint=f"use {' or '.join(RANGE_BASES)}")
    period = Period(parse_day(first), parse_day(last), RANGE_BASES[by])
    if period.last < period.first:
        raise UsageError(f"the range ends on {period.last}, before it starts on {period.first}")
    return _unfrozen(period)


def _unfrozen(value: T) -> T:
    """Replace freezegun's subclasses of dates with real ones, which can be sent to a worker."""
    return msgspec.convert(msgspec.to_builtins(value, enc_hook=plain), type(value))


def _day_parts(text: str) -> tuple[int, ...]:
    if match := YEAR_FIRST.fullmatch(text):
        return tuple(int(part) for part in match.groups() if part)
    if match := YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        if len(match[3]) < 4:
            raise UsageError(f"{text!r} is ambiguous: its year has two digits", hint=DAY_HINT)
        if first != second and max(first, second) <= 12:
            raise UsageError(f"{text!r} is ambiguous: the day or the month may come first", hint=DAY_HINT)
        return year, min(first, second), max(first, second)
    words = " ".join(re.split(r"[-\s,./]+", text))
    for spelling in NAMED_MONTH_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(words, spelling).timetuple()[:3]
    raise ValueError(text)


def _parse_conf(conf: str | Mapping[str, Any]) -> dict[str, Any]:
    try:
        value = json.loads(conf) if isinstance(conf, str) else plain(conf)
    except json.JSONDecodeError as error:
        raise UsageError(f"conf is not valid JSON: {error.msg} at character {error.pos + 1}") from None
    except (RecursionError, ValueError):
        raise UsageError("conf nests too deeply, or has too long a number") from None
    if not isinstance(value, dict):
        raise UsageError("conf must be a JSON object", hint='for example {"key": "value"}')
    return value
