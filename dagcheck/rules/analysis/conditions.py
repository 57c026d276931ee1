"""Conditions whose answer is the same in every run, because of how they are written."""

import ast
from collections.abc import Iterator

from dagcheck.rules.analysis.defects import Defect
from dagcheck.source.body import CONDITIONS, Body, text_of
from dagcheck.source.module import Source, bound_name
from dagcheck.source.syntax import walk
from dagcheck.templates.keys import KEYS


def constant_conditions(source: Source) -> Iterator[Defect]:
    for find in (_constant_tests, _joined_tests, _identity_tests, _late_defaults):
        yield from find(source)


def _constant_tests(source: Source) -> Iterator[Defect]:
    tests = [
        *(node.test for node in source.all(ast.If)),
        *(node.test for node in source.all(ast.IfExp)),
        *(node.test for node in source.all(ast.Assert)),
        *(test for node in source.all(ast.comprehension) for test in node.ifs),
    ]
    for test in tests:
        if text_of(test) or (isinstance(test, ast.Tuple) and test.elts):
            hint = "compare it with something" if text_of(test) else "remove the brackets or the comma"
            yield Defect(test, f"has the condition {ast.unparse(test)}, which is always true", hint)


def _joined_tests(source: Source) -> Iterator[Defect]:
    for node in source.all(ast.BoolOp):
        is_or = isinstance(node.op, ast.Or)
        for position, first in enumerate(node.values):
            for later in node.values[position + 1 :]:
                if fault := _constant_operand(node, first, later, is_or) or _late_test(first, later):
                    yield Defect(node, f"has the condition `{ast.unparse(node)}`, {fault[0]}", fault[1])


def _constant_operand(
    whole: ast.BoolOp, first: ast.expr, later: ast.expr, is_or: bool
) -> tuple[str, str] | None:
    match first, later:
        case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.In()], [right]), ast.Constant(value) if value:
            is_alike = any(type(getattr(side, "value", None)) is type(value) for side in (left, right))
            # `test and "yes" or "no"` is an old way to choose a value.
            if is_alike and (is_or or isinstance(first.ops[0], ast.NotEq)) and later is whole.values[-1]:
                return f"in which {value!r} is always true", "write `x in (a, b)`"
        case ast.Constant(str(value)), ast.Compare(ast.Constant(), [ast.In() | ast.NotIn()]) if value:
            return f"in which {value!r} is always true", "write an `in` for each of them"
        case (
            ast.Compare(left, [ast.NotEq()], [ast.Constant(one)]),
            ast.Compare(same, [ast.NotEq()], [ast.Constant(other)]),
        ) if is_or and one != other and ast.dump(left) == ast.dump(same):
            return "which is always true", "write `and`, or `x not in (a, b)`"
    return None


def _late_test(first: ast.expr, later: ast.expr) -> tuple[str, str] | None:
    match later:
        case ast.Compare(
            ast.Name(name), [ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq()], [ast.Constant(None)]
        ):
            if _needs_a_value(first, name):
                return f"which uses {name} before it tests whether that is None", "test for None first"
    return None


def _late_defaults(source: Source) -> Iterator[Defect]:
    """The uses of a parameter that is None by default, above the `if` that replaces that None."""
    for statement in source.all(ast.If):
        match statement.test, source.parent(statement):
            case (
                ast.Compare(ast.Name(name), [ast.Is()], [ast.Constant(None)])
                | ast.UnaryOp(ast.Not(), ast.Name(name)),
                ast.FunctionDef() as function,
            ) if getattr(Body.of(source, function).default_of(name), "value", ...) is None:
                nodes = walk(*function.body[: function.body.index(statement)])
                is_plain = not any(isinstance(node, CONDITIONS) or bound_name(node) == name for node in nodes)
                uses = (node for node in nodes if isinstance(node, ast.expr) and _needs_a_value(node, name))
                if is_plain and name not in KEYS and (use := next(uses, None)):
                    problem = f"uses {name} before it tests whether that is None, its default"
                    yield Defect(use, problem, "move the test up")


def _needs_a_value(node: ast.expr, name: str) -> bool:
    """Whether an expression starts by doing something with a variable that fails on None."""
    match node:
        case ast.Attribute(ast.Name(used)) | ast.Subscript(ast.Name(used)):
            return used == name
        case ast.Call(ast.Name("len"), [ast.Name(used)]):
            return used == name
        case ast.Attribute(inner) | ast.Subscript(inner) | ast.Call(inner) | ast.Compare(inner):
            return _needs_a_value(inner, name)
        case ast.UnaryOp(_, inner):
            return _needs_a_value(inner, name)
    return False


def _identity_tests(source: Source) -> Iterator[Defect]:
    for node in source.all(ast.Compare):
        match node:
            # Python keeps just one empty string, so `is ""` happens to work.
            case ast.Compare(_, [ast.Is() | ast.IsNot()], [other]) if (
                text_of(other) or type(other) is ast.List
            ):
                problem = f"has the condition `{ast.unparse(node)}`, but `is` does not compare values"
                yield Defect(node, problem, "write == or !=")
