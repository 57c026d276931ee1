"""Code that was written for another Python than the worker's. That is never the DAG's fault."""

import itertools
import re
import sys
import typing
from collections.abc import Iterable, Iterator
from importlib import import_module
from types import ModuleType
from typing import Any

from dagcheck.model.old_python import PYTHON_2_ONLY, REMOVED_IN, may_predate
from dagcheck.model.regex import regex
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.sandbox import active, current
from dagcheck.standin import versions
from dagcheck.unknowns.errors import message_of

NEWER = Unknown(UnknownKind.PYTHON, "3.12 or later", "`python` set to the project's own interpreter")
OLDER = Unknown(UnknownKind.PYTHON, "2.7")
NEWER_SYNTAX = regex(r"\s*(type \w+ *[=\[]|(class|(async )?def) \w+\[)")
NEWER_F_STRING = "f-string expression part cannot include"  # one that could not be rewritten
OLDER_SYNTAX = regex(r"\s*((print|exec) +[^\s(=]|except .*, *\w+:|raise \w+,)")
IMPORTED_NAME = regex(r"cannot import name '(\w+)'")
REFUSED_SINCE_311 = regex(
    r"mutable default <class '(?!(list|dict|set)')|Population must be a sequence"
    r"|global flags not at the start|invalid mode: '\w*U"
)
NEWER_TYPING = frozenset({"override", "TypeAliasType", "TypeIs", "ReadOnly", "NoDefault"})
# What else 3.12 and 3.13 added that a DAG may use, under its module or its class.
NEWER_NAMES = regex(
    r"csv\.QUOTE_(NOTNULL|STRINGS)|calendar\.(Day|Month|[A-Z]{3,9})|copy\.replace|math\.sumprod|glob\.translate"
    r"|os\.process_cpu_count|logging\.getHandler(ByName|Names)|warnings\.deprecated|re\.PatternError"
    r"|mimetypes\.guess_file_type|\w*Path\.(walk|full_match|from_uri)|int\.is_integer|Queue\.shutdown"
    r"|HTTPStatus\.(UNPROCESSABLE_CONTENT|CONTENT_TOO_LARGE)"
)


def install() -> None:
    """Give the project's code the names that 3.12 and 3.13 added and that DAGs import most."""

    def from_typing(name: str) -> Any:
        if name in NEWER_TYPING and _may_use_newer_name():
            return getattr(import_module("typing_extensions"), name)
        return own(name)

    def from_itertools(name: str) -> Any:
        return _batched if name == "batched" and _may_use_newer_name() else _absent("itertools", name)

    own = vars(typing).get("__getattr__", lambda name: _absent("typing", name))
    vars(typing)["__getattr__"], vars(itertools)["__getattr__"] = from_typing, from_itertools


def assume_newer() -> None:
    current().mark(NEWER.kind, NEWER.name, NEWER.remedy)


def gap_behind(error: BaseException) -> Unknown | None:
    """The Python that accepts the line, if the project's Airflow runs on it."""
    line = error.text or "" if isinstance(error, SyntaxError) else ""
    if versions.RUNS_ON_PYTHON_2[current().airflow] and OLDER_SYNTAX.match(line):
        return OLDER
    is_newer = NEWER_SYNTAX.match(line) or (isinstance(error, SyntaxError) and NEWER_F_STRING in str(error))
    return NEWER if is_newer and may_be_newer() else None


def other_python_behind(error: BaseException) -> Unknown | None:
    """The nearest Python that would not have raised this, if the project's Airflow runs on it."""
    lacking, airflow = _lacking_name(error), current().airflow
    if NEWER_NAMES.fullmatch(lacking):
        return NEWER if may_be_newer() else None
    if (
        lacking.startswith(("dict.", "OrderedDict.", "defaultdict.", "str."))
        and lacking.split(".")[1] in PYTHON_2_ONLY
    ):
        return OLDER if versions.RUNS_ON_PYTHON_2[airflow] else None
    is_refused = isinstance(error, ValueError | TypeError | re.error) and REFUSED_SINCE_311.match(
        message_of(error)
    )
    minor = 11 if is_refused else REMOVED_IN.get(lacking, 0)
    return Unknown(UnknownKind.PYTHON, f"3.{minor - 1} or earlier") if may_predate(minor, airflow) else None


def _lacking_name(error: BaseException) -> str:
    """Give the name that the error finds missing, after that of its module or class."""
    if isinstance(error, AttributeError):
        owner = error.obj if type(error.obj) is ModuleType or isinstance(error.obj, type) else type(error.obj)
        return f"{getattr(owner, '__name__', '')}.{error.name}"
    imported = IMPORTED_NAME.match(message_of(error)) if isinstance(error, ImportError) else None
    return f"{getattr(error, 'name', '')}.{imported[1]}" if imported else ""


def may_be_newer() -> bool:
    return versions.RUNS_ON_PYTHON_312[current().airflow]


def _may_use_newer_name() -> bool:
    sandbox = active()
    if sandbox is None or sys._getframe(2).f_code.co_filename not in sandbox.user_code or not may_be_newer():
        return False
    assume_newer()
    return True


def _absent(module: str, name: str) -> Any:
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


def _batched(items: Iterable[object], n: int) -> Iterator[tuple[object, ...]]:
    rest = iter(items)
    return iter(lambda: tuple(itertools.islice(rest, n)), ())
