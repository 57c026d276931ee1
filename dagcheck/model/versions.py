"""Airflow's versions, and the table type that holds whatever differs between them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from dagcheck.model.errors import UsageError

T = TypeVar("T")


class AirflowVersion(NamedTuple):
    major: int
    minor: int

    @classmethod
    def parse(cls, text: str) -> AirflowVersion:
        """Read `2.10` or `2.10.4`. A bare `2` means the newest 2.x."""
        match = re.fullmatch(r"v?(\d+)(?:\.(\d+)(?:\.\w+)*)?", text.strip())
        for version in reversed(SUPPORTED):
            if match and int(match[1]) == version.major and int(match[2] or version.minor) == version.minor:
                return version
        raise UsageError(f"unknown Airflow version {text!r}", hint=f"use {SUPPORTED_IN_WORDS}")

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


# The first and the last minor version of each major. docs/catalog.md says what else a new release needs.
MINORS = {
    1: (10, 10),
    2: (0, 11),
    3: (0, 3),
}
SUPPORTED = tuple(
    AirflowVersion(major, minor)
    for major, (first, last) in MINORS.items()
    for minor in range(first, last + 1)
)
SUPPORTED_IN_WORDS = ", ".join(
    f"{major}.{first}" + f" to {major}.{last}" * (last > first) for major, (first, last) in MINORS.items()
)
_BY_NAME = {str(version): version for version in SUPPORTED}


class ByVersion(dict[AirflowVersion, T]):
    """A fact that changes between versions. Each row holds from its version until the next row's."""

    def __init__(self, rows: Mapping[str, T]) -> None:
        starts = {_BY_NAME[version]: value for version, value in rows.items()}
        value = starts[SUPPORTED[0]]
        for version in SUPPORTED:
            self[version] = value = starts.get(version, value)


# What both the stand-in and the rules go by. Each package keeps its other facts in its own `versions.py`.
DAG_PATH = ByVersion({"1.10": "airflow.models.DAG", "3.0": "airflow.sdk.DAG"})
BASE_OPERATOR_PATH = ByVersion({"1.10": "airflow.models.BaseOperator", "3.0": "airflow.sdk.BaseOperator"})
TASK_INSTANCE_PATH = ByVersion(
    {
        "1.10": "airflow.models.TaskInstance",
        "3.0": "airflow.sdk.execution_time.task_runner.RuntimeTaskInstance",
    }
)
DAG_RUN_PATH = ByVersion(
    {"1.10": "airflow.models.DagRun", "3.0": "airflow.sdk.api.datamodels._generated.DagRun"}
)
FORGIVES_ONE_TEMPLATE_FIELD = ByVersion({"1.10": False, "2.3": True})
PASSES_CONTEXT_UNASKED = ByVersion({"1.10": False, "2.0": True})
BRANCH_ACCEPTS_NONE = ByVersion({"1.10": False, "2.3": True})
BRANCH_ACCEPTS_GROUPS = ByVersion({"1.10": False, "2.10": True})
REACHES_THE_DATABASE = ByVersion({"1.10": True, "3.0": False})
