import ast
from collections.abc import Iterator

from dagcheck.model.dag import CALLABLE, Role
from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.rules.analysis.code import Code

HARMS = {
    Role.SENSOR: ("never succeeds, and waits until it times out", "return True once the condition holds"),
    Role.SHORT_CIRCUIT: ("skips the tasks below it in every run", "return True to let them run"),
    Role.BRANCH: ("never chooses a task", "return the id of the task to follow"),
}
REJECTS_EVERYTHING = ("never passes its response_check", "return True for a good response")


@rule(
    "missing-return", needs=clues.role(*HARMS) | clues.argument("response_check"), explains=("task-failure",)
)
def missing_return(file: Evidence) -> Iterator[Finding]:
    """The function of a sensor, a short circuit, a branch or a `response_check` never returns a value.

    Airflow takes the None for "not yet", "stop" or "follow nothing".

    Bad:
        @task.short_circuit
        def is_weekday(logical_date=None):
            logical_date.weekday() < 5

        is_weekday() >> EmptyOperator(task_id="trade")

    Good:
        @task.short_circuit
        def is_weekday(logical_date=None):
            return logical_date.weekday() < 5

        is_weekday() >> EmptyOperator(task_id="trade")
    """
    for use in file.shared(Code).uses:
        task, slot, body = use.task, use.slot, use.body
        if task is None or use.wrapped:
            continue
        decides = task.role in HARMS and slot in (CALLABLE, "poke", "choose_branch")
        if not decides and slot != "response_check":
            continue
        only_raises = not isinstance(body.node, ast.Lambda) and isinstance(body.node.body[-1], ast.Raise)
        if not body.results and not only_raises and "execute" not in task.functions:
            harm, hint = HARMS[task.role] if decides else REJECTS_EVERYTHING
            message = f"task {task.task_id!r} {harm}: {body.name}() does not return anything"
            yield use.finding(message, hint, at=body.node)
