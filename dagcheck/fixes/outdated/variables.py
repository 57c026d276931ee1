"""`airflow.models.Variable`, which hands its work to the SDK's class of that name on Airflow 3."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dagcheck.fixes.editor import CannotEdit
from dagcheck.fixes.outdated.report import Consequence, Outdated, outdated
from dagcheck.fixes.outdated.target import Target
from dagcheck.model.fix import Edit
from dagcheck.source.body import argument, last_name
from dagcheck.source.module import Source

# The methods that both classes have, with the keywords that they take.
SHARED_METHODS = {
    "get": {"key", "default_var", "deserialize_json"},
    "set": {"key", "value", "description", "serialize_json"},
    "delete": {"key"},
}


def for_the_sdk(target: Target, source: Source, uses: list[ast.Name]) -> Iterator[Edit]:
    """The edits that let these uses of the class work on the SDK's. It raises if one cannot.

    On Airflow 3.0 the SDK's class fails outside a task or a parse, as in a team's own tests. A plugin also
    runs in the scheduler and in the API server.
    """
    files = (source, *target.code.importers_of(source))
    if target.airflow < (3, 1) or any(each.uses("AirflowPlugin") for each in files):
        raise CannotEdit
    editor = target.code.editor(source)
    for use in uses:
        if not isinstance(method := source.parent(use), ast.Attribute):
            raise CannotEdit
        call, taken = editor.call_of(method), SHARED_METHODS.get(method.attr)
        if taken is None or not taken.issuperset(each.arg for each in call.keywords):
            raise CannotEdit
        yield from (editor.rename(each, "default") for each in call.keywords if each.arg == "default_var")


def outdated_fallbacks(target: Target, source: Source) -> Iterator[Outdated]:
    """A missing variable no longer raises `KeyError`, whichever of the two classes is asked for it."""
    if not target.crosses_into_3 or not source.uses("KeyError"):
        return
    for call in source.all(ast.Call):
        path = target.code.path(source, call.func)
        if not (path.startswith("airflow.") and path.endswith(".Variable.get")):
            continue
        has_default = argument(call, "default_var", 1) or argument(call, "default")
        caught = _caught_around(source, call)
        if not has_default and caught & {"KeyError", "Exception", "AirflowRuntimeError"} == {"KeyError"}:
            message = "on Airflow 3 a missing variable raises AirflowRuntimeError, and no longer KeyError"
            yield outdated(source, call, Consequence.DIFFERS, None, message, "give Variable.get a default")


def _caught_around(source: Source, node: ast.AST) -> set[str]:
    """The names of the exceptions that `try` and `suppress` catch at this place."""
    caught: list[ast.AST] = []
    for outer in source.ancestors(node):
        if isinstance(outer, ast.Try) and any(node in ast.walk(each) for each in outer.body):
            caught += (each.type or ast.Name("Exception") for each in outer.handlers)
        elif isinstance(outer, ast.With):
            caught += outer.items
    return set(filter(None, (last_name(each) for top in caught for each in ast.walk(top))))
