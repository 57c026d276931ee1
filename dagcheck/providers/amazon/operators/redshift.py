"""`RedshiftSQLOperator`."""

from dagcheck.providers.sql.operators.queries import Query


class RedshiftQuery(Query):
    dagcheck_conn_type = "redshift"
