"""`sqlite` connections: SQLite itself, on the run's clock, with its statements recorded."""

from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from functools import cache, partial
from typing import Any, Self

from dagcheck.fakes.files import real_path, scratch_folder
from dagcheck.fakes.files.native import may_attach
from dagcheck.fakes.sql import seeding
from dagcheck.fakes.sql.database import Database
from dagcheck.fakes.sql.literals import quote_name
from dagcheck.fakes.sql.outcomes import Footprint, Guessed, Rejected, Result, Unsupported
from dagcheck.fakes.sql.parameters import are_given
from dagcheck.fakes.sql.sqlite_script import script_statements
from dagcheck.fakes.sql.table_data import TableData
from dagcheck.sandbox import Sandbox

TYPES = {"int4": "INTEGER", "int8": "INTEGER", "bool": "INTEGER", "numeric": "REAL", "float8": "REAL"}
MOST_RECORDED_ROWS = 100
BOOLEANS = {"true": "1", "false": "0"}
CLOCK_KEYWORDS = {"current_date": "date", "current_time": "time", "current_timestamp": "datetime"}
# Each function that can read the clock, with the position of its time value.
CLOCK_FUNCTIONS = {"date": 0, "time": 0, "datetime": 0, "julianday": 0, "unixepoch": 0, "strftime": 1}
WRITES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
RESETS = (sqlite3.SQLITE_CREATE_TABLE, sqlite3.SQLITE_CREATE_TEMP_TABLE, sqlite3.SQLITE_DROP_TABLE)
# The errors that may come from a table made of the world's rows, or of no rows at all.
ABOUT_SHAPE = r"ON CONFLICT clause|columns but \d+ values"
ABOUT_COLUMNS = rf"no such column|has no column|{ABOUT_SHAPE}"


class Cursor(sqlite3.Cursor):
    connection: Connection

    def execute(self, sql: str, parameters: Any = (), /) -> Self:
        return self._run(sql, parameters, partial(super().execute, sql, parameters))

    def executemany(self, sql: str, batch: Iterable[Any], /) -> Self:
        rows = list(batch)
        return self._run(sql, rows[:MOST_RECORDED_ROWS], partial(super().executemany, sql, rows))

    def executescript(self, script: str, /) -> Self:
        return self._run(script, (), partial(super().executescript, script))

    def _run(self, sql: str, parameters: Any, run: Callable[[], object]) -> Self:
        database = self.connection.database
        footprint = self.connection.footprint = Footprint()
        try:
            if answer := database.answer(sql):
                return self._set_result(answer)
            run()
        except Rejected as refusal:
            raise sqlite3.OperationalError(str(refusal)) from None
        except sqlite3.Error as error:
            self.connection.excuse(sql, str(error))
            raise
        finally:
            database.record(
                sql.strip(), self.rowcount, parameters=parameters if are_given(parameters) else None
            )
        if re.search(r"\bif\s+not\s+exists\b", sql, re.I):
            footprint.presumed_new |= footprint.emptied
        database.succeeded(footprint, lambda: self._finds_nothing(sql, parameters))
        return self

    def _finds_nothing(self, sql: str, parameters: Any) -> bool:
        if self.description is None or self.connection.footprint.writes:
            return self.rowcount == 0
        first = sqlite3.Cursor(self.connection).execute(sql, parameters).fetchone()
        return first is None or not all(first)

    def _set_result(self, answer: Result) -> Self:
        """Make the world's answer this cursor's result. SQLite's cursor takes rows only from a query."""
        if answer.columns is None:
            return super().execute("")
        names = ", ".join(quote_name(column.name) for column in answer.columns)
        marks = f"({', '.join('?' * len(answer.columns))})"
        rows = answer.rows or [[None] * len(answer.columns)]
        sql = (
            f"WITH answer({names}) AS (VALUES {', '.join([marks] * len(rows))}) SELECT * FROM answer LIMIT ?"
        )
        return super().execute(sql, [*(value for row in rows for value in row), len(answer.rows)])


