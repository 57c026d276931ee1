from collections.abc import Iterator

from dagcheck.model.spelling import did_you_mean
from dagcheck.rules import Finding, clues, rule
from dagcheck.rules.analysis.links import links
from dagcheck.rules.analysis.project import ProjectEvidence
from dagcheck.rules.analysis.values import is_fixed
from dagcheck.rules.analysis.wording import listed, task_advice


@rule("unknown-external-task", "error", needs=clues.found_by(links))
def unknown_external_task(project: ProjectEvidence) -> Iterator[Finding]:
    """An external sensor or a marker names a task or a group that the other DAG does not have.

    The sensor waits until it times out. The marker clears nothing.

    Bad:
        # dags/orders.py
        with DAG("orders", start_date=START, schedule="@daily", catchup=False):
            EmptyOperator(task_id="load_orders")

        # dags/example.py
        ExternalTaskSensor(task_id="wait", external_dag_id="orders", external_task_id="load")

    Good:
        # dags/orders.py
        with DAG("orders", start_date=START, schedule="@daily", catchup=False):
            EmptyOperator(task_id="load_orders")

        # dags/example.py
        ExternalTaskSensor(task_id="wait", external_dag_id="orders", external_task_id="load_orders")
    """
    for link in project.shared(links):
        target = link.target
        if target is None or not target.certain:
            continue
        subject = f"task {link.task.task_id!r} {link.verb}"
        for task_id, argument in link.task_ids.items():
            if task_id not in target.tasks:
                hint = "that is a group: use external_task_group_id" if task_id in target.groups else None
                hint = hint or task_advice(target, task_id) or f"its tasks are {listed(target.tasks)}"
                message = f"{subject} the task {task_id!r}, but DAG {target.dag_id!r} has no such task"
                yield link.finding(message, hint, at=argument)
        group_id = link.task.arguments.get("external_task_group_id")
        if is_fixed(group_id) and group_id not in target.groups:
            message = f"{subject} the group {group_id!r}, but DAG {target.dag_id!r} has no such group"
            hint = did_you_mean(str(group_id), target.groups)
            yield link.finding(message, hint, at="external_task_group_id")
