"""The files of the project's that a script leads to. No run reads them, since a command is only recorded."""

import ast
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from dagcheck.config.airflow_cfg import local_paths
from dagcheck.model.fingerprint import Fingerprint
from dagcheck.model.regex import regex
from dagcheck.model.setup import Setup
from dagcheck.project.diff.unread_files import MODULE
from dagcheck.source.module import Source

FILE_NAME = regex(r"(?<![\w./-])[\w./-]{1,200}\.[A-Za-z]\w{0,6}(?![\w/-])")
FOLDER_ENTERED = regex(r"\bcd [\"']?([\w./-]{1,200})")
SCRIPTS = (".py", ".sh", ".bash")


class Scripts:
    def __init__(self, setup: Setup) -> None:
        self._folders = list(map(Path, dict.fromkeys([setup.root, setup.dag_folder, *setup.pythonpath])))
        self._used_by = cache(self._read)

    def reached_from(self, values: Iterable[Fingerprint]) -> set[str]:
        """Give what the scripts that these arguments name import or name in turn, however indirectly."""
        command = str([each.value for each in values]).replace("\\n", " ")
        pending = [file for file in self._named_in(command, self._folders) if file.suffix in SCRIPTS]
        found: set[Path] = set()
        while pending:
            new = self._used_by(pending.pop()) - found
            found |= new
            pending += (file for file in new if file.suffix in SCRIPTS)
        return set(map(str, found))

    def _read(self, script: Path) -> set[Path]:
        source, folders = Source.of(str(script)), [script.parent, *self._folders]
        if script.suffix != ".py":
            return set(self._named_in(source.text, folders))
        imported = [alias.name for node in source.all(ast.Import) for alias in node.names]
        modules = _modules([*imported, *source.imports.values()], folders)
        return {*modules, *self._named_in(" ".join(source.strings), folders)}

    def _named_in(self, text: str, folders: list[Path]) -> Iterator[Path]:
        entered = (_local(path, folders) for path in FOLDER_ENTERED.findall(text))
        folders = [*filter(None, entered), *folders]
        yield from filter(None, (_local(path, folders) for path in set(FILE_NAME.findall(text))))
        yield from _modules(MODULE.findall(text), folders)


def _modules(names: Iterable[str], folders: list[Path]) -> Iterator[Path]:
    """Yield the file of each of these dotted names, and those of the packages above it."""
    parts = (name.split(".") for name in names)
    stems = {"/".join(each[:end]) for each in parts for end in range(1, len(each) + 1)}
    files = [name for stem in stems for name in (f"{stem}.py", f"{stem}/__init__.py")]
    return filter(os.path.isfile, (folder / name for folder in folders for name in files))


def _local(deployed: str, folders: list[Path]) -> Path | None:
    return next(filter(os.path.exists, local_paths(deployed, *folders)), None)
