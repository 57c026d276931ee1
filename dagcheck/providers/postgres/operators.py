"""`PostgresOperator`."""

from dagcheck.providers.sql.operators.queries import Query


class PostgresQuery(Query):
    dagcheck_conn_type = "postgres"
