"""Checks that what a statement names exists, where the statement changes no row.

A missing object is an error only if the catalog would surely hold it. Roles, functions and types are not
kept, and are taken to exist.
"""

from typing import NoReturn

from dagcheck.fakes.sql.embedded.catalog import Table
from dagcheck.fakes.sql.embedded.scope import SYSTEM_SCHEMAS, Context
from dagcheck.fakes.sql.outcomes import MissingTable, Rejected, Unsupported
from dagcheck.fakes.sql.pg_parser import Node, names, unwrap
from dagcheck.model.regex import regex

RELATIONS = ("OBJECT_TABLE", "OBJECT_VIEW", "OBJECT_MATVIEW")
PARTS_OF_TABLES = ("OBJECT_COLUMN", "OBJECT_TABCONSTRAINT", "OBJECT_TRIGGER", "OBJECT_POLICY", "OBJECT_RULE")
CHOSEN_BY_POSTGRES = regex(r"_(idx|p?key|excl|seq)\d*$")
# This entry of the catalog says that the database has schemas or relations which the catalog lacks.
UNLISTED = Table("(unlisted objects)", "")


def check(kind: str, node: Node, context: Context) -> None:
    if kind in ("CreateExtensionStmt", "CompositeTypeStmt"):
        context.catalog.put(UNLISTED)
    if not is_checked(context):
        return
    if kind == "GrantStmt":
        _check_grant(node, context)
    elif kind == "CommentStmt":
        _check_comment(node["objtype"], node["object"], context)
    elif kind == "LockStmt":
        for each in node["relations"]:
            _require_relation(_path(each["RangeVar"]), context)
    elif kind == "VacuumStmt":
        for each in (item["VacuumRelation"] for item in node.get("rels", [])):
            _require_relation(_path(each["relation"]), context, names(each.get("va_cols", [])))
    elif kind in ("AlterTableStmt", "ReindexStmt") and "relation" in node and "missing_ok" not in node:
        is_index = node.get("objtype") == "OBJECT_INDEX" or node.get("kind") == "REINDEX_OBJECT_INDEX"
        (_require_index if is_index else _require_relation)(_path(node["relation"]), context)


def is_checked(context: Context) -> bool:
    """A setup may be part of a dump, and name objects that the world leaves out or gives later as rows."""
    return context.is_postgres and not context.database.is_being_set_up


def lacks_schema(schema: str, context: Context) -> bool:
    """Whether it is a fact that there is no such schema."""
    if schema in ("", "public", *SYSTEM_SCHEMAS) or not _absence_is_fact(context):
        return False
    implied = [*map(str.casefold, context.database.spec.tables), *(each.name for each in context.catalog)]
    return not any(name.startswith(f"{schema}.") for name in implied)


def check_kind(table: Table, kind: str) -> None:
    actual = "OBJECT_MATVIEW" if table.materialized else "OBJECT_VIEW" if table.is_view else "OBJECT_TABLE"
    if actual != kind:
        raise Rejected("42809", f'"{table.short_name}" is not a {kind.removeprefix("OBJECT_").lower()}')


def owner_of_index(path: list[str], context: Context) -> Table | None:
    schema = context.qualified(path).rpartition(".")[0]
    is_searched = not context.is_postgres or (len(path) == 1 and context.database.has_search_path())
    tables = (table for table in context.catalog if is_searched or table.schema == schema)
    return next((t for t in tables if path[-1] in (*t.indexes, *(key.name for key in t.keys))), None)


def refuse_index(path: list[str], sqlstate: str, context: Context) -> NoReturn:
    """Refuse an index that the catalog lacks. A table that is given only as rows may have any index."""
    _require_schemas(path[-2:-1], context)
    if context.catalog.get(context.qualified(path)):
        raise Rejected("42809", f'"{path[-1]}" is not an index')
    if (
        _may_be_unlisted(context)
        or CHOSEN_BY_POSTGRES.search(path[-1])
        or any(t.guessed for t in context.catalog)
    ):
        raise Unsupported(f"whether the index {path[-1]} exists")
    raise Rejected(sqlstate, f'{"index" if sqlstate == "42704" else "relation"} "{path[-1]}" does not exist')


