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
    return (
        value
        if (value.lineno, value.col_offset) == (value.elts[0].lineno, value.elts[0].col_offset)
        else None
    )


def stray_commas_at(location: Location) -> Iterator[str]:
    """Phrases for those that the statement on a line uses."""
    source = Source.of(location.file)
    for node in walk(*statements_at(source.tree, location.line)[-1:]):
        if (
            isinstance(node, ast.Name)
            and node.lineno >= location.line
            and (found := stray_comma(source, node))
        ):
            yield f"the trailing comma on line {found.end_lineno} makes {node.id!r} a tuple"
