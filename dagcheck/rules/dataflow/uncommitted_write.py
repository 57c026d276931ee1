import ast
from collections.abc import Iterator

from dagcheck.model.regex import regex
from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.rules.analysis.defects import Defect, report, search
from dagcheck.rules.analysis.idioms import context_manager_of, text_with_fields, word_of
from dagcheck.source.inference import imported_path
from dagcheck.source.module import Source
from dagcheck.source.syntax import walk

# These start a transaction with the first statement, unless they are told otherwise.
DRIVERS = regex(
    r"(psycopg2?|pymysql|MySQLdb|mysql\.connector|sqlite3|pyodbc|pymssql|cx_Oracle|oracledb)\.connect"
)
HOOKS = regex(r"airflow\..*\.(Postgres|MySql|MsSql|Sqlite|Oracle)Hook")
WRITES = regex(r"(?i)\s*(insert\s+into|update\s+\S+\s+set|delete\s+from|merge\s+into)\s")
MAY_COMMIT = regex(r"(?i)commit|isolation|set_session")
SENDING = ("execute", "executemany")


@rule("uncommitted-write", needs=clues.word(*SENDING))
def uncommitted_write(file: Evidence) -> Iterator[Finding]:
    """A function opens a connection and writes through it, but never commits.

    The database rolls the change back, and the task still succeeds.

    Bad:
        @task
        def prune():
            connection = PostgresHook("shop").get_conn()
            connection.cursor().execute("DELETE FROM visits WHERE is_bot")
            connection.close()

        prune()

    Good:
        @task
        def prune():
            connection = PostgresHook("shop").get_conn()
            connection.cursor().execute("DELETE FROM visits WHERE is_bot")
            connection.commit()

        prune()

    False alarms: a table of MySQL's that has no transactions.
    """
    return report(file, search(file, _lost_writes))


def _lost_writes(source: Source) -> Iterator[Defect]:
    reported = set()
    for call in source.all(ast.Call):
        match call:
            case ast.Call(ast.Attribute(cursor, name), [sql, *_]) if name in SENDING:
                function = source.function_around(call)
                write = WRITES.match(text_with_fields(source.resolved(sql), "x"))
                if not (function and write) or function in reported:
                    continue
                if _never_commits(source, function, cursor):
                    reported.add(function)
                    problem = f"never commits its {write[1].split()[0].upper()}, so the change is lost"
                    yield Defect(call, problem, "call commit() on the connection before it is closed")


def _never_commits(source: Source, function: ast.AST, cursor: ast.expr) -> bool:
    """Whether the function makes the connection, keeps it to itself, and has no word of a commit."""
    nodes, chain = walk(function), _made_from(source, cursor)
    if not chain or chain[-1] not in nodes or any(MAY_COMMIT.search(word_of(node)) for node in nodes):
        return False
    names = {node.id for node in chain if isinstance(node, ast.Name)}
    reads = (node for node in nodes if isinstance(node, ast.Name) and node.id in names)
    return all(type(read.ctx) is ast.Store or type(source.parent(read)) is ast.Attribute for read in reads)


def _made_from(source: Source, cursor: ast.expr) -> list[ast.expr]:
    """The expressions from a cursor back to the call that connects, or none if there is no such call."""
    chain = [cursor]
    while isinstance(call := _value_of(source, chain[-1]), ast.Call):
        match call.func:
            case ast.Attribute(connection, "cursor") if connection not in chain:
                chain.append(connection)
            case ast.Attribute(hook, "get_conn") if isinstance(made := source.resolved(hook), ast.Call):
                return [*chain, call] if HOOKS.fullmatch(imported_path(source, made.func) or "") else []
            case function:
                is_a_driver = DRIVERS.fullmatch(imported_path(source, function) or "")
                return [*chain, call] if is_a_driver and all(each.arg for each in call.keywords) else []
    return []


def _value_of(source: Source, node: ast.expr) -> ast.expr:
    """A `with` is followed only for a cursor, since that of a connection commits."""
    match context_manager_of(source, node):
        case ast.Call(ast.Attribute(_, "cursor")) as call:
            return call
    return source.resolved(node)
