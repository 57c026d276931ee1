from collections.abc import Iterator

from dagcheck.model.regex import regex
from dagcheck.rules import Evidence, Finding, clues, finding, rule
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.context import given_by_name
from dagcheck.rules.analysis.places import is_decorated
from dagcheck.rules.analysis.signatures import operator_arguments
from dagcheck.source.body import Body

# How they read as text.
OPERATOR = regex(r"<Task\(\w+\): ([\w.-]+)>")
DECORATED = regex(r"TaskDecorator\(function=<function (?:[\w.<>]+\.)?(\w+)>")


@rule("task-as-value", needs=clues.argument("op_args", "op_kwargs"), explains=("task-failure",))
def task_as_value(file: Evidence) -> Iterator[Finding]:
    """A function is given a task, where the task's result is meant.

    It gets the operator, or the uncalled `@task` function, and the two tasks are not even put in order.

    Bad:
        count = PythonOperator(task_id="count", python_callable=lambda: 3)
        count >> PythonOperator(task_id="show", python_callable=lambda rows: print(rows), op_args=[count])

    Good:
        count = PythonOperator(task_id="count", python_callable=lambda: 3)
        PythonOperator(task_id="show", python_callable=lambda rows: print(rows), op_args=[count.output])
    """
    for dag, task, body in file.shared(Code).callables:
        for name, value in given_by_name(task, body).items():
            if not isinstance(value, str) or "Task" not in value:
                continue
            found = OPERATOR.match(value) or DECORATED.match(value)
            if found and (_is_used_as_data(file, body, name) or _is_only_for_the_order(body, name, found[0])):
                what, fix = ("operator", ".output") if OPERATOR.match(value) else ("uncalled function", "()")
                message = f"task {task.task_id!r} gets the {what} {found[1]!r} as {name!r}, not its result"
                field = "op_kwargs" if name in (task.arguments.get("op_kwargs") or ()) else "op_args"
                at = task.location if is_decorated(task) else field
                yield finding(dag, task, message, f"add {fix} to it", at=at)


def _is_only_for_the_order(body: Body, name: str, given: str) -> bool:
    """An argument that is never read is there to make the task wait, which an uncalled function cannot do."""
    return bool(DECORATED.match(given)) and name in body.parameters and not body.reads_of(name)


def _is_used_as_data(file: Evidence, body: Body, name: str) -> bool:
    """Whether the function uses a parameter as data, and not as a task whose id or settings it wants."""
    attributes = [getattr(body.source.parent(read), "attr", "") for read in body.reads if read.id == name]
    return bool(attributes) and (operator_arguments(file.airflow) | {"function"}).isdisjoint(attributes)
