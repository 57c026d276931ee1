"""Reads an expression as a value that the catalog can hold."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from msgspec import structs

from dagcheck.catalog.records import (
    Argument,
    Computed,
    Duration,
    FirstOf,
    Items,
    Pairs,
    Reference,
    Spread,
    Value,
)

LONGEST_TEXT = 120  # anything longer is a query, a script or prose rather than a fact
COLLECTIONS: dict[Any, Any] = {ast.Tuple: "tuple", ast.List: "list", ast.Set: "set"}
CONVERSIONS: dict[str, Any] = {name: name for name in ("tuple", "list", "set", "frozenset")} | {
    "sorted": "list"
}
AWS_TEMPLATE_FIELDS = ("aws_conn_id", "region_name", "verify")


@dataclass(frozen=True)
class Scope:
    """What the names in an expression mean."""

    module: str
    imports: Mapping[str, str] = field(default_factory=dict)
    local: Mapping[str, Value] = field(default_factory=dict)

    def including(self, local: Mapping[str, Value]) -> Scope:
        return replace(self, local=local)

    def path(self, node: ast.expr) -> str | None:
        """The dotted path of a name, an attribute or a generic alias."""
        match node:
            case ast.Name(name) if name in self.local or name in ("self", "cls"):
                return None
            case ast.Name(name) if name in self.imports:
                return self.imports[name]
            case ast.Name(name):
                return f"builtins.{name}" if name in vars(builtins) else f"{self.module}.{name}"
            case ast.Attribute(owner, name) if owner_path := self.path(owner):
                return f"{owner_path}.{name}"
        return None


def last_name(node: ast.expr) -> str:
    """`field` for `field`, `attrs.field` and `attrs.field(...)`."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
        case ast.Call(inner) | ast.Subscript(inner):
            return last_name(inner)
    return ""


def names_in(node: ast.AST) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}


def keyword(call: ast.Call, name: str) -> ast.expr | None:
    return next((given.value for given in call.keywords if given.arg == name), None)


def read_value(node: ast.expr, scope: Scope) -> Value:
    match node:
        case ast.Constant(literal):
            return _literal(literal)
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return _literal(-number)
        case ast.Name(name) | ast.Attribute(ast.Name("self"), name) if name in scope.local:
            return scope.local[name]
        case ast.Name() | ast.Attribute() if path := scope.path(node):
            return Reference(path)
        case ast.Call():
            return _call(node, scope)
        case ast.BinOp():
            return _operation(node.op, read_value(node.left, scope), read_value(node.right, scope))
        case ast.BoolOp(ast.Or(), options):
            return FirstOf(tuple(read_value(option, scope) for option in options))
        case ast.IfExp():
            return _choice(node, scope)
    return _collection(node, scope)


def _literal(literal: object) -> Value:
    match literal:
        case str() if len(literal) > LONGEST_TEXT:
            return Computed()
        case int() if abs(literal) >= 2**63:
            return Computed()
        case str() | int() | float() | None:
            return literal
    return Computed()


def _collection(node: ast.expr, scope: Scope) -> Value:
    match node:
        case ast.Starred(inner):
            return Spread(read_value(inner, scope))
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            return Items(COLLECTIONS[type(node)], tuple(read_value(item, scope) for item in items))
        case ast.Dict(keys, values) if all(keys):
            pairs = zip(filter(None, keys), values, strict=True)
            return Pairs(tuple((read_value(key, scope), read_value(value, scope)) for key, value in pairs))
        case ast.GeneratorExp(ast.Name(), [loop]) | ast.ListComp(ast.Name(), [loop]):
            return _filtered(loop, scope)
    return Computed()


def _filtered(loop: ast.comprehension, scope: Scope) -> Value:
    source = (Spread(read_value(loop.iter, scope)),)
    match loop.ifs:
        case [ast.Compare(ast.Name(), [ast.NotEq()], [left_out])]:
            return Items("list", source, (read_value(left_out, scope),))
        case [ast.Compare(ast.Name(), [ast.NotIn()], [left_out])]:
            return Items("list", source, (Spread(read_value(left_out, scope)),))
    return Computed()


def _call(call: ast.Call, scope: Scope) -> Value:
    name = last_name(call.func)
    given = tuple(read_value(argument, scope) for argument in call.args)
    if name in CONVERSIONS and len(given) <= 1:
        if given and isinstance(given[0], Items):
            return structs.replace(given[0], kind=CONVERSIONS[name])
        return Items(CONVERSIONS[name], tuple(map(Spread, given)))
    if name == "union" and isinstance(call.func, ast.Attribute):
        return Items("set", tuple(map(Spread, (read_value(call.func.value, scope), *given))))
    if name == "aws_template_fields":
        return Items("tuple", (*AWS_TEMPLATE_FIELDS, *given))
    if name == "cast" and len(given) == 2:
        return given[1]
    if name == "dict" and not given and not call.keywords:
        return Pairs()
    if name == "timedelta":
        return _duration(given, {each.arg: read_value(each.value, scope) for each in call.keywords})
    if name.startswith("get") and (fallback := keyword(call, "fallback")):
        return read_value(fallback, scope)  # a setting, at its default
    return Computed()


def _duration(given: Any, keywords: Any) -> Value:
    try:
        return Duration(timedelta(*given, **keywords).total_seconds())
    except TypeError:
        return Computed()


def _operation(operator: ast.operator, left: Value, right: Value) -> Value:
    match operator, left, right:
        case ast.Mult(), int() | float() as first, int() | float() as second:
            return _literal(first * second)
        case (ast.Add() | ast.BitOr(), Items(kind), _) | (ast.Add() | ast.BitOr(), _, Items(kind)):
            return Items(kind, (Spread(left), Spread(right)))
        case ast.Sub(), Items(kind), _:
            return Items(kind, (Spread(left),), (Spread(right),))
    return Computed()


def _choice(node: ast.IfExp, scope: Scope) -> Value:
    """`x if x else y` and its variants. Other conditions are out of reach."""
    then, otherwise = read_value(node.body, scope), read_value(node.orelse, scope)
    match node.test:
        case ast.Name(name) if then == Argument(name):
            return FirstOf((then, otherwise))
        case ast.Compare(ast.Name(name), [ast.IsNot()], [ast.Constant(None)]) if then == Argument(name):
            return FirstOf((then, otherwise), "none")
        case ast.Compare(ast.Name(name), [ast.Is()], [ast.Constant(None)]) if otherwise == Argument(name):
            return FirstOf((otherwise, then), "none")
        case ast.Name(name) if name.startswith("AIRFLOW_V_"):
            return then
    return Computed()
