"""Runs BigQuery's query, load and extract jobs from their configuration."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from fnmatch import fnmatchcase
from typing import Any

from dagcheck.fakes.objects import store
from dagcheck.fakes.sql import errors
from dagcheck.fakes.sql.copying import Format
from dagcheck.fakes.sql.dialects import BIGQUERY
from dagcheck.fakes.sql.error_text import with_abridged_text
from dagcheck.fakes.sql.literals import AsIs, literal
from dagcheck.fakes.sql.outcomes import Result
from dagcheck.fakes.sql.session import Session
from dagcheck.fakes.sql.table_data import TableData
from dagcheck.providers.google.clients.errors import google_error
from dagcheck.providers.sql import loading
from dagcheck.providers.sql.operators.queries import require_known
from dagcheck.standin.exceptions import AirflowException, NotModelled
from dagcheck.unknowns.placeholder import unknown_of

Configuration = Mapping[str, Any]

KINDS = ("load", "copy", "extract", "query")
ERROR_BY_SQLSTATE = {"42P01": "NotFound", "3F000": "NotFound", "42P06": "Conflict", "42P07": "Conflict"}
TYPE_NAMES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL"}
FAKED_FORMATS = ("CSV", "NEWLINE_DELIMITED_JSON", "PARQUET")
# Options that change which rows a load gives.
UNFAKED_LOAD_OPTIONS = (
    "allowJaggedRows",
    "ignoreUnknownValues",
    "maxBadRecords",
    "nullMarker",
    "hivePartitioningOptions",
)


def table_name(reference: Configuration | str) -> str:
    if isinstance(reference, str):
        return reference.replace(":", ".")
    return ".".join(
        str(reference[part]) for part in ("projectId", "datasetId", "tableId") if reference.get(part)
    )


@contextmanager
def google_errors() -> Iterator[None]:
    """Raise the database's refusals as BigQuery's client does."""
    try:
        yield
    except errors.DatabaseError as error:
        refusal = google_error(ERROR_BY_SQLSTATE.get(error.sqlstate or "", "BadRequest"), str(error))
        raise with_abridged_text(refusal) from None


def run(configuration: Configuration, session: Session) -> Result:
    """Carry out a job, and give the rows that it finds."""
    kind = next((kind for kind in KINDS if kind in configuration), None)
    if kind is None:
        raise AirflowException(
            "Unknown job type. The configuration needs one of load, copy, extract or query"
        )
    job = _as_bigquery_reads(configuration[kind])
    with google_errors():
        if kind == "query":
            return _query(job, session)
        {"load": _load, "copy": _copy, "extract": _extract}[kind](job, session)
    return Result()


def _as_bigquery_reads(job: Configuration) -> Configuration:
    """A field that is None is left out, one URI stands for a list, and an enum may be in lower case."""
    if unknown_of(job):
        return job
    fields = {name: value for name, value in job.items() if value is not None}
    if "destinationUri" in fields:
        fields.setdefault("destinationUris", fields["destinationUri"])
    for name, value in fields.items():
        if isinstance(value, str) and name.endswith("Uris"):
            fields[name] = [value]
        elif isinstance(value, str) and name.endswith("Disposition") and not unknown_of(value):
            fields[name] = value.upper()
    return fields


def create_table(table: str, fields: list[Configuration], session: Session, *, opening: str) -> None:
    columns = ", ".join(f"`{field['name']}` {_column_type(field)}" for field in fields)
    session.execute(f"{opening} `{table}` ({columns})")


def _column_type(field: Configuration) -> str:
    kind, mode = str(field.get("type", "STRING")).upper(), str(field.get("mode", "")).upper()
    kind = TYPE_NAMES.get(kind, kind)
    return f"ARRAY<{kind}>" if mode == "REPEATED" else kind + " NOT NULL" * (mode == "REQUIRED")


def _query(job: Configuration, session: Session) -> Result:
    sql, parameters = str(job["query"]).strip().rstrip(";"), _parameters(job.get("queryParameters") or [])
    if not job.get("destinationTable"):
        return session.execute(sql, parameters)
    table = table_name(job["destinationTable"])
    if not _prepare(table, job, "WRITE_EMPTY", f"INSERT INTO `{table}` {sql}", session):
        return Result()
    if job.get("writeDisposition") == "WRITE_TRUNCATE":
        return session.execute(f"CREATE OR REPLACE TABLE `{table}` AS {sql}", parameters)
    if (shape := session.shape(table)) is None:
        return session.execute(f"CREATE TABLE IF NOT EXISTS `{table}` AS {sql}", parameters)
    names = ", ".join(f"`{name}`" for name in shape.names)  # BigQuery matches columns by name
    return session.execute(
        f"INSERT INTO `{table}` ({names}) SELECT {names} FROM ({sql}\n) AS result", parameters
    )


def _parameters(listed: list[Configuration]) -> dict[str, AsIs] | list[AsIs]:
    values = [AsIs(_typed(each["parameterValue"], each["parameterType"])) for each in listed]
    if all(each.get("name") for each in listed):
        return {each["name"]: value for each, value in zip(listed, values, strict=True)}
    return values


def _typed(value: Configuration, kind: Configuration) -> str:
    if kind["type"] == "ARRAY":
        return f"[{', '.join(_typed(item, kind['arrayType']) for item in value.get('arrayValues', ()))}]"
    if kind["type"] in ("STRUCT", "RANGE"):
        raise NotModelled(f"dagcheck does not fake a query parameter of the type {kind['type']}")
    return f"CAST({literal(value.get('value'), BIGQUERY)} AS {kind['type']})"


def _prepare(table: str, job: Configuration, usual: str, statement: str, session: Session) -> bool:
    """Apply the job's dispositions, and say whether it can go ahead. If not, it has been recorded."""
    whole, is_partition, _ = table.partition("$")
    shape = session.shape(whole)
    if is_partition or (shape is None and job.get("createDisposition") == "CREATE_NEVER"):
        session.leave_out(statement, whole, "writing to one partition")
        return False
    if job.get("writeDisposition") == "WRITE_TRUNCATE_DATA":
        session.leave_out(statement, whole, "WRITE_TRUNCATE_DATA", must_exist=False)
        return False
    must_be_empty = (job.get("writeDisposition") or usual) == "WRITE_EMPTY"
    if shape and must_be_empty and not session.link.is_empty(shape.name):
        raise google_error("Conflict", f"Already Exists: Table {table}")
    return True


