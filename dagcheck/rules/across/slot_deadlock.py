from collections.abc import Callable, Iterator
from typing import NamedTuple

from dagcheck.model.dag import Role
from dagcheck.rules import Dag, Finding, Task, clues, rule
from dagcheck.rules.analysis.capacity import (
    awaited_tasks,
    configured,
    max_active_tasks,
    number_of,
    pool_of,
    slots_of,
)
from dagcheck.rules.analysis.links import Link, links
from dagcheck.rules.analysis.project import ProjectEvidence
from dagcheck.rules.analysis.schedules import is_periodic
from dagcheck.rules.analysis.wording import listed


class Limit(NamedTuple):
    name: str
    size: int
    slots: Callable[[Dag, Task], int]  # how many of its slots a task takes


@rule("slot-deadlock", needs=clues.found_by(links))
def slot_deadlock(project: ProjectEvidence) -> Iterator[Finding]:
    """Sensors in poke mode take every slot, so the task that they wait for cannot start.

    A poking sensor keeps its slot while it waits. If such sensors start first and fill a pool, the DAG's
    `max_active_tasks` or `parallelism`, nothing moves until they time out. `dagcheck timeline` also finds the
    deadlocks that depend on how long tasks take.

    Bad:
        with DAG("fanout", start_date=START, schedule="@daily", catchup=False, max_active_tasks=1):
            BashOperator(task_id="base", bash_command="base")
            wait = ExternalTaskSensor(task_id="wait", external_dag_id="fanout", external_task_id="base")
            wait >> BashOperator(task_id="east", bash_command="east")

    Good:
        with DAG("fanout", start_date=START, schedule="@daily", catchup=False, max_active_tasks=1):
            BashOperator(task_id="base", bash_command="base")
            wait = ExternalTaskSensor(
                task_id="wait", external_dag_id="fanout", external_task_id="base", mode="reschedule"
            )
            wait >> BashOperator(task_id="east", bash_command="east")
    """
    together: dict[object, list[Link]] = {}
    for link in filter(_holds_a_slot_from_the_start, project.shared(links)):
        moment = link.dag.schedule.recurrence if is_periodic(link.dag) else link.dag.dag_id
        together.setdefault((project.setup.deployment_of(link.dag.file), moment), []).append(link)
    for sensors in together.values():
        for limit in _limits(project, sensors):
            holders = [link for link in sensors if limit.slots(link.dag, link.task)]
            if _fills(holders, limit) and _fills(stuck := _starving(holders, limit), limit):
                first = stuck[0]
                message = (
                    f"deadlock: sensors in poke mode ({listed(link.task.task_id for link in stuck)}) take "
                    f"every slot of {limit.name}, but what they wait for in DAG {first.dag_id!r} needs one"
                )
                hint = 'let the sensors give up their slots, with mode="reschedule" or deferrable=True'
                yield first.finding(message, hint)


def _holds_a_slot_from_the_start(link: Link) -> bool:
    """Return whether it pokes at once, for a run that starts together with its own."""
    given, target = link.task.arguments, link.target
    if not (link.is_sensor and target) or link.task.attributes is not None or link.task.expansion:
        return False
    gives_up_its_slot = given.get("mode", "poke") != "poke" or given.get("deferrable")
    if gives_up_its_slot or given.get("execution_delta") or given.get("execution_date_fn"):
        return False
    starts_together = is_periodic(target) and target.schedule.recurrence == link.dag.schedule.recurrence
    return (target is link.dag or starts_together) and _is_ready_at_once(link.dag, link.task)


def _is_ready_at_once(dag: Dag, task: Task) -> bool:
    parents = [dag.tasks[name] for name in task.upstream]
    return all(parent.role is Role.EMPTY and not parent.upstream for parent in parents)


def _limits(project: ProjectEvidence, sensors: list[Link]) -> Iterator[Limit]:
    world = project.world
    for name in sorted(world.pools.keys() & {pool_of(link.task) for link in sensors}):
        yield _pool_limit(name, world.pools[name].slots)
    for dag in {link.dag.dag_id: link.dag for link in sensors}.values():
        yield _dag_limit(dag, max_active_tasks(dag, world))
    if parallelism := configured(world, "parallelism"):
        yield Limit(f"parallelism={parallelism}", parallelism, lambda dag, task: 1)


def _pool_limit(name: str, size: int) -> Limit:
    return Limit(f"the pool {name!r}", size, lambda dag, task: slots_of(task) * (pool_of(task) == name))


def _dag_limit(owner: Dag, size: int) -> Limit:
    return Limit(f"max_active_tasks={size}", size, lambda dag, task: int(dag is owner))


def _fills(sensors: list[Link], limit: Limit) -> bool:
    return 0 < limit.size <= sum(limit.slots(link.dag, link.task) for link in sensors)


def _starving(sensors: list[Link], limit: Limit) -> list[Link]:
    """Return the sensors that are sure to get a slot before some task that they wait for."""
    from dagcheck.engine.deployment import TaskLimits, total_weights  # Few projects get this far.
    from dagcheck.engine.plan import Plan

    def priority(task: Task) -> TaskLimits:
        weight, rule = number_of(task, "priority_weight"), task.arguments.get("weight_rule") or "downstream"
        return TaskLimits(priority_weight=1 if weight is None else weight, weight_rule=str(rule))

    dags = {dag.dag_id: dag for link in sensors for dag in (link.dag, link.target) if dag}
    weights = {
        dag_id: total_weights(dag, {name: priority(task) for name, task in dag.tasks.items()})
        for dag_id, dag in dags.items()
    }
    working = {
        (dag_id, name): _is_ready_at_once(dag, task)
        for dag_id, dag in dags.items()
        for name, task in dag.tasks.items()
        if limit.slots(dag, task) and task.role is not Role.EMPTY and not any(task is s.task for s in sensors)
    }
    rivals = [weights[dag_id][name] for (dag_id, name), is_ready in working.items() if is_ready]
    starving = []
    for link in sensors:
        target, weight = dags[link.dag_id], weights[link.dag.dag_id][link.task.task_id]
        graph = Plan.of(target).graph
        needed = {
            each for name in awaited_tasks(link, target) for each in (name, *graph.ids(graph.above[name]))
        }
        needed = {name for name in needed if (link.dag_id, name) in working}
        goes_first = all(rival < weight for rival in rivals)
        if any(goes_first or weights[link.dag_id][name] < weight for name in needed):
            starving.append(link)
    return starving
