"""Sets of days: a country's holidays, or a file of dates."""

import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from dagcheck.config.dates import DAY_HINT, parse_day
from dagcheck.config.documents import STRUCTURED, read_document, read_text
from dagcheck.config.nodes import Node
from dagcheck.model.errors import UsageError
from dagcheck.model.location import Location
from dagcheck.model.regex import regex
from dagcheck.model.schedule import Period

COUNTRY = regex(r"([A-Za-z]{2,3})(?:-(\w+))?")
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE_CELL = regex(
    r"(?:^|(?<=[,;\t|]))[\s\"'-]*+"
    rf"(\d{{1,4}}[-/.] ?\d\d?[-/.] ?\d+|\d{{8}}\b|\d\d?[- ]{MONTH}[- ]\d+|{MONTH} \d\d?,? \d+)"
    r"(?:[T ]00:00(?::00(?:\.0+)?)?Z?)?",
    re.IGNORECASE,
)
PADDING = " \t,;|\"':"


def holidays_in(country_or_file: str | Path, period: Period) -> dict[date, str]:
    """Each day with its name. A country is an ISO code, with a subdivision if wanted: `KR`, `US-CA`."""
    code = COUNTRY.fullmatch(country_or_file) if isinstance(country_or_file, str) else None
    days = _public_holidays(code[1], code[2], period) if code else _named_days(Path(country_or_file))
    return {day: name for day, name in sorted(days.items()) if period.first <= day <= period.last}


def _public_holidays(country: str, subdivision: str | None, period: Period) -> dict[date, str]:
    import holidays

    years = range(period.first.year, period.last.year + 1)
    try:
        # Without a language, the names would follow the machine's locale.
        found = holidays.country_holidays(
            country.upper(), subdivision and subdivision.upper(), years, language="en_US"
        )
    except NotImplementedError as error:
        hint = "give an ISO code such as KR or US-CA, or a file of dates"
        raise UsageError(f"no holidays are known: {error}", hint=hint) from None
    return dict(found)


def _named_days(file: Path) -> dict[date, str]:
    structured = file.suffix.lower() in STRUCTURED
    days = {}
    for text, name, line in _in_tree(read_document(file)) if structured else _in_rows(file):
        try:
            days[parse_day(text)] = name or file.name
        except UsageError as error:
            raise UsageError(error.message, Location(str(file), line), error.hint) from None
    if not days:
        raise UsageError("the file holds no dates", Location(str(file)), DAY_HINT)
    return days


def _in_tree(node: Node) -> Iterator[tuple[str, str, int]]:
    """Yield each date with its name and its line. Dates may be values or keys, at any depth."""
    if isinstance(node.value, dict):
        for key, entry in node.value.items():
            if match := DATE_CELL.fullmatch(key):
                yield match[1], entry.typed, entry.line
            else:
                yield from _in_tree(entry)
    elif isinstance(node.value, list):
        for item in node.value:
            yield from _in_tree(item)
    elif match := DATE_CELL.match(node.typed):
        yield match[1], "", node.line


def _in_rows(file: Path) -> Iterator[tuple[str, str, int]]:
    """One date a row, in any column. Rows above the first date are a title or a header."""
    started = False
    for line, row in enumerate(read_text(file).split("\n"), start=1):
        if not row.strip(PADDING) or row.lstrip().startswith("#"):
            continue
        dates, name = DATE_CELL.findall(row), DATE_CELL.sub("", row).strip(PADDING)
        if started and not dates:
            raise UsageError("the row holds no date", Location(str(file), line), DAY_HINT)
        if len(dates) > 1 and (name or started):
            raise UsageError("the row holds more than one date", Location(str(file), line), "keep one a row")
        started = started or bool(dates)
        yield from ((text, name, line) for text in dates)
