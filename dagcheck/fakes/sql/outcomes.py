"""What can come of one statement, whichever engine runs it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from dagcheck.fakes.sql.table_data import TableData


class Description(NamedTuple):
    """One entry of a cursor's `description`."""

    name: str
    type_code: int | None = None  # Postgres's OID
    display_size: None = None
    internal_size: None = None
    precision: None = None
    scale: None = None
    null_ok: None = None


@dataclass(slots=True)
class Result:
    columns: list[Description] | None = None  # None if the statement is of a kind that gives no rows
    rows: Sequence[Any] = ()
    count: int = -1
    copied: str = ""  # what `COPY ... TO STDOUT` wrote


@dataclass(slots=True)
class Footprint:
    """The tables that a statement touches, filled in even if it then fails."""

    reads: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)
    emptied: set[str] = field(default_factory=set)  # made, dropped or truncated: earlier rows are gone
    presumed_new: set[str] = field(default_factory=set)  # made by `CREATE TABLE IF NOT EXISTS`
    unbounded: bool = False  # it may change anything, as a procedure may
    lost_transaction: bool = False  # its failure undid the earlier statements too


class Shape(NamedTuple):
    name: str  # the table's, as footprints have it
    columns: list[Description]
    primary_key: list[str]
    guessed: bool = False

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


class Rejected(Exception):
    """The real database would refuse the statement too."""

    def __init__(self, sqlstate: str, message: str) -> None:
        super().__init__(message)
        self.sqlstate = sqlstate


class Unsupported(Exception):
    """dagcheck cannot tell what the real database would do. The text names the obstacle."""


class Guessed(Unsupported):
    """The outcome depends on columns, types or keys that were guessed from a table's rows."""


class Unparsed(Unsupported):
    """dagcheck could not read the statement, so it cannot even say that its syntax is right."""


class MissingTable(Exception):
    """Whether this is an error or an unknown depends on the world. The text is the table's name."""


class Loader(Protocol):
    def load(self, table: str, data: TableData) -> None:
        """Insert the world's rows, and make the table if it is missing."""

    def commit(self) -> None: ...

    def rollback(self) -> None: ...


class Link(Loader, Protocol):
    """One connection to an engine. Nothing is kept until `commit`."""

    def execute(self, statement: str, footprint: Footprint, stdin: Callable[[], str] | None) -> Result: ...

    def shape(self, table: str) -> Shape | None:
        """Give the table's columns and key, or None if there is no such table."""

    def table_names(self) -> list[str]:
        """List the names of the tables, without their schemas."""

    def is_empty(self, table: str) -> bool: ...

    def close(self) -> None: ...
