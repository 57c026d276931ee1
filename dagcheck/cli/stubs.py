"""Flags that stand for entries of the world's `tasks`."""

import json
from collections.abc import Callable
from typing import Any

import click

from dagcheck.cli.options import group
from dagcheck.model.errors import UsageError

stub_options = group(
    click.option("--follow", metavar="TASK=CHILD[,...]", multiple=True, help="Make a branch choose these."),
    click.option("--fail", metavar="TASK", multiple=True, help="Make every attempt of a task fail."),
    click.option("--skip", metavar="TASK", multiple=True, help="Make a task skip itself."),
    click.option("--succeed", metavar="TASK", multiple=True, help="Make a task succeed."),
    click.option(
        "--returns", metavar="TASK=JSON", multiple=True, help="Replace a task's code by its result."
    ),
    click.option("--stub", metavar="TASK=JSON", multiple=True, help="Any entry of the world's `tasks`."),
)

ATTEMPTS = {"fail": "fail", "skip": "skip", "succeed": "success"}
ASSIGNMENTS: dict[str, Callable[[str], Any]] = {
    "follow": lambda text: {"follow": [child.strip() for child in text.split(",") if child.strip()]},
    "returns": lambda text: {"returns": json.loads(text)},
    "stub": json.loads,
    "takes": lambda text: {"takes": text},  # Only `timeline` has this flag.
}


def take_stubs(options: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Remove these flags from a command's options, and give the entries that they stand for."""
    stubs: dict[str, dict[str, Any]] = {}
    for flag, attempt in ATTEMPTS.items():
        for task_id in options.pop(flag):
            stubs.setdefault(task_id, {})["attempts"] = [attempt]
    for flag in ASSIGNMENTS:
        for assignment in options.pop(flag, ()):
            task_id, entry = _read(flag, assignment)
            stubs.setdefault(task_id, {}).update(entry)
    return stubs


def read_xcom(assignment: str) -> tuple[str, Any]:
    name, entry = _read("xcom", assignment)
    return name, entry["returns"]


def _read(flag: str, assignment: str) -> tuple[str, dict[str, Any]]:
    task_id, equals, text = assignment.partition("=")
    if not task_id or not equals:
        raise UsageError(f"--{flag} needs TASK=..., not {assignment!r}")
    try:
        entry = ASSIGNMENTS["returns" if flag == "xcom" else flag](text)
    except json.JSONDecodeError as error:
        hint = f"""text needs JSON's quotes, as in --returns '{task_id}="done"'"""
        raise UsageError(f"--{flag} {task_id} is not valid JSON: {error.msg}", hint=hint) from None
    except (RecursionError, ValueError):
        raise UsageError(f"--{flag} {task_id} nests too deeply, or has too long a number") from None
    if not isinstance(entry, dict):
        raise UsageError(f"--{flag} {task_id} must be a JSON object", hint='for example {"takes": "20m"}')
    return task_id, entry
