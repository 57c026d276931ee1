"""Finds out whether a statement's outcome depends on how the server compares text.

Text is ordered by code point here, but most servers order it as a dictionary does. So a statement that
orders text is tried both ways, on a copy of any table that it changes, and the outcomes are compared.
The same is done where a server may ignore accents or trailing spaces.
"""

import re
from typing import Any

from dagcheck.fakes.sql.database import Database
from dagcheck.fakes.sql.embedded.catalog import Table
from dagcheck.fakes.sql.embedded.scope import Context
from dagcheck.fakes.sql.outcomes import Rejected, Unsupported
from dagcheck.model.regex import regex

Rows = list[tuple[Any, ...]]

LOCALE = "how text is ordered or compared, which depends on the server's locale"
SPACES = "text that ends in a space, which the server ignores in comparisons"
# DuckDB has no collation that ignores only trailing spaces. ICU's for Thai ignores spaces and punctuation.
WITHOUT_SPACES = "th.nocase"
QUOTED = regex(r"""'(?:[^']|'')*'|"(?:[^"\\]|\\.)*["]""")  # in SQL, or in the JSON of loaded rows
CUTS_TEXT = regex(r"\b(substr\w*|left|replace)\(", re.I)
# Both trials must draw the same values, and may use up no id. Ids below zero are not taken yet.
NEXT_ID = "nextval('trial_ids')"
REPEATABLE = {
    regex(r"nextval\('[^']*'\)"): NEXT_ID,
    regex(r"gen_random_uuid\(\)"): f"CAST(md5(CAST({NEXT_ID} AS VARCHAR)) AS UUID)",
    regex(r"\brandom\(\)"): "0.5",
}


def read(sql: str, context: Context) -> Rows:
    others = _other_collations(sql, context)
    if not others:
        return context.read(sql)
    repeatable = _repeatable(sql)
    rows = _compare_trials(repeatable, None, others, context)
    return rows if repeatable == sql else context.read(sql)


def write(sql: str, table: Table, context: Context) -> Rows:
    if others := _other_collations(sql, context):
        _compare_trials(_repeatable(sql), table, others, context)
    return context.write(sql)


def note_stored(database: Database, *texts: str) -> None:
    """Note what a statement and its parameters may have put into the tables."""
    database.has_accents |= not all(text.isascii() for text in texts)
    if database.dialect.ignores_trailing_spaces:
        database.has_trailing_spaces |= any(map(_may_end_in_a_space, texts))


def _other_collations(sql: str, context: Context) -> dict[str, str]:
    """Give each collation that may change the statement's outcome, with the name of that unknown."""
    database, dialect, others = context.database, context.database.dialect, {}
    has_accents = dialect.ignores_case and (database.has_accents or not sql.isascii())
    if dialect.other_collation and (context.sorts_text or context.compares_text or has_accents):
        others[dialect.other_collation] = LOCALE
    if dialect.ignores_trailing_spaces and (database.has_trailing_spaces or _may_end_in_a_space(sql)):
        others[WITHOUT_SPACES] = SPACES
    return others


def _may_end_in_a_space(text: str) -> bool:
    return any(quoted[-2] == " " for quoted in QUOTED.findall(text)) or bool(CUTS_TEXT.search(text))


def _repeatable(sql: str) -> str:
    for call, replacement in REPEATABLE.items():
        sql = call.sub(replacement, sql)
    return sql


def _compare_trials(sql: str, changed: Table | None, others: dict[str, str], context: Context) -> Rows:
    """Mark the attempt if the outcomes differ, and give the rows of the one in dagcheck's own collation."""
    here = _try_out(sql, changed, context)
    arranged = list if changed is None and context.sorts_text else sorted
    for other, obstacle in others.items():
        context.read(f"SET SESSION default_collation = '{other}'")
        try:
            there = _try_out(sql, changed, context)
        finally:
            context.read(f"SET SESSION default_collation = '{context.database.dialect.collation}'")
        if isinstance(here, Rejected) or isinstance(there, Rejected):
            if getattr(here, "sqlstate", None) != getattr(there, "sqlstate", None):
                raise Unsupported(obstacle)
        elif arranged(map(repr, here)) != arranged(map(repr, there)):  # A float NaN does not equal itself.
            context.mark(obstacle)
    if isinstance(here, Rejected):  # It has ended DuckDB's transaction, so the statement cannot be run.
        raise here
    return here


def _try_out(sql: str, changed: Table | None, context: Context) -> Rows | Rejected:
    if NEXT_ID in sql:
        context.read("CREATE OR REPLACE TEMP SEQUENCE trial_ids INCREMENT -1")
    try:
        return context.read(sql) if changed is None else _change_a_copy(sql, changed, context)
    except Rejected as refusal:
        return refusal


def _change_a_copy(sql: str, table: Table, context: Context) -> Rows:
    """Give what the statement returns, and the rows that it leaves."""
    context.read(f"CREATE OR REPLACE TEMP TABLE trial AS FROM {table.stored}")
    for key in {frozenset(key.columns) for key in table.keys if context.database.dialect.enforces_keys}:
        context.read(f"ALTER TABLE trial ADD UNIQUE ({', '.join(key)})")
    returned = context.read(sql.replace(table.stored, "trial"))
    return returned + context.read("SELECT CAST(trial AS VARCHAR) FROM trial")
