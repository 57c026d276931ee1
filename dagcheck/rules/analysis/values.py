"""Looks into an argument in JSON form."""

from collections.abc import Iterator
from typing import Any

from dagcheck.model.regex import regex
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT

BUILD_MARK = regex(r"PLACEHOLDER|REPLACE_?ME|(?i:to_?replace)|(?<!\w)__[A-Z][A-Z0-9_]*__(?!\w)")


def is_left_to_build(value: object) -> bool:
    """Whether it is text with a mark, such as `PLACEHOLDER_TAG`, that a build replaces before it deploys."""
    return type(value) is str and bool(BUILD_MARK.search(value))


def texts_in(value: Any) -> list[str]:
    """The strings in a value in JSON form. Like Airflow, this passes over a dict's keys."""
    if isinstance(value, str):
        return [value]
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [text for item in items for text in texts_in(item)]


def keys_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from keys_in(item)


def is_fixed(value: object) -> bool:
    """Whether it is text that is neither a template nor made up, and that no build replaces."""
    if not isinstance(value, str) or not value or "{" in value:
        return False
    return not (UNKNOWN_TEXT.search(value) or is_left_to_build(value))
