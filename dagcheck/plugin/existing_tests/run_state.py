"""Joins a `DagRun` row to the task runner that the workers use."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from dagcheck.model.run import Instance
from dagcheck.model.schedule import RunType, Slot
from dagcheck.model.world import TaskStub
from dagcheck.plugin.existing_tests.in_process import SUPERVISOR, as_loaded
from dagcheck.sandbox import current
from dagcheck.schedule.zones import plain_utc
from dagcheck.standin import versions as core_versions
from dagcheck.standin.definition.dag import DAG
from dagcheck.standin.definition.operator import Context
from dagcheck.standin.installed import airflow_object
from dagcheck.standin.runtime.run_state import RunState
from dagcheck.standin.runtime.variables import Variable
from dagcheck.standin.runtime.xcoms import InstanceXComs
from dagcheck.standin.timing.timezone import convert_to_utc, utcnow
from dagcheck.templates import PreviousSuccess
from dagcheck.templates.accessors import Variables

if TYPE_CHECKING:
    from dagcheck.plugin.existing_tests.instances import TaskInstance
    from dagcheck.plugin.existing_tests.runs import DagRun

TASK_INSTANCE = "airflow.models.TaskInstance"


class StoredRunState(RunState):
    """What the task runner needs of a run. It lasts as long as the run's row."""

    def __init__(self, row: DagRun, dag: DAG) -> None:
        self.instances: dict[Instance, TaskInstance] = {}
        self.marked_successful: str | None = None  # This is a pattern for task ids.
        super().__init__(as_loaded(dag), _slot_of(row), row.conf, SUPERVISOR)
        self.row = row
        self.run_id = self.dag_run.run_id = row.run_id
        if core_versions.DAG_RUN_READS_DATABASE[current().airflow]:
            self.dag_run = row  # type: ignore[assignment]

    def switch_to(self, dag: DAG) -> None:
        self.loaded, self.dag = as_loaded(dag), dag
        self._note_last_success()
        vars(self).pop("_shared_context", None)

    def _note_last_success(self) -> None:
        date = self.row.dagcheck_date
        for run in self.row.find(self.dag.dag_id, state="success") if date else ():
            if run.dagcheck_date and run.dagcheck_date < date:
                self.history.success = PreviousSuccess(_slot_of(run), run.start_date, run.end_date)

    def task_instance(self, instance: Instance) -> TaskInstance:
        if instance not in self.instances:
            self.instances[instance] = airflow_object(TASK_INSTANCE).dagcheck_of(self, instance)
        return self.instances[instance]

    def pushed_by(self, instance: Instance) -> InstanceXComs:
        """The XComs of one task instance. They start empty if it has not run yet."""
        index = -1 if instance.map_index is None else instance.map_index
        earlier = next(iter(self.xcoms.of_task(instance.task_id, index)), None)
        return earlier or self.xcoms.start_instance(instance)

    def task_instances(self) -> list[Any]:
        return super().task_instances() if self.view else list(self.instances.values())

    def context_for(self, ti: Any) -> Context:
        """Before the task SDK, `var` in a template calls `Variable.get`, which a test may have patched."""
        context, airflow = super().context_for(ti), current().airflow
        if not core_versions.VARIABLES_COME_FROM_API[airflow]:
            context["var"] = {
                name: Variables(lambda *args, **options: Variable.get(*args, **options), airflow, as_json)
                for name, as_json in (("json", True), ("value", False))
            }
        return context

    def stub_for(self, instance: Instance) -> TaskStub | None:
        if self.marked_successful and re.fullmatch(self.marked_successful, instance.task_id):
            return TaskStub(returns=None)
        return super().stub_for(instance)


def _slot_of(row: DagRun) -> Slot:
    """Give a run's dates. In a manual run, the context's previous and next dates are the run's own."""
    moments = (row.dagcheck_date, row.data_interval_start, row.data_interval_end)
    date, start, end = (moment and plain_utc(convert_to_utc(moment)) for moment in moments)
    is_manual = row.external_trigger or not core_versions.DAG_RUN_READS_DATABASE[current().airflow]
    run_after = plain_utc(vars(row).get("run_after") or end or date or utcnow())
    return Slot(
        date, start or date, end or date, run_after, RunType.MANUAL if is_manual else RunType.SCHEDULED
    )
