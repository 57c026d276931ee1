"""Modules and names that moved, were renamed or are gone."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from dagcheck.catalog import ModuleFacts
from dagcheck.fixes.editor import LONGEST_LINE, CannotEdit, comments_in
from dagcheck.fixes.outdated.codebase import imported_path
from dagcheck.fixes.outdated.helpers import ADVICE, REWRITERS
from dagcheck.fixes.outdated.replacements import adapted_calls
from dagcheck.fixes.outdated.report import Consequence, Outdated, outdated
from dagcheck.fixes.outdated.successors import SDK, Succession, distribution_of, former, succession_of
from dagcheck.fixes.outdated.target import Target
from dagcheck.fixes.outdated.variables import for_the_sdk
from dagcheck.model.fix import Edit
from dagcheck.source.module import Source, bound_name
from dagcheck.source.syntax import walk

GONE = Succession(Consequence.FAILS, None)


class Name(NamedTuple):
    """One name of an import statement."""

    module: str
    name: str
    alias: str | None

    def __str__(self) -> str:
        return f"{self.name} as {self.alias}" if self.alias else self.name


def outdated_names(target: Target, source: Source) -> Iterator[Outdated]:
    for alias in source.all(ast.alias):
        path = imported_path(source, alias)
        if path.partition(".")[0] == "airflow":
            yield from _of_import(target, source, alias, path)
    for node in source.all(ast.Attribute):
        if source.dotted(node.value).startswith("airflow"):
            yield from _of_attribute(target, source, node)


def _of_import(target: Target, source: Source, alias: ast.alias, path: str) -> Iterator[Outdated]:
    """Each name is reported, and the fix of any of them rewrites the whole statement."""
    statement, succession = source.parent(alias), _succession(target, path)
    assert isinstance(statement, ast.Import | ast.ImportFrom)
    if (
        succession is None
        or (effect := _effect_in_place(target, source, statement, alias, succession.effect)) is None
    ):
        return

    def edits() -> Iterator[Edit]:
        _moved(target, source, alias, succession)  # It raises if this name is the one that needs a person.
        return _rewritten(target, source, statement)

    message = f"{path.removesuffix('.*')} {succession.effect.value} Airflow {target.airflow}"
    rule = "removed-name" if effect is Consequence.FAILS else None
    yield outdated(source, alias, effect, rule, message, _advice(path, succession), edits)


def _succession(target: Target, path: str) -> Succession | None:
    if path.endswith(".*"):
        is_gone = not target.catalog.module(path[:-2]) and former(target.catalog, path[:-2])
        return GONE if is_gone else None
    return succession_of(target.catalog, path) or (GONE if _never_was(target, path) else None)


def _never_was(target: Target, path: str) -> bool:
    """Whether a name is missing from one of Airflow's own packages. Plugins add to `airflow.macros`."""
    package = ".".join(path.split(".")[:2])
    is_closed = distribution_of(path) if package == "airflow.providers" else package != "airflow.macros"
    return bool(is_closed and not target.catalog.route(path) and former(target.catalog, package))


def _advice(path: str, succession: Succession) -> str | None:
    name = path.rpartition(".")[2]
    if name in ADVICE or not succession.successor:
        return ADVICE.get(name)
    return f"use {succession.successor}"


def _effect_in_place(
    target: Target, source: Source, statement: ast.stmt, alias: ast.alias, effect: Consequence
) -> Consequence | None:
    """A failing import may have a fallback, or may never be run."""
    for outer in source.ancestors(statement):
        if isinstance(outer, ast.If) and source.dotted(outer.test).endswith("TYPE_CHECKING"):
            return Consequence.WARNS if effect is Consequence.FAILS else effect
        if isinstance(outer, ast.Try) and any(map(_catches_import_errors, outer.handlers)):
            others = [
                each for each in walk(outer) if each is not alias and bound_name(each) == bound_name(alias)
            ]
            paths = [imported_path(source, each) for each in others if isinstance(each, ast.alias)]
            if any(map(target.catalog.route, paths)):
                return None
            return Consequence.DIFFERS if effect is Consequence.FAILS and statement in outer.body else effect
    return effect


def _catches_import_errors(handler: ast.ExceptHandler) -> bool:
    names = {each.id for each in walk(handler.type) if isinstance(each, ast.Name)} if handler.type else None
    return names is None or not names.isdisjoint({"ImportError", "ModuleNotFoundError", "Exception"})


def _rewritten(target: Target, source: Source, statement: ast.Import | ast.ImportFrom) -> Iterator[Edit]:
    editor, names = target.code.editor(source), list[Name]()
    module = (statement.module or "") if isinstance(statement, ast.ImportFrom) else ""
    for alias in statement.names:
        moved = [Name(module, alias.name, alias.asname)]
        if succession := _succession(target, imported_path(source, alias)):
            try:
                moved, edits = _moved(target, source, alias, succession)
                yield from edits
            except CannotEdit:
                pass  # This name stays, and has a report of its own.
        names += moved
    text = editor.text_of(statement)
    by_module: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        by_module.setdefault(name.module, []).append(str(name))
    if module and len(by_module) == 1 and [*by_module.values()] == [list(map(ast.unparse, statement.names))]:
        start = editor.span(statement)[0] + text.index(module, len("from"))
        yield editor.document.edit(start, start + len(module), names[0].module)
    else:
        statements = map(_statement, by_module, by_module.values())
        yield editor.replace_statement(statement, [*comments_in(text), *statements])


