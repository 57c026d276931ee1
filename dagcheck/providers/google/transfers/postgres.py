"""`PostgresToGCSOperator`."""

from __future__ import annotations

import csv
import gzip
import io
import json
from contextlib import closing
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from dagcheck.fakes.objects import store
from dagcheck.providers.sql.hooks import sql_hook
from dagcheck.providers.sql.operators.queries import require_known
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.exceptions import NotModelled


class PostgresToGcs(BaseOperator):
    sql: str
    bucket: str
    filename: str
    postgres_conn_id: str
    parameters: Any
    export_format: str
    field_delimiter: str
    gzip: bool

    def execute(self, context: Context) -> dict[str, Any]:
        given, is_csv = vars(self), self.export_format.lower() == "csv"
        with closing(sql_hook(self.postgres_conn_id, None, "postgres").get_conn()) as conn:
            cursor = conn.cursor()
            cursor.execute(self.sql, self.parameters)
            names, rows = [column.name for column in cursor.description], require_known(cursor.fetchall())
        extras = ("schema_filename", "partition_columns", "exclude_columns", "null_marker", "stringify_dict")
        if self.export_format.lower() == "parquet" or any(map(given.get, extras)):
            raise NotModelled(f"{self.task_type} is faked for plain CSV and JSON only")
        text = self._written(names, [list(map(_for_bigquery, row)) for row in rows], is_csv=is_csv)
        files = []
        if rows or given.get("write_on_empty"):
            name, kind = self.filename.format(0), "text/csv" if is_csv else "application/json"
            data = gzip.compress(text.encode(), mtime=0) if self.gzip else text.encode()
            store().write(f"gs://{self.bucket}/{name}", data)
            files.append({"file_name": name, "file_mime_type": kind, "file_row_count": len(rows)})
        return {
            "bucket": self.bucket,
            "total_row_count": len(rows),
            "total_files": len(files),
            "files": files,
        }

    def _written(self, names: list[str], rows: list[list[Any]], *, is_csv: bool) -> str:
        if not is_csv:
            records = (dict(zip(names, row, strict=True)) for row in rows)
            return "".join(
                json.dumps(record, sort_keys=True, ensure_ascii=False) + "\n" for record in records
            )
        text = io.StringIO()
        csv.writer(text, delimiter=self.field_delimiter).writerows([names, *rows])
        return text.getvalue()


def _for_bigquery(cell: Any) -> Any:
    if isinstance(cell, datetime) and cell.tzinfo:
        return cell.timestamp()
    if isinstance(cell, time):
        return str(timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second))
    if isinstance(cell, date):
        return cell.isoformat()
    return float(cell) if isinstance(cell, Decimal) else cell
