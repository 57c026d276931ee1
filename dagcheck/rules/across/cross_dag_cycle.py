from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

from dagcheck.model.dag import Role
from dagcheck.rules import Dag, Finding, Task, finding, rule
from dagcheck.rules.analysis.links import TRIGGER, Link, links
from dagcheck.rules.analysis.project import Project
from dagcheck.rules.analysis.schedules import is_periodic


class Step(NamedTuple):
    """A task, of one particular DAG file."""

    file: str
    dag_id: str
    task_id: str = ""  # empty for the DAG as a whole

    def __str__(self) -> str:
        return f"{self.dag_id}.{self.task_id}".removesuffix(".")


# What each step leads to, with the task that makes the link where it crosses to another DAG.
Graph = dict[Step, dict[Step, tuple[Dag, Task, str] | None]]


@rule("cross-dag-cycle")
def cross_dag_cycle(project: Project) -> Iterator[Finding]:
    """DAGs wait for each other in a circle, or start each other in one.

    Sensors in a circle all time out. Triggers and assets in a circle start runs without end. Airflow checks
    for cycles only inside one DAG.

    Bad:
        # dags/orders.py
        with DAG("orders", start_date=START, schedule="@daily", catchup=False):
            ExternalTaskSensor(task_id="wait", external_dag_id="stock")

        # dags/stock.py
        with DAG("stock", start_date=START, schedule="@daily", catchup=False):
            ExternalTaskSensor(task_id="wait", external_dag_id="orders")

    Good:
        # dags/orders.py
        with DAG("orders", start_date=START, schedule="@daily", catchup=False):
            ExternalTaskSensor(task_id="wait", external_dag_id="stock", execution_delta=timedelta(days=1))

        # dags/stock.py
        with DAG("stock", start_date=START, schedule="@daily", catchup=False):
            ExternalTaskSensor(task_id="wait", external_dag_id="orders")

    False alarms: DAGs that are meant to keep each other going. A DAG that triggers only itself is
    reported only if it has a schedule too, since each scheduled run then starts another endless chain.
    """
    known = [link for link in project.shared(links) if link.target]
    for path, (dag, task, argument) in _cycles(_waits(known)):
        message = f"task {task.task_id!r} is in a deadlock, a cycle in which each waits for the next: {path}"
        yield finding(
            dag, task, message, "remove one of the waits, or have it look at an earlier run", at=argument
        )
    for path, (dag, task, argument) in _cycles(_starts(project, known)):
        message = (
            f"task {task.task_id!r} closes a cycle of DAGs that start each other in an endless loop: {path}"
        )
        yield finding(
            dag, task, message, "remove one of the links, or put a short circuit above it", at=argument
        )


def _waits(known: list[Link]) -> Graph:
    graph: Graph = {}
    dags = {}
    for link in known:
        given, target = link.task.arguments, link.target
        looks_at_this_date = link.is_sensor and not (
            given.get("execution_delta") or given.get("execution_date_fn")
        )
        if target and (looks_at_this_date or (link.argument == TRIGGER and given.get("wait_for_completion"))):
            group = f"{given.get('external_task_group_id') or ''}.".removeprefix(".")
            awaited = link.task_ids or [name for name in target.tasks if name.startswith(group)]
            edges = graph.setdefault(_step(link.dag, link.task.task_id), {})
            edges.update({_step(target, name): (link.dag, link.task, link.argument) for name in awaited})
            dags[_step(target)] = target
    for dag in dags.values():
        for task in (
            task for task in dag.tasks.values() if not task.trigger_rule.startswith(("one_", "always"))
        ):
            for parent in task.upstream:
                graph.setdefault(_step(dag, task.task_id), {}).setdefault(_step(dag, parent), None)
    return graph


def _starts(project: Project, known: list[Link]) -> Graph:
    graph: Graph = {}
    for link in known:
        if (
            link.argument == TRIGGER
            and link.target
            and (link.target is not link.dag or is_periodic(link.dag))
            and _is_unconditional(link.dag)
        ):
            graph.setdefault(_step(link.dag), {})[_step(link.target)] = (link.dag, link.task, TRIGGER)
    consumers: dict[tuple[str, str], list[Dag]] = {}
    for dag in (dag for dag in project.dags if len(dag.schedule.assets) == 1):
        consumers.setdefault((project.deployment_of(dag.file), dag.schedule.assets[0]), []).append(dag)
    for dag in project.dags if consumers else ():
        updates = [(task, asset) for task in dag.tasks.values() for asset in task.outlets]
        for task, asset in updates:
            for target in (
                consumers.get((project.deployment_of(dag.file), asset), ()) if _is_unconditional(dag) else ()
            ):
                graph.setdefault(_step(dag), {})[_step(target)] = (dag, task, "outlets")
    return graph


def _is_unconditional(dag: Dag) -> bool:
    return not any(
        task.role.steers or task.role is Role.SENSOR or "failed" in task.trigger_rule
        for task in dag.tasks.values()
    )


def _step(dag: Dag, task_id: str = "") -> Step:
    return Step(dag.file, dag.dag_id, task_id)


def _cycles(graph: Graph) -> Iterator[tuple[str, tuple[Dag, Task, str]]]:
    while cycle := _cycle(graph):
        start = cycle.index(min(cycle))
        steps = [*cycle[start:], *cycle[: start + 1]]
        edges = [graph[step].pop(following) for step, following in pairwise(steps)]
        for step in cycle:  # the other ways round the same steps are the same mistake
            graph[step] = {following: link for following, link in graph[step].items() if not link}
        yield " -> ".join(map(str, steps)), next(filter(None, reversed(edges)))


def _cycle(graph: Graph) -> list[Step]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(reversed(error.args[1][1:]))
    return []
