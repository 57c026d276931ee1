"""What a task asks of pools and of the other limits on running tasks, as far as its arguments say."""

from dagcheck.model.capacity import ACTIVE_TASKS
from dagcheck.model.dag import Dag, Task
from dagcheck.model.groups import tasks_in_group
from dagcheck.model.timeline import DEFAULT_POOL
from dagcheck.model.world import World
from dagcheck.rules.analysis.links import Link
from dagcheck.rules.analysis.values import is_fixed


def pool_of(task: Task) -> str | None:
    """Return the name of the task's pool, or None if that is made up."""
    name = task.arguments.get("pool") or DEFAULT_POOL
    return str(name) if is_fixed(name) else None


def number_of(owner: Dag | Task, *names: str) -> int | None:
    """Return the first of these arguments that is given as a number."""
    return next((value for value in map(owner.arguments.get, names) if type(value) is int), None)


def slots_of(task: Task) -> int:
    return number_of(task, "pool_slots") or 1


def configured(world: World, *names: str) -> int | None:
    """Return the first of these settings of `[core]` that the world gives."""
    texts = (world.config.get("core", {}).get(name, "").strip() for name in names)
    return next((int(text) for text in texts if text.isdecimal()), None)


def max_active_tasks(dag: Dag, world: World) -> int:
    """Return the DAG's limit on running tasks. As in Airflow, its older name wins if both are given."""
    usual = configured(world, *ACTIVE_TASKS.names) or ACTIVE_TASKS.default
    return number_of(dag, "concurrency", "max_active_tasks") or usual


def awaited_tasks(link: Link, target: Dag) -> list[str]:
    """Return the tasks that a sensor waits for: those that it names, those of a group, or the whole run."""
    if group_id := link.task.arguments.get("external_task_group_id"):
        return tasks_in_group(target, str(group_id))
    names_tasks = any(map(link.task.arguments.get, ("external_task_id", "external_task_ids")))
    return [name for name in target.tasks if name in link.task_ids or not names_tasks]
