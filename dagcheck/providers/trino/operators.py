"""`TrinoOperator`."""

from dagcheck.providers.sql.operators.queries import Query


class TrinoQuery(Query):
    dagcheck_conn_type = "trino"
