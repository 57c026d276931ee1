"""Operators that insert rows, which may come from another database."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from dagcheck.providers.sql.hooks import sql_hook
from dagcheck.providers.sql.operators.queries import SqlTask, require_known
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.exceptions import AirflowSkipException


class GenericTransfer(BaseOperator):
    sql: str | list[str]
    destination_table: str
    source_conn_id: str
    destination_conn_id: str
    preoperator: str | list[str] | None
    insert_args: dict[str, Any] | None = None
    source_hook_params: dict[str, Any] | None = None
    destination_hook_params: dict[str, Any] | None = None
    rows_processor: Callable[..., Any] | None = None

    def execute(self, context: Context) -> None:
        source = sql_hook(self.source_conn_id, self.source_hook_params)
        destination = sql_hook(self.destination_conn_id, self.destination_hook_params)
        if self.preoperator:
            destination.run(self.preoperator)
        for sql in [self.sql] if isinstance(self.sql, str) else self.sql:
            rows = source.get_records(sql)
            rows = self.rows_processor(rows, **context) if self.rows_processor else rows
            destination.insert_rows(table=self.destination_table, rows=rows, **(self.insert_args or {}))


class InsertRows(SqlTask):
    table_name: str
    schema: str | None
    rows: Any
    rows_processor: Callable[..., Any] | None
    ignored_columns: Iterable[str] | None
    preoperator: str | list[str] | None
    postoperator: str | list[str] | None
    insert_args: dict[str, Any] | None

    def execute(self, context: Context) -> None:
        hook, table = self.get_db_hook(), ".".join(filter(None, [self.schema, self.table_name]))
        rows = self.rows.resolve(context) if hasattr(type(self.rows), "resolve") else self.rows
        if not rows:
            raise AirflowSkipException(f"Skipping task {self.task_id} because no rows.")
        if self.preoperator:
            hook.run(self.preoperator)
        names = vars(self).get("columns") or self._columns_of(hook, table)
        fields = [name for name in names if name not in (self.ignored_columns or ())]
        rows = self.rows_processor(rows, **context) if self.rows_processor else rows
        hook.insert_rows(table=table, rows=rows, target_fields=fields, **(self.insert_args or {}))
        if self.postoperator:
            hook.run(self.postoperator)

    def _columns_of(self, hook: Any, table: str) -> list[str]:
        require_known(hook.get_records(f"SELECT * FROM {table} WHERE 1 = 0"))
        return [column[0] for column in hook.last_description]
