"""Fills a new database with what the world gives for it: `setup` first, then `tables`."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from dagcheck.fakes.sql import errors
from dagcheck.fakes.sql.database import Database
from dagcheck.fakes.sql.lexer import line_at, split, without_comments
from dagcheck.fakes.sql.outcomes import Loader, Rejected, Unsupported
from dagcheck.fakes.sql.syntax import syntax_error
from dagcheck.fakes.sql.table_data import TableData
from dagcheck.fakes.sql.table_files import read_table, read_text
from dagcheck.model.errors import UsageError
from dagcheck.model.location import Location
from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import Journal, Sandbox

if TYPE_CHECKING:
    from dagcheck.fakes.sql.session import Session


@contextmanager
def unobserved(sandbox: Sandbox) -> Iterator[Journal]:
    """Keep the effects and unknowns of a block out of the journal of the running task."""
    journal, sandbox.journal = sandbox.journal, Journal()
    try:
        yield sandbox.journal
    finally:
        sandbox.journal = journal


def seed(session: Session) -> None:
    session.autocommit = True
    database = session.database
    database.is_being_set_up = True
    try:
        run_setup(database, session.execute, lambda script: split(script, database.dialect), errors.Error)
        load_tables(database, session.link)
    finally:
        database.is_being_set_up = False
        session.close()


def run_setup(
    database: Database,
    execute: Callable[[str], object],
    statements_of: Callable[[str], list[str]],
    error_type: type[Exception],
) -> None:
    for file in database.spec.setup:
        with unobserved(database.sandbox):
            script = read_text(file)
        for statement in statements_of(script):
            try:
                with unobserved(database.sandbox) as journal:
                    execute(statement)
            except error_type as error:
                raise _setup_error(database, str(error), statement, script, file) from None
            for kind, name in journal.unknowns:
                if kind is UnknownKind.TABLE:
                    raise _setup_error(database, f"there is no table {name!r} yet", statement, script, file)


def load_tables(database: Database, link: Loader) -> None:
    for table, source in database.spec.tables.items():
        with unobserved(database.sandbox):
            if isinstance(source, str):
                data = read_table(source)
            else:
                data = TableData.of_records(source).placed_at(database.spec.row_locations.get(table, ()))
        if problem := _load(link, table, data):
            # The database does not say which row it refused, so ever shorter parts are loaded to find it.
            row = bisect_left(
                range(len(data.rows)), True, key=lambda last: _fails(link, table, data, last + 1)
            )
            place = f"row {row + 1} of " if 0 <= row < len(data.rows) and not data.lines else ""
            message = f"{place}table {table!r} of {database.conn_id!r} cannot be loaded: {problem}"
            raise UsageError(message, data.location(min(row, len(data.rows) - 1)) if data.rows else None)
        link.commit()


def _load(link: Loader, table: str, data: TableData) -> str | None:
    try:
        link.load(table, data)
    except (Rejected, Unsupported) as problem:
        link.rollback()
        return str(problem)
    return None


def _fails(link: Loader, table: str, data: TableData, count: int) -> bool:
    problem = _load(link, table, data.first(count))
    link.rollback()
    return problem is not None


def _setup_error(database: Database, problem: str, statement: str, script: str, file: str) -> UsageError:
    fault = syntax_error(statement, database.dialect.name)
    start = script.find(statement)
    first_word = without_comments(statement, database.dialect)[:12]
    line = (
        line_at(script, start) + fault.line - 1 if fault else line_at(script, script.find(first_word, start))
    )
    return UsageError(f"the setup of {database.conn_id!r} failed: {problem}", Location(file, line))
