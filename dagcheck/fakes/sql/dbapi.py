"""The DB-API's connection and cursor, with what psycopg 2 and 3 add to them."""

from __future__ import annotations

import io
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, Any, Self

from dagcheck.fakes.partial import PartialFake
from dagcheck.fakes.sql import copying, errors, versions
from dagcheck.fakes.sql.batches import execute_many
from dagcheck.fakes.sql.database import Database
from dagcheck.fakes.sql.dialects import MYSQL, POSTGRES, SNOWFLAKE
from dagcheck.fakes.sql.literals import Driver, mark_unknown_driver, quote, quote_name
from dagcheck.fakes.sql.outcomes import Description, Result
from dagcheck.fakes.sql.rows import DictRow, RowMaker, column_names, dict_row, namedtuple_row
from dagcheck.fakes.sql.session import Session
from dagcheck.sandbox import current
from dagcheck.unknowns.placeholder import Placeholder

# Each driver has its own keywords for the two arguments of `execute` and `executemany`.
STATEMENT_KEYWORDS = ("query", "operation", "command")
PARAMETER_KEYWORDS = (
    *("args", "parameters", "params", "vars"),
    *("param_sets", "params_seq", "seq_of_parameters", "seq_params", "seqparams", "vars_list"),
)


class Cursor(PartialFake):
    stands_for = "cursor"
    arraysize = 1

    def __init__(
        self, connection: PlainConnection, row_factory: Callable[[Cursor], RowMaker] | None = None
    ) -> None:
        self.connection = connection
        self.row_factory = row_factory
        self.description: list[Description] | None = None
        self.rowcount = -1
        self.query: bytes | None = None
        self.closed = False
        self._rows: deque[Any] = deque()

    def execute(self, *args: Any, **options: Any) -> Any:
        sql, parameters = statement_and_parameters(args, options)
        self.query = sql.encode(errors="replace")
        return self._set_result(self._session().execute(sql, parameters))

    def executemany(self, *args: Any, **options: Any) -> Any:
        return self._set_result(execute_many(self._session(), *statement_and_parameters(args, options)))

    def callproc(self, name: str, parameters: Sequence[Any] = ()) -> Sequence[Any]:
        verb = "SELECT * FROM" if self.connection.dialect is POSTGRES else "CALL"
        self.execute(f"{verb} {name}({', '.join(['%s'] * len(parameters))})", parameters)
        return parameters

    def mogrify(self, query: Any, vars: Any = None) -> Any:
        sql = self.connection.session.bind(text_of(query), vars)
        return sql if self.connection.dialect is MYSQL else sql.encode()

    def fetchone(self) -> Any:
        return next(iter(self.fetchmany(1)), None)

    def fetchmany(self, size: int | None = None) -> list[Any]:
        if self.connection.dialect is POSTGRES:
            if self.closed or (self.connection.closed and self.connection.closes_its_cursors):
                raise errors.InterfaceError("cursor already closed")
            if self.description is None:
                raise errors.ProgrammingError("no results to fetch")
        count = min(self.arraysize if size is None else size, len(self._rows))
        return [self._rows.popleft() for _ in range(count)]

    def fetchall(self) -> list[Any]:
        return self.fetchmany(len(self._rows))

    def copy_expert(self, sql: Any, file: IO[Any], size: int = 0) -> None:
        result = self._session().execute(text_of(sql), stdin=lambda: text_of(file.read()))
        if result.copied:
            mode = str(getattr(file, "mode", ""))
            is_binary = isinstance(file, io.BufferedIOBase | io.RawIOBase) or "b" in mode
            file.write(result.copied.encode() if is_binary else result.copied)
        self._set_result(result)

    def copy_from(
        self,
        file: IO[Any],
        table: str,
        sep: str = "\t",
        null: str = "\\N",
        size: int = 0,
        columns: Any = None,
    ) -> None:
        self.copy_expert(_copy_statement(table, columns, "FROM stdin", sep, null), file)

    def copy_to(
        self, file: IO[Any], table: str, sep: str = "\t", null: str = "\\N", columns: Any = None
    ) -> None:
        self.copy_expert(_copy_statement(table, columns, "TO stdout", sep, null), file)

    @contextmanager
    def copy(self, statement: Any, params: Any = None) -> Iterator[copying.Stream]:
        sql, stream = self.mogrify(statement, params).decode(), copying.Stream()
        if "stdout" in sql.lower():
            self.copy_expert(sql, stream.buffer)
            stream.buffer.seek(0)
            yield stream
        else:
            yield stream
            stream.buffer.seek(0)
            self.copy_expert(sql, stream.buffer)

    def nextset(self) -> None:
        return None

    def close(self) -> None:
        self.closed = True

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        if rows := self.fetchmany(1):
            return rows[0]
        raise StopIteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _session(self) -> Session:
        if self.closed or self.connection.closed:
            raise errors.InterfaceError(f"{'cursor' if self.closed else 'connection'} already closed")
        return self.connection.session

    def _set_result(self, result: Result) -> object:
        self.description, self.rowcount = result.columns, result.count
        self._rows = deque(result.rows)
        if self.row_factory and self._rows and not isinstance(self._rows[0], Placeholder):
            self._rows = deque(map(self.row_factory(self), result.rows))
        return self.connection.result_of_execute(self)


