"""Whether a task runs the user's code, and whether it can have seen what the load made up."""

from typing import Any

from dagcheck.fakes.placeholder import UNKNOWN_TEXT, unknown_text
from dagcheck.fakes.sandbox import current
from dagcheck.model.dag import Task
from dagcheck.standin.definition.task_settings import TaskSettings
from dagcheck.standin.loading.bag import Bag

RUNNING = ("python_callable", "execute", "poke", "choose_branch")

# Arguments that do not reach what a task does.
SETTINGS = frozenset({*TaskSettings.__annotations__, "dag", "task_group", "task_id"})


def runs_user_code(task: Task) -> bool:
    return "python_callable" in task.arguments or any(name in task.functions for name in RUNNING)


def inherit_marks(task: Task, rendered: dict[str, Any], bag: Bag) -> None:
    """Mark the attempt with the values that were made up while the file loaded, if it can depend on them."""
    if not bag.made_up_values:
        return
    shown = {match[0] for match in UNKNOWN_TEXT.finditer(str([rendered, task.arguments.get("conn_id")]))}
    seen = [unknown for unknown in bag.made_up_values if unknown_text(unknown) in shown]
    if not seen and bag.influences(task.location, SETTINGS):
        seen = bag.made_up_values
    current().journal.unknowns.update({(unknown.kind, unknown.name): unknown for unknown in seen})