def _load(job: Configuration, session: Session) -> None:
    table, fields = table_name(job["destinationTable"]), (job.get("schema") or {}).get("fields")
    statement = f"LOAD DATA INTO `{table}` FROM FILES (uris = {json.dumps(job['sourceUris'], default=str)})"
    kind = str(job.get("sourceFormat", "CSV")).upper()
    is_plain = kind in FAKED_FORMATS and not any(map(job.get, UNFAKED_LOAD_OPTIONS))
    if not is_plain or not session.database.is_known or _lacks_data(job, session):
        session.leave_out(statement, table.partition("$")[0], "these options of a load", must_exist=False)
    elif _prepare(table, job, "WRITE_APPEND", statement, session):
        shape = session.shape(table)
        names = [field["name"] for field in fields or ()] or (shape.names if shape else [])
        files = [_read(url, kind, job, names) for pattern in job["sourceUris"] for url in _matching(pattern)]
        truncates = job.get("writeDisposition") == "WRITE_TRUNCATE"
        if fields and (truncates or not shape):
            opening = "CREATE OR REPLACE TABLE" if truncates else "CREATE TABLE IF NOT EXISTS"
            create_table(table, fields, session, opening=opening)
        elif shape and truncates:
            session.execute(f"TRUNCATE TABLE `{table}`")
        for data in files:
            session.load(statement, table, data)


def _lacks_data(job: Configuration, session: Session) -> bool:
    """Whether the world gives neither the tables nor the files of a load, which can then only be recorded."""
    starts = (str(pattern).partition("*")[0] for pattern in job["sourceUris"])
    return session.database.is_recording() and any(map(store().is_unknown, starts))


def _copy(job: Configuration, session: Session) -> None:
    sources = job.get("sourceTables") or [job["sourceTable"]]
    sql = " UNION ALL ".join(f"SELECT * FROM `{table_name(source)}`" for source in sources)
    _query({**job, "query": sql}, session)


def _matching(pattern: str) -> list[str]:
    if "*" in pattern:
        urls = [url for url in store().under(pattern.partition("*")[0]) if fnmatchcase(url, pattern)]
    else:
        urls = [pattern] if store().find(pattern) else []
    if not urls:
        raise google_error("NotFound", f"Not found: Uris {pattern}")
    return urls


def _read(url: str, kind: str, job: Configuration, names: list[str]) -> TableData:
    if kind != "CSV":
        return loading.read_records(url, parquet=kind == "PARQUET")
    delimiter = str(job.get("fieldDelimiter") or ",").replace("\\t", "\t")
    rows = loading.read_delimited(loading.object_text(url), delimiter, quote=job.get("quote") or '"')
    skipped = job.get("skipLeadingRows")
    if skipped is None and job.get("autodetect") and not job.get("schema"):
        if any(re.search(r"^\d", cell or "0") for row in rows[:1] for cell in row) or not _has_numbers(rows):
            raise NotModelled(f"dagcheck cannot tell whether BigQuery finds a header in {url}")
        skipped = 1
    skipped = int(skipped or 0)
    names = names or [str(cell) for row in rows[:skipped][-1:] for cell in row]
    if any(len(row) != len(names) for row in rows[skipped:]):
        raise NotModelled(f"the columns of {url} are not those that are known of the table")
    return TableData(names, rows[skipped:])


def _has_numbers(rows: list[Any]) -> bool:
    return any(re.fullmatch(r"[-\d.: ]+", cell or "") for row in rows[1:2] for cell in row)


def _extract(job: Configuration, session: Session) -> None:
    if "sourceModel" in job:
        raise NotModelled("dagcheck does not fake BigQuery's models")
    result = session.execute(f"SELECT * FROM `{table_name(job['sourceTable'])}`")
    if session.skipped and session.database.is_recording():
        return
    rows, names = require_known(list(result.rows)), [column.name for column in result.columns or ()]
    if job.get("destinationFormat", "CSV").upper() != "CSV" or job.get("compression", "NONE") != "NONE":
        raise NotModelled("dagcheck fakes an extract only as plain CSV")
    form = Format(True, job.get("fieldDelimiter") or ",", "", header=job.get("printHeader", True))
    text = form.write(names, [list(map(_csv_cell, row)) for row in rows])
    store().write(job["destinationUris"][0].replace("*", "0" * 12), text.encode())


def _csv_cell(cell: object) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if type(cell) not in (int, float, bool, date):
        raise NotModelled(f"dagcheck does not know how BigQuery writes a {type(cell).__name__}")
    return str(cell).lower().removesuffix(".0")
