"""Airflow 1.10, which has neither timetables nor `DagRun.schedule_tis`."""

from airflow.jobs import SchedulerJob
from airflow.models import DagRun, TaskInstance, XCom
from airflow.operators.dummy_operator import DummyOperator
from airflow.sensors import base_sensor_operator
from airflow.ti_deps.dep_context import SCHEDULED_DEPS, DepContext
from airflow.utils import timezone

from clocks import AirflowOnlyClock
from driver import Driver, transaction
from forms import iso


class Airflow(Driver):
    def __init__(self):
        super().__init__(AirflowOnlyClock(), TaskInstance)
        self._scheduler = SchedulerJob()
        base_sensor_operator.sleep = self.clock.sleep

    def register(self, bag, dag):
        dag.sync_to_db()

    def schedule(self, dag):
        """Ask the scheduler to create one run after another."""
        while run := self._scheduler.create_dag_run(dag):
            date = run.execution_date
            with transaction() as session:
                session.query(DagRun).update({"_state": "success"}, synchronize_session=False)
            yield _slot(dag, date)

    def find_slot(self, dag, date):
        dates = dag.get_run_dates(dag.start_date, date)
        if not dates or dates[-1].timestamp() != date.timestamp():
            raise ValueError(f"{date} is not the execution date of a scheduled run")
        return _slot(dag, date)

    def create_run(self, dag, slot, conf):
        dag.create_dagrun(
            run_id=DagRun.ID_PREFIX + iso(slot[0]),
            execution_date=slot[0],
            start_date=timezone.utcnow(),
            state="running",
            external_trigger=False,
            conf=conf,
        )

    def scheduler_pass(self, dag):
        """The steps of `SchedulerJob.process_file`."""
        with transaction() as session:
            run = session.query(DagRun).one()
            run.dag = dag
            ready = [(ti.task, ti.execution_date) for ti in run.update_state(session=session)]
            state = run.state
            for task, date in ready:
                ti = TaskInstance(task, date)
                ti.refresh_from_db(session=session)
                context = DepContext(deps=SCHEDULED_DEPS, ignore_task_deps=True)
                if ti.are_dependencies_met(context, session=session):
                    is_empty = isinstance(task, DummyOperator) and not task.on_success_callback
                    ti.state = "success" if is_empty else "scheduled"
                    session.merge(ti)
            return state

    def execute(self, dag, ti):
        TaskInstance(dag.get_task(ti.task_id), ti.execution_date).run()

    def tries(self, ti):
        return ti._try_number

    def xcoms(self, session):
        return [(row, row.value) for row in session.query(XCom)]


def _slot(dag, date):
    end = dag.following_schedule(date) or date
    return date, date, end, end
