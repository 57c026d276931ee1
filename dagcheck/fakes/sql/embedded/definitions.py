"""Runs the statements that create, empty and drop tables, views, indexes and schemas."""

from __future__ import annotations

from dataclasses import replace

from dagcheck.fakes.sql.embedded import collation, constraints, existence, integrity, queries, storage
from dagcheck.fakes.sql.embedded.catalog import Column, Key, Table
from dagcheck.fakes.sql.embedded.conversions import convert
from dagcheck.fakes.sql.embedded.scope import Context, Scope
from dagcheck.fakes.sql.embedded.sources import renamed
from dagcheck.fakes.sql.embedded.types import INT8, NUMERIC, Type
from dagcheck.fakes.sql.outcomes import Footprint, MissingTable, Rejected, Result, Unsupported
from dagcheck.fakes.sql.pg_parser import Node, names, only

# The bits of LIKE's options.
LIKE_CHECKS, LIKE_DEFAULTS, LIKE_INDEXES = 1 << 2, 1 << 3, 1 << 6


def create_table(node: Node, context: Context) -> Result:
    table = _new_table(node["relation"], node, context)
    if table is None:
        return Result()
    only(node, "relation tableElts oncommit if_not_exists options")
    columns, rules = [], []
    for element in node.get("tableElts", []):
        if "ColumnDef" in element:
            columns.append(constraints.column_of(element["ColumnDef"], context))
            rules += constraints.table_constraints(element["ColumnDef"])
        elif "TableLikeClause" in element:
            columns += _like(element["TableLikeClause"], rules, context)
        else:
            rules.append(element["Constraint"])
    table = replace(table, columns=tuple(columns), given_names=context.given_names, guessed=context.guessed)
    table = storage.create(table, context)
    for rule in sorted(rules, key=lambda rule: rule["contype"] == "CONSTR_FOREIGN"):
        table = constraints.add(rule, table, context)
    return Result()


def create_table_as(node: Node, context: Context) -> Result:
    into, materialized = node["into"], node.get("objtype") == "OBJECT_MATVIEW"
    table = _new_table(into["rel"], node | {"oncommit": into["onCommit"]}, context)
    if table is None:
        return Result()
    if "SelectStmt" not in node["query"] or (materialized and "skipData" in into):
        raise Unsupported("this way to create a table")
    select = node["query"]["SelectStmt"]
    table = _with_columns_of(select, into.get("colNames", []), table, context)
    if materialized:
        table = replace(table, query=select, materialized=True)
    else:
        table = replace(table, sources=frozenset())
    table = storage.create(table, context)
    return Result() if "skipData" in into else _fill(table, select, context)


def create_view(node: Node, context: Context) -> Result:
    existing = context.catalog.get(context.name_of(node["view"]))
    if existing and existing.is_view and "replace" in node:
        context.catalog.remove(existing)
    if view := _new_table(node["view"], {}, context):
        select = node["query"]["SelectStmt"]
        view = _with_columns_of(select, node.get("aliases", []), view, context)
        old, new = ([(c.name, c.type.kind) for c in each.columns] for each in (existing or view, view))
        if context.is_postgres and not (existing and existing.guessed) and new[: len(old)] != old:
            raise Rejected("42P16", "cannot drop, rename or retype the columns of a view")
        storage.create(replace(view, query=select), context)
    context.footprint.reads.clear()  # no row has been read
    return Result()


def refresh(node: Node, context: Context) -> Result:
    context.footprint.writes.add(context.name_of(node["relation"]))
    view = context.table(node["relation"])
    if view.query is None or not view.materialized or "skipData" in node:
        raise Unsupported("this REFRESH")
    context.write(f"DELETE FROM {view.stored}")
    context.footprint.emptied.add(view.name)
    _fill(view, view.query, context)
    return Result()


