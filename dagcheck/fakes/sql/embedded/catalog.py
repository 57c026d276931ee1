"""What is known about tables. DuckDB holds only their rows and unique keys, under names that never change."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from dagcheck.fakes.sql.embedded.types import Expr, Type
from dagcheck.fakes.sql.outcomes import Rejected
from dagcheck.fakes.sql.pg_parser import Node


class Column(NamedTuple):
    name: str
    type: Type
    stored: str
    required: bool = False
    default: Node | None = None  # translated anew for each insert, since it may read the clock
    sequence: str | None = None
    generated_always: bool = False


class Key(NamedTuple):
    name: str
    columns: tuple[str, ...]  # as they are stored
    primary: bool = False


class Check(NamedTuple):
    name: str
    condition: str
    compares_text: bool


class Reference(NamedTuple):
    name: str
    columns: tuple[str, ...]
    parent: str  # as it is stored
    parent_columns: tuple[str, ...]
    on_delete: str  # Postgres's letter: `c` cascades, `n` sets NULL, `a` and `r` refuse
    simple: bool  # neither deferred nor with an action on update


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    stored: str
    columns: tuple[Column, ...] = ()
    keys: tuple[Key, ...] = ()
    checks: tuple[Check, ...] = ()
    references: tuple[Reference, ...] = ()
    spelling: str = ""  # its name as it was written, without the schema
    given_names: frozenset[str] = frozenset()  # how the world's rows spell it and its columns
    guessed: bool = False  # its columns and types come from the world's rows
    shapeless: bool = False  # the world gave it without rows, so it has whichever columns are used
    query: Node | None = None  # of a view
    materialized: bool = False
    sources: frozenset[str] = field(default_factory=frozenset)  # the tables that a view reads
    indexes: tuple[str, ...] = ()
    temporary: bool = False
    until_commit: bool = False

    @property
    def is_view(self) -> bool:
        return self.query is not None and not self.materialized

    @property
    def schema(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    def find(self, name: str, *, any_case: bool) -> Column | None:
        exact = next((column for column in self.columns if column.name == name), None)
        alike = (column for column in self.columns if column.name.casefold() == name.casefold())
        return exact or (next(alike, None) if any_case or self.guessed else None)

    def column(self, name: str, *, any_case: bool) -> Column:
        if found := self.find(name, any_case=any_case):
            return found
        raise Rejected("42703", f'column "{name}" of relation "{self.short_name}" does not exist')

    def values(self, alias: str = "") -> list[Expr]:
        prefix = f"{alias}." if alias else ""
        return [Expr(prefix + column.stored, column.type, column.name) for column in self.columns]


Changes = tuple[dict[str, Table | None], dict[str, Table | None]]


class SchemaView:
    """One connection's view: what is committed, under its own changes and its temporary tables."""

    def __init__(self, committed: dict[str, Table | None]) -> None:
        self._shared = ChainMap({}, committed)
        self._temporary: ChainMap[str, Table | None] = ChainMap({}, {})

    def get(self, name: str, *, temporary: bool | None = None) -> Table | None:
        own = self._temporary.get(name) if temporary is not False else None
        return own or (None if temporary else self._shared.get(name))

    def put(self, table: Table) -> None:
        (self._temporary if table.temporary else self._shared)[table.name] = table

    def remove(self, table: Table) -> None:
        (self._temporary if table.temporary else self._shared)[table.name] = None

    def changes(self) -> Changes:
        return dict(self._shared.maps[0]), dict(self._temporary.maps[0])

    def restore(self, changes: Changes) -> None:
        self._shared.maps[0], self._temporary.maps[0] = map(dict, changes)

    def end_transaction(self, *, keep: bool) -> None:
        for layers in (self._shared, self._temporary):
            changes, committed = layers.maps
            committed.update(changes if keep else {})
            changes.clear()

    def __iter__(self) -> Iterator[Table]:
        return iter(
            [table for layers in (self._shared, self._temporary) for table in layers.values() if table]
        )