def _check_grant(node: Node, context: Context) -> None:
    if node["objtype"] == "OBJECT_SCHEMA" or node["targtype"] == "ACL_TARGET_ALL_IN_SCHEMA":
        _require_schemas(names(node["objects"]), context)
    elif node["objtype"] in ("OBJECT_TABLE", "OBJECT_SEQUENCE"):
        listed = [name for each in node.get("privileges", []) for name in each["AccessPriv"].get("cols", [])]
        for each in node["objects"]:
            _require_relation(_path(each["RangeVar"]), context, names(listed))


def _check_comment(kind: str, target: Node, context: Context) -> None:
    form, fields = unwrap(target)
    if kind == "OBJECT_SCHEMA":
        _require_schemas([fields["sval"]], context)
    if form != "List" or kind not in (*RELATIONS, *PARTS_OF_TABLES, "OBJECT_INDEX", "OBJECT_SEQUENCE"):
        return
    path = names(fields["items"])
    if kind == "OBJECT_INDEX":
        _require_index(path, context)
    elif kind not in PARTS_OF_TABLES:
        table = _require_relation(path, context)
        if table and not table.guessed:
            check_kind(table, kind)
    elif len(path) == 1:
        raise Rejected("42601", "column name must be qualified")
    else:
        table = _require_relation(path[:-1], context, path[-1:] if kind == "OBJECT_COLUMN" else None)
        constraints = (*table.keys, *table.checks, *table.references) if table else ()
        if kind != "OBJECT_COLUMN" and not any(name == path[-1] for name, *_ in constraints):
            raise Unsupported(f"whether {path[-2]} has {path[-1]}")


def _require_index(path: list[str], context: Context) -> None:
    if not owner_of_index(path, context):
        refuse_index(path, "42P01", context)


def _require_relation(path: list[str], context: Context, columns: list[str] | None = None) -> Table | None:
    """Give the table or view, or None for an index or a sequence, which may stand in a table's place."""
    name = context.qualified(path)
    if not context.catalog.get(name):
        if owner_of_index(path, context) or name in _sequences(context):
            return None
        _require_schemas(path[-2:-1], context)
    try:
        table = context.table(dict(zip(("relname", "schemaname", "catalogname"), path[::-1], strict=False)))
    except MissingTable:
        if context.catalog.get(UNLISTED.name) or CHOSEN_BY_POSTGRES.search(name):
            raise Unsupported(f"whether {name} exists") from None
        raise
    for column in columns if columns and not table.shapeless else ():
        if not context.has_column(table, column) and _may_have_more_columns(name, context):
            raise Unsupported(f"whether {name} has the column {column}")
        context.column(table, column)
    return table


def _may_have_more_columns(table: str, context: Context) -> bool:
    return not context.database.described or context.database.missed_change(table) is not None


def _sequences(context: Context) -> set[str]:
    serials = {f"{t.name}_{c.name}_seq".casefold() for t in context.catalog for c in t.columns if c.sequence}
    return serials | {t.name.removesuffix(" (sequence)") for t in context.catalog if not t.stored}


def _require_schemas(schemas: list[str], context: Context) -> None:
    for schema in schemas:
        if not schema.startswith("pg_") and lacks_schema(schema.casefold(), context):
            if _may_be_unlisted(context):
                raise Unsupported(f"whether the schema {schema} exists")
            raise Rejected("3F000", f'schema "{schema}" does not exist')


def _absence_is_fact(context: Context) -> bool:
    return context.database.complete and not context.database.sandbox.journal.opaque_upstream


def _may_be_unlisted(context: Context) -> bool:
    has_gaps = context.database.has_missed_changes() or context.catalog.get(UNLISTED.name) is not None
    return has_gaps or not _absence_is_fact(context)


def _path(relation: Node) -> list[str]:
    return [relation[part] for part in ("catalogname", "schemaname", "relname") if part in relation]
