"""`BigQueryHook`."""

from __future__ import annotations

from contextlib import closing
from typing import Any

from dagcheck.fakes.sql import dialects
from dagcheck.fakes.sql.table_data import TableData
from dagcheck.model.unknown import UnknownKind
from dagcheck.providers.google import versions
from dagcheck.providers.google.clients.bigquery import Client, Job
from dagcheck.providers.google.hooks import bigquery_jobs
from dagcheck.providers.google.hooks.base import keywords_only
from dagcheck.providers.google.hooks.bigquery_jobs import Configuration
from dagcheck.providers.sql.hooks import DbApi
from dagcheck.standin.exceptions import AirflowException
from dagcheck.unknowns.placeholder import made_up_text

JOB_ID_ENDING = "__unknown_job_hash__"  # A real id ends in the wall clock's time and a random hash.


class BigQuery(DbApi):
    dagcheck_dialect = dialects.BIGQUERY

    def get_conn_id(self) -> Any:
        return vars(self).get("bigquery_conn_id") or vars(self).get("gcp_conn_id")

    def dagcheck_setting(self, name: str) -> Any:
        """Give an extra of the connection. It is None, and nothing is made up, if the world lacks it."""
        extra = self.connection_extra if self.dagcheck_database().connection else {}
        return extra.get(name) or extra.get(f"extra__google_cloud_platform__{name}")

    @property
    def project_id(self) -> Any:
        named = self.dagcheck_setting("project")
        return named or made_up_text(UnknownKind.CONNECTION, f"the project of {self.get_conn_id()}")

    def get_client(self, project_id: str | None = None, location: str | None = None) -> Client:
        return Client(
            lambda sql: self.insert_job(configuration={"query": {"query": sql}}), self.dagcheck_has_table
        )

    def get_records(self, sql: Any, parameters: Any = None) -> Any:
        is_given = vars(self).get("location", True) or self.dagcheck_setting("location")
        if not is_given and self.dagcheck_database().connection and versions.GET_RECORDS_NEEDS_A_LOCATION:
            raise AirflowException("Need to specify 'location' to use BigQueryHook.get_records()")
        return super().get_records(sql, parameters)

    def _run_command(self, cur: Any, sql_statement: str, parameters: Any) -> None:
        with bigquery_jobs.google_errors():
            super()._run_command(cur, sql_statement, parameters)

    def get_df(
        self, sql: str, parameters: Any = None, *args: Any, df_type: str = "pandas", **kwargs: Any
    ) -> Any:
        return super().get_df(sql, parameters, df_type=df_type)

    get_pandas_df = get_df

    @keywords_only
    def insert_job(
        self, configuration: Configuration, job_id: str | None = None, *args: Any, **kwargs: Any
    ) -> Job:
        with closing(self.get_conn()) as conn:
            return Job(job_id or f"airflow_{JOB_ID_ENDING}", bigquery_jobs.run(configuration, conn.session))

    @keywords_only
    def insert_all(
        self,
        project_id: str | None = None,
        dataset_id: str = "",
        table_id: str = "",
        rows: Any = (),
        **kwargs: Any,
    ) -> None:
        reference = {"projectId": project_id, "datasetId": dataset_id, "tableId": table_id}
        table = bigquery_jobs.table_name(reference)
        statement = f"INSERT INTO `{table}` (streamed rows)"
        with closing(self.get_conn()) as conn:
            if conn.session.shape(table) and all(isinstance(row, dict) for row in rows):
                conn.session.load(
                    statement, table, TableData.of_records([row.get("json", row) for row in rows])
                )
            else:
                conn.session.leave_out(statement, table, "rows that are not dicts")

    def insert_rows(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError

    @keywords_only
    def table_exists(self, project_id: str | None = None, dataset_id: str = "", table_id: str = "") -> bool:
        reference = {"projectId": project_id, "datasetId": dataset_id, "tableId": table_id}
        return self.dagcheck_has_table(bigquery_jobs.table_name(reference))

    def dagcheck_has_table(self, table: str) -> bool:
        """A table that the world may merely have left out is taken to exist, and marks the attempt."""
        with closing(self.get_conn()) as conn:
            return bool(conn.session.shape(table) or conn.session.database.missing_table(table))


class _TasksHook(BigQuery):
    conn_name_attr, default_conn_name = "gcp_conn_id", "google_cloud_default"


def bigquery_hook(task: object) -> BigQuery:
    """Give the hook of an operator or a sensor, whichever name it has for its connection."""
    return _TasksHook(vars(task).get("bigquery_conn_id") or vars(task).get("gcp_conn_id"))
