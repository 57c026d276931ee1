"""Reads the limits on running tasks off the live DAGs and Airflow's settings."""

from collections.abc import Sequence
from typing import Any

from dagcheck.engine.deployment import Capacity, DeployedDag, Firing, TaskLimits
from dagcheck.model.capacity import ACTIVE_RUNS, ACTIVE_TASKS, DEFAULT_POOL_SLOTS, PARALLELISM
from dagcheck.model.errors import UsageError
from dagcheck.model.timeline import DEFAULT_POOL
from dagcheck.model.world import Pool
from dagcheck.sandbox import current
from dagcheck.standin.definition.operator import BaseOperator
from dagcheck.standin.loading.bag import LoadedDag
from dagcheck.standin.runtime.configuration import setting
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT


def capacity(dags: Sequence[DeployedDag]) -> Capacity:
    sandbox = current()
    pools = {DEFAULT_POOL: Pool(_configured(*DEFAULT_POOL_SLOTS))} | sandbox.world.pools
    made_up = {task.pool for dag in dags for task in dag.tasks.values() if UNKNOWN_TEXT.search(task.pool)}
    return Capacity(pools | dict.fromkeys(made_up, Pool(-1)), _configured(*PARALLELISM), sandbox.is_closed)


def deployed(loaded: LoadedDag, firings: Sequence[Firing]) -> DeployedDag:
    given = vars(loaded.dag)  # The class has Airflow's defaults, which the settings replace.
    active_tasks = given.get("concurrency"), given.get("max_active_tasks"), _configured(*ACTIVE_TASKS)
    return DeployedDag(
        loaded.model,
        {task_id: _task_limits(task) for task_id, task in loaded.dag.task_dict.items()},
        firings,
        max_active_runs=_first_number(given.get("max_active_runs"), _configured(*ACTIVE_RUNS)) or 0,
        max_active_tasks=_first_number(*active_tasks) or 0,
        is_paused=current().world.pauses(loaded.model.dag_id),
    )


def has_custom_weight(task: BaseOperator) -> bool:
    """A strategy is given as an object, or by its dotted name."""
    return not isinstance(rule := _weight_rule(task), str) or "." in str.__str__(rule)


def _weight_rule(task: BaseOperator) -> Any:
    return vars(task).get("weight_rule") or setting("core", "default_task_weight_rule") or "downstream"


def _task_limits(task: BaseOperator) -> TaskLimits:
    return TaskLimits(
        pool=str(task.pool or DEFAULT_POOL),
        pool_slots=_first_number(task.pool_slots) or 1,
        priority_weight=_first_number(task.priority_weight) or 0,
        weight_rule="absolute" if has_custom_weight(task) else str.__str__(_weight_rule(task)),
        max_active_tis_per_dag=_first_number(task.task_concurrency, task.max_active_tis_per_dag),
        max_active_tis_per_dagrun=_first_number(task.max_active_tis_per_dagrun),
    )


def _first_number(*values: Any) -> int | None:
    return next((int(value) for value in values if isinstance(value, int | float)), None)


def _configured(names: tuple[str, ...], default: int) -> int:
    for name in names:
        if text := setting("core", name):
            try:
                return int(text)
            except ValueError:
                raise UsageError(f"the setting [core] {name} must be a whole number, not {text!r}") from None
    return default
