"""List the version tables that nobody has reviewed for a release of Airflow: `python -m ci.version_tables`.

A row of a `ByVersion` table holds for all later versions, so a new release would inherit every table
unseen. A table counts as reviewed for a release once it has a row for it, or is named in
`version_reviews.toml` as unchanged. The same goes for a dict of names that says when each came or went.
"""

from __future__ import annotations

import ast
import re
import sys
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ci.catalog.values import last_name
from dagcheck.model.versions import SUPPORTED, AirflowVersion

ROOT = Path(__file__).parents[1]
REVIEWS = Path(__file__).with_name("version_reviews.toml")
WRITTEN_FOR = AirflowVersion(3, 3)  # each table was first written from the source of the releases up to this


class Table(NamedTuple):
    name: str  # as in `standin.versions.CLASS_PATHS[TaskGroup]`
    rows: frozenset[str]


def tables(package: Path = ROOT / "dagcheck") -> Iterator[Table]:
    for file in sorted(package.rglob("*.py")):
        if re.search(rb'ByVersion|"\d\.\d+"', source := file.read_bytes()):
            module = ".".join(file.relative_to(package).with_suffix("").parts)
            yield from _tables_in(ast.parse(source), module)


def _tables_in(node: ast.AST, name: str) -> Iterator[Table]:
    match node:
        case ast.Call(callee, [rows]) if last_name(callee) == "ByVersion":
            keys = rows.keys if isinstance(rows, ast.Dict) else []
            yield Table(name, frozenset(str(key.value) for key in keys if isinstance(key, ast.Constant)))
        case ast.Assign([target, *_], value) | ast.AnnAssign(target, _, ast.expr() as value):
            yield from _tables_in(value, f"{name}.{last_name(target)}")
        case ast.Dict(_, values) if rows_named := frozenset(_versions_in_rows(values)):
            yield Table(name, rows_named)
        case ast.Dict(keys, values):
            for key, value in zip(keys, values, strict=True):
                label = key.value if isinstance(key, ast.Constant) else key and ast.unparse(key)
                yield from _tables_in(value, f"{name}[{label!s}]")
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _tables_in(child, name)


def _versions_in_rows(rows: list[ast.expr]) -> Iterator[str]:
    """Give the versions that rows such as `Key("2.2", removed="3.0")` name."""
    for row in rows:
        if isinstance(row, ast.Call) and last_name(row.func) != "ByVersion":
            for argument in (*row.args, *(keyword.value for keyword in row.keywords)):
                match argument:
                    case ast.Constant(str(text)) if re.fullmatch(r"\d\.\d+", text):
                        yield text


def unreviewed(
    versions: Iterable[AirflowVersion], unchanged: Mapping[str, list[str]]
) -> list[tuple[str, str]]:
    """Each version with the name of a table that still needs its review."""
    newer = [str(version) for version in versions if version > WRITTEN_FOR]
    return [
        (version, table.name)
        for version in newer
        for table in tables()
        if version not in table.rows and table.name not in unchanged.get(version, ())
    ]


def reviews() -> dict[str, list[str]]:
    return tomllib.loads(REVIEWS.read_text(encoding="utf-8"))


if __name__ == "__main__":
    waiting = unreviewed(SUPPORTED, reviews())
    for version, name in waiting:
        print(f"{version}: {name}")
    sys.exit(bool(waiting))
