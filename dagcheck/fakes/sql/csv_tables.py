"""Reads a table from CSV text as people and spreadsheets save it."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

from dagcheck.fakes.sql.table_data import Row, TableData
from dagcheck.model.errors import UsageError
from dagcheck.model.location import Location
from dagcheck.model.regex import regex

SEPARATORS = ",;\t|"
NULLS = frozenset({"", "NULL", "null", "\\N"})
UNIT = regex(r"\(.*\)|\[.*\]|[-%#$€£¥₩]?")
NUMBER = regex(r"[-+]?[\d.,' ]*\d")
NO_VALUE = regex(r"n/?a|nan|none|null|unknown|\\N|-+|\?|", re.I)
TOTAL = regex(r"((grand|sub) ?)?(total|sum)s?:?", re.I)
SAMPLE_ROWS = 50


def read_csv(text: str, file: str) -> TableData:
    separator = max(SEPARATORS, key=lambda candidate: _regularity(text, candidate))
    records = _records(text, separator, file)
    if not records:
        raise UsageError("this file is empty", Location(file), "a table's file starts with the column names")
    start = _header_index([cells for _, cells in records[:SAMPLE_ROWS]])
    (header_line, header), body = records[start], records[start + 1 :]
    if all(name.startswith(" ") for name in header[1:]):  # typed with a space after each separator
        body = _records(text, separator, file, skipinitialspace=True)[start + 1 :]
    body = [record for record in body if record[1] != header]  # exports joined end to end repeat it
    names = _column_names(header, Location(file, header_line))
    rows = [_row(cells, header, names, file, line) for line, cells in body]
    _refuse_remarks(body, file)
    return TableData(list(names.values()), rows, file, [line for line, _ in body])


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """Count the first rows that have the same number of columns, and give that number too."""
    try:
        sample = list(
            islice(csv.reader(io.StringIO(text[:65536], newline=""), delimiter=separator), SAMPLE_ROWS)
        )
    except csv.Error:
        return 0, 0
    widths = Counter(len(cells) for cells in sample if len(cells) > 1)
    return max(((count, width) for width, count in widths.items() if count * 3 > len(sample)), default=(0, 0))


def _records(text: str, separator: str, file: str, **options: Any) -> list[tuple[int, list[str]]]:
    """Give each row that is not blank, with its line."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, strict=True, **options)
    try:
        return [(reader.line_num, cells) for cells in reader if "".join(cells).strip()]
    except csv.Error as error:
        raise UsageError(f"this is not CSV: {error}", Location(file, reader.line_num)) from None


def _header_index(sample: list[list[str]]) -> int:
    """Titles above the header have one cell, or far fewer than the rows below."""
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in sample]
    return next(index for index, count in enumerate(filled) if count * 2 > max(filled))


def _refuse_remarks(body: list[tuple[int, list[str]]], file: str) -> None:
    """A spreadsheet's units below the header and its totals at the end would count as rows."""
    for line, cells in body[:1]:
        if len(cells) > 1 and _are_units(cells, [row for _, row in body[1:SAMPLE_ROWS]]):
            raise UsageError("this row looks like units, not data", Location(file, line), "remove it")
    for line, cells in body[1:][-1:]:
        if TOTAL.fullmatch(cells[0].strip()) and not all(cells):
            raise UsageError("this row looks like totals, not data", Location(file, line), "remove it")


def _are_units(cells: list[str], rows_below: list[list[str]]) -> bool:
    """A unit is in brackets, is a sign such as `$`, or is a word above a column of numbers."""
    columns = [[row[index].strip() for row in rows_below if index < len(row)] for index in range(len(cells))]
    labels = [(cell.strip(), column) for cell, column in zip(cells, columns, strict=True)]
    return not all(NO_VALUE.fullmatch(label) for label, _ in labels) and all(
        UNIT.fullmatch(label) or _labels_numbers(label, column) for label, column in labels
    )


def _labels_numbers(label: str, column: list[str]) -> bool:
    values = [value for value in column if value not in NULLS]
    is_word = not NUMBER.fullmatch(label) and not NO_VALUE.fullmatch(label)
    return is_word and len(values) > 1 and all(map(NUMBER.fullmatch, values))


def _column_names(header: list[str], location: Location) -> dict[int, str]:
    names = {index: name.strip() for index, name in enumerate(header) if name.strip()}
    repeated = [name for name, count in Counter(map(str.casefold, names.values())).items() if count > 1]
    if repeated:
        raise UsageError(f"two columns are named {repeated[0]!r}", location)
    return names


def _row(cells: list[str], header: list[str], names: dict[int, str], file: str, line: int) -> Row:
    if len(cells) != len(names):
        beyond = any(cell.strip() for cell in cells[max(names) + 1 :])
        if beyond or len(cells) <= max(names):
            hint = "quote values that hold the separator, and leave out totals and notes"
            message = f"this row has {len(cells)} value(s) for {len(header)} column(s)"
            raise UsageError(message, Location(file, line), hint)
    return [None if cells[index] in NULLS else cells[index] for index in names]
