"""A run that has ended, and its task instances, as a later run finds them in Airflow's database."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from dagcheck.engine import Fate, Simulation
from dagcheck.fakes.partial import unmodelled_once_used
from dagcheck.model.run import Instance, State
from dagcheck.standin.definition.partly_modelled import PartlyModelled
from dagcheck.standin.runtime.states import airflow_state


def _state(enum: str, state: State) -> Any:
    if state is State.UNKNOWN:
        return unmodelled_once_used("the state of an earlier run")
    return None if state is State.NONE else airflow_state(enum, state.value)


class PastRun(PartlyModelled):
    """A run that has ended.

    It keeps plain values only, so that a long calendar does not keep each run's DAG.
    """

    dagcheck_stands_for = "DagRun"
    dag_id: str
    run_id: str
    execution_date: datetime

    def __init__(self, dag_run: object, ended: Simulation) -> None:
        given = vars(dag_run).items()
        vars(self).update({name: value for name, value in given if not name.startswith(("_", "dag"))})
        self.dag_id = vars(dag_run)["dag_id"]
        self.state, self.end_date = _state("DagRunState", ended.state), ended.ended
        self._fates: Mapping[Instance, Fate] = ended.fates

    def __repr__(self) -> str:
        return f"<DagRun {self.dag_id} @ {self.execution_date}: {self.run_id}>"

    def get_state(self) -> Any:
        return self.state

    def get_task_instances(self, state: Any = None, session: object = None) -> list[PastTaskInstance]:
        wanted = [state] if isinstance(state, str) else state
        instances = (PastTaskInstance(self, instance, fate) for instance, fate in self._fates.items())
        return [ti for ti in instances if not wanted or ti.state in wanted]

    def get_task_instance(
        self, task_id: str, session: object = None, *, map_index: int = -1
    ) -> PastTaskInstance | None:
        instance = Instance(task_id, None if map_index < 0 else map_index)
        return PastTaskInstance(self, instance, self._fates[instance]) if instance in self._fates else None


class PastTaskInstance(PartlyModelled):
    dagcheck_stands_for = "TaskInstance"

    def __init__(self, run: PastRun, instance: Instance, fate: Fate) -> None:
        self.dag_id, self.run_id, self.execution_date = run.dag_id, run.run_id, run.execution_date
        self.task_id = instance.task_id
        self.map_index = -1 if instance.map_index is None else instance.map_index
        self.state = _state("TaskInstanceState", fate.state)
        self.start_date, self.end_date = fate.started, fate.ended
