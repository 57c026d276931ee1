"""Databases for SQL connections, and the drivers that reach them.

Importing this package is cheap: the engines, the parsers and the drivers load on first use.
"""

from typing import Any

from dagcheck.fakes.sql.drivers import install
from dagcheck.fakes.sql.syntax import Fault, placeholder_error, syntax_error

__all__ = ["Fault", "install", "placeholder_error", "query", "syntax_error"]


def query(conn_id: str, sql: str) -> list[tuple[Any, ...]]:
    """A test's own look at a database of the active sandbox. Raises `UsageError` if it has no answer."""
    from dagcheck.fakes.sql.inspection import rows_of

    return rows_of(conn_id, sql)
