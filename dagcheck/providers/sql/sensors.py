"""`SqlSensor`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from dagcheck.providers.sql.hooks import sql_hook
from dagcheck.providers.sql.operators.queries import require_known
from dagcheck.standin.definition.operator import Context
from dagcheck.standin.exceptions import AirflowException
from dagcheck.standin.operators.sensor import BaseSensorOperator


class Sensor(BaseSensorOperator):
    conn_id: str
    sql: str
    parameters: Any
    success: Any
    failure: Any
    fail_on_empty: bool
    hook_params: dict[str, Any] | None = None
    selector: Callable[[Any], Any] | None = None
    allow_null = False

    def _get_hook(self) -> Any:
        return sql_hook(self.conn_id, self.hook_params)

    def poke(self, context: Context) -> Any:
        rows = require_known(self._get_hook().get_records(self.sql, self.parameters))
        if not rows:
            if self.fail_on_empty:
                raise AirflowException("No rows returned, raising as per fail_on_empty flag")
            return False
        cell = self.selector(rows[0]) if self.selector else rows[0][0]
        if self.failure is not None and self._judge("failure", cell):
            raise AirflowException(f"Failure criteria met. self.failure({cell}) returned True")
        if self.success is not None:
            return self._judge("success", cell)
        return bool(cell) or (cell is None and self.allow_null)

    def _judge(self, name: str, cell: Any) -> Any:
        if not callable(criterion := getattr(self, name)):
            raise AirflowException(f"self.{name} is present, but not callable -> {criterion}")
        return criterion(cell)
