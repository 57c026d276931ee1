"""The host's side of `real:`: temporary databases on the servers that one job's world names."""

import io
from contextlib import closing, suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit
from uuid import uuid4

import msgspec

from dagcheck.fakes.sql.relay import Reply, Request
from dagcheck.model.world import World

TIMEOUT_SECONDS = 20  # for the server's answer, so that a lock cannot hold the host for ever


class ScratchServers:
    """The worker names a connection, never an address, and never reaches the database of the URI itself."""

    def __init__(self, world: World) -> None:
        self._uris = {conn_id: database.real for conn_id, database in world.sql.items() if database.real}
        self._databases: dict[int, tuple[str, str]] = {}  # the server's URI, and the name there
        self._links: dict[int, Any] = {}

    def answer(self, request: bytes) -> bytes:
        try:
            reply = self._serve(msgspec.msgpack.decode(request, type=Request))
        except ImportError:
            reply = Reply(error="the package pg8000 is missing; the extra `postgres` installs it")
        except Exception as error:  # the worker waits for a reply whatever happens
            reply = Reply(error=_problem(error))
        return msgspec.msgpack.encode(reply)

    def close(self) -> None:
        for link in list(self._links):
            self._close_link(link)
        for database in list(self._databases):
            with suppress(Exception):  # the server is gone; the other databases must still be dropped
                self._drop(database)

    def _serve(self, request: Request) -> Reply:
        if request.action == "close":
            self._close_link(request.link)
        elif request.action == "drop":
            self._drop(request.database)
        else:
            return _run(self._link(request), request)
        return Reply()

    def _link(self, request: Request) -> Any:
        if request.database not in self._databases:
            uri, name = self._uris[request.conn_id], f"dagcheck_{uuid4().hex}"
            with closing(connect(uri)) as server:
                self._databases[request.database] = uri, name
                server.run(f"CREATE DATABASE {name}")
        if request.link not in self._links:
            link = self._links[request.link] = connect(*self._databases[request.database])
            link.run(f"SET statement_timeout = '{TIMEOUT_SECONDS - 1}s'")
            link.run("SELECT set_config('TimeZone', :zone, false)", zone=request.time_zone)
            link.pg_types.clear()  # values travel as text
        return self._links[request.link]

    def _close_link(self, link: int) -> None:
        with suppress(Exception):  # it was never opened, or its database is dropped already
            self._links.pop(link).close()

    def _drop(self, database: int) -> None:
        if database in self._databases:
            uri, name = self._databases[database]
            with closing(connect(uri)) as server:
                server.run(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
            del self._databases[database]


def connect(uri: str, database: str | None = None) -> Any:
    from pg8000.native import Connection  # type: ignore[import-untyped]

    parts = urlsplit(uri)
    query = dict(parse_qsl(parts.query))
    host = query.get("host") or unquote(parts.hostname or "")
    port = int(query.get("port") or parts.port or 5432)
    if parts.scheme not in ("postgres", "postgresql") or not host:
        raise ValueError("expected postgresql://user@host/database, or ...?host=/folder/of/the/socket")
    address = {"unix_sock": f"{host}/.s.PGSQL.{port}"} if host[0] == "/" else {"host": host, "port": port}
    return Connection(
        user=unquote(parts.username or query.get("user", "postgres")),
        password=unquote(parts.password or "") or None,
        database=database or unquote(parts.path[1:]) or "postgres",
        timeout=TIMEOUT_SECONDS,
        **address,
    )


def _run(link: Any, request: Request) -> Reply:
    from pg8000.exceptions import DatabaseError  # type: ignore[import-untyped]

    stream = io.StringIO(request.stdin or "", newline="")
    try:
        rows = link.run(request.sql, stream=stream)
    except DatabaseError as error:
        return Reply(sqlstate=error.args[0]["C"], error=_problem(error))
    columns = link.columns and [(column["name"], column["type_oid"]) for column in link.columns]
    return Reply(columns, rows or [], link.row_count, stream.getvalue() if request.stdin is None else "")


def _problem(error: Exception) -> str:
    fields = error.args[0] if error.args else None
    return str(fields["M"] if isinstance(fields, dict) else error)
