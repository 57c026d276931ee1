from collections.abc import Iterator

from dagcheck.model.dag import WORK
from dagcheck.rules import Dag, Finding, Task, clues, rule
from dagcheck.rules.analysis.capacity import awaited_tasks
from dagcheck.rules.analysis.links import links
from dagcheck.rules.analysis.project import ProjectEvidence
from dagcheck.rules.analysis.roles import DECIDERS, has_a_decider
from dagcheck.rules.analysis.values import texts_in

ALLOWS_FOR_SKIPS = ("skipped_states", "soft_fail", "execution_date_fn")


@rule("external-task-skipped", needs=clues.found_by(links), explained_by=("external-dates",))
def external_task_skipped(project: ProjectEvidence) -> Iterator[Finding]:
    """An external sensor waits for the success of a task that the other DAG sometimes skips.

    On those days the sensor waits until it times out. One on a task group needs all its tasks to succeed.

    Bad:
        # dags/orders.py
        with DAG("orders", start_date=START, schedule="@daily", catchup=False):
            ShortCircuitOperator(task_id="any", python_callable=lambda: False) >> EmptyOperator(
                task_id="load"
            )

        # dags/example.py
        ExternalTaskSensor(task_id="wait", external_dag_id="orders", external_task_id="load")

    Good:
        # dags/orders.py
        with DAG("orders", start_date=START, schedule="@daily", catchup=False):
            ShortCircuitOperator(task_id="any", python_callable=lambda: False) >> EmptyOperator(
                task_id="load"
            )

        # dags/example.py
        ExternalTaskSensor(
            task_id="wait", external_dag_id="orders", external_task_id="load", skipped_states=["skipped"]
        )

    False alarms: a sensor whose own schedule avoids those days.
    """
    for link in project.shared(links):
        given = link.task.arguments
        states = texts_in([given.get("allowed_states"), given.get("failed_states")])
        is_prepared = any(map(given.get, ALLOWS_FOR_SKIPS)) or "skipped" in " ".join(states).lower()
        target = link.target if link.is_sensor and not is_prepared else None
        if target is None or target.schedule.recurrence != link.dag.schedule.recurrence:
            continue
        named = link.task_ids
        if given.get("external_task_group_id"):
            named = dict.fromkeys(awaited_tasks(link, target), "external_task_group_id")
        for task_id, argument in named.items():
            origin = _skipped_by(project, target, task_id) if task_id in target.tasks else None
            if origin and not has_a_decider(link.dag):
                message = (
                    f"sensor {link.task.task_id!r} times out whenever {origin!r} of DAG {link.dag_id!r} "
                    f"skips the task {task_id!r} that it waits for"
                )
                hint = 'set skipped_states=["skipped"], or add "skipped" to allowed_states'
                yield link.finding(message, hint, at=argument)
                break


def _skipped_by(project: ProjectEvidence, dag: Dag, task_id: str) -> str | None:
    """The branch or short circuit above a task, along an unbroken line of single parents."""
    task = dag.tasks[task_id]
    while len(task.upstream) == 1 and task.trigger_rule == "all_success":
        child, task = task, dag.tasks[task.upstream[0]]
        if task.role in DECIDERS and not _always_chooses(project, task, child):
            return task.task_id
    return None


def _always_chooses(project: ProjectEvidence, branch: Task, child: Task) -> bool:
    """Whether each of its results is, or starts out as, a list that has the child in it."""
    lists = [
        getattr(body.source.resolved(result), "elts", ())
        for body in project.bodies(branch, *WORK)
        for result in body.results
    ]
    return bool(lists) and all(
        child.task_id in (getattr(item, "value", None) for item in items) for items in lists
    )
