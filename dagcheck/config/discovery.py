"""The files of a DAG folder that Airflow would load, and those that it would pass over."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from dagcheck.config.airflow_cfg import Config, is_switched_off
from dagcheck.config.ignore import IgnoreSyntax, exclusions
from dagcheck.config.layout import Layout
from dagcheck.config.versions import GLOB_MARKS_FOLDERS, IGNORE_SEES_WHOLE_PATH, IGNORE_SYNTAXES, SAFE_MODE
from dagcheck.config.walk import read_source, walk
from dagcheck.model.errors import UsageError
from dagcheck.model.versions import AirflowVersion

MAX_MEMBER_BYTES = 16 * 2**20  # of a zipped file, what safe mode looks at


class Discovery(NamedTuple):
    dag_files: list[str]
    passed_over: list[str]
    damaged_archives: list[str]
    imports_root: bool  # whether the repository imports itself by its folder's name


def discover(layout: Layout, airflow: AirflowVersion, config: Config) -> Discovery:
    loads_all = is_switched_off(config, "core", "dag_discovery_safe_mode") or has_own_safe_mode(config)
    own_name = os.fsencode(layout.root.name)
    own_import = re.compile(rb"^\s*(?:from|import) %b[.\s]" % re.escape(own_name), re.MULTILINE)
    dag_files: list[str] = []
    passed_over: list[str] = []
    damaged: list[str] = []
    imports_root = False
    for file, source in sources(layout, airflow, config):
        if file.endswith(".zip"):
            damaged.append(file)
            continue
        (dag_files if loads_all or SAFE_MODE[airflow](source) else passed_over).append(file)
        imports_root = imports_root or (b" " + own_name in source and bool(own_import.search(source)))
    return Discovery(sorted(dag_files), sorted(passed_over), damaged, imports_root and own_name != b"airflow")


def has_own_safe_mode(config: Config) -> bool:
    """A team's own test for DAG files is code, which only a worker may run. So every file is loaded."""
    return not config.get("core", {}).get("might_contain_dag_callable", "airflow.").startswith("airflow.")


def sources(layout: Layout, airflow: AirflowVersion, config: Config) -> Iterator[tuple[str, bytes]]:
    skip = [*layout.dags.skip, *exclusions(layout.settings.exclude, layout.root)]
    syntax = ignore_syntax(airflow, config)
    for folder in layout.dags.folders:
        for file in walk(folder, skip, syntax):
            if file.endswith(".py"):
                yield file, read_source(file)
            elif file.endswith(".zip"):
                yield from _zipped(file)


def ignore_syntax(airflow: AirflowVersion, config: Config) -> IgnoreSyntax:
    known = IGNORE_SYNTAXES[airflow]
    name = config.get("core", {}).get("dag_ignore_file_syntax") or known[0]
    if name not in ("regexp", "glob"):
        raise UsageError(f"unknown dag_ignore_file_syntax {name!r}", hint="use regexp or glob")
    return IgnoreSyntax(
        name if name in known else known[0], IGNORE_SEES_WHOLE_PATH[airflow], GLOB_MARKS_FOLDERS[airflow]
    )


def _zipped(archive: str) -> Iterator[tuple[str, bytes]]:
    """Airflow looks only at an archive's top level. For a damaged archive, this yields its own path."""
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(archive) as opened:
            for name in opened.namelist():
                if name.endswith(".py") and "/" not in name:
                    with opened.open(name) as member:
                        yield os.path.join(archive, name), member.read(MAX_MEMBER_BYTES)
    except (zipfile.BadZipFile, zlib.error, OSError, RuntimeError):
        yield archive, b""
