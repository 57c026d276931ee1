"""Airflow 2.11."""

import json
from unittest import mock

from airflow.models import TaskInstance
from airflow.models.xcom import XCom
from airflow.sensors import base
from airflow.serialization.serialized_objects import SerializedDAG
from airflow.utils import timezone
from airflow.utils.types import DagRunType

from clocks import Clock
from driver import Driver


class Airflow(Driver):
    def __init__(self):
        super().__init__(Clock(), TaskInstance)
        base.time = self.clock.as_time_module()

    def graphs(self, job):
        """Some examples leave tasks out where virtualenv is missing. A deployment is taken to have it."""
        with mock.patch("airflow.operators.python.is_venv_installed", return_value=True):
            return super().graphs(job)

    def register(self, bag, dag):
        dag.sync_to_db()
        self.serialized = SerializedDAG.from_dict(json.loads(json.dumps(SerializedDAG.to_dict(dag))))

    def schedule(self, dag):
        info = self.serialized.next_dagrun_info(None)
        while info:
            yield info.logical_date, info.data_interval.start, info.data_interval.end, info.run_after
            info = self.serialized.next_dagrun_info(info.data_interval)

    def create_run(self, dag, slot, conf):
        self.serialized.create_dagrun(
            run_type=DagRunType.SCHEDULED,
            execution_date=slot[0],
            data_interval=slot[1:3],
            start_date=timezone.utcnow(),
            state="running",
            external_trigger=False,
            conf=conf,
        )

    def execute(self, dag, ti):
        ti.refresh_from_task(dag.get_task(ti.task_id))
        ti.run()

    def xcoms(self, session):
        rows = session.query(XCom.task_id, XCom.map_index, XCom.key, XCom.value)
        return [(row, XCom.deserialize_value(row)) for row in rows]
