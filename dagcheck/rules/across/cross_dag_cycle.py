from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

from dagcheck.model.dag import Role
from dagcheck.rules import Dag, Finding, Task, clues, finding, rule
from dagcheck.rules.analysis.capacity import awaited_tasks
from dagcheck.rules.analysis.links import Link, links
from dagcheck.rules.analysis.project import ProjectEvidence, awaited_assets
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


@rule("cross-dag-cycle", needs=clues.found_by(links, awaited_assets))
def cross_dag_cycle(project: ProjectEvidence) -> Iterator[Finding]:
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
    for path, dag_ids, (dag, task, argument) in _cycles(_waits(known)):
        message = f"task {task.task_id!r} is in a deadlock, a cycle in which each waits for the next: {path}"
        hint = "remove one of the waits, or have it look at an earlier run"
        yield finding(dag, task, message, hint, at=argument, related=dag_ids)
    for path, dag_ids, (dag, task, argument) in _cycles(_starts(project, known)):
        message = (
            f"task {task.task_id!r} closes a cycle of DAGs that start each other in an endless loop: {path}"
        )
        hint = "remove one of the links, or put a short circuit above it"
        yield finding(dag, task, message, hint, at=argument, related=dag_ids)


def _waits(known: list[Link]) -> Graph:
    graph: Graph = {}
    dags = {}
    for link in known:
        if (target := link.target) and _waits_for_this_run(link):
            awaited = awaited_tasks(link, target)
            edges = graph.setdefault(_step(link.dag, link.task.task_id), {})
            edges.update({_step(target, name): (link.dag, link.task, link.argument) for name in awaited})
            dags[_step(target)] = target
    for dag in dags.values():
        for task in filter(_waits_for_every_parent, dag.tasks.values()):
            for parent in task.upstream:
                graph.setdefault(_step(dag, task.task_id), {}).setdefault(_step(dag, parent), None)
    return graph


def _waits_for_this_run(link: Link) -> bool:
    given = link.task.arguments
    if link.is_sensor:
        return not (given.get("execution_delta") or given.get("execution_date_fn"))
    return link.is_trigger and bool(given.get("wait_for_completion"))


def _waits_for_every_parent(task: Task) -> bool:
    return not task.trigger_rule.startswith(("one_", "always"))


def _starts(project: ProjectEvidence, known: list[Link]) -> Graph:
    graph: Graph = {}
    is_unconditional: dict[Step, bool] = {}
    for dag, task, argument, target in (*_triggers(known), *_asset_updates(project)):
        if _step(dag) not in is_unconditional:
            is_unconditional[_step(dag)] = _is_unconditional(project, dag)
        if is_unconditional[_step(dag)]:
            graph.setdefault(_step(dag), {})[_step(target)] = (dag, task, argument)
    return graph


def _triggers(known: list[Link]) -> Iterator[tuple[Dag, Task, str, Dag]]:
    """A DAG without a schedule that triggers itself is meant to go on."""
    for link in known:
        if link.is_trigger and link.target and (link.target is not link.dag or is_periodic(link.dag)):
            yield link.dag, link.task, link.argument, link.target


def _asset_updates(project: ProjectEvidence) -> Iterator[tuple[Dag, Task, str, Dag]]:
    consumers: dict[tuple[str, str], list[Dag]] = {}
    for dag in project.dags:
        if len(dag.schedule.assets) == 1:
            deployment = project.setup.deployment_of(dag.file)
            consumers.setdefault((deployment, dag.schedule.assets[0]), []).append(dag)
    if not consumers:
        return
    for dag, task in project.tasks:
        for asset in task.outlets:
            for target in consumers.get((project.setup.deployment_of(dag.file), asset), ()):
                yield dag, task, "outlets", target


def _is_unconditional(project: ProjectEvidence, dag: Dag) -> bool:
    may_stop = any(task.role is Role.SENSOR or "failed" in task.trigger_rule for task in dag.tasks.values())
    return not (may_stop or project.may_skip(dag))


def _step(dag: Dag, task_id: str = "") -> Step:
    return Step(dag.file, dag.dag_id, task_id)


def _cycles(graph: Graph) -> Iterator[tuple[str, tuple[str, ...], tuple[Dag, Task, str]]]:
    while cycle := _cycle(graph):
        start = cycle.index(min(cycle))
        steps = [*cycle[start:], *cycle[: start + 1]]
        edges = [graph[step].pop(following) for step, following in pairwise(steps)]
        for step in cycle:  # Any other cycle through these steps is the same mistake.
            graph[step] = {following: link for following, link in graph[step].items() if not link}
        dag_ids = tuple(step.dag_id for step in cycle)
        yield " -> ".join(map(str, steps)), dag_ids, next(filter(None, reversed(edges)))


def _cycle(graph: Graph) -> list[Step]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(reversed(error.args[1][1:]))
    return []
