"""A project whose files may change between one check and the next."""

import os
import time
from collections.abc import Callable
from typing import Self

from dagcheck.config import Configuration
from dagcheck.project.cache.fingerprints import of_installation
from dagcheck.project.check import CheckReport, check
from dagcheck.project.dag import Day
from dagcheck.project.live import host_reads
from dagcheck.project.live.warm_pool import WarmPool
from dagcheck.project.live.watched_paths import Changes, WatchedPaths
from dagcheck.project.project import Project
from dagcheck.project.workspace import with_cache
from dagcheck.sandbox.user_code import UserCode
from dagcheck.worker.host.launcher import Launcher
from dagcheck.worker.host.pool import WorkerPool

SHORTEST_PAUSE = 0.01  # seconds between two looks at the files
IDLE_SHARE = 10  # A pause is this many times as long as a look, so a large project does not fill a core.
WORKERS_LIFE = 250  # checks. A worker's caches fill with old texts, and a new one starts with none.


class LiveProject:
    def __init__(self, configure: Callable[[], Configuration], launcher: Launcher | None = None) -> None:
        self.edited: list[str] = []  # the files that changed before the last check
        self._configure = configure
        self._launcher = launcher
        self._watched = WatchedPaths()
        self._pool: WarmPool | None = None
        self._pool_is_for: object = None
        self._checks = 0

    def has_changed(self) -> bool:
        """Whether anything that the last check read is different now."""
        return self._watched.have_changed()

    def wait_for_change(self) -> None:
        looked = time.monotonic()
        while not self.has_changed():
            time.sleep(max(SHORTEST_PAUSE, IDLE_SHARE * (time.monotonic() - looked)))
            looked = time.monotonic()

    def check(self, *, static: bool, date: Day | None = None) -> CheckReport:
        """Check the project as it is on disk now. After a `UsageError` its cause is watched too."""
        started_ns = time.time_ns()
        changes = self._watched.take_changes()
        self._forget(changes)
        read: set[str] = set()
        configuration = None
        try:
            with host_reads.recorded_into(read):
                configuration = self._configure()
                read.update(map(str, (*configuration.layout.levels, *configuration.targets)))
                project = Project(configuration, borrowed=self._pool_for(configuration))
                report = check(project, static=static, date=date, keep_runs=False)
        finally:
            if configuration and configuration.cache_dir:
                cache = os.path.join(configuration.cache_dir, "")
                read = {path for path in read if not (path + os.sep).startswith(cache)}
            read |= self._pool.inputs if self._pool else set()
            self._watched.add(read, started_ns)
            self.edited = _edited_files(changes, read)
        self._watched.keep_only(read)
        self._checks += 1
        if self._pool and self._checks % WORKERS_LIFE == 0:
            self._pool.close()
            self._pool.start()
        return report

    def check_after_save(self, *, static: bool, date: Day | None = None) -> CheckReport:
        """An editor saves in several steps. A check that began between two of them is repeated."""
        report = self.check(static=static, date=date)
        if self.has_changed():
            edited = self.edited
            report = self.check(static=static, date=date)
            self.edited = sorted({*edited, *self.edited})
        return report

    def close(self) -> None:
        if self._pool:
            self._pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _forget(self, changes: Changes) -> None:
        if self._pool is None:
            return
        user_code = UserCode.of(self._pool.setup)
        if any(path.endswith(".py") and path not in user_code for path in changes.certain):
            self._pool.close()  # Workers keep a library loaded, so its edit needs new ones.
        self._pool.forget(changes.certain | changes.possible)

    def _pool_for(self, configuration: Configuration) -> WarmPool:
        """Workers read the settings, custom rules and custom fakes only once."""
        purpose = of_installation(configuration.setup), configuration.workers, configuration.cache_dir
        if self._pool is None or purpose != self._pool_is_for:
            self.close()
            launcher, self._launcher = self._launcher, None
            workers = WorkerPool(configuration.setup, configuration.workers, launcher=launcher)
            self._pool, self._pool_is_for = WarmPool(with_cache(workers, configuration)), purpose
        return self._pool


def _edited_files(changes: Changes, read: set[str]) -> list[str]:
    """A new file counts only if the check has read it, which an editor's backup is not."""
    inside = tuple(os.path.join(path, "") for path in changes.added)
    new = filter(os.path.exists, (path for path in read if (path + os.sep).startswith(inside)))
    return sorted(path for path in changes.certain.union(new) if not os.path.isdir(path))
