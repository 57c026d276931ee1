"""Airflow's metadata database, as far as tests use it.

A table is a class with `Column`s and the class method `dagcheck_rows`. Its rows are its instances, which have
the methods `dagcheck_store` and `dagcheck_delete`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Criterion:
    holds_for: Callable[[Any], bool]

    def __and__(self, other: Criterion) -> Criterion:
        return Criterion(lambda row: self.holds_for(row) and other.holds_for(row))

    def __or__(self, other: Criterion) -> Criterion:
        return Criterion(lambda row: self.holds_for(row) or other.holds_for(row))

    def __invert__(self) -> Criterion:
        return Criterion(lambda row: not self.holds_for(row))


class Column:
    """On the class it makes criteria, as in `DagRun.dag_id == "orders"`. A row's own value hides it."""

    def __init__(self, table: type, name: str, is_descending: bool = False) -> None:
        self.table, self.name, self.is_descending = table, name, is_descending

    def __get__(self, row: object, owner: type) -> Any:
        if row is None:
            return self
        derive = getattr(owner, "dagcheck_column", None)
        return derive(row, self.name) if derive else None

    def __eq__(self, value: object) -> Criterion:  # type: ignore[override]
        return Criterion(lambda row: getattr(row, self.name) == value)

    def __ne__(self, value: object) -> Criterion:  # type: ignore[override]
        return self._compared(operator.ne, value)

    def __lt__(self, value: object) -> Criterion:
        return self._compared(operator.lt, value)

    def __le__(self, value: object) -> Criterion:
        return self._compared(operator.le, value)

    def __gt__(self, value: object) -> Criterion:
        return self._compared(operator.gt, value)

    def __ge__(self, value: object) -> Criterion:
        return self._compared(operator.ge, value)

    __hash__ = object.__hash__
    is_ = __eq__

    def in_(self, values: Iterable[object]) -> Criterion:
        return self._compared(lambda cell, listed: cell in listed, list(values))

    def asc(self) -> Column:
        return self

    def desc(self) -> Column:
        return Column(self.table, self.name, is_descending=True)

    def _compared(self, compare: Callable[[Any, Any], bool], value: object) -> Criterion:
        """As in SQL, no comparison holds for a null."""
        return Criterion(lambda row: (cell := getattr(row, self.name)) is not None and compare(cell, value))


def unique_violation(table: str, **columns: object) -> Exception:
    """The error that SQLAlchemy raises for a second row with these values."""
    from sqlalchemy.exc import IntegrityError

    cause = Exception(f"UNIQUE constraint failed: {', '.join(f'{table}.{name}' for name in columns)}")
    return IntegrityError(f"INSERT INTO {table}", tuple(columns.values()), cause)


def add_columns(table: type, names: Iterable[str]) -> None:
    for name in names:
        setattr(table, name, Column(table, name))
