"""One embedded database, and the connections to it."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import count
from typing import Any, NamedTuple
from weakref import WeakSet

from dagcheck.fakes.sql import pg_parser
from dagcheck.fakes.sql.database import Database
from dagcheck.fakes.sql.dialects import POSTGRES
from dagcheck.fakes.sql.embedded import bulk, collation, integrity, queries, statements, storage
from dagcheck.fakes.sql.embedded.catalog import Changes, SchemaView, Table
from dagcheck.fakes.sql.embedded.results import describe
from dagcheck.fakes.sql.embedded.scope import Context
from dagcheck.fakes.sql.lexer import without_comments
from dagcheck.fakes.sql.outcomes import Footprint, Guessed, MissingTable, Rejected, Result, Shape, Unsupported
from dagcheck.fakes.sql.table_data import TableData
from dagcheck.model.regex import regex

TARGET = regex(
    r"""(?:copy(?:\s+into)?|(?:insert|replace|merge)(?:\s+ignore|\s+overwrite)?(?:\s+into)?|update|delete(?:\s+from)?
    |(?:create|alter|drop|truncate)(?:\s+(?:or|replace|temp\w*|transient))*\s+(?:table|view)(?:\s+if\s+(?:not\s+)?exists)?
    )\s+(?P<table>[\w.`"\[\]-]+)""",
    re.I | re.X,
)
READ_ONLY = regex(r"\(*\s*(select|show|desc|describe|explain|unload|grant|analyze|vacuum|comment)\b", re.I)
# The errors that mean the same in every dialect, by the start of their SQLSTATE.
UNIVERSAL_ERRORS = ("23", "42P07", "22012")
UNREPEATABLE = regex(r"\b(nextval|random|gen_random_uuid)\(|^CREATE SEQUENCE")
# A loop that goes back for each row would take time that grows with the square of their number.
MOST_WRITES_REPEATED = 2000
_serial = count(1)

Write = tuple[str, list[Any] | None]


class Savepoint(NamedTuple):
    """DuckDB has no savepoints. Going back to one rolls everything back, and repeats the writes before it."""

    name: str
    writes: list[Write]
    catalog: Changes
    changed: set[str]
    started: datetime | None
    commits: int | None  # how many the writes could see, or None if that was not all of them


class Engine:
    """One database. DuckDB is imported only when a statement needs it."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.name = f"db{next(_serial)}"
        self.tables: dict[str, Table | None] = {}
        self.links: WeakSet[EmbeddedLink] = WeakSet()
        self.commits = 0  # those that changed something
        self._names = count(1)
        self._attached = False

    def link(self) -> EmbeddedLink:
        link = EmbeddedLink(self)
        self.links.add(link)
        return link

    def new_name(self, kind: str) -> str:
        return f"{self.name}.main.{kind}_{next(self._names)}_"

    def connect(self) -> Any:
        from dagcheck.fakes.sql.embedded import duck

        connection = duck.connect()
        if self.database.dialect.ignores_case:
            connection.execute(f"SET SESSION default_collation = '{self.database.dialect.collation}'")
        if not self._attached:
            connection.execute(f"ATTACH ':memory:' AS {self.name}")
            self._attached = True
            self.database.sandbox.cleanup.callback(self._detach)
        return connection

    def _detach(self) -> None:
        for link in list(self.links):
            link.close()
        with self.connect() as connection:
            connection.execute(f"DETACH {self.name}")


class EmbeddedLink:
    """One connection. DuckDB's transaction starts at its first write, so that reads see others' commits."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._database = engine.database
        self._catalog = SchemaView(engine.tables)
        self._connection: Any = None
        self._writing = False
        self._started: datetime | None = None  # `now()` is the start of the transaction
        self._writes = 0  # to tell whether a statement that failed had changed anything
        self._changed: set[str] = set()
        self._stale: set[str] = set()  # committed by others since, and hidden by DuckDB's snapshot
        self._log: list[Write] = []  # the writes of DuckDB's transaction
        self._savepoints: list[Savepoint] = []
        self._repeated = 0

    def execute(self, statement: str, footprint: Footprint, stdin: Callable[[], str] | None) -> Result:
        context, writes = self._context(footprint, stdin), self._writes
        was_writing = self._writing
        try:
            result = Result()
            for tree in self._parse(statement, context):
                result = statements.run(tree, context)
            if self._stale & (footprint.reads | footprint.writes):
                raise Unsupported("a table that another connection changed during this transaction")
        except (Rejected, Unsupported, MissingTable, RecursionError) as failure:
            if self._writes != writes or self._writing != was_writing:  # DuckDB cannot undo one statement
                footprint.lost_transaction = True
                self._undo()
            raise _error_or_obstacle(failure, context) from None
        self._changed |= footprint.writes | footprint.emptied
        return result

    def load(self, table: str, data: TableData) -> None:
        self._changed.add(bulk.load(table, data, self._context(Footprint(), None)))

    def note_incomplete_parents(self) -> None:
        integrity.note_incomplete_parents(self._context(Footprint(), None))

    def shape(self, table: str) -> Shape | None:
        found = self._catalog.get(self._context(Footprint(), None).qualified([table]))
        if found is None:
            return None
        key = next((key.columns for key in found.keys if key.primary), ())
        columns = [describe(column.name, column.type) for column in found.columns]
        return Shape(
            found.name, columns, [each.name for each in found.columns if each.stored in key], found.guessed
        )

    def table_names(self) -> list[str]:
        return [table.spelling or table.short_name for table in self._catalog if table.stored]

    def is_empty(self, table: str) -> bool:
        found = self._catalog.get(table)
        return bool(found and not found.is_view and not self._read(f"SELECT 1 FROM {found.stored} LIMIT 1"))

    def commit(self) -> None:
        for table in self._catalog if self._writing else ():
            if table.until_commit:
                storage.drop(table, self._context(Footprint(), None))
        if self._writing:
            try:
                self._read("COMMIT")
            except Unsupported as obstacle:
                cause = self._database.unsupported("COMMIT", obstacle)
                self._database.skipped(Footprint(writes=self._changed), cause)
        for link in self._engine.links:
            link._stale |= self._changed if link._writing else set()
        self._engine.commits += self._writing
        self._savepoints, self._repeated = [], 0
        self._end(keep=True)

    def rollback(self) -> None:
        self._savepoints, self._repeated = [], 0
        self._undo()

    def close(self) -> None:
        self.rollback()
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _undo(self) -> None:
        if self._writing:
            self._connection.rollback()
        self._end(keep=False)

    def _use_savepoint(self, command: str, name: str) -> None:
        found = [index for index, each in enumerate(self._savepoints) if each.name == name]
        if command == "SAVEPOINT":
            commits = None if self._stale else self._engine.commits
            state = list(self._log), self._catalog.changes(), set(self._changed), self._started
            self._savepoints.append(Savepoint(name, *state, commits))
        elif command == "RELEASE" and found:
            del self._savepoints[found[-1] :]
        elif command == "ROLLBACK_TO" and found and self._database.dialect is POSTGRES:
            del self._savepoints[found[-1] + 1 :]
            self._go_back(self._savepoints[-1])
        else:
            raise Unsupported("this use of a savepoint")

    def _go_back(self, savepoint: Savepoint) -> None:
        if self._log != savepoint.writes:
            self._repeated += len(savepoint.writes)
            is_outdated = bool(savepoint.writes) and savepoint.commits != self._engine.commits
            is_unrepeatable = any(UNREPEATABLE.search(sql) for sql, _ in savepoint.writes)
            if is_outdated or is_unrepeatable or self._repeated > MOST_WRITES_REPEATED:
                raise Unsupported("going back to a savepoint after these writes")
            self._undo()
            for write in savepoint.writes:
                self._write(*write)
        self._catalog.restore(savepoint.catalog)
        self._changed, self._started = set(savepoint.changed), savepoint.started

    def _end(self, *, keep: bool) -> None:
        self._catalog.end_transaction(keep=keep)
        self._writing, self._started = False, None
        self._changed, self._stale, self._log = set(), set(), []

    def _context(self, footprint: Footprint, stdin: Callable[[], str] | None) -> Context:
        now = self._database.sandbox.clock.now
        self._started = (self._started if self._database.dialect is POSTGRES else None) or now
        return Context(
            self._database,
            self._catalog,
            footprint,
            self._started,
            read=self._read,
            write=self._write,
            new_name=self._engine.new_name,
            translate_query=queries.query,
            use_savepoint=self._use_savepoint,
            stdin=stdin,
        )

    def _parse(self, statement: str, context: Context) -> list[pg_parser.Node]:
        dialect = self._database.dialect
        try:
            if dialect is POSTGRES:
                return [parsed.tree for parsed in pg_parser.parse(statement)]
            from dagcheck.fakes.sql.embedded.transpiling import as_postgres

            return [parsed.tree for parsed in pg_parser.parse(as_postgres(statement, dialect))]
        except (Rejected, Unsupported, RecursionError):
            # Without a tree, only the first words can tell which table the statement would have changed.
            text = without_comments(statement, dialect)
            if target := TARGET.match(text):
                context.footprint.writes.add(context.qualified([re.sub(r'[`"\[\]]', "", target["table"])]))
            else:
                context.footprint.unbounded = not READ_ONLY.match(text)
            raise

    def _read(self, sql: str, parameters: list[Any] | None = None) -> list[tuple[Any, ...]]:
        from dagcheck.fakes.sql.embedded import duck

        self._connection = self._connection or self._engine.connect()
        try:
            rows: list[tuple[Any, ...]] = self._connection.execute(sql, parameters).fetchall()
        except (duck.Error, OverflowError) as error:
            if self._writing and duck.spoils_transaction(error):
                with suppress(duck.Error):  # a failed COMMIT has ended it already
                    self._connection.rollback()
                self._writes += 1
                self._writing = False
            raise duck.meaning(error) from None
        return rows

    def _write(self, sql: str, parameters: list[Any] | None = None) -> list[tuple[Any, ...]]:
        if not self._writing:
            self._read("BEGIN")
            self._writing = True
        rows = self._read(sql, parameters)
        self._log.append((sql, parameters))
        collation.note_stored(self._database, sql, *(parameters or ()))
        self._writes += 1
        return rows


def _error_or_obstacle(failure: Exception, context: Context) -> Exception:
    """An error is the user's only if the real database is sure to raise it."""
    if isinstance(failure, RecursionError):
        return Unsupported("a statement that is nested this deeply")
    if not isinstance(failure, Rejected) or failure.sqlstate.startswith(UNIVERSAL_ERRORS):
        return failure
    if context.guessed and failure.sqlstate != "42703":  # the world's rows do name the columns
        return Guessed(f"{failure}, but the table's types are guessed from its rows")
    if not context.is_postgres or (failure.sqlstate == "42803" and context.loose_grouping):
        return Unsupported(f"Postgres would say: {failure}")
    return failure
