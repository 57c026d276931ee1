"""SQLAlchemy engines that reach the run's databases. SQLAlchemy itself still builds the statements."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial, wraps
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

from dagcheck.fakes.sql import errors, versions
from dagcheck.fakes.sql.connecting import connect
from dagcheck.fakes.sql.database import Database
from dagcheck.fakes.sql.dbapi import PlainConnection, postgres_connection_class
from dagcheck.fakes.sql.dialects import MSSQL, MYSQL, POSTGRES, REDSHIFT, SQLITE, Dialect, dialect_of
from dagcheck.fakes.sql.drivers.common import DBAPI
from dagcheck.fakes.sql.error_text import abridging
from dagcheck.fakes.sql.lookup import database_at
from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import active, current
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT, made_up

POSTGRES_BASE = "sqlalchemy.dialects.postgresql.psycopg2.PGDialect_psycopg2"
BASES = {
    POSTGRES: POSTGRES_BASE,
    REDSHIFT: POSTGRES_BASE,
    MYSQL: "sqlalchemy.dialects.mysql.base.MySQLDialect",
    MSSQL: "sqlalchemy.dialects.mssql.base.MSDialect",
}
DEFAULT_BASE = "sqlalchemy.engine.default.DefaultDialect"
KEPT_OPTIONS = ("echo", "execution_options", "future", "isolation_level")


def patch(sqlalchemy: ModuleType) -> None:
    real = sqlalchemy.create_engine

    @wraps(real)
    def create_engine(url: Any, **options: Any) -> Any:
        if active() is None:
            return real(url, **options)
        if UNKNOWN_TEXT.fullmatch(str(url)) or (not url and current().journal.unknowns):
            remedy = "the variable, connection or environment variable that holds the engine's URL"
            return made_up(UnknownKind.UNMODELLED, "create_engine() with a made-up URL", remedy)
        parts = sqlalchemy.engine.make_url(str(url) if UNKNOWN_TEXT.search(str(url)) else url)
        dialect = dialect_of(parts.get_backend_name())
        if dialect is SQLITE or "creator" in options:
            return _for_this_airflow(real(url, **options), options)
        return engine_for(database_at(dialect, parts.host, parts.port, parts.database), parts, **options)

    for module in (sqlalchemy, sqlalchemy.engine):
        vars(module)["create_engine"] = create_engine
    wrapper = sqlalchemy.exc.DBAPIError
    wrapper.__str__ = abridging(wrapper.__str__, lambda error: isinstance(error.orig, errors.Error))


def engine_for(database: Database, url: Any, **options: Any) -> Any:
    from sqlalchemy.dialects import registry
    from sqlalchemy.engine import create, make_url
    from sqlalchemy.pool import NullPool

    url = make_url("sqlite://" if database.dialect is SQLITE else url)
    database.note_session_options({**url.query, **options})
    if database.dialect is not SQLITE:
        registry.impls[url.drivername.replace("+", ".")] = partial(_dialect_class, database.dialect)
    kept = {name: options[name] for name in KEPT_OPTIONS if name in options}
    drivers: dict[str, Callable[..., Any]] = {"": postgres_connection_class(), "psycopg2": PlainConnection}
    kind = drivers.get(url.drivername.partition("+")[2], connect) if database.dialect is POSTGRES else connect
    opener = partial(kind, database, autocommit=False)
    return _for_this_airflow(create.create_engine(url, creator=opener, poolclass=NullPool, **kept), options)


def _for_this_airflow(engine: Any, options: dict[str, Any]) -> Any:
    """Give the engine the interface of SQLAlchemy 1.4, if the project's Airflow comes with that."""
    is_legacy = versions.HAS_SQLALCHEMY_1[current().airflow] and not options.get("future")
    if is_legacy and not hasattr(engine, "execute"):
        from dagcheck.fakes.sql.drivers.alchemy_legacy import LegacyEngine

        engine.__class__ = LegacyEngine
    return engine


@cache
def _dialect_class(dialect: Dialect) -> type:
    from sqlalchemy.engine.default import DefaultDialect

    module, _, name = BASES.get(dialect, DEFAULT_BASE).rpartition(".")
    # The defaults ask about one table at a time, where the real dialects query the server's catalog.
    plain = {name: member for name, member in vars(DefaultDialect).items() if name.startswith("get_multi_")}
    plain |= {"do_executemany": DefaultDialect.do_executemany, "supports_statement_cache": True}
    return type(name, (OfflineDialect, getattr(import_module(module), name)), plain)


class OfflineDialect:
    """The parts of a dialect that would talk to the driver or question the server."""

    driver = "dagcheck"
    default_schema_name = None
    default_isolation_level = "READ COMMITTED"
    server_version_info = (15, 0)
    _backslash_escapes = False

    @classmethod
    def import_dbapi(cls) -> Any:
        return SimpleNamespace(**DBAPI)

    dbapi = import_dbapi

    def create_connect_args(self, url: Any) -> tuple[list[Any], dict[str, Any]]:
        return [], {}

    def on_connect(self) -> None:
        return None

    def initialize(self, connection: Any) -> None:
        return None

    def is_disconnect(self, *arguments: Any) -> bool:
        return False

    def get_isolation_level_values(self, connection: Any) -> list[str]:
        return ["AUTOCOMMIT", "READ COMMITTED", "READ UNCOMMITTED", "REPEATABLE READ", "SERIALIZABLE"]

    def get_isolation_level(self, connection: Any) -> str:
        return self.default_isolation_level

    def set_isolation_level(self, connection: Any, level: str) -> None:
        connection.session.autocommit = level == "AUTOCOMMIT"

    def has_table(self, connection: Any, table_name: str, schema: str | None = None, **options: Any) -> bool:
        session, name = connection.connection.session, ".".join(filter(None, [schema, table_name]))
        exists = session.shape(name) is not None
        if not exists and not session.database.described:
            session.database.missing_table(name)
        return exists

    def get_table_names(self, connection: Any, schema: str | None = None, **options: Any) -> list[str]:
        session = connection.connection.session
        if not session.database.described:
            session.database.missing_table("any_table")
        names = session.link.table_names() if session.database.can_be_inspected() else []
        return [name for name in names if _shape(connection, name, schema)]

    def get_columns(self, connection: Any, table_name: str, schema: str | None = None, **options: Any) -> Any:
        from sqlalchemy import exc, types

        if (shape := _shape(connection, table_name, schema)) is None:
            connection.connection.session.database.missing_table(table_name)
            raise exc.NoSuchTableError(table_name)
        untyped = {"type": types.NullType(), "nullable": True, "default": None}
        return [{"name": name, **untyped} for name in shape.names]

    def get_pk_constraint(
        self, connection: Any, table_name: str, schema: str | None = None, **options: Any
    ) -> Any:
        shape = _shape(connection, table_name, schema)
        return {"name": None, "constrained_columns": shape.primary_key if shape else []}

    def _nothing(self, *arguments: Any, **options: Any) -> list[Any]:
        return []

    get_view_names = get_materialized_view_names = get_temp_table_names = get_temp_view_names = _nothing
    get_foreign_keys = get_indexes = get_unique_constraints = get_check_constraints = _nothing

    def get_table_comment(self, *arguments: Any, **options: Any) -> dict[str, None]:
        return {"text": None}

    def get_table_options(self, *arguments: Any, **options: Any) -> dict[str, None]:
        return {}


def _shape(connection: Any, table: str, schema: str | None) -> Any:
    return connection.connection.session.shape(".".join(filter(None, [schema, table])))
