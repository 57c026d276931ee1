"""Brings rows out of DuckDB as the Python values that psycopg gives."""

import json
from collections.abc import Callable
from datetime import UTC
from decimal import Decimal
from typing import Any

from dagcheck.fakes.sql.embedded.scope import Context
from dagcheck.fakes.sql.embedded.types import KINDS, Expr, Type
from dagcheck.fakes.sql.outcomes import Description, Result

Reader = Callable[[Any], Any]

ARRAY_OID = 2277
# A driver counts a year of an interval as 365 days, and reads a `real` from its shortest text.
EXPORTS = {"interval": "{0} + to_days(CAST(5 * year({0}) AS INTEGER))", "float4": "CAST({0} AS VARCHAR)"}
READERS: dict[str, Reader] = {
    "float4": float,
    "timestamptz": lambda moment: moment.replace(tzinfo=UTC),
    "json": json.loads,
    "jsonb": json.loads,
    "uuid": str,
}


def exported(columns: list[Expr]) -> list[Expr]:
    return [each._replace(sql=EXPORTS.get(each.type.kind, "{0}").format(each.sql)) for each in columns]


def result_of(rows: list[tuple[Any, ...]], columns: list[Expr], context: Context) -> Result:
    readers = [_reader(column.type, context) for column in columns]
    for column in columns:
        context.note_type(column.type)
        if column.type.varies and rows and not (context.is_postgres or context.guessed):
            context.mark("the decimals of a quotient, which each database chooses in its own way")
    if any(readers):
        rows = [tuple(map(_read, readers, row)) for row in rows]
    return Result([describe(column.name, column.type) for column in columns], rows, len(rows))


def describe(name: str, of: Type) -> Description:
    return Description(name, ARRAY_OID if of.array else KINDS[of.name].oid)


def _read(reader: Reader | None, cell: Any) -> Any:
    return cell if reader is None or cell is None else reader(cell)


def _reader(of: Type, context: Context) -> Reader | None:
    if of.array:
        reader = _reader(of.element, context)
        return reader and (lambda items: [_read(reader, item) for item in items])
    if of.name != "numeric":
        return READERS.get(of.name) if context.is_postgres or not of.name.startswith("json") else None
    # The world's rows held plain numbers, and the other databases' integers are wide enough for any sum.
    if of.scale == 0 and (context.guessed or not context.is_postgres):
        return int
    if context.guessed:
        return float
    return Decimal if of.varies else None
