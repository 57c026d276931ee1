"""`dagcheck init`: the settings, and a world file that lists what the DAGs asked for."""

import json
import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from dagcheck.config.configuration import Configuration
from dagcheck.config.dag_folder import WORLD_FILES
from dagcheck.config.documents import read_text, write_file
from dagcheck.config.samples import NAMES, Export, find_exports
from dagcheck.config.settings import parse_toml, settings_table
from dagcheck.model.unknown import Unknown, UnknownKind


class Section(NamedTuple):
    key: str
    entry: str  # with `{name}` in quotes where YAML needs them


SECTIONS = {
    UnknownKind.VARIABLE: Section("variables", '{name}: ""'),
    UnknownKind.CONNECTION: Section("connections", "{name}: {{conn_type: generic}}"),
    UnknownKind.ENV: Section("env", '{name}: ""'),
    UnknownKind.FILE: Section("files", '{name}: {{text: ""}}'),
    UnknownKind.HTTP: Section("http", "- {{url: {name}, json: {{}}}}"),
}
FOLDER_ENTRY = "{name}: {{}}"
HEADER = """\
# The world outside the DAGs, as dagcheck's runs see it. Use test values, never real secrets.
# Below is what the DAGs asked for. Until you uncomment an entry and fill it in, dagcheck
# makes its value up, and reports no error that rests on it.

# With this line, what is not listed here does not exist, and fails as it would in Airflow.
# complete: [variables, connections]
"""


def initialise(configuration: Configuration, unknowns: Iterable[Unknown]) -> list[str]:
    """Say, in a line for each file, what was written and what was left alone."""
    return [_write_settings(configuration), _write_world(configuration, unknowns)]


def _write_settings(configuration: Configuration) -> str:
    file = configuration.root / "pyproject.toml"
    if settings_table(file):
        return f"left {_shown(file)} alone: it has [tool.dagcheck] already"
    existing = read_text(file) if file.exists() else ""
    gap = "\n" * (2 - min(2, len(existing) - len(existing.rstrip("\n")))) if existing else ""
    addition = gap + _settings_text(configuration)
    parse_toml(existing + addition, file)  # before anything is written
    old = file.read_bytes() if file.exists() else b""
    write_file(file, old + addition.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode())
    return f"added [tool.dagcheck] to {_shown(file)}" if existing else f"wrote {_shown(file)}"


def _settings_text(configuration: Configuration) -> str:
    """Write the settings. What dagcheck can find by itself is only a comment, so it cannot go stale."""
    dags = configuration.layout.dags
    folder = json.dumps(Path(os.path.relpath(dags.path, configuration.root)).as_posix(), ensure_ascii=False)
    is_guess = bool(dags.parts or dags.skip)
    is_pinned = configuration.is_pinned
    return (
        "[tool.dagcheck]\n"
        f"{'# ' * is_guess}dags = {folder}\n"
        f'{"# " * is_pinned}airflow = "{configuration.setup.airflow}"  # {configuration.version_source}\n'
    )


def _write_world(configuration: Configuration, unknowns: Iterable[Unknown]) -> str:
    if existing := configuration.layout.world_files():
        return f"left {_shown(existing[0])} alone: it exists already"
    file = configuration.root / WORLD_FILES[0]
    if os.path.lexists(file):
        return f"left {_shown(file)} alone: it exists already"
    write_file(file, ("\n".join(_world_lines(configuration, list(unknowns))) + "\n").encode())
    return f"wrote {_shown(file)}"


def _world_lines(configuration: Configuration, unknowns: list[Unknown]) -> Iterator[str]:
    root, levels = configuration.root, configuration.layout.levels
    exports = [export for kind in NAMES for export in reversed(find_exports(levels, kind)[0])]
    exports = [export for export in exports if export.world.variables or export.world.connections]
    shared = [export for export in exports if not _is_git_ignored(export.file)]
    given = {(UnknownKind.VARIABLE, name) for export in shared for name in export.world.variables}
    given |= {(UnknownKind.CONNECTION, name) for export in shared for name in export.world.connections}
    unknowns = [each for each in unknowns if (each.kind, each.name) not in given]
    yield HEADER
    if exports or (root / ".env").is_file():
        yield "# The project's own files. A later one overrides an earlier one.\ninclude:"
        for export in exports:
            entry = _include_entry(export, root)
            yield f"  - {entry}" if export in shared else f"  # - {entry}  # git ignores it, so CI lacks it"
        yield "  # - .env  # it may hold real secrets\n" if (root / ".env").is_file() else ""
    for kind, section in SECTIONS.items():
        yield f"{section.key}:"
        asked = sorted((each for each in unknowns if each.kind == kind), key=lambda each: _asker(each, root))
        first_askers = {_subject(each, root): each for each in reversed(asked)}
        for name, unknown in sorted(first_askers.items()):
            entry = FOLDER_ENTRY if kind is UnknownKind.FILE and name.endswith("/") else section.entry
            yield f"  # {entry.format(name=_scalar(name))}{_asker(unknown, root)}"
        yield ""


def _include_entry(export: Export, root: Path) -> str:
    path = _scalar(Path(os.path.relpath(export.file, root)).as_posix())
    return f"{export.kind}: {path}" if export.kind else path


def _is_git_ignored(file: Path) -> bool:
    try:
        asked = subprocess.run(
            ["git", "check-ignore", "-q", "--", file.name], cwd=file.parent, capture_output=True, check=False
        )
    except OSError:
        return False
    return asked.returncode == 0


def _subject(unknown: Unknown, root: Path) -> str:
    if unknown.kind == UnknownKind.HTTP:  # credentials and query strings may hold secrets
        return re.sub(r"^[A-Z]+ |(?<=://)[^/]*@|[?#].*", "", unknown.name) + "*"
    if unknown.kind == UnknownKind.FILE:
        # A search for keys that start alike is named `prefix...`. An entry for their folder settles it.
        return re.sub(r"[^/]*\.\.\.$", "", unknown.name).removeprefix(os.path.join(root, ""))
    return unknown.name


def _asker(unknown: Unknown, root: Path) -> str:
    if unknown.location is None:
        return ""
    file = Path(os.path.relpath(unknown.location.file, root)).as_posix()
    return f"  # {_scalar(file)}:{unknown.location.line}"


def _scalar(text: str) -> str:
    if re.fullmatch(r"[\w/][\w./-]*", text):
        return text
    escaped = (c if c.isprintable() else f"\\U{ord(c):08x}" for c in json.dumps(text, ensure_ascii=False))
    return "".join(escaped)


def _shown(file: Path) -> str:
    return os.path.relpath(file)
