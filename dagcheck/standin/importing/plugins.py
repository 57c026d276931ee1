"""What the project's plugins add under `airflow`. They are loaded when a job first needs one."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

from dagcheck.model.observation import Observed
from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import Sandbox, active, current
from dagcheck.source.module import Source
from dagcheck.standin.excuses import excuse
from dagcheck.standin.importing.versions import PLUGIN_MODULES, PLUGIN_NAMES
from dagcheck.unknowns.blame import blame


class _Plugins:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._members: dict[str, object] | None = None

    def members(self) -> dict[str, object]:
        """Give what the plugins define, by dotted path."""
        if self._members is None:
            self._members = {}  # A plugin may import from one that was loaded before it.
            for file in _plugin_files(self._sandbox):
                self._load(file, self._members)
        return self._members

    def _load(self, file: str, members: dict[str, object]) -> None:
        """Run one plugin file, and keep only the unknowns that can affect the current load or attempt.

        A plugin that only adds pages to the web server cannot affect it. The placeholders of a missing
        package need no mark here, since they mark whichever code uses them.
        """
        marks = self._sandbox.journal.unknowns
        before = set(marks)
        plugins = _plugins(self._sandbox, file)
        published = [member for plugin in plugins for member in _published(self._sandbox, plugin)]
        members.update(published)
        # A plugin that failed may have failed because of the value that was made up.
        gives_nothing = bool(plugins) and not published
        for key in marks.keys() - before:
            if gives_nothing or (published and marks[key].kind is UnknownKind.PACKAGE):
                del marks[key]


def plugin_member(path: str) -> object | None:
    sandbox = active()
    if sandbox is None or path.split(".")[1] not in PLUGIN_MODULES[sandbox.airflow]:
        return None
    return sandbox.service(_Plugins).members().get(path)


def may_be_others_plugin(module: str, wanted: tuple[str, ...]) -> bool:
    """Whether an installed plugin may add the module, since none of the project's own has these names."""
    sandbox, parts = active(), module.split(".")
    if sandbox is None or len(parts) != 3 or parts[1] not in PLUGIN_NAMES[sandbox.airflow]:
        return False
    own = (Source.of(file).text for file in _plugin_files(sandbox))
    return not any(name in text for text in own for name in (parts[2], *wanted))


def plugin_macros(*, anew: bool = False) -> dict[str, object]:
    """Give what plugins add to `macros` in templates, by attribute name."""
    prefix = "airflow.macros."
    members = (_Plugins(current()) if anew else current().service(_Plugins)).members()
    return {path.removeprefix(prefix): value for path, value in members.items() if path.startswith(prefix)}


def _plugins(sandbox: Sandbox, file: str) -> list[Any]:
    base = import_module("airflow.plugins_manager").AirflowPlugin
    marks = sandbox.journal.unknowns
    before = set(marks)
    try:
        names = _run(file)
    except Exception as error:  # Airflow also carries on without a broken plugin.
        excuse(error)
        if not blame(error, [unknown for key, unknown in marks.items() if key not in before]).excused_by:
            sandbox.observe(Observed.BROKEN_PLUGIN, file, f"{type(error).__name__}: {error}")
        return []
    classes = (member for member in names.values() if isinstance(member, type))
    return [each for each in classes if issubclass(each, base) and getattr(each, "name", None)]


def _run(file: str) -> dict[str, Any]:
    module = ModuleType(re.sub(r"\W", "_", file))
    module.__file__ = file
    sys.modules[module.__name__] = module  # Dataclasses look for it there.
    SourceFileLoader(module.__name__, file).exec_module(module)
    return vars(module)


def _plugin_files(sandbox: Sandbox) -> list[str]:
    """Of several deployments' folders, only the file's own is on the path."""
    on_path = (folder for folder in sys.path if folder in sandbox.setup.pythonpath)
    own = (
        folder for folder in on_path if sandbox.setup.deployments and os.path.basename(folder) == "plugins"
    )
    top = next(own, sandbox.setup.plugins_folder)
    return sandbox.once_in_job(_files_with_plugins, top) if top else []


def _files_with_plugins(top: str) -> list[str]:
    """Airflow runs every file in the folder, but only those that name the base class can add anything."""
    found = []
    for folder, subfolders, names in os.walk(top):
        subfolders.sort()
        for file in (os.path.join(folder, name) for name in sorted(names) if name.endswith(".py")):
            with open(file, "rb") as source:
                if b"AirflowPlugin" in source.read():
                    found.append(file)
    return found


def _published(sandbox: Sandbox, plugin: Any) -> Iterator[tuple[str, object]]:
    for kind in PLUGIN_MODULES[sandbox.airflow]:
        if listed := {each.__name__: each for each in getattr(plugin, kind, ())}:
            module = ModuleType(f"airflow.{kind}.{plugin.name}".lower())
            vars(module).update(listed)
            yield module.__name__, module
            yield f"airflow.{kind}.{plugin.name}", module
            if kind in PLUGIN_NAMES[sandbox.airflow]:
                yield from ((f"airflow.{kind}.{name}", each) for name, each in listed.items())
