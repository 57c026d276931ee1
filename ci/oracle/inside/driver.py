"""Drives real Airflow through one scheduled run, in the steps that all versions share.

`dag.test()` makes a manual run, so it is not used. The run is created as the scheduler creates it, and a
small loop alternates Airflow's own `DagRun.update_state()` with its own task runner. Nothing that decides
a state is replaced. Only the clock is: waiting moves it forward.
"""

import contextlib
import os
from datetime import timedelta
from functools import partial
from unittest import mock

from airflow import models, settings
from airflow.models import dagrun
from airflow.models.connection import Connection
from airflow.models.variable import Variable
from sqlalchemy import event, inspect
from sqlalchemy import text as sql

from forms import iso, label, map_index, parse_time, plain, text

IDLE_SECONDS = 60  # how far the clock moves when nothing can run
MAX_PASSES = 600
SLOT_KEYS = ("logical_date", "data_interval_start", "data_interval_end", "run_after")
RUN_TABLES = (
    "xcom",
    "task_map",
    "task_reschedule",
    "task_fail",
    "rendered_task_instance_fields",
    "task_instance_history",
    "task_instance",
    "dag_run",
    "log",
    "variable",
    "connection",
)


@contextlib.contextmanager
def transaction():
    session = settings.Session()
    try:
        yield session
        session.commit()
    finally:
        session.close()


class PinnedChecks(set):
    """Stands in for the empty `DepContext.deps`, to which a task's own checks are added.

    Airflow makes them in the order of a set, which differs from one process to the next, and the last to set
    a state wins. With the order pinned an answer can be repeated, and both sides are seen.
    """

    ORDER = ("MappedTaskUpstreamDep", "TriggerRuleDep", "NotPreviouslySkippedDep")
    backwards = False

    def __or__(self, checks):
        rank = {name: n for n, name in enumerate(self.ORDER)}
        return sorted(checks, key=lambda check: rank.get(type(check).__name__, -1), reverse=self.backwards)


