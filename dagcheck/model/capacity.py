"""Airflow's settings that limit how much runs at once."""

from typing import NamedTuple


class CoreLimit(NamedTuple):
    names: tuple[str, ...]  # in `[core]`, the newest first
    default: int


PARALLELISM = CoreLimit(("parallelism",), 32)
DEFAULT_POOL_SLOTS = CoreLimit(("default_pool_task_slot_count", "non_pooled_task_slot_count"), 128)
ACTIVE_TASKS = CoreLimit(("max_active_tasks_per_dag", "dag_concurrency"), 16)
ACTIVE_RUNS = CoreLimit(("max_active_runs_per_dag",), 16)
