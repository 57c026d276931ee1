"""Compiles the project's files for the load in progress."""

import ast
from functools import lru_cache
from types import CodeType

from dagcheck.source.fstrings import for_python_311
from dagcheck.standin.loading import interpreter
from dagcheck.standin.loading.forgiving import Lapse, forgiving, pardon


def compiled(source: bytes, file: str) -> CodeType:
    lapses = frozenset(lapse for lapse in pardon().leniency.lapses if lapse.file == file)
    try:
        return _compiled(source, file, lapses)
    except SyntaxError:
        if not interpreter.may_be_newer():
            raise
    code = _compiled(for_python_311(source), file, lapses)
    interpreter.assume_newer()
    return code


@lru_cache(maxsize=2048)
def _compiled(source: bytes, file: str, lapses: frozenset[Lapse]) -> CodeType:
    subject = forgiving(ast.parse(source, file), lapses) if lapses else source
    return compile(subject, file, "exec", dont_inherit=True)
