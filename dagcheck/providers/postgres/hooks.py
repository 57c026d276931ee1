"""`PostgresHook`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

from dagcheck.fakes.sql import dbapi, dialects
from dagcheck.fakes.sql.literals import Json
from dagcheck.providers.postgres import versions
from dagcheck.providers.sql.hooks import ServerDatabase
from dagcheck.sandbox import current


class Postgres(ServerDatabase):
    dagcheck_dialect, dagcheck_scheme = dialects.POSTGRES, "postgresql"

    def get_conn(self) -> Any:
        kind = dbapi.postgres_connection_class()
        self.conn = kind(self.dagcheck_database(), cursor_factory=self._cursor_class())
        return self.conn

    def copy_expert(self, sql: str, filename: str) -> None:
        """As in Airflow, a file that is missing counts as empty."""
        mode = "r" if "stdin" in sql.lower() and os.path.isfile(filename) else "w+"
        with open(filename, mode, encoding="utf-8") as file, closing(self.get_conn()) as conn:
            conn.cursor().copy_expert(sql, file)
            conn.commit()

    def bulk_load(self, table: str, tmp_file: str) -> None:
        self.copy_expert(f"COPY {table} FROM STDIN", tmp_file)

    def bulk_dump(self, table: str, tmp_file: str) -> None:
        self.copy_expert(f"COPY {table} TO STDOUT", tmp_file)

    def upsert_rows(
        self,
        table: str,
        rows: Iterable[Iterable[Any]],
        target_fields: list[str],
        conflict_fields: list[str],
        update_fields: list[str] | None = None,
        commit_every: int = 1000,
        **kwargs: Any,
    ) -> None:
        upsert = {"replace_index": conflict_fields, "replace_target": update_fields}
        self.insert_rows(table, rows, target_fields, commit_every, True, **upsert, **kwargs)

    def _serialize_cell(self, cell: Any, conn: Any = None) -> Any:
        is_json = isinstance(cell, dict | list) and versions.POSTGRES_INSERTS_JSON[current().airflow]
        return Json(cell) if is_json else cell

    def _generate_insert_sql(
        self,
        table: str,
        values: Sequence[Any],
        target_fields: Sequence[str] | None,
        replace: bool,
        **kwargs: Any,
    ) -> str:
        sql = super()._generate_insert_sql(table, values, target_fields, False)
        if not replace:
            return sql
        if not target_fields:
            raise ValueError("PostgreSQL ON CONFLICT upsert syntax requires column names")
        key = kwargs.get("replace_index") or self.get_table_primary_key(table)
        if not key:
            raise ValueError("PostgreSQL ON CONFLICT upsert syntax requires an unique index")
        key = [key] if isinstance(key, str) else list(map(str, key))
        updated = kwargs.get("replace_target")
        updated = [field for field in target_fields if field not in key] if updated is None else updated
        changes = ", ".join(f"{field} = excluded.{field}" for field in updated)
        return f"{sql} ON CONFLICT ({', '.join(key)}) DO {f'UPDATE SET {changes}' if changes else 'NOTHING'}"