class Driver:
    """A version's subclass adds `register`, `schedule`, `create_run`, `execute` and `xcoms`."""

    def __init__(self, clock, task_instance_class):
        event.listen(settings.engine, "connect", lambda db, _: db.execute("PRAGMA synchronous=OFF"))
        self.clock = clock
        self.rendered = {}
        self.errors = {}
        self._tables = set(inspect(settings.engine).get_table_names())
        self._watch_rendering(task_instance_class)
        self._checks = PinnedChecks()
        dagrun.DepContext = partial(dagrun.DepContext, deps=self._checks)

    def run(self, job):
        """The order "waves" runs all that is ready; "first" and "last" run one task at a time."""
        self._reset(job)
        self._checks.backwards = job["order"] == "last"
        date = parse_time(job["date"])
        now = parse_time(job["now"]) if "now" in job else None
        self.clock.set(now or date)
        dag = self._load(job)
        slot = self.find_slot(dag, date)
        self.clock.set(now or slot[3] + timedelta(seconds=5))
        self.create_run(dag, slot, job.get("conf"))
        return self._result(dag, self._drive(dag, job["order"]))

    def calendar(self, job):
        self._reset(job)
        first, end = parse_time(job["from"]), parse_time(job["to"]) + timedelta(days=1)
        self.clock.set(end + timedelta(days=800))
        slots = []
        for slot in self.schedule(self._load(job)):
            if slot[0].timestamp() >= end.timestamp():
                break
            if slot[0].timestamp() >= first.timestamp():
                slots.append(dict(zip(SLOT_KEYS, map(iso, slot))))
        return slots

    def graphs(self, job):
        """The tasks of every DAG in the folder but sub-DAGs, and the files that do not load."""
        bag = self.bag(job["folder"], job["folder"])
        dags = [dag for dag in bag.dags.values() if not getattr(dag, "parent_dag", None)]
        return {
            "dags": {dag.dag_id: {task.task_id: _describe(task) for task in dag.tasks} for dag in dags},
            "broken": [os.path.basename(file) for file in bag.import_errors],
        }

    def bag(self, path, folder):
        return models.DagBag(path, include_examples=False, safe_mode=False)

    def find_slot(self, dag, date):
        for slot in self.schedule(dag):
            if slot[0].timestamp() == date.timestamp():
                return slot
            if slot[0].timestamp() > date.timestamp():
                break
        raise ValueError(f"{date} is not the logical date of a scheduled run")

    def scheduler_pass(self, dag):
        with transaction() as session:
            run = session.query(models.DagRun).one()
            run.dag = self.serialized
            ready, _ = run.update_state(session=session, execute_callbacks=False)
            run.schedule_tis(ready, session=session)
            return text(run.state)

    def tries(self, ti):
        return ti.try_number

    def _drive(self, dag, order):
        position = {task_id: n for n, task_id in enumerate(dag.task_dict)}
        before = None
        for _ in range(MAX_PASSES):
            state = self.scheduler_pass(dag)
            if state != "running":
                return state
            with transaction() as session:
                tis = session.query(models.TaskInstance).all()
                states = {label(ti): text(ti.state) for ti in tis}
                ready = [(ti.task_id, map_index(ti)) for ti in tis if ti.state == "scheduled"]
            settled, before = states == before, states
            ready.sort(key=lambda key: (position[key[0]], key[1]), reverse=order == "last")
            if settled and not ready:
                self.clock.sleep(IDLE_SECONDS)
            if order == "waves" or settled:
                for key in ready if order == "waves" else ready[:1]:
                    self._start(dag, *key)
        raise RuntimeError(f"the run does not end: {before} {self.errors}")

    def _start(self, dag, task_id, index):
        """Hand a scheduled instance to the task runner, unless something has skipped it meanwhile."""
        with transaction() as session:
            tis = session.query(models.TaskInstance).filter_by(task_id=task_id, state="scheduled")
            ti = next((ti for ti in tis if map_index(ti) == index), None)
            if ti is None:
                return
            ti.state = "queued"
        try:
            self.execute(dag, ti)
        except BaseException as error:  # the task runner raises again what the task raised
            self.errors[task_id] = f"{type(error).__name__}: {error}"

    def _result(self, dag, state):
        position = {task_id: n for n, task_id in enumerate(dag.task_dict)}
        with transaction() as session:
            tis = sorted(
                session.query(models.TaskInstance), key=lambda t: (position[t.task_id], map_index(t))
            )
            xcom = {}
            for row, value in self.xcoms(session):
                if row.key != "skipmixin_key":
                    xcom.setdefault(label(row), {})[row.key] = plain(value)
            return {
                "state": state,
                "tasks": {label(ti): text(ti.state) for ti in tis},
                "tries": {label(ti): self.tries(ti) for ti in tis},
                "xcom": xcom,
                "rendered": self.rendered,
                "errors": self.errors,
            }

    def _reset(self, job):
        settings.Session.remove()
        self.rendered, self.errors = {}, {}
        with transaction() as session:
            for table in RUN_TABLES:
                if table in self._tables:
                    session.execute(sql(f"DELETE FROM {table}"))
            for key, value in job.get("variables", {}).items():
                session.add(Variable(key=key, val=value))
            for conn_id, fields in job.get("connections", {}).items():
                session.add(Connection(conn_id=conn_id, **fields))

    def _load(self, job):
        # Airflow 3 has no API server to ask for variables while a file is parsed here.
        variables = {f"AIRFLOW_VAR_{key.upper()}": value for key, value in job.get("variables", {}).items()}
        with mock.patch.dict(os.environ, variables):
            bag = self.bag(os.path.join(job["folder"], "dag.py"), job["folder"])
        if bag.import_errors:
            raise ImportError(list(bag.import_errors.values()))
        dag = bag.dags[job["dag_id"]]
        dag.catchup = True
        self.register(bag, dag)
        return dag

    def _watch_rendering(self, task_instance_class):
        original = task_instance_class.render_templates

        def render_templates(ti, *args, **kwargs):
            result = original(ti, *args, **kwargs)
            self.rendered[label(ti)] = {f: plain(getattr(ti.task, f)) for f in ti.task.template_fields}
            return result

        task_instance_class.render_templates = render_templates


def _describe(task):
    return {
        "operator": task.task_type,
        "trigger_rule": text(task.trigger_rule),
        "downstream": sorted(task.downstream_task_ids),
    }
