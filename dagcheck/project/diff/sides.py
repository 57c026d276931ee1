"""One side of a comparison: a project's DAGs and runs, as if the project lay in the work tree."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from dagcheck.config import configure
from dagcheck.model.encoding import with_text_replaced
from dagcheck.model.errors import UsageError
from dagcheck.model.finding import Finding
from dagcheck.model.fingerprint import DagFingerprints, FingerprintedFile
from dagcheck.model.jobs import TakeFingerprints
from dagcheck.model.loaded import LoadedFile
from dagcheck.model.location import Location
from dagcheck.model.run import Run
from dagcheck.model.schedule import Period, When
from dagcheck.model.world import TaskStub, World
from dagcheck.project.check import check
from dagcheck.project.dag import DagHandle
from dagcheck.project.diff.revision import Export
from dagcheck.project.finder import Finder
from dagcheck.project.runs.simulation import Simulator
from dagcheck.project.workspace import Workspace
from dagcheck.worker.host.pool import WorkerPool

T = TypeVar("T")


class Side:
    """One version of the project. Its findings are masked, and nothing else is."""

    def __init__(
        self, project: Workspace | None, export: Export | None = None, is_copy: bool = False
    ) -> None:
        """`project` is None for a revision that does not have these paths yet."""
        self.project = project
        self.secrets: set[str] = set()
        self._export = export
        self._is_copy = is_copy
        self._handles: dict[str, DagHandle] = {}
        self._second_loads: dict[str, FingerprintedFile] = {}
        self._other_workers = project and WorkerPool(project.setup, project.configuration.workers)
        self.files: dict[str, FingerprintedFile] = {}
        if project:
            self._load(project)
        self.dags = {dag.dag_id: dag for file in self.files.values() for dag in file.loaded.dags}

    def failure(self, file: str) -> str | None:
        failure = self.files[file].loaded.failure if file in self.files else None
        return f"{failure.type}: {failure.message}" if failure else None

    def fingerprints(self, dag_id: str) -> DagFingerprints | None:
        return self.files[self.dags[dag_id].file].dags.get(dag_id)

    @cached_property
    def again(self) -> Side:
        """The same side in other workers, so that even a process id differs in a second try."""
        again, view = copy(self), copy(next(iter(self._handles.values())).project)
        view.pool = self._other_workers or view.pool
        again._handles = {dag_id: DagHandle(view, each.model) for dag_id, each in self._handles.items()}
        return again

    def close(self) -> None:
        if self._other_workers:
            self._other_workers.close()

    def second_load(self, dag_id: str) -> FingerprintedFile:
        """Another load of the DAG's file. A value such as a fresh UUID differs from the first."""
        handle = self.again._handles[dag_id]
        if handle.file not in self._second_loads:
            self._second_loads[handle.file] = handle.project.pool.run(self._job(handle.project, handle.file))
        return self._second_loads[handle.file]

    @cached_property
    def findings(self) -> list[Finding]:
        """What `check` reports, without the scenarios."""
        if self.project is None or not (self.dags or any(map(self.failure, self.files))):
            return []
        try:
            report = check(self.project, scenarios=False, keep_runs=False)
        except UsageError as error:
            raise (
                _with_real_location(error, self._export) if self._export and self._is_copy else error
            ) from None
        return self._with_real_paths(report.findings, list[Finding])

    def runs(self, dag_id: str, period: Period) -> list[Run]:
        return list(self._taken(self._simulator(dag_id).runs(period, {}, detailed=True)))

    def sample(self, dag_id: str, when: When) -> Run:
        """One run with every task rendered, whether it starts or not."""
        return next(self._taken([self._simulator(dag_id).run(when, {}, render_all=True).model]))

    def alone(self, dag_id: str, when: When, task_id: str) -> Run:
        """A run of just this task, whatever its trigger rule."""
        return next(self._taken([self._simulator(dag_id).run(when, {}, only_task=task_id).model]))

    def failing(self, dag_id: str, when: When, task_id: str | None) -> Run:
        """A run of just this task, or else of the whole DAG, in which every try fails."""
        handle = self._handles[dag_id]
        stubs = {f"{dag_id}.{task_id or '*'}": TaskStub(attempts=["fail"])}
        simulator = Simulator(handle, msgspec.structs.replace(handle.project.world, tasks=stubs))
        return next(self._taken([simulator.run(when, {}, only_task=task_id).model]))

    def _load(self, project: Workspace) -> None:
        files, loaded = project.selected_files, dict[str, LoadedFile]()

        def load_once(wanted: list[str], world: World) -> Iterator[LoadedFile]:
            missing = [file for file in wanted if file not in loaded]
            loaded.update((each.file, each) for each in project.load_files(missing, world))
            return (loaded[file] for file in wanted)

        # The search for a DAG that another waits for would otherwise load every file again, for each run.
        view = copy(project)
        view.finder = Finder(project.configuration, load_once)
        with project.progress("Loading", len(files)) as advance:
            for answer in project.pool.map(self._job(project, file) for file in files):
                view.finder.remember(answer.loaded)
                loaded[answer.loaded.file] = answer.loaded
                self.secrets.update(answer.secrets)
                self._handles |= {dag.dag_id: DagHandle(view, dag) for dag in answer.loaded.dags}
                file = self._with_real_paths(answer, FingerprintedFile)
                self.files[file.loaded.file] = file
                advance()

    def _job(self, project: Workspace, file: str) -> TakeFingerprints:
        if self._export is None:
            return TakeFingerprints(file, project.world)
        edited = sorted({path.name for path in self._export.changed})
        roots = [str(self._export.copy), str(self._export.work_tree)]
        return TakeFingerprints(file, project.world, edited=edited, roots=roots)

    def _simulator(self, dag_id: str) -> Simulator:
        handle = self._handles[dag_id]
        return Simulator(handle, handle.project.world)

    def _taken(self, runs: Iterable[Run]) -> Iterator[Run]:
        for run in runs:
            self.secrets.update(run.secrets)
            yield self._with_real_paths(run, Run)

    def _with_real_paths(self, value: T, kind: type[T]) -> T:
        """Rewrite the copy's paths as the work tree's, so that one made from `__file__` is equal."""
        if self._export is None or not self._is_copy:
            return value
        return with_text_replaced(value, kind, str(self._export.copy), str(self._export.work_tree))


