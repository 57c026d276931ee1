"""`SnowflakeOperator`."""

from __future__ import annotations

from contextlib import closing
from typing import Any

from dagcheck.fakes.partial import unmodelled_once_used
from dagcheck.providers.sql.jobs import warehouse_job
from dagcheck.providers.sql.operators.queries import Query, require_known
from dagcheck.standin.definition.operator import Context


class SnowflakeQuery(Query):
    dagcheck_conn_type = "snowflake"

    def _process_output(self, results: list[Any], descriptions: list[Any]) -> Any:
        return [
            [
                dict(zip((column[0] for column in columns), row, strict=True))
                for row in require_known(rows) or ()
            ]
            for rows, columns in zip(results, descriptions, strict=True)
        ]


class SqlApiQuery(SnowflakeQuery):
    """`SnowflakeSqlApiOperator` runs a whole script, and returns no rows."""

    def execute(self, context: Context) -> None:
        with warehouse_job(self):
            self.get_db_hook().run(self.sql, autocommit=True, split_statements=True)
        context["ti"].xcom_push(key="query_ids", value=unmodelled_once_used("the ids of Snowflake's queries"))


class CopyFromStage(SnowflakeQuery):
    def execute(self, context: Context) -> None:
        given = {name: value for name, value in vars(self).items() if value}
        table = ".".join(given[name] for name in ("schema", "table") if name in given)
        files = f"@{given['stage']}/{given.get('prefix', '')}"
        statement = f"COPY INTO {table} FROM {files} FILE_FORMAT={given['file_format']}"
        statement += "".join(
            f" {name.upper()}={given[name]!r}" for name in ("files", "pattern") if name in given
        )
        with warehouse_job(self), closing(self.get_db_hook().get_conn()) as conn:
            conn.session.leave_out(statement, table, "the files of a stage")
