"""BigQuery's operators."""

from __future__ import annotations

import json
import re
from contextlib import closing
from typing import Any

from dagcheck.fakes.objects import store
from dagcheck.fakes.partial import unmodelled_once_used
from dagcheck.providers.google import versions
from dagcheck.providers.google.hooks import bigquery_jobs
from dagcheck.providers.google.hooks.bigquery import JOB_ID_ENDING, bigquery_hook
from dagcheck.providers.sql.jobs import warehouse_job
from dagcheck.providers.sql.operators import checks, table_checks
from dagcheck.providers.sql.operators.queries import require_known
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.definition.task_settings import as_list
from dagcheck.standin.exceptions import AirflowException, AirflowSkipException, NotModelled


class OnBigQuery(BaseOperator):
    def get_db_hook(self) -> Any:
        return bigquery_hook(self)

    def _options(self, **names: str) -> dict[str, Any]:
        """Give the operator's arguments under the names that a job's configuration has for them."""
        return {key: vars(self)[name] for key, name in names.items() if vars(self).get(name) is not None}

    def _table_name(self, project: str = "project_id") -> str:
        return bigquery_jobs.table_name(
            self._options(projectId=project, datasetId="dataset_id", tableId="table_id")
        )

    def _job_id(self) -> str:
        usual = re.sub(r"[:\-+.]", "_", f"airflow_{self.dag_id}_{self.task_id}")
        return f"{vars(self).get('job_id') or usual}_{JOB_ID_ENDING}"

    def _submit(self, configuration: bigquery_jobs.Configuration) -> None:
        with warehouse_job(self):
            self.get_db_hook().insert_job(configuration=configuration)

    def _run(self, statement: str) -> None:
        with warehouse_job(self):
            self.get_db_hook().run(statement)


class BigQueryCheck(OnBigQuery, checks.Check):
    pass


class BigQueryValueCheck(OnBigQuery, checks.ValueCheck):
    pass


class BigQueryIntervalCheck(OnBigQuery, checks.IntervalCheck):
    pass


class BigQueryColumnCheck(OnBigQuery, table_checks.ColumnCheck):
    pass


class BigQueryTableCheck(OnBigQuery, table_checks.TableCheck):
    pass


class InsertJob(OnBigQuery):
    configuration: Any

    def execute(self, context: Context) -> str:
        given, job_id = self.configuration, self._job_id()
        configuration = json.loads(given) if isinstance(given, str) else given
        project = vars(self).get("project_id") or self.get_db_hook().dagcheck_setting("project")
        if versions.JOB_PUSHES_ITS_PATH and any(kind in configuration for kind in bigquery_jobs.KINDS):
            path = f"{project}:{vars(self).get('location') or 'US'}:{job_id}"
            context["ti"].xcom_push(
                "job_id_path", path if project else unmodelled_once_used("the job's project")
            )
        self._submit(configuration)
        return job_id


class ExecuteQuery(OnBigQuery):
    sql: str | list[str]

    def execute(self, context: Context) -> str | list[str]:
        options = self._options(
            destinationTable="destination_dataset_table",
            writeDisposition="write_disposition",
            createDisposition="create_disposition",
            queryParameters="query_params",
        )
        sql = self.sql or vars(self).get("bql")
        for query in as_list(sql):
            self._submit({"query": {"query": query, **options}})
        jobs = [self._job_id()] * len(as_list(sql))
        context["ti"].xcom_push(key="job_id", value=jobs[0] if isinstance(sql, str) else jobs)
        return jobs[0] if isinstance(sql, str) else jobs


class GetData(OnBigQuery):
    selected_fields: str | None
    max_results: int

    def execute(self, context: Context) -> list[Any]:
        if not vars(self).get("table_id"):
            raise NotModelled("dagcheck keeps no results of earlier jobs")
        with bigquery_jobs.google_errors(), closing(self.get_db_hook().get_conn()) as conn:
            cursor = conn.cursor(dictionary=True)
            cursor.execute(
                f"SELECT * FROM `{self._table_name('table_project_id')}` LIMIT {int(self.max_results)}"
            )
            rows = require_known(cursor.fetchall())
        wanted = [name.strip().casefold() for name in (self.selected_fields or "").split(",") if name]
        rows = [
            {name: cell for name, cell in row.items() if name.casefold() in wanted or not wanted}
            for row in rows
        ]
        return rows if vars(self).get("as_dict") else [list(row.values()) for row in rows]


class CreateTable(OnBigQuery):
    def execute(self, context: Context) -> None:
        given = vars(self)
        resource = given.get("table_resource") or {}
        fields = given.get("schema_fields") or (resource.get("schema") or {}).get("fields")
        if given.get("gcs_schema_object"):
            fields = json.loads(store().read(given["gcs_schema_object"]))
        table = bigquery_jobs.table_name(resource.get("tableReference") or self._table_name())
        with warehouse_job(self), closing(self.get_db_hook().get_conn()) as conn:
            if conn.session.shape(table):
                _exists_already(self, f"Table {table}")
            if fields:
                bigquery_jobs.create_table(table, fields, conn.session, opening="CREATE TABLE IF NOT EXISTS")
            else:
                conn.session.leave_out(f"CREATE TABLE `{table}`", table, "these options", must_exist=False)


def _exists_already(task: BaseOperator, what: str) -> None:
    action = str(vars(task).get("if_exists")).lower().rpartition(".")[2]
    if action in ("fail", "skip"):
        raise (AirflowException if action == "fail" else AirflowSkipException)(f"{what} already exists.")


class CreateDataset(OnBigQuery):
    def execute(self, context: Context) -> None:
        reference = (vars(self).get("dataset_reference") or {}).get("datasetReference", {})
        dataset = vars(self).get("dataset_id") or reference.get("datasetId")
        self._run(f"CREATE SCHEMA IF NOT EXISTS `{dataset}`")


class DeleteTable(OnBigQuery):
    deletion_dataset_table: str
    ignore_if_missing: bool

    def execute(self, context: Context) -> None:
        table = bigquery_jobs.table_name(self.deletion_dataset_table)
        self._run(f"DROP TABLE {'IF EXISTS ' * self.ignore_if_missing}`{table}`")
