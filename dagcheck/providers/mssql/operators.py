"""`MsSqlOperator`."""

from dagcheck.providers.sql.operators.queries import Query


class MsSqlQuery(Query):
    dagcheck_conn_type = "mssql"
