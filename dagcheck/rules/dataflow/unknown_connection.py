import ast
from collections.abc import Iterable, Iterator
from itertools import chain

from dagcheck.model.regex import regex
from dagcheck.rules import Evidence, Finding, clues, finding, rule
from dagcheck.rules.analysis.failures import failures
from dagcheck.rules.analysis.lookups import Reference, calls_in_tasks, literal_text, missing
from dagcheck.rules.analysis.templates import templates
from dagcheck.rules.analysis.traits import knows_connections
from dagcheck.source.body import argument, last_name

NOT_DATABASES = frozenset({"http", "fs", "ftp", "sftp", "ssh", "smtp", "imap", "slack"})
IN_TEMPLATE = regex(r"(?<![\w.])conn\.(?!get\b)(\w+)")


@rule("unknown-connection", "error", needs=clues.found_by(knows_connections), explains=("task-failure",))
def unknown_connection(file: Evidence) -> Iterable[Finding]:
    """A task or a template uses a connection that the world does not list.

    With `complete: [connections]` that fails the task. Otherwise only a likely misspelling of a listed id
    is reported, as a warning. A SQL operator's connection must also be a database's.

    Bad:
        # dagcheck.yml
        connections: {warehouse: {conn_type: postgres}}

        # dags/example.py
        SQLExecuteQueryOperator(task_id="ping", conn_id="wharehouse", sql="SELECT 1")

    Good:
        SQLExecuteQueryOperator(task_id="ping", conn_id="warehouse", sql="SELECT 1")
    """
    lacking = missing(file, "connections", file.world.connections, _lookups(file))
    return failures(file, "unknown-connection", chain(lacking, _not_a_database(file)))


def _not_a_database(file: Evidence) -> Iterator[Finding]:
    if not file.world.connections:
        return
    for dag, task in file.tasks:
        conn_id = str(task.arguments.get("conn_id"))
        connection = file.world.connections.get(conn_id)
        is_query = "BaseSQLOperator" in task.ancestry and task.attributes is None
        if is_query and connection and connection.conn_type in NOT_DATABASES:
            message = (
                f"task {task.task_id!r} sends SQL to the connection {conn_id!r}, "
                f"whose type {connection.conn_type!r} is no database"
            )
            yield finding(dag, task, message, "name a database's connection", at="conn_id")


def _lookups(file: Evidence) -> Iterator[Reference]:
    for dag, task in file.tasks:
        for name, value in task.arguments.items():
            if name.endswith("conn_id") and isinstance(value, str):
                yield Reference(dag, task, value, name, _is_optional(name, value))
    yield from _in_code(file)
    yield from _in_templates(file)


def _in_code(file: Evidence) -> Iterator[Reference]:
    for use, call in calls_in_tasks(file):
        for name, expression in _conn_ids(call).items():
            conn_id = literal_text(use, expression)
            if conn_id and use.body.source.dotted(call).startswith("airflow."):
                is_optional = _is_optional(name, conn_id) or use.body.is_guarded(call)
                yield Reference(use.dag, use.task, conn_id, use.body.source.at(expression), is_optional)


def _conn_ids(call: ast.Call) -> dict[str, ast.expr]:
    """What a hook, or `get_connection`, is given for each argument that names a connection."""
    target = last_name(call.func) or ""
    if target == "get_connection" and (given := argument(call, "conn_id", 0)):
        return {"conn_id": given}
    if target.endswith("Hook"):
        return {each.arg: each.value for each in call.keywords if each.arg and each.arg.endswith("conn_id")}
    return {}


def _in_templates(file: Evidence) -> Iterator[Reference]:
    for template in file.shared(templates):
        if "conn." not in template.text:
            continue
        for conn_id in dict.fromkeys(IN_TEMPLATE.findall(" ".join(template.expressions()))):
            if conn_id not in file.world.connections:
                yield Reference(template.dag, template.task, conn_id, template, template.has_branches)


def _is_optional(argument_name: str, conn_id: str) -> bool:
    """Whether a task works without this connection.

    AWS falls back on the machine's credentials, and Airflow can create the default connections itself.
    """
    return argument_name == "aws_conn_id" or conn_id.endswith("_default")
