"""States and run types as a task's code sees them: members of the version's enums, or text before those."""

from functools import cache
from typing import Any

from dagcheck.fakes.sandbox import current
from dagcheck.model.schedule import RunType
from dagcheck.standin import versions
from dagcheck.standin.importing import airflow_class


@cache
def airflow_state(enum: str, value: str) -> Any:
    return airflow_class(enum)(value) if versions.STATES_ARE_ENUMS[current().airflow] else value


def run_type_of(run_type: RunType) -> Any:
    name = versions.ASSET_RUN_TYPE[current().airflow] if run_type is RunType.ASSET else run_type.value
    return airflow_state("DagRunType", name) if versions.RUN_TYPE_IS_ENUM[current().airflow] else name
