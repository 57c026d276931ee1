"""Runs INSERT, UPDATE, DELETE and MERGE."""

from __future__ import annotations

import re

from dagcheck.fakes.sql.embedded import assignment, collation, integrity, queries, storage, upserts
from dagcheck.fakes.sql.embedded.catalog import Column, Table
from dagcheck.fakes.sql.embedded.expressions import condition, values
from dagcheck.fakes.sql.embedded.results import exported, result_of
from dagcheck.fakes.sql.embedded.scope import Context, Query, Scope
from dagcheck.fakes.sql.embedded.sources import from_clause, source
from dagcheck.fakes.sql.embedded.types import TEXT, UNKNOWN, Expr, Type
from dagcheck.fakes.sql.outcomes import Guessed, Rejected, Result, Unsupported
from dagcheck.fakes.sql.pg_parser import Node, only
from dagcheck.fakes.sql.table_data import TableData

RETURNING = "returningList returningClause"  # Postgres 18's parser renamed it
MATCHES = {
    "MERGE_WHEN_MATCHED": "MATCHED",
    "MERGE_WHEN_NOT_MATCHED_BY_TARGET": "NOT MATCHED",
    "MERGE_WHEN_NOT_MATCHED_BY_SOURCE": "NOT MATCHED BY SOURCE",
}


def insert(node: Node, context: Context) -> Result:
    table = context.target(node["relation"])
    only(node, f"relation cols selectStmt onConflictClause withClause override {RETURNING}")
    prefix, scope = queries.with_clause(node, Scope(context))
    select = node.get("selectStmt", {}).get("SelectStmt")
    if table.shapeless and select:
        table = _shaped_by(node, select, table, scope)
    columns = assignment.named_columns(node.get("cols", []), table, context) or list(table.columns)
    if node["override"] == "OVERRIDING_SYSTEM_VALUE":
        columns = [column._replace(generated_always=False) for column in columns]
    rows = (
        _rows_to_insert(select, columns, table, scope, listed="cols" in node)
        if select
        else Query("SELECT 1", [])
    )
    alias = context.alias()
    provided = {column.stored: cell for column, cell in zip(columns, rows.values(alias), strict=False)}
    names, cells = assignment.whole_row(provided, table, context)
    incoming, own = f"({prefix}{rows.sql}) AS {alias}", context.alias()
    sql = f"INSERT INTO {table.stored} AS {own} ({names}) SELECT {cells} FROM {incoming}"
    if conflict := node.get("onConflictClause"):
        target = scope.with_table(table, _name(node), own)
        sql += upserts.on_conflict(conflict, upserts.Incoming(incoming, provided), table, target)
    return _change(sql, node, table, context)


def update(node: Node, context: Context) -> Result:
    table, own = context.target(node["relation"]), context.alias()
    only(node, f"relation targetList whereClause fromClause withClause {RETURNING}")
    if table.shapeless and not table.columns:
        return Result(count=0)
    prefix, scope = queries.with_clause(node, Scope(context))
    sources, scope = from_clause(node.get("fromClause", []), scope.with_table(table, _name(node), own))
    changes = assignment.assignments(node["targetList"], table, scope)
    sql = f"{prefix}UPDATE {table.stored} AS {own} SET {changes}" + f" FROM {sources}" * bool(sources)
    where = queries.where(node, scope)
    if not sources:
        return _change(sql + where, node, table, context)
    # DuckDB counts a row once for each of its matches.
    matched = context.read(
        f"{prefix}SELECT count(DISTINCT {own}.rowid) FROM {table.stored} AS {own}, {sources}{where}"
    )
    _change(sql + where, node, table, context)
    return Result(count=matched[0][0])


def delete(node: Node, context: Context) -> Result:
    table, own = context.target(node["relation"]), context.alias()
    only(node, f"relation usingClause whereClause withClause {RETURNING}")
    prefix, scope = queries.with_clause(node, Scope(context))
    sources, scope = from_clause(node.get("usingClause", []), scope.with_table(table, _name(node), own))
    sql = f"{prefix}DELETE FROM {table.stored} AS {own}" + f" USING {sources}" * bool(sources)
    if "whereClause" not in node and not sources:
        context.footprint.emptied.add(table.name)
    return _change(sql + queries.where(node, scope), node, table, context, deleting=True)


def merge(node: Node, context: Context) -> Result:
    table, own = context.target(node["relation"]), context.alias()
    only(node, "relation sourceRelation joinCondition mergeWhenClauses withClause")
    if integrity.children_of(table, context):
        raise Unsupported("MERGE into a table that others refer to")
    prefix, scope = queries.with_clause(node, Scope(context))
    incoming, theirs = source(node["sourceRelation"], scope)
    both = scope.with_table(table, _name(node), own).joined(theirs)
    clauses = [
        _merge_clause(clause, table, theirs if clause["matchKind"].endswith("BY_TARGET") else both)
        for clause in (item["MergeWhenClause"] for item in node["mergeWhenClauses"])
    ]
    target, match = f"{table.stored} AS {own}", condition(node["joinCondition"], both)
    if any(re.match(r"WHEN MATCHED .*THEN (UPDATE|DELETE)", clause, re.S) for clause in clauses):
        twice = f"FROM {target}, {incoming} WHERE {match} GROUP BY {own}.rowid HAVING count(*) > 1"
        if context.read(f"{prefix}SELECT 1 {twice}"):
            if any(clause.startswith("WHEN MATCHED AND") for clause in clauses):
                raise Unsupported("MERGE with several source rows for one target row")
            raise Rejected("21000", "MERGE command cannot affect row a second time")
    sql = f"{prefix}MERGE INTO {target} USING {incoming} ON {match}"
    return _change(" ".join([sql, *clauses]), node, table, context)


