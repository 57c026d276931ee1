from collections.abc import Iterator

from dagcheck.model.dag import Role
from dagcheck.rules import Dag, Finding, finding, rule


@rule("require-retries")
def require_retries(dag: Dag, *, minimum: int = 1) -> Iterator[Finding]:
    """Every task that does something is retried.

    The option `minimum` is the fewest retries that are accepted; it is 1 by default.

    Bad:
        BashOperator(task_id="load", bash_command="load")

    Good:
        BashOperator(task_id="load", bash_command="load", retries=2)
    """
    for task in dag.tasks.values():
        if task.role is not Role.EMPTY and task.retry.retries < minimum:
            message = f"task {task.task_id!r} has {task.retry.retries} retries, and needs at least {minimum}"
            yield finding(dag, task, message, "set retries in default_args", at="retries")
            return
