from collections.abc import Iterator

from dagcheck.rules import Dag, Finding, finding, rule
from dagcheck.rules.analysis.wording import listed


@rule("require-owner")
def require_owner(dag: Dag, *, allowed: tuple[str, ...] = ()) -> Iterator[Finding]:
    """Every task has an owner other than Airflow's default.

    The option `allowed` lists the owners that are accepted.

    Bad:
        EmptyOperator(task_id="start")

    Good:
        EmptyOperator(task_id="start", owner="finance")
    """
    for task in dag.tasks.values():
        owner = task.arguments.get("owner") or "airflow"
        if owner not in allowed if allowed else owner == "airflow":
            hint = f"choose among {listed(allowed, 'or')}" if allowed else "set owner in default_args"
            yield finding(dag, task, f"task {task.task_id!r} has the owner {owner!r}", hint, at="owner")
            return