def _merge_clause(clause: Node, table: Table, scope: Scope) -> str:
    test = f" AND {condition(clause['condition'], scope)}" if "condition" in clause else ""
    action, targets = clause["commandType"].removeprefix("CMD_"), clause.get("targetList", [])
    if action == "UPDATE":
        action = f"UPDATE SET {assignment.assignments(targets, table, scope)}"
    elif action == "INSERT":
        columns = assignment.named_columns(targets, table, scope.context) or list(table.columns)
        cells = clause.get("values", [])
        _check_width(len(cells), columns, listed=bool(targets))
        pairs = zip(columns, cells, strict=False)
        provided = {column.stored: assignment.given(cell, column, table, scope) for column, cell in pairs}
        action = "INSERT ({}) VALUES ({})".format(*assignment.whole_row(provided, table, scope.context))
    return f"WHEN {MATCHES[clause['matchKind']]}{test} THEN {'DO NOTHING' if action == 'NOTHING' else action}"


def _change(sql: str, node: Node, table: Table, context: Context, *, deleting: bool = False) -> Result:
    targets = node.get("returningList") or node.get("returningClause", {}).get("exprs", [])
    if targets and node.keys() & {"fromClause", "usingClause"}:
        raise Unsupported("RETURNING with other tables")
    columns = queries.outputs(targets, Scope(context).with_table(table, _name(node), ""))
    if targets:
        context.footprint.reads.add(table.name)
        sql += f" RETURNING {queries.select_list(exported(columns))}"
    with integrity.enforced(table, context, deleting=deleting):
        rows = collation.write(sql, table, context)
    return result_of(rows, columns, context) if targets else Result(count=rows[0][0])


def _name(node: Node) -> str:
    return str(node["relation"].get("alias", {}).get("aliasname", node["relation"]["relname"]))


def _rows_to_insert(
    select: Node, columns: list[Column], table: Table, scope: Scope, *, listed: bool
) -> Query:
    """The incoming rows in the columns' types. Each cell of a plain VALUES is converted by itself."""
    alias = scope.context.alias()
    if "valuesLists" in select and select.keys().isdisjoint({"sortClause", "limitCount", "withClause"}):
        rows = []
        for cells in (row["List"]["items"] for row in select["valuesLists"]):
            _check_width(len(cells), columns, listed=listed)
            rows.append([assignment.given(*pair, table, scope) for pair in zip(cells, columns, strict=False)])
        if len(set(map(len, rows))) > 1:
            raise Rejected("42601", "VALUES lists must all be the same length")
        scope.context.constants.clear()  # DuckDB evaluates them all, and there may be thousands.
        return Query(queries.value_rows(rows, alias), rows[0])
    found = queries.query(select, scope)
    _check_width(len(found.columns), columns, listed=listed)
    for cell, column in zip(found.columns, columns, strict=False):
        if cell.sql in scope.context.constants:  # Converting it notes that it must fit the column.
            assignment.converted(cell, column, table, scope.context)
    pairs = zip(found.values(alias, keep_literals=True), columns, strict=False)
    cells = [assignment.converted(cell, column, table, scope.context) for cell, column in pairs]
    return Query(f"SELECT {queries.select_list(cells)} FROM ({found.sql}) AS {alias}", cells)


def _check_width(width: int, columns: list[Column], *, listed: bool) -> None:
    if width > len(columns):
        raise Rejected("42601", "INSERT has more expressions than target columns")
    if listed and width < len(columns):
        raise Rejected("42601", "INSERT has more target columns than expressions")


def _shaped_by(node: Node, select: Node, table: Table, scope: Scope) -> Table:
    """A table that the world gave without rows takes its columns from what is inserted."""
    if "cols" not in node:
        raise Guessed(f"the columns of {table.name} are not known")
    names = [target["ResTarget"]["name"] for target in node["cols"]]
    first = select | {"valuesLists": select["valuesLists"][:1]} if "valuesLists" in select else select
    cells = first["valuesLists"][0]["List"]["items"] if "valuesLists" in first else None
    found = values(cells, scope) if cells else queries.query(first, scope).columns
    for name, cell in zip(names, found, strict=False):
        if not table.find(name, any_case=True):
            table = storage.add_column(table, Column(name, _unlimited_type(cell), ""), scope.context)
    return table


def _unlimited_type(cell: Expr) -> Type:
    if cell.type != UNKNOWN:
        return Type(cell.type.name, array=cell.type.array)
    return Type(TableData.of_values([""], [[cell.text]], None).guess_types()[0]) if cell.text else TEXT
