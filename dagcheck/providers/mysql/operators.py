"""`MySqlOperator`."""

from dagcheck.providers.sql.operators.queries import Query


class MySqlQuery(Query):
    dagcheck_conn_type = "mysql"
