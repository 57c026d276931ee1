"""Imports from a deployment path, such as `/opt/airflow/dags/lib`, find the mounted folder."""

from __future__ import annotations

import importlib.util
import os
import pkgutil
import sys
from functools import partial
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from types import ModuleType
from typing import Any

from dagcheck.fakes.files.host import Host, Zone
from dagcheck.fakes.files.state import overlay_in_force


def install(host: Host) -> None:
    sys.path_hooks.insert(0, partial(MountFinder, host))
    importlib.util.spec_from_file_location = _spec_from_file_location


class MountFinder:
    """Python keeps a finder for good, and mounts differ by run, so this one looks them up each time."""

    def __init__(self, host: Host, entry: str) -> None:
        is_a_script = entry.endswith(".py")  # `runpy` asks whether a script is a folder of modules.
        if is_a_script or not os.path.isabs(entry) or host.zone(os.path.normpath(entry)) is not Zone.HIDDEN:
            raise ImportError(entry)  # leaves it to the usual finders
        self._host = host
        self._entry = entry

    def find_spec(self, name: str, target: ModuleType | None = None) -> ModuleSpec | None:
        files = overlay_in_force()
        folder = files.tree.canonical(self._entry) if files else None
        if files and folder and self._host.zone(folder) is Zone.HIDDEN:
            folder = guess.real if (guess := files.tree.guess_in_project(self._entry)) else None
        if folder is None:
            return None
        finder = pkgutil.get_importer(folder)
        return finder.find_spec(name, target) if finder else None


def _spec_from_file_location(name: str, location: Any = None, **options: Any) -> ModuleSpec | None:
    if location is not None and (files := overlay_in_force()):
        path = files.tree.canonical(os.fsdecode(location))
        node = files.tree.find(path)
        location = node.real if node else path
    return spec_from_file_location(name, location, **options)
