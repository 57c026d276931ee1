"""`xcom_pull` without `task_ids`, which searched every task before Airflow 3."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from dagcheck.fixes.editor import CannotEdit
from dagcheck.fixes.outdated.report import Consequence, Outdated, outdated
from dagcheck.fixes.outdated.target import Target
from dagcheck.model.fix import Edit
from dagcheck.model.run import RETURN_KEY
from dagcheck.source.body import argument, last_name, text_of
from dagcheck.source.module import Source

PULL_RULE = "xcom-pull-without-task-ids"
PULL_MESSAGE = "xcom_pull names no task, so on Airflow 3 it searches only the task that calls it"
PULL_ADVICE = "pass task_ids, with the task that pushes the value"


def outdated_pulls(target: Target, source: Source) -> Iterator[Outdated]:
    if target.airflow.major < 3 or not source.uses("xcom_pull"):
        return
    for call in source.all(ast.Call):
        if last_name(call.func) == "xcom_pull" and _names_no_task(call):
            key = argument(call, "key")
            name = text_of(source.resolved(key)) if key else RETURN_KEY
            function = source.function_around(call)
            if function and not {name, None} & pushed_keys(source, function):
                edits = partial(_with_task, target, source, call, name, getattr(function, "name", None))
                yield outdated(source, call, Consequence.DIFFERS, PULL_RULE, PULL_MESSAGE, PULL_ADVICE, edits)


def pushed_keys(source: Source, code: ast.AST) -> set[str | None]:
    """The keys that some code pushes. None stands for one that is computed."""
    calls = (
        each for each in ast.walk(code) if isinstance(each, ast.Call) and last_name(each.func) == "xcom_push"
    )
    keys = (argument(call, "key", int(_is_on_operator(call))) for call in calls)
    return {text_of(source.resolved(key)) if key else None for key in keys}


def source_of_pull(target: Target, file: str, key: str | None, function: str | None = None) -> str:
    """The one task that pushes the key. It raises if that is not certain."""
    if task_id := key and target.before and target.before.pusher_of(file, key, function):
        return task_id
    raise CannotEdit


def _is_on_operator(call: ast.Call) -> bool:
    """The operator's own method takes the context first."""
    return isinstance(call.func, ast.Attribute) and last_name(call.func.value) == "self"


def _names_no_task(call: ast.Call) -> bool:
    tasks = argument(call, "task_ids", int(_is_on_operator(call)))
    is_plain = all(each.arg for each in call.keywords) and not argument(call, "dag_id")
    return is_plain and (tasks is None or (isinstance(tasks, ast.Constant) and tasks.value is None))


def _with_task(
    target: Target, source: Source, call: ast.Call, key: str | None, function: str | None
) -> list[Edit]:
    editor = target.code.editor(source)
    task_id = editor.quoted(source_of_pull(target, source.file, key, function), call)
    if none := argument(call, "task_ids", int(_is_on_operator(call))):
        return [editor.replace(none, task_id)]
    return editor.add_argument(call, f"task_ids={task_id}")
