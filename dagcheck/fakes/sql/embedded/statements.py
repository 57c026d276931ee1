"""Which statements the embedded database runs, and which it can pass over."""

from collections.abc import Callable
from functools import partial

from dagcheck.fakes.sql.embedded import (
    alterations,
    bulk,
    changes,
    collation,
    constants,
    definitions,
    existence,
    queries,
    storage,
)
from dagcheck.fakes.sql.embedded.results import exported, result_of
from dagcheck.fakes.sql.embedded.scope import Context, Scope
from dagcheck.fakes.sql.outcomes import Result, Unsupported
from dagcheck.fakes.sql.pg_parser import Node, unwrap

# None of these changes what a later query gives. A function or a type matters only once it is used.
WITHOUT_EFFECT = frozenset(
    {"AlterDefaultPrivilegesStmt", "AlterOwnerStmt", "CommentStmt", "GrantRoleStmt", "GrantStmt", "LockStmt"}
    | {"CompositeTypeStmt", "CreateEnumStmt", "CreateExtensionStmt", "CreateFunctionStmt", "CreateRoleStmt"}
    | {"CheckPointStmt", "NotifyStmt", "ReindexStmt", "VacuumStmt"}
)
HARMLESS_SETTINGS = (
    *("application_name", "check_function_bodies", "client_min_messages", "default_table", "enable_"),
    *("idle_in_transaction_session_timeout", "lock_timeout", "maintenance_work_mem", "max_parallel"),
    *("query_group", "row_security", "statement_timeout", "synchronous_commit", "work_mem", "xmloption"),
)
USUAL_SETTINGS = {
    "client_encoding": "utf8",
    "search_path": "public",
    "standard_conforming_strings": "on",
    "timezone": "utc",
}
# The other statements only store their expressions, as defaults and views do.
EVALUATING = frozenset(
    {"SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt"}
    | {"AlterTableStmt", "CopyStmt", "CreateTableAsStmt", "RefreshMatViewStmt"}
)
READ_ONLY = ("ExplainStmt", "VariableShowStmt")


def run(statement: Node, context: Context) -> Result:
    kind, node = unwrap(statement)
    if kind in WITHOUT_EFFECT:
        existence.check(kind, node, context)
        return Result()
    if kind not in RUNNERS:
        context.footprint.unbounded = kind not in READ_ONLY
        raise Unsupported(f"the statement {kind.removesuffix('Stmt')}")
    try:
        result = RUNNERS[kind](node, context)
    finally:
        if kind in EVALUATING and context.uses_time_zone and (zone := context.database.other_time_zone()):
            context.mark(f"times in the session's zone {zone}, which are shown in UTC")
    if context.is_postgres and kind in EVALUATING:
        constants.mark_unreached_errors(context)
    return result


def _select(node: Node, context: Context) -> Result:
    if "intoClause" in node:
        select = {key: value for key, value in node.items() if key != "intoClause"}
        return definitions.create_table_as(
            {"into": node["intoClause"], "query": {"SelectStmt": select}}, context
        )
    found = queries.query(node, Scope(context))
    columns = found.values("found")
    sql = found.sql
    if exported(columns) != columns:
        sql = f"SELECT {queries.select_list(exported(columns))} FROM ({sql}) AS found"
    return result_of(collation.read(sql, context), columns, context)


def _set(node: Node, context: Context) -> Result:
    name = node.get("name", "").lower()
    values = [
        str(argument.get("A_Const", {}).get("sval", {}).get("sval")) for argument in node.get("args", [])
    ]
    if name.startswith(HARMLESS_SETTINGS) or ",".join(values).lower() == USUAL_SETTINGS.get(name):
        return Result()
    context.footprint.unbounded = True
    raise Unsupported(f"the setting {name}")


def _savepoint(node: Node, context: Context) -> Result:
    try:
        context.use_savepoint(node["kind"].removeprefix("TRANS_STMT_"), node.get("savepoint_name", ""))
    except Unsupported:
        context.footprint.lost_transaction = True
        raise
    return Result()


def _sequence(node: Node, context: Context, *, is_new: bool = False) -> Result:
    """Create a sequence. Only one that counts from 1 by 1, for a column's default, is supported."""
    for option in (item["DefElem"] for item in node.get("options", [])):
        if option["defname"] == "restart" or (
            option["defname"] in ("start", "increment") and option.get("arg") != {"Integer": {"ival": 1}}
        ):
            context.footprint.unbounded = True
            raise Unsupported("these options of a sequence")
    if is_new:
        name = context.name_of(node["sequence"])
        storage.named_sequence(name, context, restart="if_not_exists" not in node)
    return Result()


RUNNERS: dict[str, Callable[[Node, Context], Result]] = {
    "AlterSeqStmt": _sequence,
    "AlterTableStmt": alterations.alter_table,
    "CopyStmt": bulk.copy,
    "CreateSchemaStmt": definitions.create_schema,
    "CreateSeqStmt": partial(_sequence, is_new=True),
    "CreateStmt": definitions.create_table,
    "CreateTableAsStmt": definitions.create_table_as,
    "DeleteStmt": changes.delete,
    "DropStmt": definitions.drop,
    "IndexStmt": definitions.create_index,
    "InsertStmt": changes.insert,
    "MergeStmt": changes.merge,
    "RefreshMatViewStmt": definitions.refresh,
    "RenameStmt": alterations.rename,
    "SelectStmt": _select,
    "TransactionStmt": _savepoint,
    "TruncateStmt": definitions.truncate,
    "UpdateStmt": changes.update,
    "VariableSetStmt": _set,
    "ViewStmt": definitions.create_view,
}