def create_index(node: Node, context: Context) -> Result:
    table = context.table(node["relation"])
    elements = [element["IndexElem"] for element in node["indexParams"]]
    columns = [context.column(table, each["name"]) for each in elements if "name" in each]
    name = node.get("idxname", f"{table.short_name}_{'_'.join(column.name for column in columns)}_idx")
    if name in (index for each in context.catalog for index in each.indexes if each.schema == table.schema):
        if "if_not_exists" in node or "idxname" not in node:
            return Result()
        raise Rejected("42P07", f'relation "{name}" already exists')
    table = replace(table, indexes=(*table.indexes, name))
    if "unique" in node:
        context.footprint.writes.add(table.name)
        if len(columns) < len(elements) or node.keys() & {"whereClause", "nulls_not_distinct"}:
            storage.save(table, context)  # A later statement may name the index.
            raise Unsupported("a partial or computed unique index")
        table = constraints.add_key(Key(name, tuple(column.stored for column in columns)), table, context)
    storage.save(table, context)
    return Result()


def create_schema(node: Node, context: Context) -> Result:
    if "schemaname" not in node or "schemaElts" in node:
        context.footprint.unbounded = True
        raise Unsupported("this CREATE SCHEMA")
    name = node["schemaname"].casefold()
    if context.catalog.get(f"{name}.") and "if_not_exists" not in node:
        raise Rejected("42P06", f'schema "{name}" already exists')
    context.catalog.put(Table(f"{name}.", ""))
    return Result()


def drop(node: Node, context: Context) -> Result:
    kind, cascades = node["removeType"], node["behavior"] == "DROP_CASCADE"
    if kind == "OBJECT_INDEX":
        return _drop_indexes(node, context)
    if kind == "OBJECT_SCHEMA" and cascades:
        schemas = {"" if name == "public" else name.casefold() for name in names(node["objects"])}
        tables = [table for table in context.catalog if table.schema in schemas]
    elif kind in existence.RELATIONS:
        wanted = [context.qualified(names(each["List"]["items"])) for each in node["objects"]]
        context.footprint.emptied.update(wanted)
        for name, written in zip(wanted, node["objects"], strict=True):
            if existing := context.catalog.get(name):
                existence.check_kind(existing, kind)
                context.require_spelling(existing, names(written["List"]["items"])[-1])
        tables = [table for name in wanted if (table := context.catalog.get(name))]
        if len(tables) < len(wanted) and "missing_ok" not in node:
            raise MissingTable(next(name for name in wanted if not context.catalog.get(name)))
    else:
        context.footprint.unbounded = cascades
        if cascades or kind == "OBJECT_SCHEMA":
            raise Unsupported("this DROP")
        return Result()
    for table in tables:
        _drop(table, tables, context, cascades=cascades)
    return Result()


def truncate(node: Node, context: Context) -> Result:
    context.footprint.writes.update(context.name_of(each["RangeVar"]) for each in node["relations"])
    tables = [context.target(each["RangeVar"]) for each in node["relations"]]
    for table in tables:  # the list grows as the statement cascades
        for child, _ in integrity.children_of(table, context):
            if child not in tables and node["behavior"] != "DROP_CASCADE":
                raise Rejected("0A000", "cannot truncate a table referenced in a foreign key constraint")
            if child not in tables:
                tables.append(child)
    for table in tables:
        context.write(f"DELETE FROM {table.stored}")
        context.footprint.emptied.add(table.name)
        for column in table.columns if "restart_seqs" in node or not context.is_postgres else ():
            if column.sequence:
                table = storage.change_column(
                    table, column._replace(sequence=storage.new_sequence(context)), context
                )
    return Result()


def views_on(table: Table, context: Context) -> list[Table]:
    return [view for view in context.catalog if table.name in view.sources]


