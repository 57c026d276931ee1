import re
from collections.abc import Iterator

from dagcheck.model.errors import UsageError
from dagcheck.rules import Dag, Finding, finding, rule

SNAKE_CASE = "[a-z][a-z0-9_]*"


@rule("naming")
def naming(dag: Dag, *, dag_id: str = SNAKE_CASE, task_id: str = SNAKE_CASE) -> Iterator[Finding]:
    """The ids of DAGs and tasks match a pattern.

    The options `dag-id` and `task-id` are regular expressions for the whole id, less a task's groups. Both
    default to snake case.

    Bad:
        EmptyOperator(task_id="LoadOrders")

    Good:
        EmptyOperator(task_id="load_orders")
    """
    if not _matches(dag_id, dag.dag_id):
        yield finding(dag, None, f"the DAG id {dag.dag_id!r} does not match {dag_id!r}", at="dag_id")
    for task in dag.tasks.values():
        if not _matches(task_id, task.task_id.removeprefix(f"{task.group}.")):
            yield finding(dag, task, f"the task id {task.task_id!r} does not match {task_id!r}", at="task_id")


def _matches(pattern: str, name: str) -> bool:
    try:
        return bool(re.fullmatch(pattern, name))
    except re.error as error:
        raise UsageError(f"rule 'naming': {pattern!r} is not a valid regular expression: {error}") from None
