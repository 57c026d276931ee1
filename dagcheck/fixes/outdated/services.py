"""Code that reaches into Airflow's own services: its metadata database, and its settings."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from dagcheck.fixes.outdated.report import Consequence, Outdated, outdated
from dagcheck.fixes.outdated.target import Target
from dagcheck.model.fix import Edit
from dagcheck.model.versions import REACHES_THE_DATABASE
from dagcheck.source import database
from dagcheck.source.body import argument, text_of
from dagcheck.source.module import Source

# Section and key of airflow.cfg -> the version that moved it, and its new section.
MOVED_SETTINGS = {
    ("kubernetes", "*"): ((2, 5), "kubernetes_executor"),
    **dict.fromkeys((("core", "sql_alchemy_conn"), ("core", "sql_alchemy_schema")), ((2, 3), "database")),
    **dict.fromkeys((("core", "base_log_folder"), ("core", "remote_base_log_folder")), ((2, 0), "logging")),
    ("webserver", "base_url"): ((3, 0), "api"),
}


def outdated_settings(target: Target, source: Source) -> Iterator[Outdated]:
    for call in source.all(ast.Call):
        section, key = argument(call, "section", 0), text_of(argument(call, "key", 1))
        old = text_of(section) or ""
        if not (
            section and (moved := MOVED_SETTINGS.get((old, key or "")) or MOVED_SETTINGS.get((old, "*")))
        ):
            continue
        since, new = moved
        if target.airflow >= since and ".conf.get" in target.code.path(source, call.func):
            message = f"the setting {key!r} is no longer in the section {old!r} of airflow.cfg"
            edits = partial(_in_section, target, source, section, new)
            yield outdated(source, section, Consequence.WARNS, None, message, f"read it from {new!r}", edits)


def _in_section(target: Target, source: Source, section: ast.expr, name: str) -> list[Edit]:
    return [target.code.editor(source).rename(section, name)]


def outdated_queries(target: Target, source: Source) -> Iterator[Outdated]:
    """Find the first query of the metadata database in each function, since tasks run only functions."""
    if REACHES_THE_DATABASE[target.airflow] or not source.uses(*database.CLUES):
        return
    if source.uses("AirflowPlugin", "hookimpl"):  # Its views and listeners run outside tasks.
        return
    for function in source.all(ast.FunctionDef):
        calls = (each for each in ast.walk(function) if isinstance(each, ast.Call))
        uses = (*function.decorator_list, *calls)
        if first := database.first_query(source, uses, partial(target.code.path, source)):
            message = f"{ast.unparse(first)} needs the metadata database, which Airflow 3 closes to tasks"
            yield outdated(source, first, Consequence.FAILS, "database-access", message, database.ADVICE)
