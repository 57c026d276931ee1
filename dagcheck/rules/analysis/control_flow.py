"""Whether the code around a line keeps an exception there from failing its task."""

import ast
import re
from itertools import pairwise

from dagcheck.source.body import last_name
from dagcheck.source.module import Source
from dagcheck.source.syntax import FunctionNode, walk

BROAD = frozenset({"Exception", "BaseException"})


def is_expected(source: Source, node: ast.AST, exception: type[Exception]) -> bool:
    """Whether the code catches that very exception, or is kept for another version."""
    for inner, outer in pairwise((node, *source.ancestors(node))):
        match outer:
            case ast.If(test) | ast.IfExp(test) if _asks_what_exists(test, node):
                return True
            case ast.Try(body, handlers) if inner in body:
                caught = walk(*(handler.type for handler in handlers if handler.type))
                if exception.__name__ in map(last_name, caught):
                    return True
            case ast.With(items) if exception.__name__ in map(last_name, walk(*items)):
                return True
    return False


def _asks_what_exists(test: ast.expr, node: ast.AST) -> bool:
    """Whether the test is about the version, or about the type of something that the node uses."""
    names = set(filter(None, map(last_name, walk(test))))
    if "isinstance" in names and not names.isdisjoint(map(last_name, walk(node))):
        return True
    return any(re.search("version|airflow_v", name, re.I) or name in ("hasattr", "PY2") for name in names)


def hiding_handler(source: Source, node: ast.AST) -> ast.ExceptHandler | None:
    """The `except` around the node that takes every exception, and that lets the code go on."""
    for inner, outer in pairwise((node, *source.ancestors(node))):
        if isinstance(outer, FunctionNode):
            break
        for handler in outer.handlers if isinstance(outer, ast.Try) and inner in outer.body else ():
            if not (handler.type and BROAD.isdisjoint(map(last_name, walk(handler.type)))):
                nodes = walk(*handler.body)
                if not any(isinstance(each, ast.Raise) or last_name(each) == "exit" for each in nodes):
                    return handler
                break
    return None


def is_unreachable(source: Source, node: ast.AST) -> bool:
    """Whether a block around the node is always left before the node is reached."""
    for inner, outer in pairwise((node, *source.ancestors(node))):
        for _, block in ast.iter_fields(outer):
            earlier = block[: block.index(inner)] if isinstance(block, list) and inner in block else []
            if _is_always_left(earlier):
                return True
    return False


def _is_always_left(block: list[ast.stmt]) -> bool:
    """Whether no path reaches the end of these statements."""
    for statement in block:
        match statement:
            case ast.Return() | ast.Raise() | ast.Continue() | ast.Break():
                return True
            case ast.If(_, body, other) if _is_always_left(body) and _is_always_left(other):
                return True
            case ast.Try(body, handlers, other) if _is_always_left(body + other):
                if all(_is_always_left(handler.body) for handler in handlers):
                    return True
    return False