def variant(
    project: Workspace, targets: Sequence[Path], pins: dict[str, str] | None = None, **options: Any
) -> Workspace:
    """Another project with the same flags, apart from these. `pins` replace those of its requirements."""
    configuration = configure(targets, **{**project.configuration.options, **options})
    if pins is not None:
        configuration.setup = msgspec.structs.replace(configuration.setup, pins=pins)
    return Workspace(configuration, progress=project.progress)


def copied(project: Workspace, export: Export, **options: Any) -> Workspace | None:
    """The project in a copy, or None if the copy lacks it. It has its own settings and world."""
    configuration = project.configuration
    targets = [path for path in map(export.of, configuration.targets) if path.exists()]
    if not targets or not export.of(configuration.root).exists():
        return None
    given = configuration.options
    folders = [export.of(Path(folder).resolve()) for folder in given.get("pythonpath") or ()]
    try:
        return variant(
            project,
            targets,
            no_cache=True,
            dags=given.get("dags") and export.of(project.setup.dag_folder),
            pythonpath=[folder for folder in folders if folder.is_dir()],
            python=project.setup.python,
            **options,
        )
    except UsageError as error:
        raise _with_real_location(error, export) from None


def _with_real_location(error: UsageError, export: Export) -> UsageError:
    """The same error, with the work tree's paths in place of the copy's."""
    theirs, home = str(export.copy), str(export.work_tree)
    place = error.location and Location(error.location.file.replace(theirs, home), error.location.line)
    return UsageError(error.message.replace(theirs, home), place, error.hint)
