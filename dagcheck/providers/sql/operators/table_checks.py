"""Operators that check a table's columns and rows."""

from __future__ import annotations

import operator
from typing import Any

from dagcheck.providers.sql.operators.queries import WORDS, SqlTask, require_known
from dagcheck.standin.definition.operator import Context
from dagcheck.standin.exceptions import AirflowException

MEASURES = {
    "null_check": "SUM(CASE WHEN {0} IS NULL THEN 1 ELSE 0 END)",
    "distinct_check": "COUNT(DISTINCT({0}))",
    "unique_check": "COUNT({0}) - COUNT(DISTINCT({0}))",
    "min": "MIN({0})",
    "max": "MAX({0})",
}
# Each bound, with the direction in which a tolerance moves it.
BOUNDS = {
    "geq_to": [(operator.ge, -1)],
    "greater_than": [(operator.gt, -1)],
    "leq_to": [(operator.le, 1)],
    "less_than": [(operator.lt, 1)],
    "equal_to": [(operator.ge, -1), (operator.le, 1)],
}


class OnTable(SqlTask):
    table: str
    partition_clause: str | None
    sql: str

    def _where(self, check: dict[str, Any]) -> str:
        clauses = [clause for clause in (self.partition_clause, check.get("partition_clause")) if clause]
        return f"WHERE {' AND '.join(map(str, clauses))}" if clauses else ""

    def _check_partition_clause(self) -> None:
        if isinstance(self.partition_clause, str) and ";" in self.partition_clause:
            raise ValueError("Invalid partition_clause: semicolons (;) not allowed.")

    def _report(self, failed: list[str], rows: object) -> None:
        if failed:
            self._raise_exception(
                f"Test failed.\nResults:\n{rows}\nThe following tests have failed:\n{failed}"
            )


class ColumnCheck(OnTable):
    column_mapping: dict[str, dict[str, dict[str, Any]]]
    accept_none = True

    def configure(self) -> None:
        self._check_partition_clause()
        parts = []
        for column, checks in self.column_mapping.items():
            for name, bounds in checks.items():
                _validate(name, bounds)
                measured = f"SELECT {MEASURES[name].format(column)} AS {column}_{name} FROM {self.table}"
                parts.append(
                    f"\n        SELECT '{column}' AS col_name, '{name}' AS check_type,"
                    f" {column}_{name} AS check_result"
                    f"\n        FROM ({measured} {self._where(bounds)}) AS sq\n    "
                )
        self.sql = (
            f"SELECT col_name, check_type, check_result FROM ({'UNION ALL'.join(parts)}) AS check_columns"
        )

    def execute(self, context: Context) -> None:
        rows = require_known(self.get_db_hook().get_records(self.sql))
        if not rows:
            self._raise_exception(f"The following query returned zero rows: {self.sql}")
        failed = [
            f"{column} {name}: {result}"
            for column, name, result in rows
            if not _holds(
                self.column_mapping[column][name], 0 if result is None and self.accept_none else result
            )
        ]
        self._report(failed, rows)


class TableCheck(OnTable):
    checks: dict[str, dict[str, Any]]
    accept_none = False

    def configure(self) -> None:
        self._check_partition_clause()
        parts = [
            f"\n    SELECT '{name}' AS check_name, MIN({name}) AS check_result"
            f"\n    FROM (SELECT CASE WHEN {check['check_statement']} THEN 1 ELSE 0 END AS {name}"
            f"\n          FROM {self.table} {self._where(check)}) AS sq\n    "
            for name, check in self.checks.items()
        ]
        self.sql = f"SELECT check_name, check_result FROM ({'UNION ALL'.join(parts)}) AS check_table"

    def execute(self, context: Context) -> None:
        rows = require_known(self.get_db_hook().get_records(self.sql))
        if not rows and not self.accept_none:
            self._raise_exception(f"The following query returned zero rows: {self.sql}")
        for _, result in rows:
            if str(result).lower() not in WORDS:
                raise ValueError(f"{str(result).lower()!r} is not a boolean-like string value")
        self._report([name for name, result in rows if not WORDS[str(result).lower()]], rows)


def _validate(name: str, bounds: dict[str, Any]) -> None:
    if name not in MEASURES:
        raise AirflowException(f"Invalid column check: {name}.")
    given = bounds.keys() & BOUNDS.keys()
    lower, upper = given & {"geq_to", "greater_than"}, given & {"leq_to", "less_than"}
    if not given:
        raise ValueError(f"The check {name} needs one of {', '.join(BOUNDS)}.")
    if len(lower) > 1 or len(upper) > 1 or ("equal_to" in given and len(given) > 1):
        raise ValueError(f"The check {name} cannot have {' and '.join(sorted(given))} together.")
    if lower and upper:
        in_order = operator.le if given == {"geq_to", "leq_to"} else operator.lt
        if not in_order(bounds[lower.pop()], bounds[upper.pop()]):
            raise ValueError(f"No value can lie between the bounds of the check {name}.")


def _holds(bounds: dict[str, Any], result: Any) -> bool:
    tolerance = bounds.get("tolerance")
    if "equal_to" in bounds and tolerance is None:
        return bool(result == bounds["equal_to"])
    return all(
        compare(result, bound if tolerance is None else bound + direction * abs(bound) * tolerance)
        for name, bound in bounds.items()
        for compare, direction in BOUNDS.get(name, ())
    )
