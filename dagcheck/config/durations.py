"""Reads how long tasks have taken, from past task instances as Airflow's API, CLI or database give them."""

import csv
import io
import json
import math
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from dagcheck.config.dates import parse_duration, parse_moment
from dagcheck.config.documents import TOO_COMPLEX, parse_document, read_text
from dagcheck.model.errors import UsageError
from dagcheck.model.location import Location
from dagcheck.model.regex import regex

Record = tuple[int, dict[str, Any]]  # a task instance's fields, and the line on which it starts

SEPARATORS = (",", ";", "\t", "|", " ")
NO_VALUE = frozenset({"", "none", "null", "\\n", "nan", "n/a"})
STATES = frozenset(
    {"success", "failed", "skipped", "upstream_failed", "none", "no_status", "removed", "scheduled", "queued"}
    | {"running", "restarting", "shutdown", "up_for_retry", "up_for_reschedule", "deferred", "sensing"}
    | {"awaiting_input"}
)
LONGEST = 365 * 86400  # seconds
# Airflow's CLI may print log lines before its JSON, and those start with a bracket too.
JSON_START = regex(r'^[ \t]*(?:\[\s*[{\]]|\{\s*")', re.MULTILINE)
NOT_A_ROW = regex(r"[-=+|\s]*|\(\d+ rows?\)")  # a table's rule, or the footer of psql
CLOCK = regex(r"(?:(\d+) days?,? )?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
# A number whose thousands are marked by a space, or by another sign than its decimals.
GROUPED = regex(r"\d{1,3}(?:(?P<mark>[,.'\s])\d{3})+(?:(?!(?P=mark))[.,]\d+|(?<![.,]\d{3}))")
NEEDED = "it needs dag_id, task_id, and either duration or start_date and end_date"


def read_durations(file: Path, percentile: float, megabytes: int) -> dict[str, dict[str, float]]:
    """Return a percentile of each task's successful durations, in seconds, by DAG id and task id."""
    samples: dict[str, dict[str, list[float]]] = {}
    for line, fields in _records(read_text(file, megabytes), file, megabytes):
        try:
            if (seconds := _seconds(fields)) is not None:
                dag_id, task_id = _required(fields, "dag_id"), _required(fields, "task_id")
                samples.setdefault(dag_id, {}).setdefault(task_id, []).append(seconds)
        except UsageError as error:
            raise UsageError(error.message, Location(str(file), line), error.hint) from None
    if not samples:
        raise UsageError("the file has no task instance that succeeded", Location(str(file)), NEEDED)
    return {
        dag_id: {task_id: _percentile(seconds, percentile) for task_id, seconds in tasks.items()}
        for dag_id, tasks in samples.items()
    }


def _percentile(values: list[float], percentile: float) -> float:
    """Interpolate between the two nearest values, as a spreadsheet does."""
    values.sort()
    rank = (len(values) - 1) * percentile / 100
    below, above = values[math.floor(rank)], values[math.ceil(rank)]
    return round(below + (above - below) * (rank % 1), 3)


def _records(text: str, file: Path, megabytes: int) -> Iterator[Record]:
    if file.suffix.lower() in (".yml", ".yaml"):
        document = parse_document(text, file, megabytes)
        listed = document.value.get("task_instances") if isinstance(document.value, dict) else document
        for node in listed.items() if listed and listed.value else ():
            yield node.line, {_column(name): field.typed for name, field in node.entries().items()}
    elif file.suffix.lower() not in (".csv", ".tsv") and (start := JSON_START.search(text)):
        yield from _json_records(text, start.start(), file)
    else:
        yield from _table_records(text, file)


def _json_records(text: str, position: int, file: Path) -> Iterator[Record]:
    """Read any number of documents in a row, such as the pages of the REST API."""
    decoder, line, counted = json.JSONDecoder(), 1, 0
    task_keys = re.compile(r'"task[_ ]?id"\s*:', re.IGNORECASE)
    while start := re.compile(r"\S").search(text, position):
        try:
            document, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise UsageError(f"invalid JSON: {error.msg}", Location(str(file), error.lineno)) from None
        except (RecursionError, ValueError):
            raise UsageError(TOO_COMPLEX, Location(str(file))) from None
        listed = document.get("task_instances", [document]) if isinstance(document, dict) else document
        places = (found.start() for found in task_keys.finditer(text, start.start(), position))
        for record in listed if isinstance(listed, list) else [listed]:
            place = next(places, max(start.start(), counted))
            line, counted = line + text.count("\n", counted, place), place
            if not isinstance(record, dict):
                raise UsageError("a task instance must be a JSON object", Location(str(file), line))
            yield line, {_column(name): value for name, value in record.items()}


def _table_records(text: str, file: Path) -> Iterator[Record]:
    lines = text.split("\n")
    start, separator, header = _header(lines, file)
    reader = csv.reader(io.StringIO("\n".join(lines[start:])), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if NOT_A_ROW.fullmatch(" ".join(cells).strip()) or list(map(_column, cells)) == header:
                continue
            line = start + reader.line_num
            # The CLI's plain format leaves out the empty cells at the end of a row.
            if any(map(str.strip, cells[len(header) :])) or len(cells) <= header.index("task_id"):
                message = f"this row has {len(cells)} value(s) for {len(header)} columns"
                raise UsageError(message, Location(str(file), line), "quote values that hold the separator")
            yield line, dict.fromkeys(header) | dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise UsageError(f"this is not CSV: {error}", Location(str(file), start + reader.line_num)) from None


def _header(lines: list[str], file: Path) -> tuple[int, str, list[str]]:
    """Find the row of column names below any title. Return its index, the separator and the names."""
    for index, line in enumerate(lines[:100]):
        for separator in SEPARATORS:
            names = [_column(cell) for cell in line.split(separator) if cell or separator != " "]
            if {"dag_id", "task_id"} <= set(names):
                if "duration" not in names and not {"start_date", "end_date"} <= set(names):
                    raise UsageError("no column gives the durations", Location(str(file), index + 1), NEEDED)
                if twice := [name for name in ("dag_id", "task_id", "duration") if names.count(name) > 1]:
                    raise UsageError(f"two columns are named {twice[0]!r}", Location(str(file), index + 1))
                return index, separator, names
    raise UsageError("the file has no header with dag_id and task_id", Location(str(file)), NEEDED)


def _column(name: str) -> str:
    """Spell a column's name as the database does: `Dag Id` and `dagId` are both `dag_id`."""
    letters = re.sub(r"[^a-z]|\((?:s|sec|seconds)\)", "", name.lower())
    return re.sub(r"^(dag|task|start|end)(id|date)$", r"\1_\2", letters)


def _value(fields: dict[str, Any], name: str) -> str | None:
    text = str(fields.get(name)).strip()
    return None if text.lower() in NO_VALUE else text


def _required(fields: dict[str, Any], name: str) -> str:
    if text := str(fields.get(name) or "").strip():
        return text
    raise UsageError(f"this task instance has no {name}", hint=NEEDED)


def _seconds(fields: dict[str, Any]) -> float | None:
    """Return how long an instance took, or None if it did not succeed or has no times."""
    if "state" in fields and not _has_succeeded(_value(fields, "state") or "none"):
        return None
    start, end = _value(fields, "start_date"), _value(fields, "end_date")
    if duration := _value(fields, "duration"):
        seconds = _parse_seconds(duration)
    elif start and end:
        seconds = (_parse_time(end) - _parse_time(start)).total_seconds()
    else:
        return None
    if not 0 <= seconds <= LONGEST:
        raise UsageError(
            f"this task instance {'ends before it starts' if seconds < 0 else 'takes over a year'}"
        )
    return seconds


def _has_succeeded(state: str) -> bool:
    if state.lower() not in STATES:
        raise UsageError(f"{state!r} is no state of a task", hint="those that count have the state `success`")
    return state.lower() == "success"


def _parse_time(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)  # many times faster, and right for nearly every file
    except ValueError:
        return parse_moment(text)
    return moment if moment.tzinfo else parse_moment(text)


def _parse_seconds(text: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        hint = "write numbers as 1234.5"
        raise UsageError(f"{text!r} is ambiguous: its comma may mark thousands or decimals", hint=hint)
    if grouped := GROUPED.fullmatch(text):
        text = text.replace(grouped["mark"], "")
    if re.fullmatch(r"-?\d+([.,]\d*)?(e[-+]?\d{1,2})?", text, re.IGNORECASE):
        return float(text.replace(",", "."))
    if clock := CLOCK.fullmatch(text):
        return int(clock[1] or 0) * 86400 + int(clock[2]) * 3600 + int(clock[3]) * 60 + float(clock[4])
    return parse_duration(text)
