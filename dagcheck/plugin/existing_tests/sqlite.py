"""`SqliteHook` on a test's own database file, which the test may also open by itself."""

import sqlite3
from typing import Any

from dagcheck.fakes.sql.database import Database
from dagcheck.model.world import Connection
from dagcheck.providers.sqlite.hooks import Sqlite
from dagcheck.sandbox import current


class SqliteFile(Sqlite):
    """Uses the real file, unless the world describes a database for the connection."""

    def dagcheck_database(self) -> Database:
        if self._is_the_worlds:
            return super().dagcheck_database()
        database = Database(current(), self.get_conn_id(), self.dagcheck_dialect)
        database.connection = Connection("sqlite", self._path)
        return database

    def get_conn(self) -> Any:
        return super().get_conn() if self._is_the_worlds else sqlite3.connect(self._path)

    def get_sqlalchemy_engine(self, engine_kwargs: dict[str, Any] | None = None) -> Any:
        from sqlalchemy import create_engine

        if self._is_the_worlds:
            return super().get_sqlalchemy_engine(engine_kwargs)
        return create_engine(f"sqlite:///{self._path}", **(engine_kwargs or {}))

    @property
    def _is_the_worlds(self) -> bool:
        return self.get_conn_id() in current().world.sql

    @property
    def _path(self) -> str:
        """A URI such as `sqlite:////tmp/a.db` has the path where other databases have their schema."""
        connection = self.get_connection(self.get_conn_id())
        return str(connection.host or connection.schema or "")
