"""Postgres evaluates constant expressions when it plans a statement, and DuckDB when a row reaches them."""

from functools import lru_cache

from dagcheck.fakes.sql.embedded.scope import Context
from dagcheck.fakes.sql.outcomes import Rejected


def mark_unreached_errors(context: Context) -> None:
    """Mark the attempt if a constant of a statement that has just succeeded is an error by itself."""
    if context.constants and (error := _error_in(tuple(sorted(context.constants)))):
        context.mark(f"an error in a constant, which Postgres may raise though no row reaches it: {error}")


@lru_cache(maxsize=256)
def _error_in(constants: tuple[str, ...]) -> str | None:
    """Use a connection of its own, because an error would end the statement's transaction."""
    from dagcheck.fakes.sql.embedded import duck

    with duck.connect() as connection:
        try:
            values = ", ".join(f"(SELECT CAST({constant} AS VARCHAR) LIMIT 1)" for constant in constants)
            connection.execute(f"SELECT {values}").fetchall()
        except duck.Error as error:
            meaning = duck.meaning(error)
            return str(meaning) if isinstance(meaning, Rejected) else None
    return None
