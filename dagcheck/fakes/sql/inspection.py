"""Answers a test's own query, or says why it cannot."""

import sqlite3
from contextlib import closing
from typing import Any

from dagcheck.fakes.sql import errors
from dagcheck.fakes.sql.connecting import connect
from dagcheck.fakes.sql.lookup import database
from dagcheck.fakes.sql.seeding import unobserved
from dagcheck.model.errors import UsageError
from dagcheck.model.spelling import did_you_mean
from dagcheck.sandbox import current


def rows_of(conn_id: str, sql: str) -> list[tuple[Any, ...]]:
    sandbox, target = current(), database(conn_id)
    if not target.is_known:
        hint = did_you_mean(conn_id, [*sandbox.world.connections, *sandbox.world.sql])
        raise UsageError(f"the world has no connection {conn_id!r}", hint=hint)
    with unobserved(sandbox), closing(connect(target)) as connection:
        try:
            cursor = connection.execute(sql)
            rows = cursor.fetchall() if cursor.description else []
        except (errors.Error, sqlite3.Error) as error:
            raise UsageError(f"the query on {conn_id!r} failed: {error}") from None
        source: Any = connection if isinstance(connection, sqlite3.Connection) else connection.session
        missed = filter(None, map(target.missed_change, sorted(source.footprint.reads)))
        if cause := getattr(source, "skipped", None) or next(missed, None):
            raise UsageError(f"the query on {conn_id!r} hangs on the {cause}", hint=cause.remedy)
    return list(map(tuple, rows))
