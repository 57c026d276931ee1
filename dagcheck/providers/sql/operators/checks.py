"""Operators that check the first row of a query."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from dagcheck.providers.sql.operators.queries import SqlTask, require_known
from dagcheck.standin.definition.operator import Context
from dagcheck.standin.exceptions import AirflowException, AirflowFailException

RATIOS: dict[str, Callable[[Any, Any], Any]] = {
    "max_over_min": lambda now, before: max(now, before) / min(now, before),
    "relative_diff": lambda now, before: abs(now - before) / before,
}


def number_or_text(given: Any) -> Any:
    try:
        return float(given)
    except (ValueError, TypeError):
        return given


class FirstRow(SqlTask):
    sql: Any

    def _first_row(self, sql: str, parameters: Any = None) -> Any:
        row = require_known(self.get_db_hook().get_first(sql, parameters))
        if not row:
            self._raise_exception(f"The following query returned zero rows: {sql}")
        return row


class Check(FirstRow):
    def execute(self, context: Context) -> None:
        row = self._first_row(self.sql, self.parameters)
        if not all(row.values() if isinstance(row, dict) else row):
            self._raise_exception(f"Test failed.\nQuery:\n{self.sql}\nResults:\n{row}")


class ValueCheck(FirstRow):
    pass_value: Any
    tolerance: Any

    def configure(self) -> None:
        self.pass_value = str(self.pass_value)

    def execute(self, context: Context) -> None:
        self.check_value(self._first_row(self.sql, self.parameters))

    def check_value(self, records: Any) -> None:
        wanted, tolerance = number_or_text(self.pass_value), number_or_text(self.tolerance)
        failure = f"Test failed.\nPass value:{wanted}\nTolerance:{tolerance}"
        failure += f"\nQuery:\n{self.sql}\nResults:\n{records}"
        if isinstance(wanted, float):
            numbers = list(map(number_or_text, records))
            if not all(isinstance(number, float) for number in numbers):
                raise AirflowException(f"Converting a result to float failed.\n{failure}")
            margin = abs(wanted) * tolerance if isinstance(tolerance, float) else 0
            passes = all(wanted - margin <= number <= wanted + margin for number in numbers)
        else:
            passes = all(str(cell) == wanted for cell in records)
        if not passes:
            self._raise_exception(failure)


class IntervalCheck(FirstRow):
    table: str
    metrics_thresholds: dict[str, float]
    date_filter_column: str
    days_back: int
    ratio_formula: str = "max_over_min"
    ignore_zero = True

    def configure(self) -> None:
        if self.ratio_formula not in RATIOS:
            raise AirflowFailException(
                f"Invalid diff_method: {self.ratio_formula}. Supported are: {list(RATIOS)}"
            )
        self.metrics_sorted = sorted(self.metrics_thresholds)
        start = f"SELECT {', '.join(self.metrics_sorted)} FROM {self.table} WHERE {self.date_filter_column}="
        self.sql1 = start + "'{{ ds }}'"
        self.sql2 = start + f"'{{{{ macros.ds_add(ds, {-abs(self.days_back)}) }}}}'"

    def execute(self, context: Context) -> None:
        before, now = self._first_row(self.sql2), self._first_row(self.sql1)
        failed = [
            f"{metric}: {current} against {past}"
            for metric, current, past in zip(self.metrics_sorted, now, before, strict=False)
            if not self._is_close(metric, current, past)
        ]
        if failed:
            self._raise_exception(f"The following tests have failed:\n {'; '.join(failed)}")

    def _is_close(self, metric: str, current: Any, past: Any) -> bool:
        if current == 0 or past == 0:
            return self.ignore_zero
        return bool(RATIOS[self.ratio_formula](current, past) < self.metrics_thresholds[metric])


class ThresholdCheck(FirstRow):
    min_threshold: Any
    max_threshold: Any

    def execute(self, context: Context) -> None:
        result = self._first_row(self.sql)[0]
        lowest, highest = self._bound(self.min_threshold), self._bound(self.max_threshold)
        within = lowest <= result <= highest
        bounds = {"min_threshold": lowest, "max_threshold": highest}
        self.push({"result": result, "task_id": self.task_id, **bounds, "within_threshold": within})
        if not within:
            problem = f"Result: {result} is not within thresholds {lowest} and {highest}"
            self._raise_exception(f'Threshold Check: "{self.task_id}" failed.\nSQL: {self.sql}\n{problem}')

    def push(self, meta_data: dict[str, Any]) -> None:
        """Log the outcome. A subclass may send it elsewhere."""
        self.log.info("%s", meta_data)

    def _bound(self, given: Any) -> Any:
        """Give a threshold, which is written as a number or as a query."""
        bound = number_or_text(given)
        return bound if isinstance(bound, float) else self._first_row(bound)[0]
