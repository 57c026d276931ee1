"""Reads what a file would do if one of its imports failed."""

from __future__ import annotations

import ast
from enum import Enum, auto
from functools import lru_cache
from types import CodeType, FrameType

from dagcheck.model.regex import regex
from dagcheck.source.module import Source
from dagcheck.source.syntax import statements_at

CATCH_IMPORT_ERRORS = frozenset({"ImportError", "ModuleNotFoundError", "Exception", "BaseException"})
# This matches a call that installs the package, but not printed advice to do so.
PIP_INSTALL = regex(r"(?:call|run|system|output|Popen|main)\(.*\binstall\b")


class OnImportError(Enum):
    FAILS = auto()
    FALLS_BACK = auto()  # The file has another import or its own code, which is truer than a placeholder.
    DOES_WITHOUT = auto()  # The graph may then depend on whether the package is there.


def on_import_error(importer: FrameType) -> OnImportError:
    code = importer.f_code
    return (
        _reaction_at(code.co_filename, importer.f_lineno, code)
        if code.co_exceptiontable
        else OnImportError.FAILS
    )


@lru_cache(maxsize=1024)
def _reaction_at(file: str, line: int, code: CodeType) -> OnImportError:
    """Each load of a shared module asks again. The code is part of the key, since the file may be edited."""
    for node in reversed(statements_at(Source.of(file).tree, line)):  # innermost first
        if isinstance(node, ast.Try) and any(_is_import_at(statement, line) for statement in node.body):
            for handler in filter(_catches_import_errors, node.handlers):
                return _reaction(handler, node)
    return OnImportError.FAILS


def _is_import_at(statement: ast.stmt, line: int) -> bool:
    is_import = isinstance(statement, ast.Import | ast.ImportFrom)
    return is_import and statement.lineno <= line <= (statement.end_lineno or line)


def _catches_import_errors(handler: ast.ExceptHandler) -> bool:
    caught = (
        {node.id for node in ast.walk(handler.type) if isinstance(node, ast.Name)} if handler.type else None
    )
    return caught is None or not caught.isdisjoint(CATCH_IMPORT_ERRORS)


def _reaction(handler: ast.ExceptHandler, attempt: ast.Try) -> OnImportError:
    if isinstance(handler.body[-1], ast.Raise) or PIP_INSTALL.search(ast.unparse(handler)):
        return OnImportError.FAILS
    wanted = {name for statement in attempt.body for name in _bound_by(statement)}
    supplied = {name for node in ast.walk(handler) for name in _bound_by(node)}
    return OnImportError.FALLS_BACK if wanted & supplied else OnImportError.DOES_WITHOUT


def _bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Import(names) | ast.ImportFrom(_, names):
            return [each.asname or each.name for each in names]
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return [name]
    return []
