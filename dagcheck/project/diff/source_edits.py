"""What an edit to a Python file changes that neither a fingerprint nor a run can show."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from dagcheck.model.location import Location
from dagcheck.source.canonical import canonical, is_docstring
from dagcheck.source.module import Source
from dagcheck.source.syntax import DEFINITIONS, first_line

CHOICES = (ast.If, ast.IfExp, ast.Match)


class SourceEdit:
    def __init__(self, old_file: Path, new_file: Path) -> None:
        self._old, self._new = Source.of(str(old_file)), Source.of(str(new_file))

    @cached_property
    def is_cosmetic(self) -> bool:
        """Whether only comments, docstrings, layout and the names of variables differ."""
        return _outline(self._old.tree) == _outline(self._new.tree)

    @cached_property
    def changes_side_effects(self) -> bool:
        """Whether importing the file now does something else, beyond giving values to names."""
        old, new = (
            [_outline(node) for node in source.tree.body if not _only_binds_names(node)]
            for source in (self._old, self._new)
        )
        return old != new

    def uses(self, *names: str) -> bool:
        """Whether the file has one of these identifiers, before the edit or after it."""
        return self._old.uses(*names) or self._new.uses(*names)

    def edited_choices(self, run_by_tasks: set[Location]) -> list[Location]:
        """Give the new or edited conditions, except those in the functions that tasks run."""
        earlier = Counter(canonical(node).digest for node in _choices(self._old))
        return [
            self._new.at(node)
            for node in _choices(self._new)
            if not earlier[canonical(node).digest]
            if run_by_tasks.isdisjoint(self._functions_around(node))
        ]

    def edits_load(self, accounted_for: tuple[set[int], set[int]]) -> bool:
        """Whether a statement differs, apart from those that start on these old and new lines."""
        old, new = (
            [_outline(part) for part in _statement_parts(source.tree, lines)]
            for source, lines in zip((self._old, self._new), accounted_for, strict=True)
        )
        return old != new and not self.is_cosmetic

    def _functions_around(self, node: ast.AST) -> Iterator[Location]:
        for outer in self._new.ancestors(node):
            if isinstance(outer, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
                yield Location(self._new.file, first_line(outer))


def _outline(node: ast.AST) -> object:
    syntax = canonical(node)
    return syntax.digest, syntax.reads


def _statement_parts(parent: ast.AST, skipped_lines: set[int]) -> Iterator[ast.AST]:
    """Each simple statement, and the expressions in the head of each compound one."""
    for node in ast.iter_child_nodes(parent):
        if is_docstring(node) or (isinstance(node, ast.stmt) and first_line(node) in skipped_lines):
            continue
        if isinstance(node, ast.expr) or not hasattr(node, "body"):
            yield node
        else:
            yield from _statement_parts(node, skipped_lines)


def _choices(source: Source) -> list[ast.AST]:
    return [node for kind in CHOICES for node in source.all(kind) if not _is_main_guard(node)]


def _is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and ("__name__",) in canonical(node.test).reads


def _only_binds_names(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign(targets):
            return all(isinstance(target, ast.Name) for target in targets)
        case ast.AnnAssign(ast.Name()) | ast.Import() | ast.ImportFrom():
            return True
    return isinstance(statement, DEFINITIONS) or is_docstring(statement)
