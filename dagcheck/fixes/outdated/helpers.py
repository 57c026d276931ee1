"""The functions that Airflow removed with no successor: what to write instead, or what a person must do."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator

from dagcheck.fixes.editor import CannotEdit, Editor
from dagcheck.model.fix import Edit

TIME_OF_DAY = ("hour", "minute", "second", "microsecond")
CONF_FUNCTIONS = (
    "get",
    "getboolean",
    "getfloat",
    "getint",
    "getsection",
    "has_option",
    "as_dict",
    "set",
    "remove_option",
)

ADVICE = {
    "days_ago": 'write pendulum.today("UTC").subtract(days=N), or better a fixed date',
    "apply_defaults": "remove the decorator: every operator gets its default_args without it",
    "is_venv_installed": "take it as true: Airflow 3 makes environments with Python's own venv",
    "SubDagOperator": "build the same tasks in a TaskGroup; their ids get the group's prefix",
    "date_range": "use pendulum.interval(start, end).range(...), or croniter",
    "parse_execution_date": "use pendulum.parse",
    "mkdirs": "use pathlib.Path(path).mkdir(parents=True, exist_ok=True)",
    "Variable": "use airflow.sdk.Variable, whose get() takes default= and not default_var=",
    "Connection": "use airflow.sdk.Connection",
    **dict.fromkeys(CONF_FUNCTIONS, "call the method of airflow.configuration.conf"),
}


def _days_ago(editor: Editor, use: ast.expr) -> Iterator[Edit]:
    call = editor.call_of(use)
    given = dict(zip(("n", *TIME_OF_DAY), call.args, strict=False)) | {k.arg: k.value for k in call.keywords}
    if "n" not in given or None in given or any(isinstance(each, ast.Starred) for each in call.args):
        raise CannotEdit
    pendulum, edits = editor.imported("pendulum", use)
    days = editor.text_of(given.pop("n"))
    text = f"{pendulum}.today({editor.quoted('UTC', call)})"
    if given:
        text += f".replace({', '.join(f'{name}={editor.text_of(value)}' for name, value in given.items())})"
    yield from edits
    yield editor.replace(call, text if days == "0" else f"{text}.subtract(days={days})")


def _apply_defaults(editor: Editor, use: ast.expr) -> Iterator[Edit]:
    if use not in getattr(editor.source.parent(use), "decorator_list", ()):
        raise CannotEdit
    yield editor.remove_decorator(use)


def _always_true(editor: Editor, use: ast.expr) -> Iterator[Edit]:
    yield editor.replace(editor.call_of(use), "True")


def _method_of_conf(editor: Editor, use: ast.expr) -> Iterator[Edit]:
    module, _, method = editor.source.dotted(use).rpartition(".")
    if module != "airflow.configuration":
        raise CannotEdit
    conf, edits = editor.imported("airflow.configuration.conf", use)
    yield from edits
    yield editor.replace(use, f"{conf}.{method}")


REWRITERS: dict[str, Callable[[Editor, ast.expr], Iterator[Edit]]] = {
    "days_ago": _days_ago,
    "apply_defaults": _apply_defaults,
    "is_venv_installed": _always_true,
    **dict.fromkeys(CONF_FUNCTIONS, _method_of_conf),
}
