"""Tells from the source which functions Airflow gives the context to, and which variables hold it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dagcheck.fixes.outdated.keys import EVERYDAY
from dagcheck.fixes.outdated.target import Target
from dagcheck.model.regex import regex
from dagcheck.source.body import argument, last_name, text_of
from dagcheck.source.module import Source
from dagcheck.source.syntax import FunctionNode

CONTEXT_NAMES = frozenset({"context", "ctx", "airflow_context", "kwargs"})
CALLBACK = regex(r"on_(success|failure|retry|execute|skipped)_callback|(pre|post)_execute")


def lookup_in(node: ast.AST | None) -> tuple[ast.expr, str | None] | None:
    """The mapping and the key of `mapping[key]` or `mapping.get(key)`."""
    match node:
        case ast.Subscript(mapping, key, ast.Load()) | ast.Call(ast.Attribute(mapping, "get"), [key, *_]):
            return mapping, text_of(key)
    return None


def is_context(target: Target, source: Source, mapping: ast.expr, key: str) -> bool:
    """Whether a mapping is the context, and no caller can have put the key into it."""
    if isinstance(resolved := source.resolved(mapping), ast.Call):
        return last_name(resolved.func) == "get_current_context"
    bindings = source.bindings(mapping) if isinstance(mapping, ast.Name) else []
    parameter = bindings[0] if len(bindings) == 1 else None
    if not (isinstance(parameter, ast.arg) and (function := source.function_around(parameter))):
        return False
    if parameter is function.args.kwarg:
        is_called_so = is_task_function(target, source, function) or (
            key not in EVERYDAY and _gets_spread(target, function)
        )
        return is_called_so and not is_supplied(target, source, function, key)
    if parameter in function.args.args[:1] and _is_callback(target, source, function):
        return True
    return parameter.arg in CONTEXT_NAMES and (
        key not in EVERYDAY or getattr(function, "name", "") == "execute"
    )


def _mentions(target: Target, source: Source, function: FunctionNode) -> Iterator[tuple[Source, ast.AST]]:
    """Yield the places that name a function. For a lambda, that is the lambda itself."""
    if isinstance(function, ast.Lambda):
        yield source, function
        return
    for user in target.code.sources(function.name):
        yield from ((user, node) for node in user.named(function.name))
        yield from ((user, node) for node in user.all(ast.Attribute) if node.attr == function.name)


def is_task_function(target: Target, source: Source, function: FunctionNode) -> bool:
    """Whether Airflow calls it, with the context as keywords."""
    decorators = (source.dotted(each).split(".") for each in getattr(function, "decorator_list", ()))
    if any("task" in parts for parts in decorators):
        return True
    passed = (user.parent(node) for user, node in _mentions(target, source, function))
    return any(isinstance(each, ast.keyword) and each.arg == "python_callable" for each in passed)


def _is_callback(target: Target, source: Source, function: FunctionNode) -> bool:
    """Whether Airflow calls it with the context as its one argument."""
    for user, node in _mentions(target, source, function):
        value = parent if isinstance(parent := user.parent(node), ast.List) else node
        match user.parent(value):
            case ast.keyword(arg=name):
                pass
            case ast.Dict(keys, values) if value in values:
                name = text_of(keys[values.index(value)])
            case _:
                continue
        if CALLBACK.fullmatch(name or ""):
            return True
    return False


def _gets_spread(target: Target, function: FunctionNode) -> bool:
    """Whether every known call of it has `**`. Such a function is usually given the context."""
    name = getattr(function, "name", "")
    calls = [c for user in target.code.sources(name) for c in user.all(ast.Call) if last_name(c.func) == name]
    return name != "__init__" and all(not all(keyword.arg for keyword in call.keywords) for call in calls)


def is_supplied(target: Target, source: Source, function: FunctionNode, key: str) -> bool:
    """Whether a call or an operator gives the function an argument of this name."""
    positions = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
    position = positions.index(key) if key in positions else None
    for user, node in _mentions(target, source, function):
        call = next((outer for outer in user.ancestors(node) if isinstance(outer, ast.Call)), None)
        if call is None:
            continue
        positional, keywords = argument(call, "op_args"), argument(call, "op_kwargs")
        entries, is_complete = target.code.entries(user, keywords) if keywords else ([], True)
        if any(entry.name == key for entry in entries) or (not is_complete and key in _keys_in(user)):
            return True
        given = user.resolved(positional) if positional else None
        count = len(positions if given else call.args)  # `op_args` of unknown length may fill every position.
        if isinstance(given, ast.List | ast.Tuple):
            count = len(given.elts)
        outer = [each for each in (call, *user.ancestors(call)) if isinstance(each, ast.Call)][:3]
        if any(argument(each, key) for each in outer) or (position is not None and position < count):
            return True
    return False


def _keys_in(source: Source) -> set[str | None]:
    return {text_of(key) for mapping in source.all(ast.Dict) for key in mapping.keys}
