"""Fills a statement's placeholders, in each of the DB-API's styles."""

import re
from collections.abc import Callable, Mapping, Sized
from typing import Any

from dagcheck.fakes.sql.dialects import POSTGRES, Dialect
from dagcheck.fakes.sql.errors import ProgrammingError
from dagcheck.fakes.sql.lexer import code_of
from dagcheck.fakes.sql.literals import Driver, literal
from dagcheck.model.regex import regex

# Like the drivers, this pays no heed to quotes and comments.
PERCENT = regex(r"%(?:\((?P<name>[^)]*)\))?(?P<format>.?)", re.S)
LENIENT_PERCENT = regex(r"%(?:\((?P<name>[^)]*)\))?(?P<format>s|%|d\b(?![-/ :]*%|'))")
MARKER = regex(r"\?|(?<![:\w\])@])[:@](?P<name>\w+)")


def are_given(parameters: object) -> bool:
    """Whether there are any parameters. They may be a row of a numpy array, which has no truth value."""
    return len(parameters) > 0 if isinstance(parameters, Sized) else bool(parameters)


def bind(sql: str, parameters: Any, dialect: Dialect, driver: Driver) -> str:
    # psycopg reads the `%` signs even for parameters that are empty.
    if parameters is None or not (dialect is POSTGRES or are_given(parameters)):
        return sql
    return fill(sql, parameters, dialect, lambda value: literal(value, dialect, driver))


def fill(sql: str, parameters: Any, dialect: Dialect, write: Callable[[Any], str]) -> str:
    """Write the parameters into the SQL. Only on Postgres is a stray `%` an error, as in psycopg2."""
    if dialect is POSTGRES:
        return _fill_percents(sql, PERCENT, parameters, write)
    code = code_of(sql, dialect)
    if re.search(r"%[(sd]", code) or not MARKER.search(code):
        return _fill_percents(sql, LENIENT_PERCENT, parameters, write)
    return _fill_markers(sql, code, parameters, write)


def _fill_percents(sql: str, pattern: re.Pattern[str], parameters: Any, write: Callable[[Any], str]) -> str:
    slots = [slot for slot in pattern.finditer(sql) if slot[0] != "%%"]
    named = {slot["name"] is not None for slot in slots}
    if len(named) > 1:
        raise ProgrammingError("argument formats can't be mixed")
    if pattern is LENIENT_PERCENT and not isinstance(parameters, Mapping | list | tuple):
        parameters = [parameters]
    if False in named and isinstance(parameters, Mapping):
        raise TypeError("dict is not a sequence")
    values = [parameters[slot["name"] or index] for index, slot in enumerate(slots)]
    if pattern is PERCENT and (bad := [slot["format"] for slot in slots if slot["format"] != "s"]):
        raise ValueError(f"unsupported format character {bad[0]!r}" if bad[0] else "incomplete format")
    if False in named and len(parameters) > len(slots):
        raise TypeError("not all arguments converted during string formatting")
    written = map(write, values)
    return pattern.sub(lambda slot: "%" if slot[0] == "%%" else next(written), sql)


def _fill_markers(sql: str, code: str, parameters: Any, write: Callable[[Any], str]) -> str:
    """Fill `?`, `:1`, `:name` and `@name`. A name without a parameter is a variable of the database."""
    pieces, position, taken = [], 0, 0
    for marker in MARKER.finditer(code):
        name = marker["name"]
        if name is None:
            value, taken = parameters[taken], taken + 1
        elif isinstance(parameters, Mapping) and name in parameters:
            value = parameters[name]
        elif name.isdigit():
            value = parameters[int(name) - 1]
        else:
            continue
        pieces += [sql[position : marker.start()], write(value)]
        position = marker.end()
    return "".join(pieces) + sql[position:]
