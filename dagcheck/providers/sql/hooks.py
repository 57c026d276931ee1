"""`DbApiHook`, on which every database's hook is built."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from datetime import datetime
from functools import lru_cache
from importlib import import_module
from itertools import islice
from typing import Any, ClassVar
from urllib.parse import quote

from dagcheck.fakes.sql import dbapi, errors
from dagcheck.fakes.sql.connecting import connect
from dagcheck.fakes.sql.database import SESSION_OPTIONS, Database
from dagcheck.fakes.sql.dialects import MSSQL, MYSQL, OTHER, POSTGRES, SNOWFLAKE, Dialect
from dagcheck.fakes.sql.lookup import database, database_beside
from dagcheck.model.unknown import UnknownKind
from dagcheck.providers.hook import FakeHook
from dagcheck.providers.sql import versions
from dagcheck.providers.sql.handlers import (
    Handler,
    Sql,
    fetch_all_handler,
    fetch_one_handler,
    return_single_query_results,
)
from dagcheck.sandbox import current
from dagcheck.standin.exceptions import AirflowException
from dagcheck.standin.runtime.connection_hooks import hook_of_type
from dagcheck.standin.runtime.connections import BaseHook, need_connection
from dagcheck.unknowns.placeholder import made_up, unknown_of


def sql_hook(conn_id: str, hook_params: dict[str, Any] | None = None, usual_type: str | None = None) -> Any:
    """Give the connection's hook. Without an engine it still records SQL, and takes the world's answers."""
    world = current().world
    if usual_type and str(conn_id) not in world.connections:
        need_connection(conn_id)
        conn_type = usual_type if str(conn_id) in world.sql else None
    else:
        found = BaseHook.get_connection(conn_id)
        conn_type = None if unknown_of(found) else found.conn_type or usual_type
    return hook_of_type(str(conn_type), conn_id, hook_params) or AnyDatabase(conn_id)


class DbApi(FakeHook):
    conn_name_attr: str
    default_conn_name: str
    connector: Any = None
    supports_autocommit = False
    strip_semicolon = False
    placeholder = "%s"

    dagcheck_dialect: ClassVar[Dialect | None] = None  # None: that of the connection's type
    dagcheck_splits: ClassVar[bool] = False  # the default of `split_statements`
    dagcheck_cells_as_text: ClassVar[bool] = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        name = self.conn_name_attr
        setattr(self, name, args[0] if len(args) == 1 else kwargs.get(name, self.default_conn_name))
        self.descriptions: list[Any] = []
        vars(self).update(
            {key: kwargs[key] for key in ("database", "schema", *SESSION_OPTIONS) if key in kwargs}
        )

    def get_conn_id(self) -> Any:
        return getattr(self, self.conn_name_attr)

    @property
    def connection(self) -> Any:
        return vars(self).get("connection") or self.get_connection(self.get_conn_id())

    @connection.setter
    def connection(self, value: Any) -> None:
        vars(self)["connection"] = value

    @property
    def connection_extra(self) -> Any:
        return self.connection.extra_dejson

    @property
    def last_description(self) -> Any:
        return self.descriptions[-1] if self.descriptions else None

    def dagcheck_database(self) -> Database:
        given = vars(self).get("connection")
        if not given:
            need_connection(self.get_conn_id())
        usual = database(given.conn_id if given else self.get_conn_id(), self.dagcheck_dialect)
        selected = self._selected(usual)
        selected.note_session_options(vars(self))
        return selected

    def _selected(self, usual: Database) -> Database:
        """Follow `database=` and `schema=`, which the real hooks of Redshift, Trino and Presto ignore.

        Except to Snowflake, `schema` names a database too.
        """
        name, schema = vars(self).get("database"), vars(self).get("schema")
        if self.dagcheck_dialect is SNOWFLAKE and usual.connection:
            if name:
                extra = self.connection_extra
                stated = extra.get("database") or extra.get("extra__snowflake__database")
                usual.require_name("database", str(name), stated)
            if schema:
                usual.require_name("schema", str(schema), usual.connection.schema)
        elif self.dagcheck_dialect is POSTGRES and name:
            return database_beside(usual, str(name))
        elif self.dagcheck_dialect in (POSTGRES, MYSQL, MSSQL) and schema:
            return database_beside(usual, str(schema))
        return usual

    def get_conn(self) -> Any:
        if self.connector is None:
            return connect(self.dagcheck_database())
        given = self.connection
        return self.connector.connect(
            host=given.host, port=given.port, username=given.login, schema=given.schema
        )

    def get_cursor(self) -> Any:
        return self.get_conn().cursor()

    def get_uri(self) -> Any:
        return self.connection.get_uri()

    def get_sqlalchemy_engine(self, engine_kwargs: dict[str, Any] | None = None) -> Any:
        from dagcheck.fakes.sql.drivers.alchemy import engine_for

        target = self.dagcheck_database()
        url = self.get_uri() if target.connection else f"{target.dialect.name or 'other'}://"
        return engine_for(target, url, **(engine_kwargs or {}))

    def set_autocommit(self, conn: Any, autocommit: bool) -> None:
        conn.autocommit = autocommit

    def get_autocommit(self, conn: Any) -> bool:
        return self.supports_autocommit and bool(conn.autocommit)

    def run(
        self,
        sql: Sql,
        autocommit: bool = False,
        parameters: Any = None,
        handler: Handler | None = None,
        split_statements: bool | None = None,
        return_last: bool = True,
    ) -> Any:
        splits = self.dagcheck_splits if split_statements is None else split_statements
        results, self.descriptions = [], []
        with closing(self._connect(autocommit)) as conn:
            cursor = self._cursor(conn)
            for statement in self._statements(sql, splits):
                self._run_command(cursor, statement, parameters)
                if handler is not None:
                    results.append(handler(cursor))
                    self.descriptions.append(cursor.description)
            conn.commit()
        if handler is not None and return_single_query_results(sql, return_last, splits):
            self.descriptions = self.descriptions[-1:]
            return results[-1]
        return results if handler is not None else None

    def get_records(self, sql: Sql, parameters: Any = None) -> Any:
        return self._fetch(sql, parameters, fetch_all_handler, "fetchall")

    def get_first(self, sql: Sql, parameters: Any = None) -> Any:
        return self._fetch(sql, parameters, fetch_one_handler, "fetchone")

    def get_df(self, sql: str, parameters: Any = None, *, df_type: str = "pandas", **kwargs: Any) -> Any:
        if not self.dagcheck_database().is_known:
            return next(iter(self.get_records(sql, parameters) or ()), None)
        try:
            library = import_module(df_type)
        except ImportError:
            self.get_records(sql, parameters)
            return made_up(UnknownKind.PACKAGE, df_type, f"install {df_type} beside dagcheck")
        with closing(self.get_conn()) as conn, warnings.catch_warnings(action="ignore", category=UserWarning):
            if df_type == "pandas":
                frames = library.read_sql(sql, con=conn, params=parameters, **kwargs)
                return iter(list(frames)) if kwargs.get("chunksize") else frames
            self._run_command(cursor := conn.cursor(), sql, parameters)
            names = [column[0] for column in cursor.description]
            return library.DataFrame(cursor.fetchall(), schema=names, orient="row")

    get_pandas_df = get_pandas_df_by_chunks = get_df_by_chunks = get_df

    def insert_rows(
        self,
        table: str,
        rows: Iterable[Iterable[Any]],
        target_fields: Sequence[str] | None = None,
        commit_every: int = 1000,
        replace: bool = False,
        **kwargs: Any,
    ) -> None:
        remaining = iter(rows)
        with closing(self._connect(kwargs.get("autocommit", False))) as conn:
            while batch := list(islice(remaining, commit_every or None)):
                values = [tuple(self._serialize_cell(cell, conn) for cell in row) for row in batch]
                sql = self._generate_insert_sql(table, values[0], target_fields, replace, **kwargs)
                conn.cursor().executemany(sql, values)
                conn.commit()

    def test_connection(self) -> tuple[bool, str]:
        try:
            return bool(self.get_first("select 1")), "Connection successfully tested"
        except (errors.Error, AirflowException) as error:
            return False, str(error)

    @staticmethod
    def strip_sql_string(sql: str) -> str:
        return sql.strip().rstrip(";")

    @staticmethod
    def split_sql_string(sql: str, strip_semicolon: bool = False) -> list[str]:
        split = _split if type(sql) is str else _split.__wrapped__
        return [piece for piece in split(sql, strip_semicolon) if piece]

    def _connect(self, autocommit: bool) -> Any:
        conn = self.get_conn()
        if self.supports_autocommit:
            self.set_autocommit(conn, autocommit)
        return conn

    def _cursor(self, conn: Any) -> Any:
        return conn.cursor()

    def _statements(self, sql: Sql, splits: bool) -> Sequence[str]:
        if unknown_of(sql) or not isinstance(sql, str):
            statements = [str(sql)] if unknown_of(sql) else list(sql)
        else:
            statements = self.split_sql_string(sql, self.strip_semicolon) if splits else [sql]
        is_empty = not statements or (isinstance(sql, str) and not sql.strip())
        if is_empty and versions.REFUSES_EMPTY_SQL[current().airflow]:
            raise ValueError("List of SQL statements is empty")
        return statements

    def _run_command(self, cur: Any, sql_statement: str, parameters: Any) -> None:
        cur.execute(sql_statement, *([parameters] if parameters else []))

    def _fetch(self, sql: Sql, parameters: Any, handler: Handler, method: str) -> Any:
        if versions.FETCHES_THROUGH_RUN[current().airflow]:
            return self.run(sql, parameters=parameters, handler=handler)
        with closing(self.get_conn()) as conn:  # nothing is committed
            self._run_command(cursor := conn.cursor(), str(sql), parameters)
            return getattr(cursor, method)()

    def _serialize_cell(self, cell: Any, conn: Any = None) -> Any:
        if cell is None or not self.dagcheck_cells_as_text:
            return cell
        return cell.isoformat() if isinstance(cell, datetime) else str(cell)

    def _generate_insert_sql(
        self,
        table: str,
        values: Sequence[Any],
        target_fields: Sequence[str] | None,
        replace: bool,
        **kwargs: Any,
    ) -> str:
        fields = f"({', '.join(target_fields)}) " if target_fields else ""
        marks = ",".join([self.placeholder] * len(values))
        return f"{'REPLACE' if replace else 'INSERT'} INTO {table} {fields}VALUES ({marks})"


class WithoutEngine(DbApi):
    dagcheck_dialect = OTHER


class AnyDatabase(DbApi):
    conn_name_attr, default_conn_name = "conn_id", ""
    supports_autocommit = True


CURSORS = {
    "dictcursor": dbapi.DictCursor,
    "realdictcursor": dbapi.RealDictCursor,
    "namedtuplecursor": dbapi.NamedTupleCursor,
}


class ServerDatabase(DbApi):
    """A hook for a database that has an address, a login and a URL scheme."""

    dagcheck_scheme: str
    dagcheck_cells_as_text = False

    def get_uri(self) -> Any:
        given = self.connection
        if unknown_of(given):
            return str(given)
        user = ":".join(quote(part, safe="") for part in (given.login, given.password) if part)
        place = f"{user}@" * bool(user) + (given.host or "") + f":{given.port}" * bool(given.port)
        name = (vars(self).get("database") if self.dagcheck_dialect is POSTGRES else None) or given.schema
        return f"{self.dagcheck_scheme}://{place}" + f"/{name}" * bool(name)

    @property
    def sqlalchemy_url(self) -> Any:
        from sqlalchemy.engine import make_url

        return make_url(self.get_uri())

    def get_table_primary_key(self, table: str, schema: str | None = None) -> Any:
        with closing(self.get_conn()) as conn:
            shape = conn.session.shape(".".join(filter(None, [schema, table])))
        if shape is None or shape.guessed:
            remedy = f"sql: {{{self.get_conn_id()}: {{setup: [a file with the table's CREATE TABLE]}}}}"
            return made_up(UnknownKind.SQL, f"the primary key of {table}", remedy)
        return shape.primary_key or None

    def _cursor_class(self) -> Any:
        """Give the kind of cursor that the connection's `cursor` extra asks for, if any."""
        known = self.dagcheck_database().connection
        with suppress(ValueError, AttributeError):
            return CURSORS.get(json.loads((known and known.extra) or "{}").get("cursor", "").lower())


@lru_cache(maxsize=64)
def _split(sql: str, strip_semicolon: bool) -> tuple[str, ...]:
    """sqlparse is slow, and each pass of a search sends the same scripts."""
    import sqlparse

    return tuple(sqlparse.split(sqlparse.format(sql, strip_comments=True), strip_semicolon=strip_semicolon))
