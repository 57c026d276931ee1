"""A project's settings, workers and loaded files: what every check and every simulation starts from."""

import weakref
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

from dagcheck.config import Configuration
from dagcheck.model.errors import UsageError
from dagcheck.model.jobs import Job, Load
from dagcheck.model.loaded import LoadedFile
from dagcheck.model.setup import Setup
from dagcheck.model.versions import AirflowVersion
from dagcheck.model.world import World
from dagcheck.project import file_names
from dagcheck.project.finder import Finder
from dagcheck.project.frozen import thawed
from dagcheck.project.names import relative
from dagcheck.project.progress import Progress, silent
from dagcheck.project.reach import CoverageCounter
from dagcheck.worker.host.pool import WorkerPool


class Header(NamedTuple):
    """The facts that every report starts with."""

    airflow: AirflowVersion
    version_source: str
    guard: str | None


class Workers(Protocol):
    """A pool, or something that answers for one where it can."""

    setup: Setup

    @property
    def guard(self) -> str | None: ...
    def start(self, workers: int = 1) -> None: ...
    def run(self, job: Job, patch: Mapping[str, object] | None = None) -> Any: ...
    def map(self, jobs: Iterable[Job], patch: Mapping[str, object] | None = None) -> Iterator[Any]: ...
    def close(self) -> None: ...


def with_cache(pool: WorkerPool, configuration: Configuration) -> Workers:
    if not configuration.cache_dir:
        return pool
    from dagcheck.project.cache import CachedPool  # Its cipher is slow to import.

    return CachedPool(pool, configuration.cache_dir)


class Workspace:
    """The workers stay warm until `close`, the end of a `with` block, or the end of the process."""

    def __init__(
        self,
        configuration: Configuration,
        pool: WorkerPool | None = None,
        progress: Progress = silent,
        *,
        borrowed: Workers | None = None,
    ) -> None:
        """`borrowed` takes the place of a pool of its own, and outlives it."""
        file_names.require_utf8(configuration.setup.root)
        self.configuration = configuration
        self.setup = configuration.setup
        self.world = configuration.world
        self.progress = progress
        self.finder = Finder(configuration, self.load_files)
        self.reach = CoverageCounter()
        self.secrets: set[str] = set()  # of every run so far
        self.pool = borrowed or with_cache(
            pool or WorkerPool(self.setup, configuration.workers), configuration
        )
        if not borrowed:
            weakref.finalize(self, self.pool.close).atexit = False  # the pool sees to that itself

    @property
    def header(self) -> Header:
        return Header(self.setup.airflow, self.configuration.version_source, self.pool.guard)

    @cached_property
    def dag_files(self) -> list[str]:
        """The DAG files of the whole DAG folder, whichever part of it was asked for."""
        return self.configuration.dag_files()

    @cached_property
    def selected_files(self) -> list[str]:
        return list(filter(self.configuration.selects, self.dag_files))

    @cached_property
    def files(self) -> list[LoadedFile]:
        """What loading each file that was asked for gave."""
        with thawed():
            return list(self.load_files(self.selected_files, self.world))

    def load_files(self, files: list[str], world: World) -> Iterator[LoadedFile]:
        with self.progress("Loading", len(files)) as advance:
            for file, loaded in zip(files, self.pool.map(Load(file, world) for file in files), strict=True):
                file_names.explain_load(file, loaded)
                advance()
                yield loaded

    def nothing_found(self) -> UsageError:
        places = ", ".join(map(relative, self.configuration.targets))
        hint = "name the DAG folder as an argument, or as `dags` in [tool.dagcheck] of pyproject.toml"
        return UsageError(f"found no DAG in {places}", hint=hint)

    def close(self) -> None:
        self.pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<project at {relative(self.setup.root)}, Airflow {self.setup.airflow}>"
