"""Tells the project's own source files from libraries."""

from __future__ import annotations

import os
import sys
from functools import cache

from dagcheck.model.setup import Setup

DAGCHECK = os.path.dirname(os.path.dirname(__file__)) + os.sep
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


class UserCode:
    """The set of the user's files. A virtual environment inside the project is not part of it."""

    def __init__(self, folders: tuple[str, ...]) -> None:
        self._folders = tuple(os.path.join(folder, "") for folder in folders)
        self._verdicts: dict[str, bool] = {}

    @staticmethod
    def of(setup: Setup) -> UserCode:
        return _shared((setup.root, setup.dag_folder, *setup.pythonpath))

    def __contains__(self, file: str) -> bool:
        if file not in self._verdicts:
            inside = [file.removeprefix(folder) for folder in self._folders if file.startswith(folder)]
            self._verdicts[file] = bool(inside) and not _is_library(file, min(inside, key=len))
        return self._verdicts[file]


_shared = cache(UserCode)


def candidates(folder: str, module: str) -> tuple[str, str, str]:
    """Give the paths that the module could have in that folder: as a package, a file or a namespace."""
    stem = os.path.join(folder, module.rpartition(".")[2])
    return os.path.join(stem, "__init__.py"), f"{stem}.py", stem


def _is_library(file: str, within_project: str) -> bool:
    installed = not {"site-packages", "dist-packages"}.isdisjoint(within_project.split(os.sep))
    is_pythons = file.startswith(STANDARD_LIBRARY) and "site-packages" not in file
    return installed or is_pythons or file.startswith((DAGCHECK, os.path.join(sys.prefix, "bin", "")))
