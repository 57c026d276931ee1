"""Mistakes in code that uses pandas. No run finds them where the data is unknown.

A misspelling is a name that no release has, and that differs only slightly from one that exists.
"""

import ast
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from dagcheck.catalog.archives import FOLDER
from dagcheck.model.regex import regex
from dagcheck.rules.analysis.defects import Defect, crash
from dagcheck.rules.analysis.idioms import is_called
from dagcheck.rules.analysis.misspellings import meant_by
from dagcheck.source.body import argument, last_name
from dagcheck.source.inference import imported_path
from dagcheck.source.module import Source

MAKES_A_FRAME = regex(
    r"pandas\.(DataFrame|concat|merge|json_normalize|read_(csv|excel|json|parquet|sql\w*|table|gbq))"
)
# These have frames of their own, or add methods to those of pandas.
OTHER_FRAMES = ("polars", "pyspark", "dask", "geopandas", "snowpark", "modin", "janitor", "swifter")
# With these keywords, or with `**`, the result may be several frames.
GIVE_SEVERAL = ("chunksize", "iterator", "sheet_name", None)
USUAL_NAME = regex(r"df\d*|df_\w+|\w+_df")
NO_METHODS = frozenset({"columns", "dtypes", "empty", "index", "shape", "size", "values"})
KEEP_THE_FRAME = frozenset(
    {"assign", "astype", "copy", "drop", "drop_duplicates", "dropna", "fillna", "head", "join", "merge"}
    | {"query", "rename", "replace", "reset_index", "set_index", "sort_values"}
)


def misspelt_keywords(source: Source) -> Iterator[Defect]:
    if source.uses("polars"):  # It has methods of the same names, whose keywords differ by a letter.
        return
    for call, name, kind in _calls(source):
        taken = _facts()[kind].get(name, ["**"])
        for keyword in (each.arg for each in call.keywords if each.arg):
            if "**" not in taken and keyword not in taken and (meant := meant_by(keyword, taken)):
                problem = f"cannot call {name}(): got an unexpected keyword argument {keyword!r}"
                yield crash(call, TypeError, problem, f"did you mean {meant!r}?")


def misspelt_names(source: Source) -> Iterator[Defect]:
    if source.uses(*OTHER_FRAMES):
        return
    for call, name, kind in _calls(source):
        is_known = name in _facts()[kind] or name[0] == "_" or name in source.assigned_attributes
        is_of_another_type = any(hasattr(each, name) for each in (str, list, dict))  # It may be reassigned.
        if not (is_known or is_of_another_type) and (meant := meant_by(name, _facts()[kind])):
            owner = "a data frame has no such method" if kind == "methods" else "pandas has no such function"
            yield crash(call.func, AttributeError, f"calls {name}(), but {owner}", f"did you mean {meant!r}?")


def misuses(source: Source) -> Iterator[Defect]:
    """Find what every frame refuses, whatever it holds."""
    if not source.uses("pandas", "get_pandas_df"):
        return
    for name in source.all(ast.Name):
        is_suspect = type(source.parent(name)) in (ast.If, ast.UnaryOp, ast.Attribute, ast.Subscript)
        if is_suspect and (defect := _misuse(source, name)) and _is_always_a_frame(source, name):
            yield defect


def _misuse(source: Source, frame: ast.Name) -> Defect | None:
    match outer := source.parent(frame):
        case ast.If() | ast.UnaryOp(ast.Not()):
            problem = f"tests the truth of the data frame {frame.id}, which pandas refuses"
            return crash(frame, ValueError, problem, f"test {frame.id}.empty")
        case ast.Attribute(_, name) if name in NO_METHODS and is_called(source, outer):
            problem = f"calls {frame.id}.{name}, which is no method"
            return crash(outer, TypeError, problem, "leave out the parentheses")
        case ast.Subscript(_, ast.BoolOp(_, [ast.Compare(ast.Subscript(ast.Name(frame.id))), *_])):
            problem = (
                f"joins conditions on the columns of {frame.id} with `and` or `or`, which pandas refuses"
            )
            return crash(outer, ValueError, problem, "use & or |, with each condition in parentheses")
    return None


def _is_always_a_frame(source: Source, name: ast.Name) -> bool:
    """Whether each value of the variable is a new frame, or one that is made from the variable itself."""
    values = source.values(name)
    derived = [each for each in values if not _makes_a_frame(source, each)]
    return len(derived) < len(values) and all(_origin(each) == name.id for each in derived)


def _origin(node: ast.expr) -> str | None:
    """The variable from which methods and filters that keep a frame have made this one."""
    match node:
        case ast.Subscript(owner, ast.List() | ast.Compare()):
            return _origin(owner)
        case ast.Call(ast.Attribute(owner, name)) if name in KEEP_THE_FRAME and not argument(node, "inplace"):
            return _origin(owner)
    return getattr(node, "id", None)


def _makes_a_frame(source: Source, node: ast.expr) -> bool:
    if not isinstance(node, ast.Call) or any(each.arg in GIVE_SEVERAL for each in node.keywords):
        return False
    path = imported_path(source, node.func) or ""
    return last_name(node.func) == "get_pandas_df" or bool(MAKES_A_FRAME.fullmatch(path))


def _calls(source: Source) -> Iterator[tuple[ast.Call, str, str]]:
    """Each call of pandas or of a frame, with its name and its table of facts."""
    if not source.uses("pandas", "get_pandas_df"):
        return
    for call in source.all(ast.Call):
        if isinstance(method := call.func, ast.Attribute):
            if imported_path(source, method.value) == "pandas":
                yield call, method.attr, "functions"
            elif _is_a_frame(source, method.value, frozenset()):
                yield call, method.attr, "methods"


def _is_a_frame(source: Source, node: ast.expr, seen: frozenset[str]) -> bool:
    """Whether it is a frame or a series. One such value is enough for a variable: most are reassigned."""
    match node:
        case ast.Name(name) if name not in seen:
            holders = [source.parent(each) for each in source.bindings(node) if isinstance(each, ast.Name)]
            values = (each.value for each in holders if isinstance(each, ast.Assign))
            declared = (getattr(each, "annotation", None) for each in source.bindings(node))
            types = (imported_path(source, each) for each in declared if each)
            is_declared = "pandas.DataFrame" in types or bool(USUAL_NAME.fullmatch(name))
            return is_declared or any(_is_a_frame(source, value, seen | {name}) for value in values)
        case ast.Subscript(owner, ast.List() | ast.Compare()):
            return _is_a_frame(source, owner, seen)
        case ast.Call(ast.Attribute(owner, name)) if name in KEEP_THE_FRAME:
            return _is_a_frame(source, owner, seen) or _makes_a_frame(source, node)
    return _makes_a_frame(source, node)


@cache
def _facts() -> dict[str, dict[str, list[str]]]:
    facts: dict[str, dict[str, list[str]]] = json.loads(Path(FOLDER, "pandas.json").read_bytes())
    return facts