def _new_table(relation: Node, node: Node, context: Context) -> Table | None:
    """Give the new table, or None if it exists already and the statement allows that."""
    name, temporary = context.name_of(relation), relation["relpersistence"] == "t"
    if existing := context.catalog.get(name, temporary=temporary):
        context.require_spelling(existing, relation["relname"])
        if "if_not_exists" in node:
            return None
        raise Rejected("42P07", f'relation "{relation["relname"]}" already exists')
    context.footprint.writes.add(name)
    context.footprint.emptied.add(name)
    if "if_not_exists" in node and not temporary:
        context.footprint.presumed_new.add(name)
    table = Table(
        name,
        "",
        spelling=relation["relname"],
        temporary=temporary,
        until_commit=node.get("oncommit") == "ONCOMMIT_DROP",
    )
    if node.get("oncommit") == "ONCOMMIT_DELETE_ROWS":
        raise Unsupported("ON COMMIT DELETE ROWS")
    if context.is_postgres and existence.lacks_schema(table.schema, context):
        raise Rejected("3F000", f'schema "{table.schema}" does not exist')
    return table


def _like(node: Node, rules: list[Node], context: Context) -> list[Column]:
    model, options = context.table(node["relation"]), node.get("options", 0)
    if (options & LIKE_CHECKS and model.checks) or model.shapeless:
        raise Unsupported("LIKE with this table")
    titles = {column.stored: {"String": {"sval": column.name}} for column in model.columns}
    for key in model.keys if options & LIKE_INDEXES else ():
        kind = "CONSTR_PRIMARY" if key.primary else "CONSTR_UNIQUE"
        rules.append({"contype": kind, "keys": [titles[column] for column in key.columns]})
    if options & LIKE_DEFAULTS:
        if any(column.generated_always for column in model.columns):
            raise Unsupported("LIKE with an identity")
        return list(model.columns)
    return [Column(column.name, column.type, "", column.required) for column in model.columns]


def _with_columns_of(select: Node, titles: list[Node], table: Table, context: Context) -> Table:
    inner = replace(context, footprint=Footprint())
    found = renamed(queries.query(select, Scope(inner)).values(""), titles)
    columns = tuple(Column(each.name, _column_type(each.type, inner), "") for each in found)
    sources = frozenset(inner.footprint.reads)
    return replace(
        table, columns=columns, given_names=inner.given_names, guessed=inner.guessed, sources=sources
    )


def _column_type(of: Type, context: Context) -> Type:
    """In Postgres, a column that is made from a calculated numeric takes later values of any scale."""
    if not context.is_postgres or of.kind != "numeric" or of.limit is not None:
        return of
    return INT8 if context.guessed and of.scale == 0 else NUMERIC


def _fill(table: Table, select: Node, context: Context) -> Result:
    rows = queries.query(select, Scope(context))
    cells = [
        convert(cell, column.type) for cell, column in zip(rows.values("new"), table.columns, strict=True)
    ]
    sql = f"INSERT INTO {table.stored} SELECT {queries.select_list(cells)} FROM ({rows.sql}) AS new"
    return Result(count=collation.write(sql, table, context)[0][0])


def _drop(table: Table, dropped: list[Table], context: Context, *, cascades: bool) -> None:
    if not context.catalog.get(table.name):
        return
    views = views_on(table, context) if context.is_postgres else []
    children = [child for child, _ in integrity.children_of(table, context)]
    if not cascades and {each.name for each in views + children} - {each.name for each in dropped}:
        raise Rejected("2BP01", f"cannot drop {table.short_name} because other objects depend on it")
    for child in children:
        kept = tuple(reference for reference in child.references if reference.parent != table.stored)
        storage.save(replace(child, references=kept), context)
    storage.drop(table, context)
    for view in views:
        _drop(view, dropped, context, cascades=True)


def _drop_indexes(node: Node, context: Context) -> Result:
    missing = []
    for path in (names(each["List"]["items"]) for each in node["objects"]):
        table = existence.owner_of_index(path, context)
        if table is None:
            missing.append(path)
        elif any(key.name == path[-1] for key in table.keys):
            context.footprint.writes.add(table.name)
            raise Unsupported("dropping a unique index")
        else:
            kept = tuple(name for name in table.indexes if name != path[-1])
            storage.save(replace(table, indexes=kept), context)
    if missing and "missing_ok" not in node and existence.is_checked(context):
        existence.refuse_index(missing[0], "42704", context)
    return Result()
