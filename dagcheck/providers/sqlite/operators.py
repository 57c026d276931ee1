"""`SqliteOperator`."""

from dagcheck.providers.sql.operators.queries import Query


class SqliteQuery(Query):
    dagcheck_conn_type = "sqlite"
