"""The SQL that tasks send: what operators render, and the literals that go to a hook or a cursor."""

import ast
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from msgspec import Struct

from dagcheck.model.dag import Dag, Task
from dagcheck.model.finding import Severity
from dagcheck.model.location import Location
from dagcheck.model.regex import regex
from dagcheck.model.run import TaskResult
from dagcheck.model.unknown import UnknownKind
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.idioms import context_manager_of
from dagcheck.rules.analysis.made_up import has_known_keys, may_be_made_up
from dagcheck.rules.analysis.places import place_of, written
from dagcheck.rules.analysis.templates import template_file
from dagcheck.rules.analysis.values import texts_in
from dagcheck.rules.evidence import Evidence
from dagcheck.source.body import argument, text_of
from dagcheck.source.module import Source

HOOK_METHODS = ("run", "get_records", "get_first", "get_pandas_df", "get_df")
CURSOR_METHODS = ("execute", "executemany")
SENDING_METHODS = (*HOOK_METHODS, *CURSOR_METHODS)
PARAMETERS_AT = {"execute": 1, "get_records": 1, "get_first": 1, "get_pandas_df": 1, "get_df": 1, "run": 2}
DRIVERS = {
    **dict.fromkeys(("psycopg2.connect", "psycopg.connect"), "postgres"),
    **dict.fromkeys(("pymysql.connect", "MySQLdb.connect"), "mysql"),
    "sqlite3.connect": "sqlite",
    "snowflake.connector.connect": "snowflake",
}
STARTS_A_STATEMENT = regex(r"\s*(insert\s+into|select|update|delete\s+from|create|drop|with)\s", re.I)
# In an f-string, a field between these is a table's name, or a part of one.
BEFORE_A_TABLE = regex(r"(\b(from|join|into|update|table|exists)\s+|\.)[\w.]*\Z", re.I)
AFTER_A_TABLE = regex(r"[\w.]*(\.\Z|\s*\(|\s+(as|where|set|values|select|on|join|left|order|group)\b)", re.I)
COMPOSED = ("Composed([", "SQL(")  # how the objects of `psycopg2.sql` read as text
FIELD = "field"
MOST_STEPS = 6  # from a cursor back to its hook
TYPE_OF_CLASS = {
    name + ending: name.lower()
    for name in ("Postgres", "Sqlite", "MySql", "MsSql", "Snowflake")
    for ending in ("Operator", "Hook")
}


class Statement(Struct, frozen=True):
    dag: Dag
    task: Task
    sql: str
    conn_type: str | None
    parameters: Any  # Ellipsis if they are not known
    start: Location | None = None  # of a string in a function

    def severity(self, file: Evidence) -> Severity:
        """A made-up value may have become an ordinary part of an operator's SQL, such as an empty list."""
        is_doubtful = not self.start and may_be_made_up(file, self.dag, self.task, "sql")
        return Severity.WARNING if is_doubtful else Severity.ERROR

    def place(self, line: int) -> Location:
        """The place of one line of the SQL, counted from 1. It is right if rendering kept the lines."""
        if self.start:
            return Location(self.start.file, self.start.line + line - 1)
        given = self.task.arguments.get("sql")
        if isinstance(given, str) and (path := template_file(self.dag, given)):
            return Location(path, line)
        found = written(self.dag, self.task, "sql")
        if found and isinstance(text := found.value, ast.Constant | ast.JoinedStr):
            spans_as_many = (text.end_lineno or 0) - text.lineno >= self.sql.count("\n") > 0
            return Location(found.source.file, text.lineno + (line - 1) * spans_as_many)
        return place_of(self.dag, self.task, "sql")


def statements(file: Evidence) -> list[Statement]:
    found = []
    for dag, task, preview in file.rendered:
        if "sql" in preview.rendered and _has_known_sql(task, preview) and "execute" not in task.functions:
            conn_ids = [value for name, value in task.arguments.items() if name.endswith("conn_id")]
            conn_type = _conn_type(file, conn_ids[0] if conn_ids else None, task.ancestry)
            parameters = preview.rendered.get("parameters", task.arguments.get("parameters"))
            is_made_up = preview.unknowns and not isinstance(task.arguments.get("parameters"), dict | list)
            if is_made_up or not has_known_keys(dag, task, "parameters"):
                parameters = ...
            for sql in texts_in(preview.rendered["sql"]):
                if not sql.startswith(COMPOSED):
                    found.append(Statement(dag, task, sql, conn_type, parameters))
    return found + list(_in_functions(file)) if file.uses(*SENDING_METHODS) else found


