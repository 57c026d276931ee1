"""One use of something outdated, and what to do about it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum

from dagcheck.fixes.editor import CannotEdit
from dagcheck.model.fix import Edit, Fix
from dagcheck.model.location import Location
from dagcheck.source.module import Source


class Consequence(Enum):
    """What the target version does with it. Each value says so in a message, before "Airflow 3.1"."""

    FAILS = "is not in"
    DIFFERS = "is ignored by"  # It runs with no error, and does something else.
    WARNS = "is deprecated in"
    WORKS = "has a public name in"


@dataclass(frozen=True)
class Outdated:
    location: Location
    effect: Consequence
    rule: str | None  # the rule of `check` that reports it, if any does
    message: str
    hint: str | None = None
    fix: Fix | None = None
    lines: range = range(0)  # those of the call or the statement around it, where a rule may report it
    key: str | None = None  # the lost key of the context that it reads


def outdated(
    source: Source,
    node: ast.AST,
    effect: Consequence,
    rule: str | None,
    message: str,
    hint: str | None = None,
    edits: Callable[[], Iterable[Edit]] | None = None,
    *,
    is_safe: bool = True,
    key: str | None = None,
) -> Outdated:
    fix, hint = fix_of(hint, edits, is_safe)
    around = next(
        outer for outer in (node, *source.ancestors(node)) if isinstance(outer, ast.Call | ast.stmt)
    )
    rule = "deprecated" if effect in (Consequence.WARNS, Consequence.WORKS) else rule
    lines = range(around.lineno, (around.end_lineno or 0) + 1)
    return Outdated(source.at(node), effect, rule, message, hint, fix, lines, key)


def fix_of(
    hint: str | None, edits: Callable[[], Iterable[Edit]] | None, is_safe: bool
) -> tuple[Fix | None, str | None]:
    """The fix, with the hint as its title. If `edits` raises `CannotEdit`, its message is the better hint."""
    try:
        made = tuple(dict.fromkeys(edits())) if edits else ()
    except CannotEdit as error:
        return None, str(error) or hint
    title = hint or "bring it up to date"
    return Fix(title[0].upper() + title[1:], made, is_safe) if made else None, hint
