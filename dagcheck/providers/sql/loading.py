"""What the bulk loads of the warehouses have in common."""

from __future__ import annotations

import gzip
import os
from collections.abc import Sequence

from dagcheck.fakes.files import scratch_folder
from dagcheck.fakes.objects import store
from dagcheck.fakes.sql.copying import Format
from dagcheck.fakes.sql.outcomes import Rejected, Unsupported
from dagcheck.fakes.sql.session import Session
from dagcheck.fakes.sql.table_data import Row, TableData
from dagcheck.fakes.sql.table_files import read_json_lines, read_parquet
from dagcheck.model.errors import UsageError
from dagcheck.standin.exceptions import NotModelled


def object_text(url: str) -> str:
    data = store().read(url)
    return (gzip.decompress(data) if url.endswith(".gz") else data).decode("utf-8-sig")


def read_delimited(text: str, delimiter: str, *, csv: bool = True, quote: str = '"') -> list[Row]:
    try:
        return Format(csv, delimiter, "" if csv else "\\N", quote).read(text)
    except (Rejected, Unsupported) as problem:
        raise NotModelled(f"dagcheck cannot load this file: {problem}") from None


def read_records(url: str, *, parquet: bool) -> TableData:
    """Read an object whose format names its columns: Parquet, or one JSON object a line."""
    try:
        if not parquet:
            return read_json_lines(object_text(url), url)
        path = os.path.join(scratch_folder(), "incoming.parquet")
        with open(path, "wb") as copy:
            copy.write(store().read(url))
        return read_parquet(path, url)
    except UsageError as problem:
        raise NotModelled(f"dagcheck cannot load {url}: {problem.message}") from None


def load_by_position(
    session: Session, statement: str, table: str, rows: list[Row], columns: Sequence[str] | None = None
) -> None:
    """Load rows whose cells are in the order of the columns, into a table that has to exist."""
    shape = session.shape(table)
    names = list(columns or (shape.names if shape else ()))
    if shape is None or any(len(row) != len(names) for row in rows):
        session.leave_out(statement, table, "the file does not fit the table's known columns")
    else:
        session.load(statement, table, TableData(names, rows))