def _has_known_sql(task: Task, preview: TaskResult) -> bool:
    """XComs may fill the other fields, such as `parameters`, and leave the SQL as it is written."""
    if not preview.unknowns:
        return True
    has_only_xcoms = all(unknown.kind is UnknownKind.XCOM for unknown in preview.unknowns)
    texts = texts_in(task.arguments.get("sql"))
    is_plain = not any("{" in text or text.endswith(tuple(task.template_ext)) for text in texts)
    return has_only_xcoms and is_plain


def _in_functions(file: Evidence) -> Iterator[Statement]:
    for use in file.shared(Code).running:
        source = use.body.source
        for call in use.body.calls_of(*SENDING_METHODS):
            if not use.task or not isinstance(call.func, ast.Attribute):
                continue
            sql = (given := argument(call, "sql", 0)) and source.resolved(given)
            text, origin = _sql_of(sql), _origin(source, call.func.value)
            conn_type = DRIVERS.get(origin) or _conn_type(file, None, [origin.rpartition(".")[2]])
            is_a_cursor = call.func.attr in CURSOR_METHODS and STARTS_A_STATEMENT.match(text or "")
            if sql and text and (conn_type or is_a_cursor):
                parameters = _parameters(source, call, call.func.attr)
                yield Statement(use.dag, use.task, text, conn_type, parameters, source.at(sql))


def _sql_of(node: ast.expr | None) -> str | None:
    """Give a literal's text. An f-string has one if each of its fields is quoted or names a table."""
    if not isinstance(node, ast.JoinedStr):
        return text_of(node)
    sql = ""
    for part, following in zip_longest(node.values, node.values[1:]):
        if (text := text_of(part)) is None:
            is_quoted = sql.count("'") % 2 == 1 and "--" not in sql
            is_a_table = BEFORE_A_TABLE.search(sql) and AFTER_A_TABLE.match(text_of(following) or "")
            if not (is_quoted or is_a_table):
                return None
        sql += FIELD if text is None else text
    return sql


def _origin(source: Source, value: ast.expr) -> str:
    """The dotted path of the hook or the driver's function that a connection or a cursor comes from."""
    for _ in range(MOST_STEPS):
        match source.resolved(value):
            case ast.Name() as name if manager := context_manager_of(source, name):
                value = manager
            case ast.Call(ast.Attribute(owner, "cursor" | "get_conn" | "get_cursor")):
                value = owner
            case ast.Call(ast.Attribute(hook, "get_hook")):
                return source.dotted(hook)
            case ast.Call(ast.Name("closing"), [inner]):
                value = inner
            case ast.Call(function):
                return source.dotted(function)
            case _:
                break
    return ""


def _parameters(source: Source, call: ast.Call, method: str) -> Any:
    """A stand-in with the number or the names of a call's parameters, or Ellipsis if those are computed."""
    if method == "executemany":
        return ...
    given = argument(call, "parameters", PARAMETERS_AT.get(method))
    given = given or argument(call, "vars") or argument(call, "params")
    match given and source.resolved(given):
        # A list or a dict in a variable may have been added to.
        case ast.List() | ast.Dict() if isinstance(given, ast.Name):
            return ...
        case ast.List(items) | ast.Tuple(items) if not any(isinstance(item, ast.Starred) for item in items):
            return [None] * len(items)
        case ast.Dict(keys) if all(map(text_of, keys)):
            return dict.fromkeys(map(text_of, keys))
    return ...


def _conn_type(file: Evidence, conn_id: object, class_names: list[str]) -> str | None:
    if connection := file.world.connections.get(str(conn_id)):
        return "redshift" if "redshift" in (connection.host or "") else connection.conn_type
    return next(filter(None, map(TYPE_OF_CLASS.get, class_names)), None)
