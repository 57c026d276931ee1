"""The whole project, as the rules that compare DAG files see it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from dagcheck.model.dag import Dag
from dagcheck.model.loaded import LoadedFile
from dagcheck.model.setup import Setup
from dagcheck.rules.evidence import Analysed


@dataclass
class Project(Analysed):
    files: list[LoadedFile]
    setup: Setup
    passed_over: Sequence[str]  # Python files in the DAG folder that Airflow does not parse

    @cached_property
    def dags(self) -> list[Dag]:
        return [dag for loaded in self.files for dag in loaded.dags]

    @cached_property
    def by_id(self) -> dict[tuple[str, str], list[Dag]]:
        """By deployment and DAG id."""
        found: dict[tuple[str, str], list[Dag]] = {}
        for dag in self.dags:
            found.setdefault((self.deployment_of(dag.file), dag.dag_id), []).append(dag)
        return found

    def find(self, dag_id: str, beside: Dag) -> Dag | None:
        """The DAG with this id that is deployed together with another."""
        return next(iter(self.by_id.get((self.deployment_of(beside.file), dag_id), ())), None)

    def deployment_of(self, file: str) -> str:
        return next((folder for folder in self.setup.deployments if file.startswith(folder + os.sep)), "")

    def mentions(self, file: str, name: str) -> bool:
        """Whether a file has the name in quotes, or defines a function of that name."""
        from dagcheck.source.module import Source

        text = Source.of(file).text
        return any(
            spelling in text for spelling in (f'"{name}"', f"'{name}'", f"def {name}(", f"conf.{name}")
        )

    def relative(self, file: str) -> str:
        return os.path.relpath(file, self.setup.dag_folder)
