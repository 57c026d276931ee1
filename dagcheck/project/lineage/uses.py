"""`uses`: which DAGs and tasks use a connection, variable, pool, asset, table, bucket or file."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from dagcheck.model.dag import Dag, Task
from dagcheck.model.jobs import Check
from dagcheck.model.loaded import CheckedFile, LoadedFile
from dagcheck.model.location import Location
from dagcheck.model.observation import Observation, Observed
from dagcheck.model.regex import regex
from dagcheck.model.run import How, TaskResult
from dagcheck.model.spelling import nearest
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.project.lineage.blind_spots import BlindSpot, unseen_definitions
from dagcheck.project.names import listing, relative
from dagcheck.project.workspace import Workspace
from dagcheck.rules.analysis.values import texts_in


class Kind(StrEnum):
    CONNECTION = "connection"
    VARIABLE = "variable"
    POOL = "pool"
    ASSET = "asset"
    TABLE = "table"
    BUCKET = "bucket"
    FILE = "file"


Mention = tuple[Kind, str, str]  # the kind, the name, and what is done with it

LOOKUPS = {Observed.VARIABLE: Kind.VARIABLE, Observed.CONNECTION: Kind.CONNECTION}
# What an operator's argument holds, by its name.
ARGUMENTS = {
    Kind.CONNECTION: regex(r"(\w+_)?conn_id"),
    Kind.POOL: regex(r"pool"),
    Kind.TABLE: regex(r"(\w+_)?tables?(_name|_id)?"),
    Kind.BUCKET: regex(r"(\w+_)?bucket(_name)?"),
    Kind.FILE: regex(r"(\w+_)?(file_?path|file_?name|objects?|object_name)|(bucket|s3)_key"),
}
SQL_ARGUMENTS = frozenset({"sql", "hql", "query", "configuration"})
TEMPLATE_LOOKUP = regex(r"""\b(var\.(?:value|json)|conn)(?:\.get\(\s*['"]([^'"]+)|\.(\w+)|\[['"]([^'"]+))""")
TEMPLATE = regex(r"\{[{%].*?[%}]\}", re.DOTALL)
# Comments, texts, and the phrases in which `from` or `update` is followed by no table.
NOT_SQL = regex(
    r"--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|\b(?:extract|substring|trim)\s*\(\w+\s+from\b"
    r"|\b(?:distinct\s+from|(?:do|for|key|on|then)\s+update)\b",
    re.DOTALL | re.IGNORECASE,
)
TABLE_NAME = r"""[\w$"`\[][\w.$"`\[\]-]*"""
TABLES = regex(
    r"\b(?:(?P<write>into|update|delete\s+from|truncate(?:\s+table)?|copy(?:\s+into)?|table|view)|from|join|using)"
    rf"\s+(?:if\s+(?:not\s+)?exists\s+)?(?P<names>{TABLE_NAME}(?:(?:\s+(?:as\s+)?\w+)?\s*,\s*{TABLE_NAME})*)",
    re.IGNORECASE,
)
URL = regex(r"\b(?:s3[an]?|gs|gcs|wasbs?|abfss?)://(?:[\w-]+@)?([^/\s'\"]+)[^\s'\";]*")
PATH = regex(r"(?<![\w:/.}-])(?:~|\.{1,2})?/[\w.-]+(?:/[\w.*-]+)*")
ASSET_URI = regex(r"\(uri=\W+([^']+)'")  # This is how an asset reads as text.


class Use(NamedTuple):
    kind: Kind
    name: str
    action: str  # such as "reads"
    location: Location
    dag_id: str | None
    task_id: str | None  # None for the DAG's schedule, or for code that runs while the file loads


@dataclass
class Uses:
    project: Workspace
    name: str
    uses: list[Use]
    blind_spots: list[BlindSpot]
    similar: list[str]  # names that are used, if this one is not

    def __iter__(self) -> Iterator[Use]:
        return iter(self.uses)

    def __len__(self) -> int:
        return len(self.uses)


def uses(project: Workspace, name: str) -> Uses:
    """Find the uses of a name, which may be a glob, in the DAGs' arguments and in their dry runs."""
    every: dict[object, Use] = {}
    blind_spots: list[BlindSpot] = []
    jobs = [Check(file, project.world) for file in project.selected_files]
    has_dags = False
    with project.progress("Checking", len(jobs)) as advance:
        for checked in project.pool.map(jobs):
            for use in _uses_in(checked):
                every.setdefault((use.kind, use.name, use.action, use.dag_id, use.task_id), use)
            blind_spots += [*unseen_definitions([checked.loaded]), *_unseen_code(checked)]
            has_dags |= bool(checked.loaded.dags or checked.loaded.failure)
            advance()
    if not has_dags:
        raise project.nothing_found()
    found = _without_repeats([use for use in every.values() if _matches(use, name)])
    similar = [] if found else nearest(name, {use.name for use in every.values()})
    return Uses(project, name, found, blind_spots, similar)


def _matches(use: Use, wanted: str) -> bool:
    """A table may be named with or without its schema, and a file by the end of its path or by a folder."""
    if use.kind is Kind.TABLE:
        name, wanted = use.name.lower(), wanted.lower()
        return fnmatchcase(name, wanted) or fnmatchcase(name, f"*.{wanted}") or wanted.endswith(f".{name}")
    if use.kind is Kind.FILE:
        patterns = (wanted, f"*/{wanted.removeprefix('./')}", f"{wanted.rstrip('/')}/*")
        return any(fnmatchcase(use.name, pattern) for pattern in patterns)
    return use.name == wanted or fnmatchcase(use.name, wanted)


def _without_repeats(found: list[Use]) -> list[Use]:
    """Drop the vague action "names" where it is known what the task does with a thing of that kind."""
    known = {(use.kind, use.dag_id, use.task_id) for use in found if use.action != "names"}
    kept = [use for use in found if use.action != "names" or (use.kind, use.dag_id, use.task_id) not in known]
    return sorted(
        kept, key=lambda use: (list(Kind).index(use.kind), use.name, use.dag_id or "", use.location)
    )


def _uses_by_file(loaded: LoadedFile) -> Iterator[Use]:
    """Yield what belongs to no one task. It counts for each DAG of the file."""
    dag_ids: list[str | None] = [dag.dag_id for dag in loaded.dags]
    for dag_id in dag_ids or [None]:
        for kind, name, location in _lookups(loaded.observations):
            yield Use(
                kind, name, "reads while the file loads", location or Location(loaded.file), dag_id, None
            )
        for mention, location in _files_read(loaded.observations, loaded.unknowns):
            yield Use(*mention, location or Location(loaded.file), dag_id, None)
        for file in filter(os.path.isfile, sorted(loaded.inputs.files - {loaded.file})):
            yield Use(Kind.FILE, relative(file), "reads", Location(loaded.file), dag_id, None)


def _uses_in(checked: CheckedFile) -> Iterator[Use]:
    loaded = checked.loaded
    yield from _uses_by_file(loaded)
    dags = {dag.dag_id: dag for dag in loaded.dags}
    for run in checked.dry_runs:
        for result in run.tasks:
            if task := dags[run.dag_id].tasks.get(result.task_id) if run.dag_id in dags else None:
                for mention, location in _done_by(result):
                    yield Use(*mention, location or task.location, run.dag_id, task.task_id)
    for dag in loaded.dags:
        for asset in dag.schedule.assets:
            yield Use(Kind.ASSET, asset, "is scheduled on", dag.location, dag.dag_id, None)
        for task in dag.tasks.values():
            yield from (Use(*mention, task.location, dag.dag_id, task.task_id) for mention in _named_by(task))


def _lookups(observations: Iterable[Observation]) -> Iterator[tuple[Kind, str, Location | None]]:
    return (
        (LOOKUPS[seen.kind], seen.subject, seen.location) for seen in observations if seen.kind in LOOKUPS
    )


def _files_read(
    observations: list[Observation], unknowns: list[Unknown]
) -> Iterator[tuple[Mention, Location | None]]:
    """Yield the files that were read, whether they exist or the world says nothing of them."""
    reads = [(seen.subject, seen.location) for seen in observations if seen.kind == Observed.FILE_READ]
    reads += [(each.name, each.location) for each in unknowns if each.kind is UnknownKind.FILE]
    return ((mention, location) for path, location in reads for mention in _at_path(path, "reads"))


def _done_by(result: TaskResult) -> Iterator[tuple[Mention, Location | None]]:
    for kind, name, location in _lookups(result.observations):
        yield (kind, name, "reads" if kind is Kind.VARIABLE else "uses"), location
    written = {effect.details.get("path") for effect in result.effects if effect.kind == "file"}
    of_others = [seen for seen in result.observations if seen.subject not in written]
    yield from _files_read(of_others, result.unknowns)
    for seen in result.observations:
        if seen.kind == Observed.ASSET_UPDATE:
            yield (Kind.ASSET, seen.subject, "updates"), None
    for effect in result.effects:
        details = effect.details
        if effect.kind == "variable":
            yield (Kind.VARIABLE, details["key"], "writes"), effect.location
        elif effect.kind == "file" and "path" in details:
            yield from ((mention, effect.location) for mention in _at_path(details["path"], "writes"))
        else:
            yield from ((mention, effect.location) for mention in _in_arguments(details))
    yield from ((mention, None) for mention in _in_arguments(result.rendered))


def _named_by(task: Task) -> Iterator[Mention]:
    yield from ((Kind.ASSET, asset, "updates") for asset in task.outlets)
    yield from ((Kind.ASSET, uri, "reads") for uri in ASSET_URI.findall(str(task.arguments.get("inlets"))))
    arguments = {**(task.attributes or {}), **task.arguments}
    given = {
        name: value for name, value in arguments.items() if not name.startswith(("doc", "inlets", "outlets"))
    }
    for template in (found for text in texts_in(given) for found in TEMPLATE.findall(text)):
        for owner, *spellings in TEMPLATE_LOOKUP.findall(template):
            name = "".join(spellings)
            yield (Kind.CONNECTION, name, "uses") if owner == "conn" else (Kind.VARIABLE, name, "reads")
    yield from (mention for mention in _in_arguments(given) if "{" not in mention[1])


def _in_arguments(arguments: Mapping[str, Any]) -> Iterator[Mention]:
    for name, value in arguments.items():
        for text in texts_in(value):
            if name in SQL_ARGUMENTS:
                yield from _tables_in(text)
            for kind, pattern in ARGUMENTS.items():
                if pattern.fullmatch(name):
                    yield kind, text, "uses" if kind in (Kind.CONNECTION, Kind.POOL) else "names"
            for path in (found[0] for pattern in (URL, PATH) for found in pattern.finditer(text)):
                yield from _at_path(path, "names")


def _tables_in(sql: str) -> Iterator[Mention]:
    """Find the names after the keywords that take a table. This works in any dialect, and in a template."""
    for found in TABLES.finditer(NOT_SQL.sub(" ", sql)):
        for listed in found["names"].split(","):
            name = re.sub(r'["`\[\]]', "", listed.split()[0])
            yield Kind.TABLE, name, "writes" if found["write"] else "reads"


def _at_path(path: str, action: str) -> Iterator[Mention]:
    yield Kind.FILE, path, action
    if url := URL.match(path):
        yield Kind.BUCKET, url[1], action


def _unseen_code(checked: CheckedFile) -> Iterator[BlindSpot]:
    runs = {run.dag_id: run for run in checked.dry_runs}
    for dag in checked.loaded.dags:
        ran = runs[dag.dag_id].tasks if dag.dag_id in runs else []
        if unseen := _tasks_not_run(dag, ran):
            reason = f"the dry run does not run all the code of {listing(map(repr, unseen), 3)}"
            yield BlindSpot(relative(dag.file), dag.dag_id, reason)


def _tasks_not_run(dag: Dag, results: list[TaskResult]) -> list[str]:
    finished = {result.task_id for result in results if result.how is How.RAN and not result.failure}
    return [task_id for task_id, task in dag.tasks.items() if task.runs_user_code and task_id not in finished]
