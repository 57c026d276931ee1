"""Placeholders for the third-party packages that the project imports and dagcheck's environment lacks."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any

from dagcheck.model.cause import Cause
from dagcheck.model.observation import Observed
from dagcheck.model.unknown import missing_package
from dagcheck.sandbox import Sandbox, active, current
from dagcheck.standin.exceptions import mistake
from dagcheck.standin.importing import frames
from dagcheck.standin.importing.local_modules import (
    WELL_KNOWN,
    checkout_folders,
    is_git_ignored,
    lacks_code,
    misspelt_in,
    why_not_third_party,
)
from dagcheck.standin.importing.members import Member
from dagcheck.standin.importing.namesakes import is_bare, is_kept_elsewhere, is_namespace, is_projects
from dagcheck.standin.importing.optional_imports import OnImportError, on_import_error
from dagcheck.unknowns.placeholder import shapes, used

# User code asks these modules to import for it.
IMPORT_HELPERS = ("importlib", "pkgutil", "runpy")


class PlaceholderFinder:
    """This finder comes last, so it is asked only when nothing else has the module."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        sandbox, importer = active(), frames.importing_frame()
        if sandbox and path is None and _imports_for_the_user(sandbox, importer):
            used(missing_package(name))  # The deployment may give another answer.
        if sandbox is None or importer.f_code.co_filename not in sandbox.user_code:
            return None  # Libraries test for optional packages, and must find them absent.
        if folders := checkout_folders(sandbox, name):
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = folders
            return spec
        if frames.is_asked_by_dagcheck() or not _may_be_missing_package(sandbox, name, importer):
            return None
        if frames.is_asked_by_compiled_code(importer):  # It can do nothing with a placeholder.
            used(missing_package(name))
            return None
        reaction = on_import_error(importer)
        if reaction is OnImportError.FALLS_BACK:
            return None
        if reaction is OnImportError.DOES_WITHOUT:
            shapes(missing_package(name))
        elif "." not in name and name not in WELL_KNOWN:
            sandbox.observe(Observed.MISSING_PACKAGE, name)
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> Any:
        _placeholder_modules.append(spec.name)
        current().cleanup.callback(hide_placeholders)
        parent, _, child = spec.name.rpartition(".")
        if isinstance(sys.modules.get(parent), ModuleType):  # Python is about to bind it there.
            current().cleanup.callback(vars(sys.modules[parent]).pop, child, None)
        return Member(missing_package(spec.name), spec.name)

    def exec_module(self, module: object) -> None:
        """There is nothing to run."""


_placeholder_modules: list[str] = []


def hide_placeholders() -> None:
    """Call it after each of the user's imports: a library must never find a placeholder in `sys.modules`."""
    while _placeholder_modules:
        sys.modules.pop(_placeholder_modules.pop(), None)


def _imports_for_the_user(sandbox: Sandbox, importer: FrameType) -> bool:
    """Whether the user's code named the module to `find_spec`, `importlib.resources` or the like."""
    frame = importer
    while frame.f_back and str(frame.f_globals.get("__name__")).partition(".")[0] in IMPORT_HELPERS:
        frame = frame.f_back
    return frame is not importer and frame.f_code.co_filename in sandbox.user_code


def _may_be_missing_package(sandbox: Sandbox, name: str, importer: FrameType) -> bool:
    top = name.partition(".")[0]
    if top in sys.stdlib_module_names:
        return False
    if name == top:
        if hint := why_not_third_party(sandbox, name, importer.f_code.co_filename):
            raise mistake(
                ModuleNotFoundError(f"No module named {name!r}", name=name), Cause.IMPORT_ERROR, hint
            )
        return True
    parent = sys.modules[name.rpartition(".")[0]]
    if isinstance(parent, Member):
        return True
    # A namespace such as `google` is shared by many distributions. Any other package is whole.
    file, child = vars(parent).get("__file__"), name.rpartition(".")[2]
    if not is_projects(sandbox, parent.__path__):
        return file is None
    is_namesake = is_bare(top, file) and (top in WELL_KNOWN or lacks_code(parent.__path__))
    is_namesake = is_namesake or (name.count(".") == 1 and all(map(is_namespace, parent.__path__)))
    if not is_namesake and name.count(".") == 1:
        is_namesake = top in sandbox.setup.required_packages or all(
            is_kept_elsewhere(sandbox, folder) for folder in parent.__path__
        )
    if is_namesake:
        return not any(misspelt_in(sandbox, folder, child, "") for folder in parent.__path__)
    return any(is_git_ignored(sandbox, os.path.join(each, f"{child}.py")) for each in parent.__path__)