class RealDictCursor(Cursor):
    def __init__(self, connection: PlainConnection, row_factory: object = None) -> None:
        super().__init__(connection, dict_row)


class DictCursor(Cursor):
    def __init__(self, connection: PlainConnection, row_factory: object = None) -> None:
        super().__init__(connection, lambda cursor: lambda row: DictRow(column_names(cursor), row))


class NamedTupleCursor(Cursor):
    def __init__(self, connection: PlainConnection, row_factory: object = None) -> None:
        super().__init__(connection, namedtuple_row)


class AutocommitSwitch:
    """`autocommit` is an attribute in some drivers and a method in others."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def __bool__(self) -> bool:
        return self._session.autocommit

    def __call__(self, on: bool) -> None:
        self._session.autocommit = bool(on)


class PlainConnection(PartialFake):
    """psycopg2's connection, on which only a cursor executes, and its `execute` returns nothing."""

    stands_for = "connection"
    absent = ("execute", "transaction")
    encoding = "UTF8"
    closes_its_cursors = True
    dagcheck_driver = Driver.PSYCOPG2

    def __init__(self, database: Database, /, **options: Any) -> None:
        database.note_session_options(options)
        self.session = Session(database, self.dagcheck_driver)
        self.dialect = database.dialect
        self.cursor_factory = options.get("cursor_factory") or options.get("cursorclass") or Cursor
        self.row_factory = options.get("row_factory")
        self.session.autocommit = bool(options.get("autocommit", self.session.autocommit))
        self.closes_on_exit = bool(options.get("closes_on_exit"))  # psycopg2's connection alone stays open
        self.closed = 0
        self.notices: list[str] = []

    @property
    def autocommit(self) -> Any:
        return self.session.autocommit if self.dialect is POSTGRES else AutocommitSwitch(self.session)

    @autocommit.setter
    def autocommit(self, value: bool) -> None:
        if self.dialect is POSTGRES and self.session.is_in_transaction:
            raise errors.ProgrammingError("set_session cannot be used inside a transaction")
        self.session.autocommit = bool(value)

    def set_session(self, *, autocommit: bool | None = None, **settings: object) -> None:
        self.autocommit = self.autocommit if autocommit is None else autocommit

    def set_isolation_level(self, level: int | None) -> None:
        self.rollback()  # psycopg2 does this too.
        self.autocommit = level == 0

    def cursor(self, name: Any = None, cursor_factory: Any = None, **options: Any) -> Cursor:
        """psycopg's first argument names a cursor on the server; other drivers take a class there."""
        if self.closed:
            raise errors.InterfaceError("connection already closed")
        if options.get("dictionary") or options.get("as_dict"):
            cursor_factory = RealDictCursor
        factory = cursor_factory or (name if isinstance(name, type) else self.cursor_factory)
        cursor: Cursor = factory(self, options.get("row_factory", self.row_factory))
        return cursor

    def result_of_execute(self, cursor: Cursor) -> object:
        return None

    def commit(self) -> None:
        if self.closed:
            raise errors.InterfaceError("connection already closed")
        self.session.commit()

    def rollback(self) -> None:
        self.session.rollback()

    def close(self) -> None:
        self.session.close()
        self.closed = 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        if not self.closed and error is None and self.dialect in (POSTGRES, SNOWFLAKE):
            self.commit()
        elif not self.closed:
            self.rollback()
        if self.closes_on_exit:
            self.close()


