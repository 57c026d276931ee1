"""Tuples that a trailing comma has made by accident."""

import ast
from collections.abc import Iterator

from dagcheck.model.location import Location
from dagcheck.source.module import Source
from dagcheck.source.syntax import statements_at, walk


def stray_comma(source: Source, name: ast.Name) -> ast.Tuple | None:
    """The `value,` that a variable was assigned, without brackets."""
    value = source.resolved(name)
    if not isinstance(value, ast.Tuple) or len(value.elts) != 1:
        return None
    last_line = source.content.splitlines()[(value.end_lineno or 0) - 1]
    return value if last_line[: value.end_col_offset].endswith(b",") else None


def with_stray_commas(message: str, location: Location | None) -> str:
    """Add to a message about a tuple each accidental one that the statement on a line uses."""
    if location is None or "tuple" not in message:
        return message
    return "; ".join([message, *dict.fromkeys(_stray_commas_at(location))])


def _stray_commas_at(location: Location) -> Iterator[str]:
    source = Source.of(location.file)
    nodes = walk(*statements_at(source.tree, location.line)[-1:])
    names = [node for node in nodes if isinstance(node, ast.Name) and node.lineno >= location.line]
    for name in names:
        if found := stray_comma(source, name):
            yield f"the trailing comma on line {found.end_lineno} makes {name.id!r} a tuple"