class Connection(sqlite3.Connection):
    database: Database
    footprint: Footprint

    def watch(self, database: Database) -> Self:
        self.database, self.footprint = database, Footprint()
        self.set_authorizer(self._note)
        for keyword, function in CLOCK_KEYWORDS.items():
            self.create_function(keyword, 0, partial(_on_the_clock, database.sandbox, function))
        for function in CLOCK_FUNCTIONS:
            call = partial(_on_the_clock, database.sandbox, function)
            self.create_function(function, -1, call, deterministic=True)
        database.sandbox.cleanup.callback(_close, self)
        return self

    def cursor(self, factory: Any = Cursor) -> Any:
        return super().cursor(factory)

    def execute(self, sql: str, parameters: Any = (), /) -> Any:
        return self.cursor().execute(sql, parameters)

    def executemany(self, sql: str, batch: Iterable[Any], /) -> Any:
        return self.cursor().executemany(sql, batch)

    def executescript(self, script: str, /) -> Any:
        return self.cursor().executescript(script)

    def excuse(self, sql: str, error: str) -> None:
        """Mark the attempt if the error may come from what the world leaves out."""
        database = self.database
        if error.startswith("no such table: "):
            database.missing_table(error.rpartition(": ")[2].removeprefix("main.").lower())
        elif error.startswith("no such function"):
            database.unsupported(sql, Unsupported(error))
        else:
            guessed = database.sandbox.service(_Files).guessed
            excuses = (guessed.get((database.conn_id, word)) for word in re.findall(r"\w+", sql.lower()))
            if any(re.search(excuse, error) for excuse in excuses if excuse):
                database.unsupported(sql, Guessed(error))
        database.refused(self.footprint)

    def _note(self, action: int, table: str | None, *others: str | None) -> int:
        if action == sqlite3.SQLITE_ATTACH:
            return sqlite3.SQLITE_OK if may_attach(table) else sqlite3.SQLITE_DENY
        if table and not table.startswith("sqlite_"):
            if action == sqlite3.SQLITE_READ:
                self.footprint.reads.add(table.lower())
            elif action in WRITES:
                self.footprint.writes.add(table.lower())
            elif action in RESETS:
                self.footprint.emptied.add(table.lower())
        return sqlite3.SQLITE_OK


class _Files:
    def __init__(self, sandbox: Sandbox) -> None:
        self.paths: dict[str, str] = {}
        self.guessed: dict[tuple[str, str], str] = {}  # by connection and table, the errors it excuses


class _Loader:
    def __init__(self, connection: sqlite3.Connection, database: Database) -> None:
        self._connection, self._database = connection, database
        self._cursor = sqlite3.Cursor(connection)  # not one that records

    def commit(self) -> None:
        self._connection.commit()

    def rollback(self) -> None:
        self._connection.rollback()

    def load(self, table: str, data: TableData) -> None:
        execute, name = self._cursor.execute, quote_name(table)
        columns = [quote_name(column) for column in data.columns]
        if not execute("SELECT 1 FROM pragma_table_info(?)", [table]).fetchone():
            types = [TYPES.get(guess, "TEXT") for guess in data.guess_types()]
            execute(f"CREATE TABLE {name} ({', '.join(map('{} {}'.format, columns, types)) or 'unknown'})")
            guessed = self._database.sandbox.service(_Files).guessed
            guessed[self._database.conn_id, table.lower()] = ABOUT_SHAPE if columns else ABOUT_COLUMNS
        declared = dict(execute("SELECT lower(name), upper(type) FROM pragma_table_info(?)", [table]))
        is_text = [bool(re.search("TEXT|CHAR", declared.get(column.lower(), ""))) for column in data.columns]
        rows = [list(map(_stored, row, is_text)) for row in data.rows]
        try:
            if rows:
                marks = ", ".join("?" * len(columns))
                self._cursor.executemany(f"INSERT INTO {name} ({', '.join(columns)}) VALUES ({marks})", rows)
        except sqlite3.Error as error:
            raise Rejected("23000", str(error)) from None


def connect(database: Database, **options: Any) -> Connection:
    """Open the database. As in Airflow, each connection to `:memory:` has one of its own."""
    paths = database.sandbox.service(_Files).paths
    is_new = database.conn_id not in paths
    path = _path_of(database) if is_new else paths[database.conn_id]
    # The authorizer sees a statement only when it is compiled.
    connection = Connection(path, **{**options, "cached_statements": 0, "timeout": 0}).watch(database)
    if is_new:
        _seed(connection, database)
        if path != ":memory:":
            paths[database.conn_id] = path
    return connection


def _path_of(database: Database) -> str:
    host = database.connection.host if database.connection else None
    if host == ":memory:":
        database.complete = database.described = True
        return host
    if host:
        with seeding.unobserved(database.sandbox), suppress(OSError):
            path = real_path(host.removeprefix("file:"), write=True)
            database.described |= os.path.getsize(path) > 0
            return path
    return os.path.join(scratch_folder(), f"sqlite-{id(database)}.db")


def _seed(connection: Connection, database: Database) -> None:
    plain = sqlite3.Cursor(connection)
    plain.execute("PRAGMA synchronous = OFF")
    seeding.run_setup(database, plain.execute, script_statements, sqlite3.Error)
    connection.commit()
    seeding.load_tables(database, _Loader(connection, database))


def _stored(cell: str | None, is_text: bool) -> str | None:
    return cell if cell is None or is_text else BOOLEANS.get(cell.lower(), cell)


def _close(connection: Connection) -> None:
    with suppress(sqlite3.ProgrammingError):  # it belongs to another thread
        connection.close()


@cache
def _calendar() -> sqlite3.Connection:
    return sqlite3.Connection(":memory:", check_same_thread=False)


def _on_the_clock(sandbox: Sandbox, function: str, *arguments: Any) -> Any:
    values, position = list(arguments), CLOCK_FUNCTIONS[function]
    if len(values) <= position or str(values[position]).lower() == "now":
        values[position : position + 1] = [sandbox.clock.now.replace(tzinfo=None).isoformat(" ")]
    with closing(_calendar().execute(f"SELECT {function}({', '.join('?' * len(values))})", values)) as cursor:
        return cursor.fetchone()[0]
