"""Plays the runs that one run triggers. They share its world."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from dagcheck.model.masking import secrets_in
from dagcheck.model.run import Run
from dagcheck.model.schedule import Slot, When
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
        load_aside: Callable[[str], Bag],
        secrets: set[str],
        supervisor: Supervisor,
    ) -> None:
        """`secrets` gains those that each run is given."""
        self._own, self._dag_files = first.bag, dag_files
        self._load_aside, self._secrets, self._supervisor = load_aside, secrets, supervisor
        self._open_runs = {first.model.dag_id: slot}  # the first run, and those that it is triggering
        self._loads = {first.bag.file: first.bag}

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
        """An earlier load serves again while the world, and what that load made, are as they were."""
        earlier = self._loads.get(file)
        if (
            not earlier
            or current().is_changed
            or earlier.may_differ_each_time
            or not processes.is_as_new(earlier)
        ):
            self._loads[file] = self._load_aside(file)
        return self._loads[file]
