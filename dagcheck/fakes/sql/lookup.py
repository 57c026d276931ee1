"""Finds the database that a connection id, or a driver's address, stands for."""

from dagcheck.fakes.sql.database import Database
from dagcheck.fakes.sql.dialects import POSTGRES, REDSHIFT, Dialect, dialect_of
from dagcheck.model import world
from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import Sandbox, current


def _databases(sandbox: Sandbox) -> dict[str, Database]:
    return {}


def database(conn_id: str, dialect: Dialect | None = None) -> Database:
    """Give a connection's database. Its dialect is that of the first client, or else of the connection."""
    sandbox = current()
    known, conn_id = sandbox.service(_databases), _canonical_id(str(conn_id), sandbox.world)
    if conn_id not in known:
        connection = sandbox.world.connections.get(conn_id, world.Connection())
        usual = POSTGRES.name if conn_id in sandbox.world.sql else None
        dialect = dialect or dialect_of(connection.conn_type or usual)
        if dialect is POSTGRES and "redshift" in (connection.host or ""):
            dialect = REDSHIFT
        known[conn_id] = Database(sandbox, conn_id, dialect)
    return known[conn_id]


def database_at(dialect: Dialect, host: object, port: object, name: object) -> Database:
    """Give the database of the world's connection that has this address."""
    address = f"{dialect.name}://{host or 'localhost'}/{name or ''}"
    given = {"host": host, "port": port, "schema": name}
    matches = {
        _canonical_id(conn_id, current().world)
        for conn_id, connection in current().world.connections.items()
        if _same_family(dialect_of(connection.conn_type), dialect) and _has_address(connection, given)
    }
    if len(matches) == 1:
        return database(matches.pop(), dialect)
    schema = f", schema: {name}" if name else ""
    remedy = f"connections: {{NAME: {{conn_type: {dialect.name}, host: {host}{schema}}}}}"
    current().mark(UnknownKind.CONNECTION, address, remedy)
    return database(address, dialect)


def database_beside(usual: Database, name: str) -> Database:
    """Give the named database on the same server if the world has a connection to it, or else `usual`."""
    own = usual.connection
    if own and own.host and own.schema != name:
        for conn_id, other in usual.sandbox.world.connections.items():
            if _address(other) == (own.conn_type, own.host, own.port, name):
                return database(conn_id, usual.dialect)
    usual.require_name("database", name, own.schema if own else None)
    return usual


def _same_family(one: Dialect, other: Dialect) -> bool:
    return one is other or {one, other} == {POSTGRES, REDSHIFT}


def _has_address(connection: world.Connection, given: dict[str, object]) -> bool:
    stated = {part: getattr(connection, part) for part in given}
    agrees = all(str(stated[part]) == str(value) for part, value in given.items() if value and stated[part])
    return agrees and bool(stated["host"]) == bool(given["host"])


def _canonical_id(conn_id: str, known: world.World) -> str:
    """Choose one id for all connections with one address, such as a reader and a writer."""
    if conn_id.lower() in known.connections and conn_id not in known.connections:
        conn_id = conn_id.lower()  # as AIRFLOW_CONN_* gives it
    own = known.connections.get(conn_id)
    if own is None or not own.host or own.host == ":memory:" or conn_id in known.sql:
        return conn_id
    alike = [name for name, other in known.connections.items() if _address(other) == _address(own)]
    return min(alike, key=lambda name: (name not in known.sql, name))


def _address(connection: world.Connection) -> tuple[object, ...]:
    return connection.conn_type, connection.host, connection.port, connection.schema
