"""Reads the tables behind a module's `__getattr__`: lazy imports, and names that moved."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import resolve_name
from typing import Any

from ci.catalog.values import last_name
from dagcheck.catalog.records import Alias, Computed, Constant, Member

Tables = dict[str, Any]
OWN_MODULE = "__name__"


def literal_tables(statements: list[ast.stmt]) -> Tables:
    """The module's literal collections, by name."""
    tables = {}
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], given) | ast.AnnAssign(ast.Name(name), _, ast.expr() as given):
                if table := _table(given):
                    tables[name] = table
            case ast.Assign([ast.Subscript(ast.Name(name), ast.Constant(key))], given) if name in tables:
                tables[name][key] = _table(given)
    return tables


def _table(node: ast.expr) -> Any:
    match node:
        case ast.Dict(keys, values):
            names = [OWN_MODULE if isinstance(key, ast.Name) else key and _table(key) for key in keys]
            return {
                name: _table(value)
                for name, value in zip(names, values, strict=True)
                if isinstance(name, str)
            }
        case ast.Call(ast.Name("frozenset"), [inner]):
            return _table(inner)
    with suppress(ValueError, TypeError):
        return ast.literal_eval(node)
    return None


def moved_modules(statements: list[ast.stmt], module: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each module that `add_deprecated_classes` makes up or extends, with its names' new paths."""
    for statement in statements:
        match statement:
            case ast.Expr(ast.Call(_, [given, *_]) as call) if last_name(call) == "add_deprecated_classes":
                table = literal_tables(statements)[given.id] if isinstance(given, ast.Name) else _table(given)
                for name, moves in table.items():
                    yield module if name == OWN_MODULE else f"{module}.{name}", moves


def lazy_members(hook: ast.stmt, tables: Tables, package: str) -> Iterator[tuple[str, Member]]:
    """The candidates for each name that `hook`, the module's `__getattr__`, serves."""
    nodes = list(ast.walk(hook))
    mentioned = {node.id for node in nodes if isinstance(node, ast.Name)}
    inner = [statement for statement in nodes if isinstance(statement, ast.stmt)]
    for title, table in (tables | literal_tables(inner)).items():
        if isinstance(table, dict) and (title in mentioned or isinstance(hook, ast.Assign)):
            for name, entry in table.items():
                yield from ((name, member) for member in _candidates(title, name, entry, package))
    warns = any(isinstance(node, ast.Call) and last_name(node) == "warn" for node in nodes)
    for name in _compared_names(nodes, tables):
        yield from ((name, Alias(target, warns)) for target in _targets_in(nodes, name))
        yield name, Constant(Computed())


def delegates(hook: ast.stmt) -> Iterator[str]:
    """The modules that `hook` imports in order to look any name up in them."""
    for node in ast.walk(hook):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names if each.asname and each.name.startswith("airflow."))


def _candidates(title: str, name: str, entry: object, package: str) -> list[Member]:
    deprecated = "deprecated" in title.lower()
    match entry:
        case (str(module), str(attribute), bool(deprecated)):
            targets = [f"{module}.{attribute}".rstrip(".")]
        case (str(new), str(old), str(old_name)) if "RENAME" in title:
            targets = [f"{new}.{name}", f"{old}.{old_name}"]
        case (str(module), str(attribute)) if "." not in attribute:
            targets = [f"{module}.{attribute}"]
        case str() | tuple():
            paths = [path for path in ([entry] if isinstance(entry, str) else entry) if isinstance(path, str)]
            targets = paths if "MODULE_MAP" in title else [f"{path}.{name}" for path in paths]
            targets += [path for path in paths if deprecated or not path.rpartition(".")[2].islower()]
        case _:
            targets = []
    targets = [resolve_name(target, package) for target in targets if target.startswith((".", "airflow"))]
    return [Alias(target, deprecated) for target in targets] or [Constant(Computed())]


def _compared_names(nodes: list[ast.AST], tables: Tables) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.Compare(ast.Name("name" | "attr"), _, [other]):
                names = tables.get(other.id) if isinstance(other, ast.Name) else _table(other)
                if not isinstance(names, dict):
                    yield from [names] if isinstance(names, str) else sorted(names or ())


def _targets_in(nodes: list[ast.AST], name: str) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.ImportFrom(str(module), aliases, 0):
                yield from (f"{module}.{each.name}" for each in aliases if (each.asname or each.name) == name)
            case ast.JoinedStr([ast.Constant(str(prefix)), ast.FormattedValue()]) if prefix.startswith(
                "airflow."
            ):
                yield prefix + name
            case ast.Call(ast.Name("getattr"), [ast.Name(owner), _]):
                imports = (each for each in nodes if isinstance(each, ast.ImportFrom))
                yield from (
                    f"{each.module}.{owner}.{name}" for each in imports if each.names[0].name == owner
                )
