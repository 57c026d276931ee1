"""`S3ToRedshiftOperator`, and as much of Redshift's COPY as it needs."""

from __future__ import annotations

import re
from contextlib import closing
from typing import Any

from dagcheck.fakes.objects import store
from dagcheck.fakes.sql.session import Session
from dagcheck.fakes.sql.table_data import TableData
from dagcheck.model.regex import regex
from dagcheck.providers.sql import loading
from dagcheck.providers.sql.hooks import sql_hook
from dagcheck.providers.sql.jobs import warehouse_job
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.exceptions import AirflowException

# The options of Redshift's COPY that are understood, or that do not change the rows.
COPY_OPTIONS = regex(
    r"""(?:format\s+(?:as\s+)?)?(?:(?P<csv>csv)|(?P<parquet>parquet)|json\s+(?:as\s+)?'(?P<json>auto)[\w ]*')
    |delimiter\s+(?:as\s+)?'(?P<delimiter>.|\\t)'|ignoreheader\s+(?:as\s+)?(?P<header>\d+)
    |gzip|emptyasnull|(?:compupdate|statupdate)\s+\w+|(?:region\s+'[\w-]+')|(?:date|time)format\s+(?:as\s+)?'auto'""",
    re.I | re.X,
)


class S3ToRedshift(BaseOperator):
    table: str
    schema: str | None
    s3_bucket: str
    s3_key: str
    redshift_conn_id: str
    copy_options: list[str] | None
    column_list: list[str] | None = None
    upsert_keys: list[str] | None = None
    method = "APPEND"

    def execute(self, context: Context) -> None:
        method = "REPLACE" if vars(self).get("truncate_table") else self.method
        if method not in ("APPEND", "REPLACE", "UPSERT"):
            raise AirflowException("Method not found! Available methods: ['APPEND', 'REPLACE', 'UPSERT']")
        hook = sql_hook(self.redshift_conn_id, None, "redshift")
        table = ".".join(filter(None, [self.schema, self.table]))
        with warehouse_job(self), closing(hook.get_conn()) as conn:
            if method == "REPLACE":
                conn.cursor().execute(f"DELETE FROM {table}")
            if method == "UPSERT":
                self._upsert(conn, table, self.upsert_keys or hook.get_table_primary_key(table))
            else:
                self._copy(conn.session, table)
            conn.commit()

    def _upsert(self, conn: Any, table: str, keys: list[str] | None) -> None:
        if not keys:
            raise AirflowException(f"No primary key on {table}. Please provide keys on 'upsert_keys'")
        match = " AND ".join(f"{self.table}.{key} = incoming.{key}" for key in keys)
        conn.cursor().execute(f"CREATE TEMP TABLE incoming (LIKE {table} INCLUDING DEFAULTS)")
        self._copy(conn.session, "incoming")
        conn.cursor().execute(f"DELETE FROM {table} USING incoming WHERE {match}")
        conn.cursor().execute(f"INSERT INTO {table} SELECT * FROM incoming")

    def _copy(self, session: Session, table: str) -> None:
        prefix, written = f"s3://{self.s3_bucket}/{self.s3_key}", " ".join(self.copy_options or [])
        statement = f"COPY {table} FROM '{prefix}' {written}".strip()
        options = {
            k: v for found in COPY_OPTIONS.finditer(written) for k, v in found.groupdict().items() if v
        }
        shape = session.shape(table)
        lacks_files = session.database.is_recording() and store().is_unknown(prefix)
        if shape is None or lacks_files or COPY_OPTIONS.sub("", written).strip():
            session.leave_out(statement, table, "these options of COPY")
            return
        if not (urls := store().under(prefix)):
            raise AirflowException(f"The specified S3 prefix '{self.s3_key}' does not exist")
        for url in urls:
            if "json" in options:
                data = loading.read_records(url, parquet=False)
                session.load(statement, table, _known_columns(data, shape.names))
            else:
                loading.load_by_position(session, statement, table, _rows(url, options), self.column_list)


def _rows(url: str, options: dict[str, str]) -> list[Any]:
    if "parquet" in options:
        return loading.read_records(url, parquet=True).rows
    delimiter = options.get("delimiter", "," if "csv" in options else "|").replace("\\t", "\t")
    rows = loading.read_delimited(loading.object_text(url), delimiter, csv="csv" in options)
    return rows[int(options.get("header", 0)) :]


def _known_columns(data: TableData, names: list[str]) -> TableData:
    kept = [index for index, name in enumerate(data.columns) if name in names]
    return TableData([data.columns[index] for index in kept], [[row[n] for n in kept] for row in data.rows])
