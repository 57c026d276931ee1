"""Plain Python that several rules must recognise."""

import ast
from typing import TypeGuard

from dagcheck.source.body import last_name, text_of
from dagcheck.source.module import Source
from dagcheck.source.syntax import walk

LOG_LEVELS = ("debug", "info", "warning", "error", "exception", "critical")
PRINTS_OR_LOGS = frozenset({"print", "pprint", *LOG_LEVELS})
# The calls by which code renders a template for itself.
RENDERS = ("render_template", "render_templates", "render_template_fields", "Template", "from_string")
ADDS_ITEMS = frozenset({"append", "extend", "add", "update", "insert", "setdefault", "appendleft", "put"})
# Functions that raise an exception if they are given None.
NEED_A_VALUE = frozenset({"len", "int", "float", "sum", "sorted", "list", "enumerate", "open", "loads"})


def is_for_scripts(node: ast.AST) -> bool:
    """Whether it is the block that runs only under `python file.py`."""
    match node:
        case ast.If(ast.Compare(ops=[ast.Eq() | ast.In()]) as test):
            return "__main__" in map(text_of, walk(test))
        case ast.If(ast.BoolOp(ast.And(), [first, *_])):
            return is_for_scripts(ast.If(first, [], []))
    return False


def only_reports(statement: ast.stmt) -> bool:
    """Whether a statement only logs or passes. Any other call may be one that raises."""
    match statement:
        case ast.Expr(ast.Call(target)):
            return last_name(target) in PRINTS_OR_LOGS
    return isinstance(statement, ast.Pass)


def is_a_column(node: ast.AST) -> bool:
    """Whether it is a data frame's `column.dt` or `column.str`, whose methods are not those of `datetime`."""
    return isinstance(node, ast.Attribute) and node.attr in ("dt", "str")


def raised_by_none(parent: ast.AST | None, value: ast.expr) -> type[Exception] | None:
    """The exception that the node around a value raises if that value is None."""
    match parent:
        case ast.Assert(test) if test is value:
            return AssertionError
        case ast.Attribute():
            return AttributeError
        case ast.Subscript(inner) | ast.For(iter=inner) | ast.comprehension(iter=inner) if inner is value:
            return TypeError
        case ast.Assign([ast.Tuple()]) | ast.Compare(_, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
            return TypeError
        case ast.BinOp(_, operator) if not isinstance(operator, ast.Mod | ast.BitOr):
            return TypeError
        case ast.Call(target, [only]) if only is value and last_name(target) in NEED_A_VALUE:
            return TypeError
    return None


def is_shift(node: ast.AST | None) -> TypeGuard[ast.BinOp]:
    """Whether it is `a >> b` or `a << b`."""
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.RShift | ast.LShift)


def unpacks_arguments(call: ast.Call) -> bool:
    """Whether a call has `*args` or `**kwargs`, so that its source does not show all that it passes."""
    return ast.Starred in map(type, call.args) or not all(each.arg for each in call.keywords)


def is_a_parameter(source: Source, name: ast.Name) -> bool:
    """Whether a name is a parameter that its function never assigns."""
    return [type(each) for each in source.bindings(name)] == [ast.arg]


def context_manager_of(source: Source, node: ast.expr) -> ast.expr | None:
    """The expression of the `with` that gives a variable its only value."""
    bindings = source.bindings(node) if isinstance(node, ast.Name) else []
    match [source.parent(each) for each in bindings]:
        case [ast.withitem(manager)]:
            return manager
    return None


def word_of(node: ast.AST) -> str:
    """The text of a name, an attribute, a keyword or a string. It is empty for any other node."""
    return last_name(node) or text_of(node) or getattr(node, "arg", None) or ""


def text_with_fields(node: ast.expr, filler: str) -> str:
    """The text of a string, with `filler` for each field of an f-string. It is empty for any other node."""
    if isinstance(node, ast.JoinedStr):
        return "".join(text_of(part) or filler for part in node.values)
    return text_of(node) or ""


def added_to(node: ast.AST | None) -> ast.expr | None:
    """The collection that a node such as `rows.append` or `rows[key] = ...` adds to."""
    match node:
        case ast.Attribute(collection, method) if method in ADDS_ITEMS:
            return collection
        case ast.Subscript(collection, _, ast.Store()):
            return collection
    return None


def is_called(source: Source, node: ast.AST) -> bool:
    return getattr(source.parent(node), "func", None) is node
