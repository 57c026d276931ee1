"""Opens a DB-API connection to a database, whichever engine is behind it."""

from typing import Any

from dagcheck.fakes.sql.database import Database
from dagcheck.fakes.sql.dbapi import Connection
from dagcheck.fakes.sql.dialects import SQLITE


def connect(database: Database, **options: Any) -> Any:
    if database.dialect is SQLITE:
        from dagcheck.fakes.sql import sqlite

        return sqlite.connect(database)
    return Connection(database, **options)
