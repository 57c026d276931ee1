"""Sessions and queries on the metadata database, with the part of SQLAlchemy's interface that tests use."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from operator import attrgetter
from typing import Any, Self

from dagcheck.plugin.existing_tests.metadata import Column, Criterion
from dagcheck.plugin.existing_tests.sandbox import refuse
from dagcheck.sandbox import Sandbox, current


class _PartOfSqlAlchemy:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        refuse(f"has no model of {type(self).__name__}.{name} on the metadata database")


class Query(_PartOfSqlAlchemy):
    def __init__(self, session: OpenSession, rows: list[Any], columns: list[Column]) -> None:
        self._session, self._rows, self._columns = session, rows, columns

    def filter(self, *criteria: object) -> Query:
        tests = [each.holds_for for each in criteria if isinstance(each, Criterion)]
        if len(tests) < len(criteria):
            refuse("filters the metadata database only by comparing its columns")
        return self._of([row for row in self._rows if all(holds(row) for holds in tests)])

    where = filter

    def filter_by(self, **values: object) -> Query:
        return self._of([row for row in self._rows if all(getattr(row, k) == v for k, v in values.items())])

    def order_by(self, *columns: Column) -> Query:
        rows = list(self._rows)
        for column in reversed(columns):
            rows.sort(key=attrgetter(column.name), reverse=column.is_descending)
        return self._of(rows)

    def limit(self, count: int) -> Query:
        return self._of(self._rows[:count])

    def all(self) -> list[Any]:
        self._session.loaded += self._rows
        if not self._columns:
            return list(self._rows)
        return [tuple(getattr(row, column.name) for column in self._columns) for row in self._rows]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.all())

    def count(self) -> int:
        return len(self._rows)

    def first(self) -> Any:
        return next(iter(self), None)

    def one_or_none(self) -> Any:
        from sqlalchemy.exc import MultipleResultsFound

        if len(self._rows) > 1:
            raise MultipleResultsFound("Multiple rows were found when exactly one was required")
        return self.first()

    def one(self) -> Any:
        from sqlalchemy.exc import NoResultFound

        if not self._rows:
            raise NoResultFound("No row was found when one was required")
        return self.one_or_none()

    def scalar(self) -> Any:
        found = self.one_or_none()
        return found[0] if found and self._columns else found

    def delete(self, synchronize_session: object = None) -> int:
        for row in self._rows:
            row.dagcheck_delete()
        return len(self._rows)

    def _of(self, rows: list[Any]) -> Query:
        return Query(self._session, rows, self._columns)


class _UnmodelledTable(_PartOfSqlAlchemy):
    """A table that has no model. Fixtures may empty it, and nothing else."""

    def delete(self, synchronize_session: object = None) -> None:
        return None


class OpenSession(_PartOfSqlAlchemy):
    """What is added or deleted counts once the session is flushed. That cannot be rolled back."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.loaded: list[Any] = []  # Changes to these rows are stored too.
        self._pending: list[Callable[[], None]] = []
        self._has_uncommitted_rows = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def query(self, *entities: Any) -> Query | _UnmodelledTable:
        columns = [each for each in entities if isinstance(each, Column)]
        tables = {each.table if isinstance(each, Column) else each for each in entities}
        if len(tables) == 1 and hasattr(table := tables.pop(), "dagcheck_rows"):
            return Query(self, list(table.dagcheck_rows()), columns)
        return _UnmodelledTable()

    def add(self, row: Any) -> None:
        self._pending.append(lambda: _modelled(row).dagcheck_store())

    def add_all(self, rows: Iterable[Any]) -> None:
        for row in rows:
            self.add(row)

    def merge(self, row: Any) -> Any:
        self.add(row)
        return row

    def delete(self, row: Any) -> None:
        self._pending.append(_modelled(row).dagcheck_delete)

    def flush(self) -> None:
        pending, self._pending = self._pending, []
        self._has_uncommitted_rows |= bool(pending)
        for row in self.loaded:
            if hasattr(type(row), "dagcheck_update"):
                row.dagcheck_update()
        for change in pending:
            change()

    def commit(self) -> None:
        self.flush()
        self._has_uncommitted_rows = False

    def close(self) -> None:
        self._pending, self.loaded = [], []

    expunge_all = close

    def rollback(self) -> None:
        if self._has_uncommitted_rows:
            warnings.warn("dagcheck's stand-in for Airflow keeps the rows that were flushed", stacklevel=2)
        self._has_uncommitted_rows = False
        self.close()

    def expire_all(self) -> None:
        """A row here is never a stale copy."""


def _modelled(row: Any) -> Any:
    if not hasattr(type(row), "dagcheck_store"):
        refuse(f"has no model of the table of {type(row).__name__} in the metadata database")
    return row


class _ScopedSession:
    """`settings.Session`. Like Airflow's, it gives the same session each time, and has its methods."""

    def __call__(self, **options: object) -> OpenSession:
        return current().service(OpenSession)

    def __getattr__(self, name: str) -> Any:
        return getattr(self(), "close" if name == "remove" else name)


Session = _ScopedSession()


@contextmanager
def create_session(scoped: bool = True) -> Iterator[OpenSession]:
    with Session() as session:
        yield session
        session.commit()


def provide_session(function: Callable[..., Any]) -> Callable[..., Any]:
    parameters = list(inspect.signature(function).parameters)

    @wraps(function)
    def with_session(*args: object, **kwargs: object) -> Any:
        if "session" in (*parameters[: len(args)], *kwargs):
            return function(*args, **kwargs)
        with create_session() as session:
            return function(*args, **kwargs, session=session)

    return with_session
