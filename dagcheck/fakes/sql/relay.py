"""The worker's side of `real:`. The host talks to the server, so the guard needs no opening."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from dagcheck.fakes.sql import pg_parser
from dagcheck.fakes.sql.literals import quote, quote_name
from dagcheck.fakes.sql.outcomes import Description, Footprint, Guessed, MissingTable, Rejected, Result, Shape
from dagcheck.model.errors import UsageError

if TYPE_CHECKING:
    from dagcheck.fakes.sql.database import Database
    from dagcheck.fakes.sql.table_data import TableData

ask: Callable[[bytes], bytes] | None = None  # set by the worker: one round trip to the host
CHANGING = ("InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt", "CopyStmt")
_numbers = count(1)


class Request(msgspec.Struct):
    action: Literal["run", "close", "drop"]
    conn_id: str
    database: int  # each run has a new one
    link: int = 0
    sql: str = ""
    stdin: str | None = None
    time_zone: str = "UTC"


class Reply(msgspec.Struct):
    columns: list[tuple[str, int]] | None = None
    rows: list[list[str | None]] = []  # as the server wrote them
    count: int = -1
    copied: str = ""
    sqlstate: str | None = None
    error: str | None = None  # without a SQLSTATE, the server could not be used


def _send(request: Request) -> Reply:
    if ask is None:
        raise UsageError(f"`real` is set for {request.conn_id!r}, but only a worker can use it")
    reply = msgspec.msgpack.decode(ask(msgspec.msgpack.encode(request)), type=Reply)
    if reply.error is None:
        return reply
    if reply.sqlstate is None:
        raise UsageError(f"cannot use the `real` server of {request.conn_id!r}: {reply.error}")
    raise Rejected(reply.sqlstate, reply.error)


class Server:
    """A temporary database that lasts as long as the run."""

    def __init__(self, database: Database) -> None:
        self.request = Request("drop", database.conn_id, next(_numbers))
        self._database = database
        self._abandoned: list[int] = []
        self._folded: set[str] = set()  # the world's names that were created in lower case
        database.sandbox.cleanup.callback(_send, self.request)

    def link(self) -> ServerLink:
        zone = self._database.other_time_zone() or "UTC"
        request = msgspec.structs.replace(self.request, action="run", link=next(_numbers), time_zone=zone)
        link = ServerLink(request, self._close_abandoned, self._folded)
        weakref.finalize(link, self._abandoned.append, request.link)
        return link

    def _close_abandoned(self) -> None:
        """A driver closes a connection that nothing refers to any more, which frees its locks."""
        while self._abandoned:
            _send(msgspec.structs.replace(self.request, action="close", link=self._abandoned.pop()))


class ServerLink:
    def __init__(self, request: Request, tidy_up: Callable[[], None], folded: set[str]) -> None:
        self._folded = folded
        self._tidy_up = tidy_up
        self._request = request
        self._in_transaction = False

    def execute(self, statement: str, footprint: Footprint, stdin: Callable[[], str] | None) -> Result:
        from pg8000.converters import PG_TYPES  # type: ignore[import-untyped]

        reads_stdin = stdin and "stdout" not in statement.lower()
        try:
            reply = self._run(statement, stdin() if stdin and reads_stdin else None)
        except Rejected as refusal:
            quoted = [name for name in self._folded if quote_name(name) in statement]
            if quoted and refusal.sqlstate in ("42P01", "42703"):
                footprint.lost_transaction = footprint.unbounded = True
                self.rollback()
                raise Guessed(f'"{min(quoted)}" was created in lower case') from None
            if refusal.sqlstate == "42P01" and str(refusal).startswith('relation "'):
                footprint.lost_transaction = True
                raise MissingTable(str(refusal).split('"')[1]) from None
            raise
        _note_tables(statement, footprint)
        if reply.columns is None:
            return Result(count=reply.count, copied=reply.copied)
        readers: list[Any] = [PG_TYPES.get(oid, str) for _, oid in reply.columns]
        rows = [
            tuple(None if cell is None else read(cell) for read, cell in zip(readers, row, strict=True))
            for row in reply.rows
        ]
        return Result([Description(*column) for column in reply.columns], rows, len(rows))

    def load(self, table: str, data: TableData) -> None:
        from dagcheck.fakes.sql.copying import Format

        shape, relation = self.shape(table), self._relation(table)
        known = set(shape.names if shape else ())
        names = [quote_name(name if name in known else name.lower()) for name in data.columns]
        if shape is None:
            self._folded.update(name for name in (*table.split("."), *data.columns) if name != name.lower())
            if schema := table.rpartition(".")[0]:
                self._run(f"CREATE SCHEMA IF NOT EXISTS {_quoted(schema.lower())}")
            columns = ", ".join(map("{} {}".format, names, data.guess_types()))
            self._run(f"CREATE TABLE {relation} ({columns})")
        if data.rows:
            self._run(f"COPY {relation} ({', '.join(names)}) FROM STDIN", Format().write((), data.rows))
        for name in sorted(known) if data.rows else ():  # A serial goes on after the highest id.
            found = self._run(f"SELECT pg_get_serial_sequence({quote(relation)}, {quote(name)})")
            if sequence := found.rows[0][0]:
                self._run(f"SELECT setval({quote(sequence)}, max({quote_name(name)})) FROM {relation}")

    def shape(self, table: str) -> Shape | None:
        relation = self._relation(table)
        if not self._exists(relation):
            return None
        columns = self._run(f"TABLE {relation} LIMIT 0").columns or ()
        key = self._run(
            "SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY(indkey)"
            f" WHERE indisprimary AND indrelid = to_regclass({quote(relation)})"
        )
        return Shape(table, [Description(*column) for column in columns], [str(row[0]) for row in key.rows])

    def table_names(self) -> list[str]:
        return [str(row[0]) for row in self._run("SELECT relname FROM pg_stat_user_tables").rows]

    def is_empty(self, table: str) -> bool:
        return not self._run(f"TABLE {self._relation(table)} LIMIT 1").rows

    def commit(self) -> None:
        self._end("COMMIT")

    def rollback(self) -> None:
        self._end("ROLLBACK")

    def close(self) -> None:
        _send(msgspec.structs.replace(self._request, action="close"))

    def _relation(self, table: str) -> str:
        """Quote a table's name as it is spelt if such a table exists, and in lower case otherwise."""
        is_exact = table != table.lower() and self._exists(_quoted(table))
        return _quoted(table if is_exact else table.lower())

    def _exists(self, relation: str) -> bool:
        return self._run(f"SELECT to_regclass({quote(relation)})").rows != [[None]]

    def _run(self, sql: str, stdin: str | None = None) -> Reply:
        self._tidy_up()
        if not self._in_transaction and not pg_parser.OUTSIDE_TRANSACTIONS.match(sql):
            _send(msgspec.structs.replace(self._request, sql="BEGIN"))
            self._in_transaction = True
        return _send(msgspec.structs.replace(self._request, sql=sql, stdin=stdin))

    def _end(self, command: str) -> None:
        if self._in_transaction:
            self._in_transaction = False
            _send(msgspec.structs.replace(self._request, sql=command))


def _quoted(name: str) -> str:
    return ".".join(map(quote_name, name.split(".")))


def _note_tables(statement: str, footprint: Footprint) -> None:
    """Note which tables a statement touches, so that rows which a marked attempt wrote stay uncertain."""
    for kind, node in pg_parser.walk([parsed.tree for parsed in pg_parser.parse(statement)]):
        if kind == "RangeVar":
            footprint.reads.add(node["relname"])
        elif kind in CHANGING and "relation" in node:
            footprint.writes.add(node["relation"]["relname"])
