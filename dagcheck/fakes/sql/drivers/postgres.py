"""psycopg2 and psycopg."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import count
from typing import Any

from dagcheck.fakes.sql import dbapi, errors, pg_parser, rows
from dagcheck.fakes.sql.dialects import POSTGRES
from dagcheck.fakes.sql.drivers import composing
from dagcheck.fakes.sql.drivers.common import DBAPI, ERRORS_MODULE, connect
from dagcheck.fakes.sql.literals import AsIs, Driver, Json, adapters, literal, quote_name
from dagcheck.fakes.sql.outcomes import Rejected, Unsupported
from dagcheck.fakes.sql.parameters import are_given, fill

ISOLATION_LEVELS = ("AUTOCOMMIT", "READ_COMMITTED", "REPEATABLE_READ", "SERIALIZABLE", "READ_UNCOMMITTED")
TAKE_PARAMETERS = ("Select", "Insert", "Update", "Delete", "Merge", "CreateTableAs", "Call", "Explain")

connect2 = partial(connect, dbapi.PlainConnection, POSTGRES)


def execute_values(
    cur: dbapi.Cursor,
    sql: Any,
    argslist: Iterable[Any],
    template: str | None = None,
    page_size: int = 100,
    fetch: bool = False,
) -> list[Any] | None:
    parts = [part.replace("\0", "%") for part in dbapi.text_of(sql).replace("%%", "\0").split("%s")]
    if len(parts) != 2:
        amount = "doesn't contain any" if len(parts) < 2 else "contains more than one"
        raise ValueError(f"the query {amount} '%s' placeholder")
    listed, fetched = list(argslist), []
    for start in range(0, len(listed), page_size):
        page = listed[start : start + page_size]
        values = (cur.mogrify(template or f"({','.join(['%s'] * len(row))})", row).decode() for row in page)
        cur.execute(",".join(values).join(parts))
        fetched += cur.fetchall() if fetch else []
    return fetched if fetch else None


def execute_batch(cur: dbapi.Cursor, sql: Any, argslist: Iterable[Any], page_size: int = 100) -> None:
    cur.executemany(sql, argslist)


def register_adapter(kind: type, adapter: Callable[[Any], Any]) -> None:
    adapters()[kind] = adapter


def adapt(value: object) -> AsIs:
    return AsIs(literal(value, POSTGRES, Driver.PSYCOPG2))


class Literal(composing.Literal):
    driver = Driver.PSYCOPG2


class Pool:
    def __init__(self, minconn: int, maxconn: int, *args: Any, **kwargs: Any) -> None:
        self._connect = partial(connect2, *args, **kwargs)

    def getconn(self, key: object = None) -> dbapi.PlainConnection:
        return self._connect()

    def putconn(self, conn: dbapi.PlainConnection, key: object = None, close: bool = False) -> None:
        conn.close()

    def closeall(self) -> None:
        return None


class Cursor3(dbapi.Cursor):
    """psycopg leaves parameters to the server, which takes them only as values in a single statement."""

    def execute(self, *args: Any, **options: Any) -> Any:
        sql, given = dbapi.statement_and_parameters(args, options)
        if are_given(given) and self.connection.session.database.can_be_inspected():
            numbers = count(1)
            as_sent = fill(sql, given, POSTGRES, lambda value: f"${next(numbers)}")
            if not _takes_parameters(as_sent):
                return super().execute(as_sent)
        return super().execute(sql, given)


def _takes_parameters(sql: str) -> bool:
    try:
        kinds = [pg_parser.unwrap(statement.tree)[0] for statement in pg_parser.parse(sql)]
    except (Rejected, Unsupported):
        return False
    return len(kinds) == 1 and kinds[0].removesuffix("Stmt") in TAKE_PARAMETERS


class Connection3(dbapi.Connection):
    connect = staticmethod(
        partial(connect, dbapi.Connection, POSTGRES, closes_on_exit=True, cursor_factory=Cursor3)
    )

    def __class_getitem__(cls, row_type: object) -> type:
        return cls


def class_row(kind: Callable[..., Any]) -> Callable[[dbapi.Cursor], rows.RowMaker]:
    return lambda cursor: lambda row: kind(**rows.dict_row(cursor)(row))


def _members(module: object, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


SQL = _members(composing, "SQL Composable Composed Identifier Literal Placeholder NULL DEFAULT")
MODULES: dict[str, Mapping[str, Any]] = {
    "psycopg2": {**DBAPI, "connect": connect2, "__version__": "2.9.10"},
    "psycopg2.errorcodes": {
        re.sub(r"\B([A-Z])", r"_\1", name).upper(): sqlstate for sqlstate, name in errors.CONDITIONS.items()
    },
    "psycopg2.errors": ERRORS_MODULE,
    "psycopg2.extensions": {
        **{f"ISOLATION_LEVEL_{name}": level for level, name in enumerate(ISOLATION_LEVELS)},
        "connection": dbapi.PlainConnection,
        "cursor": dbapi.Cursor,
        "AsIs": AsIs,
        "adapt": adapt,
        "QuotedString": adapt,
        "register_adapter": register_adapter,
        "quote_ident": lambda name, scope: quote_name(name),
        "QueryCanceledError": errors.named("QueryCanceled"),
        "TransactionRollbackError": errors.named("TransactionRollback"),
    },
    "psycopg2.extras": {
        **_members(dbapi, "DictCursor NamedTupleCursor RealDictCursor"),
        "DictRow": rows.DictRow,
        "RealDictRow": dict,
        "Json": Json,
        "execute_batch": execute_batch,
        "execute_values": execute_values,
        "register_uuid": lambda *scope, **options: None,
    },
    "psycopg2.pool": {"SimpleConnectionPool": Pool, "ThreadedConnectionPool": Pool},
    "psycopg2.sql": {**SQL, "Literal": Literal},
    "psycopg": {
        **DBAPI,
        "connect": Connection3.connect,
        "Connection": Connection3,
        "Cursor": Cursor3,
        "Rollback": dbapi.Rollback,
        "ClientCursor": dbapi.Cursor,
        "__version__": "3.2.0",
    },
    "psycopg.errors": ERRORS_MODULE,
    "psycopg.rows": {**_members(rows, "dict_row namedtuple_row tuple_row"), "class_row": class_row},
    "psycopg.sql": SQL,
    "psycopg.types.json": {"Json": Json, "Jsonb": Json},
}