class Transaction(PartialFake):
    stands_for = "transaction"

    def __init__(self, force_rollback: bool) -> None:
        self.force_rollback = force_rollback


class Rollback(Exception):
    """psycopg's way to leave the innermost `transaction()` block, or the given one, and undo it."""

    def __init__(self, transaction: Transaction | None = None) -> None:
        self.transaction = transaction


class Connection(PlainConnection):
    """A connection with psycopg 3's shortcuts, for every driver that is not known to lack them."""

    closes_its_cursors = False
    dagcheck_driver = Driver.OTHER
    _blocks = 0  # how many `transaction()` blocks are open

    def result_of_execute(self, cursor: Cursor) -> object:
        return cursor.rowcount if self.dialect is MYSQL else cursor

    def execute(self, query: Any, params: Any = None, **options: Any) -> Cursor:
        cursor = self.cursor()
        cursor.execute(query, params)
        return cursor

    def commit(self) -> None:
        self._refuse_in_a_block("commit")
        super().commit()

    def rollback(self) -> None:
        self._refuse_in_a_block("rollback")
        super().rollback()

    @contextmanager
    def transaction(
        self, savepoint_name: str | None = None, force_rollback: bool = False
    ) -> Iterator[Transaction]:
        """In a transaction that has begun, even by a plain query, the block is only a savepoint."""
        block, keep = Transaction(force_rollback), False
        savepoint = None if self.session.begin() else quote_name(savepoint_name or f"_pg3_{self._blocks + 1}")
        if savepoint:
            self.execute(f"SAVEPOINT {savepoint}")
        self._blocks += 1
        try:
            yield block
            keep = not block.force_rollback
        except Rollback as request:
            if request.transaction not in (None, block):
                raise
        finally:
            self._blocks -= 1
            if savepoint and not self.closed:
                self.execute(("" if keep else f"ROLLBACK TO {savepoint}; ") + f"RELEASE {savepoint}")
            elif keep and not self.closed:
                self.commit()
            else:
                self.session.rollback()

    def _refuse_in_a_block(self, method: str) -> None:
        if self._blocks:
            raise errors.ProgrammingError(f"Explicit {method}() forbidden within a Transaction context.")


class EitherConnection(Connection):
    """A connection of psycopg2 or of psycopg, whichever is deployed. What only psycopg has is unknown."""

    dagcheck_driver = Driver.EITHER_PSYCOPG

    def result_of_execute(self, cursor: Cursor) -> object:
        return _ChainedCursor(cursor)

    def execute(self, query: Any, params: Any = None, **options: Any) -> Cursor:
        _mark_unknown_driver()
        return super().execute(query, params)

    def transaction(self, *args: Any, **options: Any) -> Any:
        _mark_unknown_driver()
        return super().transaction(*args, **options)


class _ChainedCursor:
    """The cursor that psycopg's `execute` returns, where psycopg2's returns None."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("_", "dagcheck_")):
            raise AttributeError(name)
        _mark_unknown_driver()
        return getattr(self._cursor, name)

    def __iter__(self) -> Iterator[Any]:
        _mark_unknown_driver()
        return self._cursor


def _mark_unknown_driver() -> None:
    mark_unknown_driver("`cursor.execute(...)` as a statement of its own, which works with psycopg2 too")


def postgres_connection_class() -> type[PlainConnection]:
    """Give the connection that a client gets if it names no driver."""
    return PlainConnection if versions.POSTGRES_DRIVER_IS_PSYCOPG2[current().airflow] else EitherConnection


def statement_and_parameters(args: Sequence[Any], options: Mapping[str, Any]) -> tuple[str, Any]:
    given = [*args, *(options[name] for name in STATEMENT_KEYWORDS + PARAMETER_KEYWORDS if name in options)]
    if not given:
        raise TypeError("function missing required argument 'query' (pos 1)")
    return text_of(given[0]), given[1] if len(given) > 1 else None


def text_of(query: Any) -> str:
    if isinstance(query, bytes | bytearray | memoryview):
        return bytes(query).decode()
    return str(query.as_string(None) if hasattr(type(query), "as_string") else query)


def _copy_statement(table: str, columns: Any, direction: str, separator: str, null: str) -> str:
    listed = f"({', '.join(map(quote_name, columns))})" if columns else ""
    options = f"DELIMITER AS {quote(separator)} NULL AS {quote(null)}"
    return f"COPY {quote_name(table)}{listed} {direction} WITH {options}"
