"""Tidies the imports that fixes leave behind, and keeps the file's layout and comments."""

from __future__ import annotations

import ast
import warnings
from collections import Counter
from collections.abc import Sequence

import libcst

from dagcheck.fixes.editor import LONGEST_LINE


def with_tidy_imports(original: str, edited: str) -> str:
    """Only import statements that the edits made, or made needless, are touched."""
    try:
        module = libcst.parse_module(edited)
    except (libcst.ParserSyntaxError, RecursionError, UnicodeError):
        return edited
    if module.code != edited:  # LibCST would not give every byte back.
        return edited
    needless = _names_read(original) - _names_read(edited)
    old_lines = Counter(line.strip() for line in original.splitlines())
    body: list[libcst.BaseStatement] = []
    above: list[libcst.EmptyLine] = []  # These belonged to a statement that is gone.
    for statement in module.body:
        if imported := _plain_import(statement):
            names = [alias for alias in _aliases(imported) if _local_name(alias) not in needless]
            is_new = not old_lines[module.code_for_node(imported).strip()]
            if not names or (is_new and _join(body, imported, names, module)):
                above += statement.leading_lines
                continue
            if len(names) < len(_aliases(imported)):
                statement = statement.with_changes(body=[_with_names(imported, names)])
        body.append(statement.with_changes(leading_lines=[*above, *statement.leading_lines]))
        above = []
    return module.with_changes(body=body, footer=[*above, *module.footer]).code


def _names_read(text: str) -> set[str]:
    """Give the names that the code reads, also in `__all__` and in annotations that are written as text."""
    with warnings.catch_warnings(action="ignore"):
        nodes = list(ast.walk(ast.parse(text)))
    texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return {node.id for node in nodes if isinstance(node, ast.Name)} | texts


def _plain_import(statement: libcst.BaseStatement) -> libcst.Import | libcst.ImportFrom | None:
    """An import that is alone on one line, with no comment that tidying would lose."""
    if not isinstance(statement, libcst.SimpleStatementLine) or len(statement.body) != 1:
        return None
    imported = statement.body[0]
    if statement.trailing_whitespace.comment or not isinstance(imported, libcst.Import | libcst.ImportFrom):
        return None
    has_brackets = isinstance(imported, libcst.ImportFrom) and imported.lpar
    return None if has_brackets or isinstance(imported.names, libcst.ImportStar) else imported


def _aliases(imported: libcst.Import | libcst.ImportFrom) -> Sequence[libcst.ImportAlias]:
    return () if isinstance(imported.names, libcst.ImportStar) else imported.names


def _local_name(alias: libcst.ImportAlias) -> str:
    return alias.evaluated_alias or alias.evaluated_name.partition(".")[0]


def _with_names(
    imported: libcst.Import | libcst.ImportFrom, names: Sequence[libcst.ImportAlias]
) -> libcst.Import | libcst.ImportFrom:
    return imported.with_changes(
        names=[name.with_changes(comma=libcst.MaybeSentinel.DEFAULT) for name in names]
    )


def _join(
    body: list[libcst.BaseStatement],
    imported: libcst.Import | libcst.ImportFrom,
    names: Sequence[libcst.ImportAlias],
    module: libcst.Module,
) -> bool:
    """Add the names to an import from the same module just above, if they fit on its line."""
    for position in reversed(range(len(body))):
        statement = body[position]
        if not isinstance(statement, libcst.SimpleStatementLine):
            return False
        earlier = _plain_import(statement)
        if earlier is None or type(earlier) is not type(imported) or _origin(earlier) != _origin(imported):
            continue
        known = {(alias.evaluated_name, alias.evaluated_alias) for alias in _aliases(earlier)}
        fresh = [alias for alias in names if (alias.evaluated_name, alias.evaluated_alias) not in known]
        if not fresh:
            return True
        if isinstance(imported, libcst.ImportFrom):
            ordered = sorted([*_aliases(earlier), *fresh], key=_in_isort_order)
            joined = _with_names(earlier, ordered)
            if len(module.code_for_node(joined)) <= LONGEST_LINE:
                body[position] = statement.with_changes(body=[joined])
                return True
    return False


def _origin(imported: libcst.Import | libcst.ImportFrom) -> str:
    if isinstance(imported, libcst.Import):
        return ""
    module = libcst.Module([]).code_for_node(imported.module) if imported.module else ""
    return "." * len(imported.relative) + module


def _in_isort_order(alias: libcst.ImportAlias) -> tuple[bool, bool, str]:
    name = alias.evaluated_name
    return not name.isupper(), not name[0].isupper(), name
