"""What a statement runs against, and which names an expression in it can see."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count
from typing import Any, NamedTuple

from dagcheck.fakes.sql.database import Database
from dagcheck.fakes.sql.dialects import POSTGRES
from dagcheck.fakes.sql.embedded.catalog import Column, SchemaView, Table
from dagcheck.fakes.sql.embedded.conversions import json_object, unify
from dagcheck.fakes.sql.embedded.types import NULL, TEXT, UNKNOWN, Expr, Type
from dagcheck.fakes.sql.outcomes import Footprint, MissingTable, Rejected, Unsupported
from dagcheck.fakes.sql.pg_parser import Node

SYSTEM_SCHEMAS = ("information_schema", "pg_catalog", "sys", "mysql", "account_usage")
SYSTEM_TABLES = ("pg_", "stl_", "stv_", "svl_", "svv_", "__tables", "dual")
SYSTEM_COLUMNS = ("ctid", "xmin", "xmax", "tableoid", "oid", "sysdate")


class Query(NamedTuple):
    """A translated query, whose columns are named c0, c1 and so on."""

    sql: str
    columns: list[Expr]

    def values(self, alias: str, *, keep_literals: bool = False) -> list[Expr]:
        """Give the columns as seen from outside. INSERT and UNION can still give a literal its type."""
        return [
            column
            if column.type == UNKNOWN and keep_literals
            else Expr(f"{alias}.c{index}", TEXT if column.type == UNKNOWN else column.type, column.name)
            for index, column in enumerate(self.columns)
        ]


@dataclass(slots=True)
class Context:
    """One statement's access to its connection."""

    database: Database
    catalog: SchemaView
    footprint: Footprint
    now: datetime
    read: Callable[..., list[tuple[Any, ...]]]  # run DuckDB's SQL
    write: Callable[..., list[tuple[Any, ...]]]  # the same, inside the transaction
    new_name: Callable[[str], str]  # for something to be stored in DuckDB
    translate_query: Callable[[Node, Scope], Query]
    use_savepoint: Callable[[str, str], None]  # takes the command and the savepoint's name
    stdin: Callable[[], str] | None = None
    guessed: bool = False  # it uses a table whose types are guesses
    loose_grouping: bool = False  # DuckDB may not recognise a grouped expression where Postgres does
    sorts_text: bool = False  # in a query's ORDER BY
    compares_text: bool = False  # by its order, anywhere else
    uses_time_zone: bool = False
    constants: set[str] = field(default_factory=set)  # the expressions that use no column
    given_names: frozenset[str] = frozenset()  # of the tables in use that the world gives only as rows
    _aliases: Iterator[int] = field(default_factory=count)

    @property
    def is_postgres(self) -> bool:
        return self.database.dialect is POSTGRES

    def alias(self) -> str:
        return f"t{next(self._aliases)}"

    def mark(self, obstacle: str) -> None:
        self.database.mark_result(obstacle)

    def note_order(self, value: Expr) -> None:
        """Note that the statement asks which of several values like this one comes first."""
        self.compares_text |= value.type.name in ("text", "unknown")

    def note_type(self, *types: Type) -> None:
        self.uses_time_zone |= any(each.name == "timestamptz" for each in types)

    def unify(self, values: Sequence[Expr], construct: str) -> list[Expr]:
        return unify(values, construct, widest_scale=not self.is_postgres)

    def name_of(self, relation: Node) -> str:
        return self.qualified(
            [relation[part] for part in ("catalogname", "schemaname", "relname") if part in relation]
        )

    def qualified(self, parts: list[str]) -> str:
        """A table's key in the catalog: its name without the connection's own database and schema."""
        parts = ".".join(parts).casefold().split(".")
        if len(parts) == 3 and (self.is_postgres or not self.catalog.get(".".join(parts))):
            parts = self._without_database(parts)
        connection = self.database.connection
        own = connection.schema if connection and not self.is_postgres else None
        defaults = (self.database.dialect.default_schema, "pg_temp", own and own.casefold())
        name = parts[1] if len(parts) == 2 and parts[0] in defaults else ".".join(parts)
        if len(parts) == 2 and not self.is_postgres and not self.catalog.get(name):
            return next(
                (table.name for table in self.catalog if table.name.endswith(f".{'.'.join(parts)}")), name
            )
        return name

    def table(self, relation: Node) -> Table:
        name = self.name_of(relation)
        if table := self.catalog.get(name):
            self.require_spelling(table, relation["relname"])
            self.guessed |= table.guessed
            self.given_names |= table.given_names
            return table
        *schemas, last = name.split(".")
        if last.startswith(SYSTEM_TABLES) or "*" in last or any(part in SYSTEM_SCHEMAS for part in schemas):
            raise Unsupported(f"the system's table {name}")
        is_searched = not self.is_postgres or self.database.has_search_path()
        if is_searched and not schemas and any(table.short_name == name for table in self.catalog):
            raise Unsupported(f"which schema {name} is in")
        raise MissingTable(name)

    def require_spelling(self, table: Table, spelling: str) -> None:
        """To Postgres, `"Orders"` and `orders` are two tables. The catalog has room for only one of them."""
        if self.is_postgres and table.spelling and table.spelling != spelling:
            raise Unsupported(f'"{spelling}" is another table than "{table.spelling}"')
        known = {table.spelling} if table.spelling else table.given_names
        if self.database.dialect.table_names_keep_case and spelling not in known:
            self.mark_spelling(spelling)

    def mark_spelling(self, name: str) -> None:
        remedy = "the table under this spelling, in the world's `tables` or `setup`"
        self.database.mark_result(f'"{name}", which the world spells in another letter case', remedy)

    def target(self, relation: Node) -> Table:
        self.footprint.writes.add(self.name_of(relation))
        table = self.table(relation)
        if table.query is not None:
            raise Unsupported("a change to a view")
        return table

    def column(self, table: Table, name: str) -> Column:
        """Find a table's column. Only in Postgres does the letter case of its name count."""
        found = table.column(name, any_case=not self.is_postgres)
        if self.is_postgres and name not in (found.name, *table.given_names):
            self.mark_spelling(name)
        return found

    def has_column(self, table: Table, name: str) -> bool:
        return table.find(name, any_case=not self.is_postgres) is not None

    def _without_database(self, parts: list[str]) -> list[str]:
        """The world may name `project.dataset.table` with or without the project."""
        is_known = self.catalog.get(self.qualified(parts[1:]))
        return parts[1:] if self.is_postgres or is_known else parts


