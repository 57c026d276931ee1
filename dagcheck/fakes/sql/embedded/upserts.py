"""Translates ON CONFLICT, and makes the checks that DuckDB leaves out."""

from dataclasses import replace
from typing import NamedTuple

from dagcheck.fakes.sql.embedded import assignment, integrity, queries
from dagcheck.fakes.sql.embedded.catalog import Table
from dagcheck.fakes.sql.embedded.scope import Context, Scope
from dagcheck.fakes.sql.embedded.types import Expr
from dagcheck.fakes.sql.outcomes import Guessed, Rejected, Unsupported
from dagcheck.fakes.sql.pg_parser import Node, only


class Incoming(NamedTuple):
    source: str  # an item for FROM
    cells: dict[str, Expr]  # by the stored name of the column that each goes to


def on_conflict(conflict: Node, incoming: Incoming, table: Table, scope: Scope) -> str:
    key, updates = _key(conflict, table, scope.context), conflict["action"] == "ONCONFLICT_UPDATE"
    if updates and not key:
        raise Rejected("42601", "ON CONFLICT DO UPDATE requires inference specification or constraint name")
    target, action = f" ({', '.join(key)})" if key else "", "NOTHING"
    if updates:
        scope = replace(scope.with_table(table, "excluded", "excluded"), ctes={})
        changes = assignment.assignments(conflict["targetList"], table, scope)
        action = f"UPDATE SET {changes}{queries.where(conflict, scope)}"
    if "nextval(" in incoming.source:  # looking at the rows would use up ids
        raise Unsupported("an upsert with DEFAULT for a serial")
    _check_proposed_rows(incoming, table, scope.context)
    for columns in [key] if key else [each.columns for each in table.keys]:
        _check_duplicates(columns, incoming, scope.context, updates=updates)
    return f" ON CONFLICT{target} DO {action}" if table.keys else ""


def _key(conflict: Node, table: Table, context: Context) -> tuple[str, ...]:
    if table.guessed:
        raise Guessed(f"the keys of {table.name} are not known")
    target = conflict.get("infer", {})
    only(target, "indexElems conname")
    if not target:
        return ()
    elements = [element["IndexElem"] for element in target.get("indexElems", [])]
    if any("name" not in element for element in elements):
        raise Unsupported("ON CONFLICT with an expression")
    named = {context.column(table, element["name"]).stored for element in elements}
    for key in table.keys:
        if set(key.columns) == named or key.name == target.get("conname"):
            return key.columns
    if "conname" in target:
        raise Unsupported(f"the constraint {target['conname']}")
    message = "there is no unique or exclusion constraint matching the ON CONFLICT specification"
    raise Rejected("42P10", message)


def _check_proposed_rows(incoming: Incoming, table: Table, context: Context) -> None:
    """Postgres applies CHECK even to a row that then gives way to an existing one."""
    if table.checks:
        plain = [column._replace(sequence=None, required=False) for column in table.columns]
        names, cells = assignment.whole_row(incoming.cells, replace(table, columns=tuple(plain)), context)
        proposed = f"(SELECT {cells} FROM {incoming.source}) AS proposed({names})"
        integrity.check_rows(replace(table, stored=proposed), context)


def _check_duplicates(key: tuple[str, ...], incoming: Incoming, context: Context, *, updates: bool) -> None:
    """Refuse incoming rows that share a key, as Postgres does. DuckDB would quietly keep one of them."""
    cells = ", ".join(incoming.cells[column].sql for column in key if column in incoming.cells)
    if not cells:
        return
    duplicates = context.read(f"SELECT {cells} FROM {incoming.source} GROUP BY ALL HAVING count(*) > 1")
    if any(None in duplicate for duplicate in duplicates) or (
        duplicates and not incoming.cells.keys() >= set(key)
    ):
        raise Unsupported("incoming rows whose keys are partly missing")
    if duplicates and updates:
        raise Rejected("21000", "ON CONFLICT DO UPDATE command cannot affect row a second time")
