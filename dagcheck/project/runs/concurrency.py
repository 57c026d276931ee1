"""Finds where one DAG's run, which never waits for a slot, exceeds a limit that Airflow would enforce."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import accumulate

from dagcheck.engine.versions import TASK_LIMITS_COUNT_DEFERRED
from dagcheck.model.capacity import DEFAULT_POOL_SLOTS, PARALLELISM
from dagcheck.model.dag import Dag, Task
from dagcheck.model.run import Run
from dagcheck.model.timeline import DEFAULT_POOL
from dagcheck.model.world import Pool, World
from dagcheck.rules.analysis.capacity import configured, max_active_tasks, number_of, pool_of, slots_of

PER_TASK = ("task_concurrency", "max_active_tis_per_dag", "max_active_tis_per_dagrun")


def exceeded_limits(dag: Dag, run: Run, world: World) -> list[str]:
    """Name the limits that were exceeded by tasks which took time. The others delay nothing."""
    changes: dict[tuple[str, int], list[tuple[datetime, int]]] = defaultdict(list)
    for result in run.tasks:
        for stint in result.stints:
            end = min(stint.end, result.ended or stint.end)  # The scheduler may have stopped it.
            claims = _claims(dag, dag.tasks[result.task_id], world, stint.is_deferred)
            for name, size, slots in claims if stint.start < end else ():
                changes[name, size] += [(stint.start, slots), (end, -slots)]
    return [
        f"{name} ({size})"
        for (name, size), steps in changes.items()
        if max(accumulate(step for _, step in sorted(steps))) > size
    ]


def _claims(dag: Dag, task: Task, world: World, is_deferred: bool) -> Iterator[tuple[str, int, int]]:
    """Yield each limit that a task counts against: its name, its size and the slots taken."""
    if not is_deferred:
        yield "max_active_tasks", max_active_tasks(dag, world), 1
        if (parallelism := configured(world, *PARALLELISM.names)) != 0:  # 0 means no limit.
            yield "parallelism", parallelism or PARALLELISM.default, 1
    for name in PER_TASK if not is_deferred or TASK_LIMITS_COUNT_DEFERRED[dag.airflow] else ():
        if size := number_of(task, name):
            yield f"{name} of {task.task_id!r}", size, 1
    default_slots = configured(world, *DEFAULT_POOL_SLOTS.names) or DEFAULT_POOL_SLOTS.default
    pools = {DEFAULT_POOL: Pool(default_slots)} | world.pools
    pool = pools.get(name := pool_of(task) or "")
    if pool and pool.slots >= 0 and (pool.include_deferred or not is_deferred):
        yield f"pool {name!r}", pool.slots, slots_of(task)
