"""The drivers of MySQL, SQL Server, Redshift and Snowflake."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from dagcheck.fakes.sql import dbapi
from dagcheck.fakes.sql.dialects import MSSQL, MYSQL, REDSHIFT, SNOWFLAKE, Dialect
from dagcheck.fakes.sql.drivers.common import DBAPI, ERRORS_MODULE, connect

CURSORS = {
    "Cursor": dbapi.Cursor,
    "SSCursor": dbapi.Cursor,
    "DictCursor": dbapi.RealDictCursor,
    "SSDictCursor": dbapi.RealDictCursor,
}


def _driver(dialect: Dialect) -> dict[str, Any]:
    opener = partial(connect, dbapi.Connection, dialect, closes_on_exit=True)
    return {**DBAPI, "connect": opener, "Connection": dbapi.Connection, "MySQLError": DBAPI["Error"]}


MODULES: dict[str, Mapping[str, Any]] = {
    "pymysql": _driver(MYSQL),
    "pymysql.cursors": CURSORS,
    "pymysql.err": ERRORS_MODULE,
    "MySQLdb": _driver(MYSQL),
    "MySQLdb.cursors": CURSORS,
    "mysql.connector": _driver(MYSQL),
    "mysql.connector.errors": ERRORS_MODULE,
    "pymssql": _driver(MSSQL),
    "redshift_connector": _driver(REDSHIFT),
    "snowflake.connector": {**_driver(SNOWFLAKE), **CURSORS, "SnowflakeConnection": dbapi.Connection},
    "snowflake.connector.errors": ERRORS_MODULE,
}
