"""The user's own operators and plugins, where Airflow asks more of them than it did."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from dagcheck.fixes.editor import CannotEdit, Editor
from dagcheck.fixes.outdated.arguments import classes_of
from dagcheck.fixes.outdated.codebase import constructor_of, parameter_names
from dagcheck.fixes.outdated.keys import advice_on, lost_keys
from dagcheck.fixes.outdated.report import Consequence, Outdated, outdated
from dagcheck.fixes.outdated.target import Target
from dagcheck.model.fix import Edit
from dagcheck.source.module import Source, bound_name

REMOVED_EXTENSIONS = frozenset({"operators", "sensors", "hooks", "executors"})


def outdated_subclasses(target: Target, source: Source) -> Iterator[Outdated]:
    for definition in source.all(ast.ClassDef):
        base = target.code.base_of(source, definition)
        classes = classes_of(target.catalog, base.path) if base else None
        if base and base.path.endswith(".AirflowPlugin") and target.airflow.major >= 3:
            yield from _of_plugin(target, source, definition)
        elif base and base.path.endswith(".BaseOperatorLink") and target.airflow.major >= 3:
            yield from _of_link(source, definition)
        elif classes and "task_id" in classes[0].parameters and target.airflow >= (2, 3):
            yield from _of_execute(target, source, definition)
            constructor = constructor_of(definition)
            if (
                constructor
                and not constructor.args.kwarg
                and "default_args" not in parameter_names(constructor)
            ):
                message = f"{definition.name}.__init__ takes no **kwargs, but is passed default_args"
                hint = "take **kwargs, and pass them on to super().__init__"
                edits = partial(_passing_keywords_on, target.code.editor(source), constructor)
                yield outdated(
                    source, constructor, Consequence.FAILS, "unknown-argument", message, hint, edits
                )


def _of_execute(target: Target, source: Source, definition: ast.ClassDef) -> Iterator[Outdated]:
    for method in (each for each in definition.body if isinstance(each, ast.FunctionDef)):
        required = method.args.args[1 : len(method.args.args) - len(method.args.defaults)]
        for parameter in required if method.name == "execute" and not method.decorator_list else ():
            if parameter.arg in lost_keys(target):
                message = f"Airflow passes only the context to execute, so {parameter.arg!r} gets no value"
                yield outdated(
                    source, parameter, Consequence.FAILS, "context-key", message, advice_on(parameter.arg)
                )


def _passing_keywords_on(editor: Editor, constructor: ast.FunctionDef) -> Iterator[Edit]:
    calls = [each for each in ast.walk(constructor) if isinstance(each, ast.Call)]
    handovers = [
        call for call in calls if isinstance(call.func, ast.Attribute) and call.func.attr == "__init__"
    ]
    names = {each.id for each in ast.walk(constructor) if isinstance(each, ast.Name)}
    if len(handovers) != 1 or "kwargs" in names:
        raise CannotEdit
    parts = [each for each in ast.walk(constructor.args) if isinstance(each, ast.arg | ast.expr)]
    yield editor.insert(max(editor.span(part)[1] for part in parts), ", **kwargs")
    yield from editor.add_argument(handovers[0], "**kwargs")


def _of_link(source: Source, definition: ast.ClassDef) -> Iterator[Outdated]:
    for method in (each for each in definition.body if isinstance(each, ast.FunctionDef)):
        if method.name == "get_link" and not _takes_only_the_key(method):
            message = "Airflow 3 passes the operator and ti_key to get_link, and no date"
            hint = "take (self, operator, *, ti_key)"
            yield outdated(source, method, Consequence.FAILS, "unknown-argument", message, hint)


def _takes_only_the_key(method: ast.FunctionDef) -> bool:
    positional = [*method.args.posonlyargs, *method.args.args]
    required = [each.arg for each in positional[: len(positional) - len(method.args.defaults)]]
    takes_the_key = "ti_key" in parameter_names(method) or method.args.kwarg is not None
    return takes_the_key and set(required[2:]) <= {"ti_key"}


def _of_plugin(target: Target, source: Source, definition: ast.ClassDef) -> Iterator[Outdated]:
    for statement in definition.body:
        names = (
            {bound_name(each) for each in statement.targets} if isinstance(statement, ast.Assign) else set()
        )
        for name in names & REMOVED_EXTENSIONS:
            message = f"Airflow {target.airflow} takes no {name} from a plugin"
            yield outdated(
                source, statement, Consequence.WARNS, None, message, "import them from their own module"
            )
