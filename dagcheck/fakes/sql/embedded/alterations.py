"""Runs ALTER TABLE."""

from dataclasses import replace

from dagcheck.fakes.sql.embedded import assignment, collation, constraints, existence, storage
from dagcheck.fakes.sql.embedded.catalog import Column, Table
from dagcheck.fakes.sql.embedded.conversions import within_limit
from dagcheck.fakes.sql.embedded.definitions import views_on
from dagcheck.fakes.sql.embedded.expressions import value
from dagcheck.fakes.sql.embedded.scope import Context, Scope
from dagcheck.fakes.sql.embedded.types import type_named
from dagcheck.fakes.sql.outcomes import Rejected, Result, Unsupported
from dagcheck.fakes.sql.pg_parser import Node

WITHOUT_EFFECT = (
    "AT_ChangeOwner",
    "AT_SetRelOptions",
    "AT_SetLogged",
    "AT_SetUnLogged",
    "AT_ReplicaIdentity",
)


def alter_table(node: Node, context: Context) -> Result:
    commands = [item["AlterTableCmd"] for item in node["cmds"]]
    commands = [command for command in commands if command["subtype"] not in WITHOUT_EFFECT]
    if not commands:
        existence.check("AlterTableStmt", node, context)
    elif not _is_absent(node, context):
        table = context.target(node["relation"])
        for command in commands:
            table = _alter(command, table, context)
    return Result()


def rename(node: Node, context: Context) -> Result:
    if node["renameType"] not in ("OBJECT_TABLE", "OBJECT_COLUMN"):
        context.footprint.unbounded = True
        raise Unsupported("this RENAME")
    if _is_absent(node, context):
        return Result()
    new_name = context.name_of(node["relation"] | {"relname": node["newname"]})
    if node["renameType"] == "OBJECT_TABLE":
        context.footprint.writes.add(new_name)
    table = _without_views(context.target(node["relation"]), context)
    if node["renameType"] == "OBJECT_COLUMN":
        column = context.column(table, node["subname"])
        storage.change_column(table, column._replace(name=node["newname"]), context)
    elif context.catalog.get(new_name):
        raise Rejected("42P07", f'relation "{node["newname"]}" already exists')
    else:
        context.footprint.reads.add(table.name)  # uncertainty about its rows goes with it
        context.footprint.emptied.add(new_name)
        context.catalog.remove(table)
        context.catalog.put(replace(table, name=new_name, spelling=node["newname"]))
    return Result()


def _is_absent(node: Node, context: Context) -> bool:
    """Whether IF EXISTS is known to find no table."""
    exists = context.catalog.get(context.name_of(node["relation"]))
    return "missing_ok" in node and not exists and context.database.described


def _alter(command: Node, table: Table, context: Context) -> Table:
    action, name = command["subtype"].removeprefix("AT_"), command.get("name", "")
    if action == "AddColumn":
        return _add_column(command, table, context)
    if action == "AddConstraint":
        return constraints.add(command["def"]["Constraint"], table, context)
    if action == "DropConstraint":
        return _drop_constraint(name, table, context)
    if action == "DropColumn" and "missing_ok" in command and not context.has_column(table, name):
        return table
    if not name:
        raise Unsupported(f"ALTER TABLE with {action}")
    return _alter_column(action, command, context.column(table, name), table, context)


def _alter_column(action: str, command: Node, column: Column, table: Table, context: Context) -> Table:
    match action:
        case "SetNotNull":
            return constraints.require(column, table, context)
        case "DropNotNull":
            return storage.change_column(table, column._replace(required=False), context)
        case "ColumnDefault":
            return storage.change_column(
                table, constraints.with_default(column, command.get("def"), context), context
            )
        case "DropColumn":
            _refuse_if_constrained(column, table, context)
            context.write(f"ALTER TABLE {table.stored} DROP COLUMN {column.stored}")
            return storage.save(
                replace(table, columns=tuple(c for c in table.columns if c != column)), context
            )
        case "AlterColumnType":
            return _change_type(command["def"]["ColumnDef"], column, table, context)
    raise Unsupported(f"ALTER TABLE with {action}")


def _add_column(command: Node, table: Table, context: Context) -> Table:
    definition = command["def"]["ColumnDef"]
    if context.has_column(table, definition["colname"]):
        if "missing_ok" in command:
            return table
        raise Rejected(
            "42701", f'column "{definition["colname"]}" of relation "{table.short_name}" already exists'
        )
    column = constraints.column_of(definition, context)
    table = storage.add_column(table, column, context, assignment.default(column, context).sql)
    if column.required:
        table = constraints.require(table.columns[-1], table, context)
    for constraint in constraints.table_constraints(definition):
        table = constraints.add(constraint, table, context)
    return table


def _change_type(definition: Node, column: Column, table: Table, context: Context) -> Table:
    _refuse_if_constrained(column, table, context)
    changed = column._replace(type=type_named(definition["typeName"]))
    scope = Scope(context).with_table(table, table.short_name, "")
    source = (
        value(definition["raw_default"], scope)
        if "raw_default" in definition
        else scope.column([column.name])
    )
    using = within_limit(assignment.converted(source, changed, table, context)).sql
    collation.read(f"SELECT {using}, * FROM {table.stored}", context)  # Only to try the other locale.
    context.write(
        f"ALTER TABLE {table.stored} ALTER COLUMN {column.stored} TYPE {changed.type.stored} USING {using}"
    )
    return storage.change_column(table, changed, context)


def _drop_constraint(name: str, table: Table, context: Context) -> Table:
    checks = tuple(check for check in table.checks if check.name != name)
    references = tuple(reference for reference in table.references if reference.name != name)
    if (checks, references) == (table.checks, table.references):
        raise Unsupported(f"dropping the constraint {name}")
    return storage.save(replace(table, checks=checks, references=references), context)


def _refuse_if_constrained(column: Column, table: Table, context: Context) -> None:
    used = [stored for key in table.keys for stored in key.columns]
    used += [stored for reference in table.references for stored in reference.columns]
    if column.stored in used or any(column.stored in check.condition for check in table.checks):
        raise Unsupported("a change to a column that has constraints")
    _without_views(table, context)


def _without_views(table: Table, context: Context) -> Table:
    if views := views_on(table, context):
        context.footprint.writes.update(view.name for view in views)
        raise Unsupported("a change to a table that a view reads")
    return table
