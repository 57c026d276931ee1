"""The context's `dag_run`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dagcheck.model.run import Instance
from dagcheck.model.schedule import RunType
from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.definition.partly_modelled import PartlyModelled, where_real
from dagcheck.standin.history.queries import previous_run
from dagcheck.standin.runtime.assets import unknown_once_used
from dagcheck.standin.runtime.states import airflow_state, run_type_of
from dagcheck.standin.runtime.trigger_input import AbsentConf
from dagcheck.unknowns.placeholder import made_up

if TYPE_CHECKING:
    from dagcheck.standin.runtime.run_state import RunState


class DagRun(PartlyModelled):
    dagcheck_stands_for = "DagRun"

    def __init__(self, run: RunState, conf: dict[str, Any] | None) -> None:
        sandbox = current()
        slot, airflow = run.slot, sandbox.airflow
        self._run = run
        self.dagcheck_history = run.history
        self.dag_id = run.dag.dag_id
        self.run_id = run.run_id
        self.start_date = sandbox.clock.now
        self.end_date: Any = None
        self.state = airflow_state("DagRunState", "running")
        self.conf = conf if conf is not None else _default_conf(slot.run_type)
        by_asset = slot.run_type is RunType.ASSET
        is_mapped = by_asset and getattr(run.dag.timetable, "partitioned", False)  # by a partition mapper
        values = {
            "dag": run.dag,
            "execution_date": slot.logical_date,
            "logical_date": slot.logical_date,
            "data_interval_start": slot.data_interval_start,
            "data_interval_end": slot.data_interval_end,
            "run_after": slot.run_after,
            "run_type": run_type_of(slot.run_type),
            "external_trigger": slot.run_type is RunType.MANUAL,
            "is_backfill": False,
            "clear_number": 0,
            "partition_key": unknown_once_used("partition key") if is_mapped else slot.partition_key,
            "consumed_asset_events": unknown_once_used("asset events") if by_asset else [],
        }
        vars(self).update({name: values[name] for name in versions.DAG_RUN_ATTRIBUTES[airflow]})

    def __repr__(self) -> str:
        return f"<DagRun {self.dag_id} @ {self._run.slot.logical_date}: {self.run_id}>"

    @where_real("DagRun")
    def get_dag(self) -> Any:
        return self._run.dag

    @where_real("DagRun")
    def get_state(self) -> Any:
        return self.state

    @where_real("DagRun")
    def get_previous_dagrun(self, state: Any = None, session: Any = None) -> Any:
        return previous_run(self, state)

    @where_real("DagRun")
    def get_task_instances(self, state: Any = None, session: Any = None) -> Any:
        if self._run.view is None:
            return _instances_of_no_run()
        wanted = [state] if isinstance(state, str) else state
        return [ti for ti in self._run.task_instances() if not wanted or ti.state in wanted]

    @where_real("DagRun")
    def get_task_instance(self, task_id: str, session: Any = None, *, map_index: int = -1) -> Any:
        if self._run.view is None and task_id in self._run.dag.task_dict:
            return _instances_of_no_run()
        if task_id not in self._run.dag.task_dict:
            self._run.dag.dagcheck_mark_made_up_ids()
        wanted = Instance(task_id, None if map_index < 0 else map_index)
        return next((ti for ti in self._run.task_instances() if ti.dagcheck_instance == wanted), None)


def _instances_of_no_run() -> Any:
    """Templates are also rendered with no task run, and how the other tasks went is then unknown."""
    return made_up(UnknownKind.UNMODELLED, "the run's other task instances")


def _default_conf(run_type: RunType) -> dict[str, Any] | None:
    sandbox = current()
    if run_type is RunType.MANUAL and not sandbox.is_closed:
        return AbsentConf()
    return {} if versions.SCHEDULED_RUN_HAS_CONF[sandbox.airflow] else None
