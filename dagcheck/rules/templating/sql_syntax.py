import re
from collections.abc import Iterator

from dagcheck.fakes.sql.dialects import dialect_of
from dagcheck.fakes.sql.lexer import code_of, line_at
from dagcheck.fakes.sql.syntax import Fault, syntax_error
from dagcheck.model.regex import regex
from dagcheck.rules import Evidence, Finding, clues, finding, rule
from dagcheck.rules.analysis.defects import Defect, report
from dagcheck.rules.analysis.sql_literals import sql_defects, with_sql
from dagcheck.rules.analysis.statements import statements
from dagcheck.source.module import Source
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT

FILE_NAME = regex(r"\S+\.sql")
INSERT = regex(r"\binsert\s+into\s+[\w.]+\s*\((?P<columns>[\w\s,]+)\)\s*values\s*\(", re.I)


@rule(
    "sql-syntax",
    "error",
    needs=clues.found_by(statements, with_sql),
    explains=("task-failure",),
    explained_by=("sql-placeholder", "single-braces", "unquoted-date", "template-undefined"),
)
def sql_syntax(file: Evidence) -> Iterator[Finding]:
    """A task's SQL is not valid in its connection's dialect.

    The task fails. Postgres and SQLite are checked by their own parsers, if the world gives the connection's
    type. For the others only what is wrong in every dialect is reported. An `INSERT` must name each
    column once, with one value for each. SQL that a function passes to a hook or a cursor is read too,
    also in an f-string whose fields are quoted or name a table. A hook does not take a file's name for SQL.
    Any other string that starts like SQL is read for a missing or stray comma, which is a warning.

    Bad:
        SQLExecuteQueryOperator(
            task_id="create", conn_id="shop", sql="CREATE IF NOT EXISTS TABLE visits (page TEXT)"
        )

    Good:
        SQLExecuteQueryOperator(
            task_id="create", conn_id="shop", sql="CREATE TABLE IF NOT EXISTS visits (page TEXT)"
        )

    False alarms: a database with a grammar of its own behind a `postgres` connection.
    """
    certain = list(_in_statements(file))
    yield from certain
    # The parser's finding for the same string lies on one of its lines.
    yield from report(file, [each for each in sql_defects(file) if not _holds_any(*each, certain)])


def _holds_any(source: Source, defect: Defect, findings: list[Finding]) -> bool:
    lines = range(source.at(defect.node).line, getattr(defect.node, "end_lineno", 0) + 1)
    return any(each.location.file == source.file and each.location.line in lines for each in findings)


def _in_statements(file: Evidence) -> Iterator[Finding]:
    for statement in file.shared(statements):
        sql, conn_type = statement.sql, statement.conn_type
        if statement.start and FILE_NAME.fullmatch(sql):
            message = f"task {statement.task.task_id!r} sends the file name {statement.sql!r} as SQL"
            hint = "only an operator reads such a file: pass its text to the hook"
            yield finding(statement.dag, statement.task, message, hint, at=statement.start)
        elif fault := syntax_error(sql, conn_type) or _faulty_insert(sql, conn_type):
            message = f"the SQL of task {statement.task.task_id!r} is not valid: {fault.message}"
            place, severity = statement.place(fault.line), statement.severity(file)
            yield finding(statement.dag, statement.task, message, at=place, severity=severity)


def _faulty_insert(sql: str, conn_type: str | None) -> Fault | None:
    if "insert" not in sql.lower() or UNKNOWN_TEXT.search(sql):
        return None
    code = code_of(sql, dialect_of(conn_type))
    for found in INSERT.finditer(code):
        names = [name.strip().lower() for name in found["columns"].split(",")]
        columns, values = len(names), _count_values(code[found.end() :])
        # `code_of` fills a quoted name with underscores.
        if repeated := [name for name in names if names.count(name) > 1 and name.strip("_")]:
            return Fault(f"the INSERT names the column {repeated[0]} twice", line_at(sql, found.start()))
        if values not in (None, columns):
            message = f"the INSERT names {columns} columns, but has {values} values or placeholders"
            return Fault(message, line_at(sql, found.start()))
    return None


def _count_values(row: str) -> int | None:
    """The items up to the bracket that closes a row. None if the row may still be filled in."""
    depth, count = 0, 1
    for character in row:
        if character in "{$'\"":
            return None
        if character == ")" and not depth:
            return count
        depth += (character in "([") - (character in ")]")
        count += character == "," and not depth
    return None
