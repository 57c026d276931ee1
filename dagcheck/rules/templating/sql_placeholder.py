from collections.abc import Iterator

from dagcheck.fakes.sql.dialects import dialect_of
from dagcheck.fakes.sql.lexer import code_of, line_at
from dagcheck.fakes.sql.syntax import Fault, placeholder_error
from dagcheck.model.regex import regex
from dagcheck.rules import Evidence, Finding, Severity, clues, finding, rule
from dagcheck.rules.analysis.statements import Statement, statements

# The drivers of these fill in placeholders with Python's `%`, as psycopg does. None is an unknown type.
FORMATS_WITH_PERCENT = (None, "mysql", "snowflake")
PERCENT_STYLE = regex(r"%(\(\w+\))?s\b")
QUESTION_MARK = regex(r"\?(?!\d)")
NOT_PARAMS = "`params` is for templates; a placeholder's value goes in `parameters`"


@rule("sql-placeholder", "error", needs=clues.found_by(statements), explains=("task-failure",))
def sql_placeholder(file: Evidence) -> Iterator[Finding]:
    """A placeholder in a task's SQL is malformed, or has no value in `parameters`.

    The database driver refuses the statement, and the task fails. With `%s` placeholders, any other `%` must
    be doubled. For a database other than Postgres that, and a wrong number of values, is a warning.

    Bad:
        SQLExecuteQueryOperator(
            task_id="log", conn_id="shop", sql="INSERT INTO log VALUES (%(day)%)", parameters={"day": 5}
        )

    Good:
        SQLExecuteQueryOperator(
            task_id="log", conn_id="shop", sql="INSERT INTO log VALUES (%(day)s)", parameters={"day": 5}
        )
    """
    for statement in file.shared(statements):
        dag, task, sql, parameters = statement.dag, statement.task, statement.sql, statement.parameters
        if parameters is ... or not (parameters or "%" in sql):
            continue
        subject = f"the SQL of task {task.task_id!r} cannot be sent"
        if fault := placeholder_error(sql, parameters, statement.conn_type):
            is_mixed_up = not parameters and any(f"%({name})s" in sql for name in task.params)
            message, hint = f"{subject}: {fault.message}", NOT_PARAMS if is_mixed_up else None
            place, severity = statement.place(fault.line), statement.severity(file)
            yield finding(dag, task, message, hint, at=place, severity=severity)
        elif parameters and isinstance(parameters, list | dict) and (fault := _in_other_styles(statement)):
            place = statement.place(fault.line)
            yield finding(dag, task, f"{subject}: {fault.message}", at=place, severity=Severity.WARNING)


def _in_other_styles(statement: Statement) -> Fault | None:
    """Where the driver is not known to be psycopg, the statement's own placeholders tell its style."""
    sql, parameters = statement.sql, statement.parameters
    code = code_of(sql, dialect_of(statement.conn_type))
    if statement.conn_type in FORMATS_WITH_PERCENT and PERCENT_STYLE.search(code) and "%d" not in code:
        return placeholder_error(sql, parameters, "postgres")
    marks = [found.start() for found in QUESTION_MARK.finditer(code)]
    is_positional = isinstance(parameters, list) and not any(isinstance(each, list) for each in parameters)
    if marks and is_positional and len(marks) != len(parameters) and not PERCENT_STYLE.search(code):
        message = f"{len(marks)} placeholder(s), but {len(parameters)} value(s) in `parameters`"
        return Fault(message, line_at(sql, marks[0]))
    return None
