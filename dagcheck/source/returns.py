"""The values that a function can return, where its source spells them out."""

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from dagcheck.source.syntax import FunctionNode


class Returns(NamedTuple):
    literals: list[tuple[Any, int]]  # each value, with its line
    complete: bool  # false if it can also return something computed


def returns_of(function: FunctionNode) -> Returns:
    """Falling off the end is not counted: authors rarely mean it."""
    if isinstance(function, ast.Lambda):
        results = [function.body]
    else:
        results = [node.value or ast.Constant(None, lineno=node.lineno) for node in _returns(function)]
    literals, complete = [], bool(results)
    for result in (way for expression in results for way in _ways(expression)):
        try:
            literals.append((ast.literal_eval(result), result.lineno))
        except (ValueError, TypeError):
            complete = False
    return Returns(literals, complete)


def _returns(node: ast.AST) -> Iterator[ast.Return]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return):
            yield child
        elif not isinstance(child, FunctionNode | ast.ClassDef | ast.expr):
            yield from _returns(child)


def _ways(expression: ast.expr) -> list[ast.expr]:
    if isinstance(expression, ast.IfExp):
        return _ways(expression.body) + _ways(expression.orelse)
    return [expression]
