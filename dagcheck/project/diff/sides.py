"""One side of a comparison: a project, and its results with their secrets and location taken out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeVar

import msgspec

from dagcheck.model.dag import Dag
from dagcheck.model.loaded import LoadedFile
from dagcheck.model.masking import Masker, masked
from dagcheck.model.run import Run
from dagcheck.model.schedule import Period, When
from dagcheck.project.assumptions import Assumptions
from dagcheck.project.dag import DagHandle
from dagcheck.project.simulation import Simulator

if TYPE_CHECKING:
    from dagcheck.project.diff.revision import Export
    from dagcheck.project.project import Project

T = TypeVar("T")


class Side:
    def __init__(self, project: Project | None, export: Export | None = None) -> None:
        """`project` is None for a revision that does not have these paths yet."""
        self._export = export
        self.assumptions = Assumptions()
        loaded = project.files if project else []
        self._handles = {dag.dag_id: DagHandle(project, dag) for f in loaded for dag in f.dags if project}
        self.files = {file.file: file for file in (self._at_home(each, LoadedFile) for each in loaded)}
        self.dags = {dag.dag_id: dag for file in self.files.values() for dag in file.dags}

    def failure(self, file: str) -> str | None:
        failure = self.files[file].failure if file in self.files else None
        return f"{failure.type}: {failure.message}" if failure else None

    def definition(self, dag_id: str) -> Dag:
        handle, dag = self._handles[dag_id], self.dags[dag_id]
        if handle.project.setup.show_secrets:
            return dag
        masker = Masker(handle.project.secrets)
        tasks = {task_id: masker.value(task) for task_id, task in dag.tasks.items()}
        return msgspec.structs.replace(dag, tasks=tasks, arguments=masker.value(dag.arguments))

    def runs(self, dag_id: str, period: Period) -> list[Run]:
        return list(self._shown(dag_id, self._simulator(dag_id).runs(period, {}, detailed=True)))

    def sample(self, dag_id: str, when: When) -> Run:
        """One run with every task rendered, whether it starts or not."""
        return next(self._shown(dag_id, [self._simulator(dag_id).run(when, {}, render_all=True).model]))

    def _simulator(self, dag_id: str) -> Simulator:
        handle = self._handles[dag_id]
        return Simulator(handle, handle.project.world)

    def _shown(self, dag_id: str, runs: list[Run]) -> Iterator[Run]:
        show_secrets = self._handles[dag_id].project.setup.show_secrets
        for run in runs:
            shown = self._at_home(run if show_secrets else masked(run), Run)
            self.assumptions.add_run(shown)
            yield shown

    def _at_home(self, value: T, kind: type[T]) -> T:
        """As if the revision lay in the work tree, so that a path made from `__file__` is no difference."""
        if self._export is None:
            return value
        copy, home = (
            msgspec.json.encode(str(path))[1:-1] for path in (self._export.copy, self._export.work_tree)
        )
        return msgspec.json.decode(msgspec.json.encode(value).replace(copy, home), type=kind)