def _statement(module: str, names: list[str]) -> str:
    line = f"from {module} import {', '.join(names)}" if module else f"import {', '.join(names)}"
    if len(line) <= LONGEST_LINE or not module or len(names) == 1:
        return line
    return "\n".join([f"from {module} import (", *(f"    {name}," for name in names), ")"])


def _moved(
    target: Target, source: Source, alias: ast.alias, succession: Succession
) -> tuple[list[Name], list[Edit]]:
    """What to import in place of a name, and the edits to the code that uses it."""
    path, editor, local = imported_path(source, alias), target.code.editor(source), bound_name(alias) or ""
    if alias.name == "*":
        return _spelt_out(target, source, path[:-2]), []
    if (
        succession.successor
        and succession.successor.endswith(f".{alias.name}")
        and alias.name not in REWRITERS
    ):
        return [Name(succession.successor.rpartition(".")[0], alias.name, alias.asname)], []
    uses = [each for each in source.named(local) if alias in source.bindings(each)]
    older_catalog = former(target.catalog, path)
    if (
        older_catalog
        and isinstance(older_catalog.find(path), ModuleFacts)
        and succession.effect is Consequence.FAILS
    ):
        return _without_module(target, source, alias, uses)
    is_exported = target.code.is_exported(source, local)
    if alias.name == "Variable" and succession.successor is None and not is_exported:
        return [Name(SDK, alias.name, alias.asname)], list(for_the_sdk(target, source, uses))
    if succession.successor is None or alias.name in REWRITERS:
        if is_exported or (uses and alias.name not in REWRITERS) or succession.effect is Consequence.WORKS:
            raise CannotEdit
        return [], [edit for use in uses for edit in REWRITERS[alias.name](editor, use)]
    module, _, name = succession.successor.rpartition(".")
    edits = list(adapted_calls(target, path, succession.successor, source, local))
    if name == local:
        return [Name(module, name, None)], edits
    namesake = source.imports.get(name, "")
    moves_to = namesake.startswith("airflow.") and (_succession(target, namesake) or GONE).successor
    is_taken = editor.is_bound(name) and succession.successor not in (namesake, moves_to)
    if alias.asname or is_exported or is_taken or any(len(source.bindings(use)) > 1 for use in uses):
        return [Name(module, name, local)], edits
    return [Name(module, name, None)], [*edits, *(editor.replace(use, name) for use in uses)]


def _spelt_out(target: Target, source: Source, module: str) -> list[Name]:
    """The names that a star import gives to the file. The next scan finds where each of them went."""
    older_catalog = former(target.catalog, module)
    offered = set(older_catalog.names(module)) if older_catalog else set()
    used = {each.id for each in source.all(ast.Name) if not source.bindings(each)}
    return [Name(module, name, None) for name in sorted(offered & used)]


def _without_module(
    target: Target, source: Source, alias: ast.alias, uses: list[ast.Name]
) -> tuple[list[Name], list[Edit]]:
    """A module that is gone is no longer imported, once nothing is read from it."""
    if isinstance(source.parent(alias), ast.Import) and not alias.asname:
        return [Name("", "airflow", None)] if uses else [], []
    edits: list[Edit] = []
    for use in uses:
        attribute = source.parent(use)
        if not isinstance(attribute, ast.Attribute):
            raise CannotEdit
        edits += _in_place_of(target, source, attribute, f"{imported_path(source, alias)}.{attribute.attr}")
    return [], edits


def _of_attribute(target: Target, source: Source, node: ast.Attribute) -> Iterator[Outdated]:
    """A name that is read from a module, as in `dates.days_ago`."""
    module, path = target.code.path(source, node.value), target.code.path(source, node)
    if not module:
        return
    owner, older_catalog = former(target.catalog, module), former(target.catalog, path)
    is_member = owner and isinstance(owner.find(module), ModuleFacts)
    if not (is_member and older_catalog) or isinstance(older_catalog.find(path), ModuleFacts):
        return
    if (succession := succession_of(target.catalog, path)) and succession.effect is not Consequence.WORKS:
        message = f"{path} {succession.effect.value} Airflow {target.airflow}"
        edits = partial(_in_place_of, target, source, node, path)
        yield outdated(
            source, node, succession.effect, "removed-name", message, _advice(path, succession), edits
        )


def _in_place_of(target: Target, source: Source, node: ast.Attribute, path: str) -> list[Edit]:
    editor = target.code.editor(source)
    if node.attr in REWRITERS:
        return list(REWRITERS[node.attr](editor, node))
    succession = succession_of(target.catalog, path)
    if succession is None or succession.successor is None:
        raise CannotEdit
    name, edits = editor.imported(succession.successor, node)
    if not succession.successor.endswith(f".{node.attr}"):
        edits += adapted_calls(target, path, succession.successor, source, node.attr, node)
    return [*edits, editor.replace(node, name)]
