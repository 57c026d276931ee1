"""Runs `executemany`. Plain inserts are joined into one statement, which is many times faster."""

import re
from collections.abc import Iterable
from typing import Any

from dagcheck.fakes.sql import errors
from dagcheck.fakes.sql.outcomes import Result, Unsupported
from dagcheck.fakes.sql.session import Session
from dagcheck.model.regex import regex

INSERT = regex(
    r"""(?P<head>\s*insert\s[^%]*\svalues\s*) (?P<row>\([^()]*(\(\w+\)s[^()]*)*\))
    (?P<tail>\s+on\s+conflict\b(?![^%]*\bselect\b)[^%;]*)? [\s;]*""",
    re.I | re.X,
)


def execute_many(session: Session, sql: str, batch: Iterable[Any]) -> Result:
    rows, insert = list(batch), INSERT.fullmatch(sql)
    if rows and insert:
        try:
            values = [session.bind(insert["row"], row) for row in rows]
        except Unsupported:
            pass
        else:
            return Result(count=_insert(session, insert, values))
    return Result(count=sum(max(session.execute(sql, row).count, 0) for row in rows))


def _insert(session: Session, insert: re.Match[str], values: list[str]) -> int:
    """Insert the rows. One upsert cannot change a row twice, so such a batch is split in halves."""
    # On a real server the error would end the transaction, so there the rows go one by one.
    if insert["tail"] and session.database.spec.real and len(values) > 1:
        return sum(_insert(session, insert, [row]) for row in values)
    try:
        return session.execute_script(insert["head"] + ", ".join(values) + (insert["tail"] or "")).count
    except errors.lookup("21000"):
        if len(values) == 1:
            raise
    session.forget_refusal()
    middle = len(values) // 2
    return _insert(session, insert, values[:middle]) + _insert(session, insert, values[middle:])
