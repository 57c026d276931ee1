"""Databases for SQL connections, and the drivers that reach them.

A statement goes from a driver's cursor (`dbapi`) to a `session`, which keeps the transaction. The session
runs it on a `Link`, which is a connection to the `embedded` engine or, through `relay`, to a real server.
`database` remembers which tables may differ from the real ones. SQLite has its own cursor, and no session.

The engines, the parsers and the drivers load on first use.
"""

from typing import Any

from dagcheck.fakes.sql.drivers import install

__all__ = ["install", "query"]


def query(conn_id: str, sql: str) -> list[tuple[Any, ...]]:
    """A test's own look at a database of the active sandbox. Raises `UsageError` if it has no answer."""
    from dagcheck.fakes.sql.inspection import rows_of

    return rows_of(conn_id, sql)
