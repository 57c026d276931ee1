"""Sees each import that user code makes, also of a module that is loaded already."""

import builtins
import importlib
import sys
from collections.abc import Sequence
from types import FrameType, ModuleType
from typing import Any

from dagcheck.fakes.files.native import NATIVE_READERS
from dagcheck.model.observation import Observed
from dagcheck.sandbox import Sandbox, active
from dagcheck.standin import importing
from dagcheck.worker.isolation import import_graph, ownership, shadowing, shared_objects, submodules

USED_BY_DATES = ("time", "_strptime")  # Each call of `strftime` or `strptime` imports one.

_import, _import_module = builtins.__import__, importlib.import_module


def install() -> None:
    builtins.__import__ = _watched_import
    importlib.import_module = _watched_import_module


def _watched_import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> ModuleType:
    if fromlist == [] and name in USED_BY_DATES:  # Only C code passes a list.
        return _import(name, globals, locals, fromlist, level)
    if globals and str(globals.get("__name__")).startswith("dagcheck."):  # This is a late import of our own.
        return _import(name, globals, locals, fromlist, level)
    sandbox, caller = active(), sys._getframe().f_back
    if not (sandbox and caller and caller.f_code.co_filename in sandbox.user_code):
        module = _import(name, globals, locals, fromlist, level)
        import_graph.record(caller, _full_names(name, module, fromlist, level))
        return module
    try:
        module = _import(name, globals, locals, fromlist, level)
    finally:
        importing.hide_placeholders()
    _note(sandbox, caller, _full_names(name, module, fromlist, level), module, fromlist or ())
    return module


def _watched_import_module(name: str, package: str | None = None) -> ModuleType:
    sandbox, caller = active(), sys._getframe(1)
    module = _import_module(name, package)
    names = _full_names(name, module, (), name.startswith("."))
    if sandbox and caller.f_code.co_filename in sandbox.user_code:
        _note(sandbox, caller, names, module, ())
    else:
        import_graph.record(caller, names)
    return module


def _full_names(name: str, module: object, fromlist: Sequence[str] | None, level: int) -> list[str]:
    """The module that an import names, and then the submodules that it takes from that module."""
    if level and type(module) is ModuleType:
        name = vars(module).get("__name__", name)
    return [name, *filter(sys.modules.__contains__, (f"{name}.{each}" for each in fromlist or ()))]


def _note(
    sandbox: Sandbox, caller: FrameType, names: list[str], module: ModuleType, wanted: Sequence[str]
) -> None:
    import_graph.asked_for.update(names)
    top = names[0].partition(".")[0]
    if type(package := sys.modules.get(top)) is ModuleType:  # Airflow and placeholders are of other types.
        file = vars(package).get("__file__")
        if ownership.is_the_projects(package):
            if isinstance(file, str):
                shadowing.report(sandbox, top, file)
        else:
            sandbox.inputs.files.update(*map(import_graph.installed_packages, names))
            sandbox.inputs.complete &= top not in NATIVE_READERS
            shared_objects.about_to_run(caller.f_code)
            submodules.limit(package, shared_objects.summary_of(sandbox).mentioned)
    elif (
        "dagcheck_holds_only_fakes" in vars(type(package))
        and caller.f_code.co_filename not in sandbox.setup.fakes
    ):
        sandbox.observe(Observed.FAKED_PACKAGE, top)
    shared_objects.after_import(caller.f_code, module, wanted)
