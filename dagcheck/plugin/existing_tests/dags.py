"""What DAGs and operators gain where there is a metadata database."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from dagcheck.fakes import secrets
from dagcheck.plugin.existing_tests import versions
from dagcheck.plugin.existing_tests.dag_bag import DagBag, check_cycle
from dagcheck.plugin.existing_tests.instances import TaskInstance
from dagcheck.plugin.existing_tests.runs import DagRun, find_run, stored_runs
from dagcheck.plugin.existing_tests.sandbox import exact_sandbox, refuse
from dagcheck.sandbox import current
from dagcheck.schedule.versions import HAS_TIMETABLES
from dagcheck.standin.definition.dag import DAG
from dagcheck.standin.definition.operator import BaseOperator
from dagcheck.standin.definition.params import ParamsDict
from dagcheck.standin.definition.sentinel import NOTSET
from dagcheck.standin.exceptions import AirflowException
from dagcheck.standin.runtime.states import airflow_state
from dagcheck.standin.timing.timezone import convert_to_utc, utcnow

RUN_TYPES = ("scheduled", "backfill", "dataset_triggered", "asset_triggered")
TEST_OPTIONS = (
    "run_conf",
    "conn_file_path",
    "variable_file_path",
    "use_executor",
    "mark_success_pattern",
    "session",
)


class StoredDag(DAG):
    def test(self, *positional: Any, **named: Any) -> DagRun | None:
        airflow = current().airflow
        date_name = versions.RUN_DATE[airflow]
        accepted = [*versions.TEST_DATES[airflow], *TEST_OPTIONS]
        given = dict(zip(accepted, positional, strict=False)) | named
        for name in sorted(given.keys() - set(accepted)):
            raise TypeError(f"DAG.test() got an unexpected keyword argument {name!r}")
        if given.get("use_executor"):
            refuse("has no executor", "Leave out use_executor")
        self.validate()
        if versions.TEST_NEEDS_A_DAG_FILE[airflow] and not _is_in_dag_folder(self):
            raise AirflowException(
                f"Cannot create DagRun for DAG {self.dag_id} because the dag is not serialized"
            )
        date = given.get(date_name, NOTSET)
        date = utcnow() if date is NOTSET or (date is None and date_name == "execution_date") else date
        date, run_after = convert_to_utc(date), convert_to_utc(given.get("run_after") or utcnow())
        if earlier := find_run(self.dag_id, date=date):
            earlier.dagcheck_delete()
        run = _create_run(
            self,
            date,
            run_id=DagRun.generate_run_id("manual", date or run_after),
            conf=given.get("run_conf"),
            data_interval=date and self.timetable.infer_manual_data_interval(run_after=date),
            **({"run_after": run_after} if "run_after" in accepted else {}),
        )
        with _secrets_from(given.get("conn_file_path"), given.get("variable_file_path")):
            run.dagcheck_play(given.get("mark_success_pattern"))
        return run if versions.TEST_RETURNS_THE_RUN[airflow] else None

    def create_dagrun(self, *positional: Any, session: Any = None, **named: Any) -> DagRun:
        given = dict(zip(versions.CREATE_DAGRUN[current().airflow], positional, strict=False)) | named
        if "state" not in given:
            raise TypeError("DAG.create_dagrun() missing 1 required positional argument: 'state'")
        date = convert_to_utc(given.pop(versions.RUN_DATE[current().airflow], None))
        if not given.get("run_id"):
            if not (given.get("run_type") and date):
                raise AirflowException(
                    "Creating DagRun needs either `run_id` or both `run_type` and `execution_date`"
                )
            given["run_id"] = DagRun.generate_run_id(given["run_type"], date)
        if date and not given.get("data_interval") and HAS_TIMETABLES[current().airflow]:
            given["data_interval"] = (
                self.timetable.infer_manual_data_interval(run_after=date)
                if given.get("run_type") == "manual"
                else self.infer_automated_data_interval(date)
            )
        return _create_run(self, date or (None if "run_after" in given else utcnow()), **given)

    def run(self, start_date: Any = None, end_date: Any = None, *, conf: Any = None, **options: Any) -> None:
        """Run a backfill."""
        if "executor" in options and not versions.BACKFILL_TAKES_AN_EXECUTOR[current().airflow]:
            raise TypeError("DAG.run() got an unexpected keyword argument 'executor'")
        for info in self.iter_dagrun_infos_between(start_date, end_date or utcnow()):
            if earlier := find_run(self.dag_id, date=info.logical_date):
                earlier.dagcheck_delete()
            run_id = DagRun.generate_run_id("backfill", info.logical_date)
            run = _create_run(
                self, info.logical_date, run_id=run_id, conf=conf, data_interval=info.data_interval
            )
            run.dagcheck_play()
            if run.state != "success":
                raise AirflowException(f"Some task instances failed: {run.get_task_instances('failed')}")

    def clear(
        self, task_ids: Any = None, start_date: Any = None, end_date: Any = None, **options: Any
    ) -> int:
        instances = self.get_task_instances(start_date, end_date)
        return _clear([ti for ti in instances if task_ids is None or ti.task_id in task_ids], options)

    def get_task_instances(
        self, start_date: Any = None, end_date: Any = None, state: Any = None, session: Any = None
    ) -> list[TaskInstance]:
        own = (run for run in stored_runs() if run.dag_id == self.dag_id)
        runs = (run for run in own if _is_between(run, start_date, end_date))
        return [ti for run in runs for ti in run.get_task_instances(state)]

    def get_dagrun(
        self, execution_date: Any = None, run_id: Any = None, session: Any = None
    ) -> DagRun | None:
        return find_run(self.dag_id, run_id, execution_date)

    def get_last_dagrun(
        self, session: Any = None, include_externally_triggered: bool = False
    ) -> DagRun | None:
        runs = reversed(DagRun.find(self.dag_id))
        return next((run for run in runs if include_externally_triggered or not run.external_trigger), None)

    def sync_to_db(self, *args: Any, **options: Any) -> None:
        """Do nothing, since a run needs no stored DAG here."""

    def validate(self) -> None:
        self.dagcheck_validate_schedule()
        if isinstance(self.params, ParamsDict) and self.timetable.can_be_scheduled:
            self.params.validate()

    def check_cycle(self) -> None:
        check_cycle(self)

    def test_cycle(self) -> bool:
        check_cycle(self)
        return False

    def resolve_template_files(self) -> None:
        for task in self.tasks:
            task.resolve_template_files()

    def has_task_group(self, task_group_id: str) -> bool:
        return task_group_id in self.task_group_dict

    @property
    def subdags(self) -> list[DAG]:
        direct: list[Any] = [task.subdag for task in self.tasks if isinstance(task.subdag, DAG)]
        return [each for subdag in direct for each in (subdag, *subdag.subdags)]

    @property
    def dataset_triggers(self) -> Any:
        return getattr(self.timetable, "dataset_condition", [])

    @property
    def full_filepath(self) -> str:
        return self.fileloc

    @property
    def filepath(self) -> str:
        return self.fileloc.removeprefix(os.path.join(current().setup.dag_folder, ""))

    @property
    def has_on_success_callback(self) -> bool:
        return self.on_success_callback is not None

    @property
    def has_on_failure_callback(self) -> bool:
        return self.on_failure_callback is not None


class StoredOperator(BaseOperator):
    def run(self, start_date: Any = None, end_date: Any = None, **options: Any) -> None:
        first = convert_to_utc(start_date or self.start_date)
        last = convert_to_utc(end_date or self.end_date or utcnow())
        for date, interval in _runs_between(self.dag, first, last):
            if find_run(self.dag_id, date=date) is None and versions.INSTANCES_NEED_A_RUN[current().airflow]:
                run_id = DagRun.generate_run_id("manual", date)
                _new_run(self.dag, date, run_id=run_id, data_interval=interval).dagcheck_store()
            TaskInstance(self, execution_date=date).run(**options)

    def clear(self, start_date: Any = None, end_date: Any = None, **options: Any) -> int:
        task_ids = {self.task_id}
        for direction in ("upstream", "downstream"):
            if options.pop(direction, False):
                task_ids |= self.get_flat_relative_ids(direction == "upstream")
        return StoredDag.clear(self.dag, task_ids, start_date, end_date, **options)  # type: ignore[arg-type]

    def get_task_instances(
        self, start_date: Any = None, end_date: Any = None, session: Any = None
    ) -> list[Any]:
        dag: Any = self.dag
        return [ti for ti in dag.get_task_instances(start_date, end_date) if ti.task_id == self.task_id]


def _is_in_dag_folder(dag: DAG) -> bool:
    folder = os.path.join(os.path.realpath(current().setup.dag_folder), "")
    return os.path.realpath(dag.fileloc).startswith(folder) or dag.dag_id in DagBag().dags


def _runs_between(dag: DAG, first: datetime, last: datetime) -> list[tuple[Any, Any]]:
    if not HAS_TIMETABLES[current().airflow]:
        return [(date, None) for date in dag.date_range(first, end_date=last)]
    infos = list(dag.iter_dagrun_infos_between(first, last, align=False))
    # With no run of the schedule in the range, Airflow makes one that spans the range.
    return [(info.logical_date, info.data_interval) for info in infos] or [(first, (first, last))]


def _new_run(dag: DAG, date: datetime | None, **columns: Any) -> DagRun:
    run = DagRun()
    run.dagcheck_date = date
    interval = columns.pop("data_interval", None) or (None, None)
    run.data_interval_start, run.data_interval_end = map(convert_to_utc, interval)
    run_type = next((each for each in RUN_TYPES if columns["run_id"].startswith(f"{each}__")), "manual")
    usual = {"run_type": run_type, "start_date": utcnow(), "external_trigger": False}
    given = {name: value for name, value in columns.items() if value is not None}
    vars(run).update(usual | {"state": airflow_state("DagRunState", "running")} | given, dag_id=dag.dag_id)
    return run


def _create_run(dag: DAG, date: datetime | None, **columns: Any) -> DagRun:
    if isinstance(dag.params, ParamsDict):
        params = copy.deepcopy(dag.params)
        params.update(columns.get("conf") or {})
        params.validate()
    run = _new_run(dag, date, **columns)
    run.dagcheck_store()
    run.dag = dag
    run.verify_integrity()
    return run


def _is_between(run: DagRun, first: datetime | None, last: datetime | None) -> bool:
    date = run.dagcheck_date
    return date is None or bool((convert_to_utc(first) or date) <= date <= (convert_to_utc(last) or date))


def _clear(instances: list[TaskInstance], options: dict[str, Any]) -> int:
    if options.get("only_failed"):
        instances = [ti for ti in instances if ti.state in ("failed", "upstream_failed")]
    for ti in instances:
        ti.state = None
    return len(instances)


@contextmanager
def _secrets_from(connections: Any, variables: Any) -> Iterator[None]:
    """Lay the files that `dag.test()` was given over everything else, for the time of the run."""
    sandbox = exact_sandbox()
    files = {"connections": connections, "variables": variables}
    included = [{kind: os.path.abspath(file)} for kind, file in files.items() if file]
    world = sandbox.configuration.layered({"include": included}) if included else sandbox.configuration.world
    base, before = sandbox.configuration.world, sandbox.given_world
    changed = {key: value for key, value in world.variables.items() if base.variables.get(key) != value}
    earlier = {key: secrets.variable(key) for key in changed}
    sandbox.world = replace(before, connections=world.connections)
    for key, value in changed.items():
        secrets.set_variable(key, value)
    try:
        yield
    finally:
        sandbox.world = before
        for key, kept in earlier.items():
            secrets.set_variable(key, kept)
