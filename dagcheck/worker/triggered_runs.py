"""Plays the runs that one run triggers. They share its world."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from datetime import datetime

from dagcheck.model.masking import secrets_in
from dagcheck.model.run import Run
from dagcheck.model.schedule import Slot, When
from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import current
from dagcheck.schedule import select_run
from dagcheck.standin.loading.bag import Bag, LoadedDag
from dagcheck.standin.runtime.executor import RunExecutor
from dagcheck.standin.runtime.run_state import RunState
from dagcheck.standin.supervisor import Supervisor
from dagcheck.worker.isolation import processes


class TriggeredRuns:
    def __init__(
        self,
        first: LoadedDag,
        slot: Slot,
        dag_files: Mapping[str, str],
        load_aside: Callable[[str, datetime], Bag],
        secrets: set[str],
        supervisor: Supervisor,
    ) -> None:
        """`secrets` gains those that each run is given."""
        self._own, self._dag_files = first.bag, dag_files
        self._load_aside, self._secrets, self._supervisor = load_aside, secrets, supervisor
        self._open_runs = {first.model.dag_id: slot}  # the first run, and those that it is triggering
        self._loads = {first.bag.file: (first.bag, current().started)}
        self._tasks_loaded = Counter[str]()

    def run(self, dag_id: str, when: When) -> Run | None:
        file = self._own.file if dag_id in self._own.dags else self._dag_files.get(dag_id)
        if file is None or dag_id in self._open_runs or not (loaded := self._load(file).dags.get(dag_id)):
            return None
        is_subdag = loaded.dag.is_subdag
        slot = next(reversed(self._open_runs.values())) if is_subdag else select_run(loaded.timeline, when)
        self._open_runs[dag_id] = slot
        self._secrets.update(secrets_in(when.conf))
        try:
            return RunExecutor(RunState(loaded, slot, when.conf, self._supervisor, None, self.run)).simulate()
        finally:
            del self._open_runs[dag_id]

    def _load(self, file: str) -> Bag:
        now = current().clock.now
        if file not in self._loads or not self._serves_again(*self._loads[file], now):
            self._loads[file] = self._load_aside(file, now), now
            self._tasks_loaded[file] += self._loads[file][0].size
        return self._loads[file][0]

    def _serves_again(self, bag: Bag, loaded_at: datetime, now: datetime) -> bool:
        """An earlier load does while the world, and what it made, are as they were, and no task can tell."""
        if current().is_changed or bag.may_differ_each_time or not processes.is_as_new(bag):
            return False
        if now == loaded_at or not (bag.has_used_time or bag.varies_with_time):
            return True
        if now.date() == loaded_at.date() and bag.time_only_sets_start_dates:
            return True
        if is_costly := bag.is_costly_after(self._tasks_loaded[bag.file]):
            current().mark(UnknownKind.UNMODELLED, "the time at which the triggered DAG's file loads")
        return is_costly
