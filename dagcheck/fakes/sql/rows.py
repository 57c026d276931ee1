"""The shapes in which a cursor can give its rows."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dagcheck.fakes.sql.dbapi import Cursor

RowMaker = Callable[[Sequence[Any]], Any]


def column_names(cursor: Cursor) -> list[str]:
    return [column.name for column in cursor.description or ()]


def tuple_row(cursor: Cursor) -> RowMaker:
    return tuple


def dict_row(cursor: Cursor) -> RowMaker:
    names = column_names(cursor)
    return lambda row: dict(zip(names, row, strict=False))


def namedtuple_row(cursor: Cursor) -> RowMaker:
    record: Any = namedtuple("Record", column_names(cursor), rename=True)  # type: ignore[misc]
    return lambda row: record(*row)


class DictRow(list[Any]):
    """A row that is indexed by position or by name."""

    def __init__(self, names: list[str], values: Sequence[Any]) -> None:
        super().__init__(values)
        self._positions = {name: position for position, name in enumerate(names)}

    def copy(self) -> Any:
        return {name: self[name] for name in self._positions}

    def __getattr__(self, name: str) -> Any:
        if name not in ("get", "items", "keys", "values"):
            raise AttributeError(f"'DictRow' object has no attribute {name!r}")
        return getattr(self.copy(), name)

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(self._positions[key] if isinstance(key, str) else key)

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(self._positions[key] if isinstance(key, str) else key, value)