@dataclass(frozen=True, slots=True)
class Scope:
    context: Context
    outer: Scope | None = None
    columns: list[Expr] = field(default_factory=list)  # what `*` gives
    relations: dict[str, list[Expr]] = field(default_factory=dict)
    synonyms: list[Expr] = field(default_factory=list)  # further names for columns, which `*` leaves out
    ctes: dict[str, Query] = field(default_factory=dict)
    windows: dict[str, Node] = field(default_factory=dict)
    primary_keys: list[tuple[set[str], list[Expr]]] = field(default_factory=list)  # with the table's columns
    shapeless: bool = False

    def inner(self) -> Scope:
        return Scope(self.context, self, ctes=self.ctes)

    def with_table(self, table: Table, name: str, alias: str) -> Scope:
        values = table.values(alias)
        keys = [
            ({f"{alias}.{column}" for column in key.columns}, values) for key in table.keys if key.primary
        ]
        shapeless = table.shapeless and not table.columns
        return self.joined(
            replace(self.inner().with_relation(name, values), primary_keys=keys, shapeless=shapeless)
        )

    def with_relation(self, name: str, values: list[Expr]) -> Scope:
        return self.joined(Scope(self.context, columns=values, relations={name.casefold(): values}))

    def joined(self, other: Scope) -> Scope:
        if twice := self.relations.keys() & other.relations.keys():
            raise Unsupported(f"two tables named {twice.pop()}")
        return replace(
            self,
            columns=self.columns + other.columns,
            relations=self.relations | other.relations,
            synonyms=self.synonyms + other.synonyms,
            primary_keys=self.primary_keys + other.primary_keys,
            shapeless=self.shapeless or other.shapeless,
        )

    def relation(self, name: str) -> list[Expr]:
        for scope in self._chain():
            if name.casefold() in scope.relations:
                return scope.relations[name.casefold()]
        raise Rejected("42P01", f'missing FROM-clause entry for table "{name}"')

    def matching(self, name: str, candidates: list[Expr]) -> list[Expr]:
        exact = [value for value in candidates if value.name == name]
        if exact or (self.context.is_postgres and not self.context.guessed):
            return exact
        alike = [value for value in candidates if value.name.casefold() == name.casefold()]
        if alike and self.context.is_postgres and name not in self.context.given_names:
            self.context.mark_spelling(name)
        return alike

    def column(self, path: list[str]) -> Expr:
        *qualifiers, name = path
        levels = [self.relation(qualifiers[-1])] if qualifiers else [scope.columns for scope in self._chain()]
        levels += [] if qualifiers else [scope.synonyms for scope in self._chain()]
        for candidates in levels:
            if found := self.matching(name, candidates):
                if len(found) > 1:
                    raise Rejected("42702", f'column reference "{name}" is ambiguous')
                return found[0]._replace(name=name)
        return self._other_meaning(path)

    def _other_meaning(self, path: list[str]) -> Expr:
        if len(path) == 1 and any(path[0].casefold() in scope.relations for scope in self._chain()):
            fields = [(value.name, value) for value in self.relation(path[0])]
            return Expr(json_object(fields), Type("record"), path[0])
        if any(scope.shapeless for scope in self._chain()):
            return NULL._replace(name=path[-1])
        if path[-1] in SYSTEM_COLUMNS:
            raise Unsupported(f"the system's column {path[-1]}")
        raise Rejected("42703", f'column "{".".join(path)}" does not exist')

    def _chain(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer
