"""Airflow 3.3, whose tasks talk to an API server in the same process."""

from pathlib import Path

from airflow.dag_processing.bundles.manager import DagBundlesManager
from airflow.dag_processing.dagbag import DagBag, sync_bag_to_db
from airflow.models.serialized_dag import SerializedDagModel
from airflow.models.xcom import XComModel
from airflow.sdk import timezone
from airflow.sdk.api.datamodels._generated import TaskInstance
from airflow.sdk.bases import sensor
from airflow.sdk.execution_time.supervisor import run_task_in_process
from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance
from airflow.sdk.serde import deserialize
from airflow.timetables.base import DataInterval
from airflow.utils.types import DagRunTriggeredByType, DagRunType
from sqlalchemy import text as sql

from clocks import Clock
from driver import Driver, transaction

BUNDLE = "dags-folder"
INSTANCE_FIELDS = ("id", "task_id", "dag_id", "run_id", "try_number", "map_index", "dag_version_id")


class Airflow(Driver):
    def __init__(self):
        super().__init__(Clock(), RuntimeTaskInstance)
        DagBundlesManager().sync_bundles_to_db()
        sensor.time = self.clock.as_time_module()

    def bag(self, path, folder):
        return DagBag(path, safe_mode=False, bundle_path=Path(folder), bundle_name=BUNDLE)

    def register(self, bag, dag):
        with transaction() as session:
            for table in ("serialized_dag", "dag_code", "dag_version"):
                session.execute(sql(f"DELETE FROM {table}"))
        sync_bag_to_db(bag, BUNDLE, None)
        self.serialized = SerializedDagModel.get_dag(dag.dag_id)

    def schedule(self, dag):
        info = self.serialized.next_dagrun_info(last_automated_run_info=None)
        while info:
            yield info.logical_date, info.data_interval.start, info.data_interval.end, info.run_after
            info = self.serialized.next_dagrun_info(last_automated_run_info=info)

    def create_run(self, dag, slot, conf):
        interval = DataInterval(*slot[1:3])
        run_id = self.serialized.timetable.generate_run_id(
            run_type=DagRunType.SCHEDULED, run_after=timezone.coerce_datetime(slot[3]), data_interval=interval
        )
        self.serialized.create_dagrun(
            run_id=run_id,
            logical_date=slot[0],
            data_interval=interval,
            run_after=slot[3],
            conf=conf,
            run_type=DagRunType.SCHEDULED,
            triggered_by=DagRunTriggeredByType.TIMETABLE,
            state="running",
            start_date=timezone.utcnow(),
        )

    def execute(self, dag, ti):
        instance = TaskInstance(**{name: getattr(ti, name) for name in INSTANCE_FIELDS})
        result = run_task_in_process(ti=instance, task=dag.get_task(ti.task_id))
        if result.error:
            raise result.error

    def xcoms(self, session):
        return [(row, deserialize(row.value)) for row in session.query(XComModel)]
