"""Operators that move rows between S3 and a database."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterable
from tempfile import NamedTemporaryFile
from typing import Any

from dagcheck.providers.amazon import versions
from dagcheck.providers.amazon.hooks.s3 import S3Hook
from dagcheck.providers.sql.hooks import sql_hook
from dagcheck.providers.sql.operators.queries import require_known
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.exceptions import NotModelled
from dagcheck.unknowns.placeholder import unknown_of


class S3ToSql(BaseOperator):
    s3_key: str
    s3_bucket: str
    table: str
    parser: Callable[[str], Iterable[Iterable[Any]]]
    column_list: list[str] | None
    commit_every: int
    sql_conn_id: str
    sql_hook_params: dict[str, Any] | None = None

    def execute(self, context: Context) -> None:
        hook = sql_hook(self.sql_conn_id, self.sql_hook_params)
        with NamedTemporaryFile() as copy:
            S3Hook().get_key(self.s3_key, self.s3_bucket).download_fileobj(copy)
            copy.flush()
            hook.insert_rows(self.table, self.parser(copy.name), self.column_list, self.commit_every)


class SqlToS3(BaseOperator):
    query: str
    s3_bucket: str
    s3_key: str
    sql_conn_id: str
    parameters: Any
    replace: bool
    sql_hook_params: dict[str, Any] | None = None

    def execute(self, context: Context) -> None:
        given = {name: value for name, value in vars(self).items() if not unknown_of(value)}
        if given.get("groupby_kwargs") or given.get("max_rows_per_file") or given.get("df_type") == "polars":
            raise NotModelled(f"{self.task_type} is faked for one pandas file only")
        hook = sql_hook(self.sql_conn_id, self.sql_hook_params)
        frame = require_known(hook.get_df(self.query, self.parameters, **(given.get("read_kwargs") or {})))
        for name, column in frame.items():  # NULLs have made floats of integers
            if column.dtype.kind == "f" and column.hasnans and (column.dropna() % 1 == 0).all():
                frame[name] = column.astype("Int64")
        kind = str(given.get("file_format", "csv")).lower().rpartition(".")[2]
        options = given.get("df_kwargs") or given.get("pd_kwargs") or {}
        getattr(frame, f"to_{kind}")(written := io.BytesIO(), **options)
        key = self.s3_key
        if versions.SQL_EXPORT_ADDS_A_SUFFIX:
            zipped = kind != "parquet" and options.get("compression") == "gzip"
            key = re.sub(r"\.(csv|json)(\.gz)?$|\.parquet$", "", key) + f".{kind}{'.gz' * zipped}"
        S3Hook().load_bytes(written.getvalue(), key, self.s3_bucket, self.replace)
