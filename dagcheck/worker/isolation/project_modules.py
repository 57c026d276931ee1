"""Imports the project's own modules afresh for each job, and notes which files that depended on."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import machinery
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from itertools import filterfalse, islice
from types import CodeType, FrameType, ModuleType
from typing import Any

from dagcheck.model.setup import Setup
from dagcheck.sandbox import Sandbox, active
from dagcheck.sandbox.undo import Undo, UndoStack
from dagcheck.sandbox.user_code import UserCode, candidates
from dagcheck.standin.loading.compiling import compiled
from dagcheck.worker.isolation import process_settings, shadowing, shared_objects
from dagcheck.worker.isolation.ownership import is_foreign, is_the_projects

_editable_files: set[str] = set()  # these stay loaded, so any later job may depend on them
_starts: list[dict[str, ModuleType]] = []  # `sys.modules` as each open load or run found it
_last_copy: dict[str, ModuleType] = {}
_get_code = SourceFileLoader.get_code


def _get_code_from_source(loader: SourceFileLoader, fullname: str) -> CodeType | None:
    """No .pyc file of the project's is written, or read: it would hide an edit of the same size and time."""
    sandbox = active()
    if sandbox is None or loader.path not in sandbox.user_code:
        if _is_editable(loader.path):
            _editable_files.add(loader.path)
        return _get_code(loader, fullname)
    sandbox.inputs.files.add(loader.path)
    code = compiled(loader.get_data(loader.path), loader.path)
    shared_objects.about_to_run(code)
    return code


def _is_editable(file: str) -> bool:
    """Whether it belongs to a library that is installed for editing, and changes with no new version."""
    return file in UserCode((os.path.splitdrive(file)[0] + os.sep,))


class _Finder(FileFinder):
    """Searches one of the project's folders."""

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        sandbox = active()
        if sandbox and (self.path, fullname) in sandbox.once_in_job(_absent_modules):
            return None
        spec = super().find_spec(fullname, target)
        if sandbox and (spec or not _library_is_loading(sandbox.user_code)):
            sandbox.inputs.files.update(candidates(self.path, fullname))
            if spec is None:
                sandbox.once_in_job(_absent_modules).add((self.path, fullname))
            elif spec.origin and fullname.isidentifier():  # the import may yet fail
                shadowing.report(sandbox, fullname, spec.origin)
        return spec


def _absent_modules() -> set[tuple[str, str]]:
    """Each is a folder, and a module that an earlier load did not find there."""
    return set()


def _library_is_loading(user_code: UserCode) -> bool:
    """Libraries try optional imports, but only when cold. Those must not show in a result."""
    frame: FrameType | None = sys._getframe(1)
    while frame and (code := frame.f_code).co_filename not in user_code:
        if code.co_name == "<module>":
            return frame.f_globals.get("__name__") != "__main__"
        frame = frame.f_back
    return False


def install(setup: Setup) -> None:
    user_code = UserCode.of(setup)

    make_finder = _Finder.path_hook(
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (SourceFileLoader, machinery.SOURCE_SUFFIXES),
    )

    def finder_for(entry: str) -> Any:
        folder = os.path.abspath(entry)
        if os.path.join(folder, "") not in user_code:
            raise ImportError(entry)
        return make_finder(folder)

    SourceFileLoader.get_code = _get_code_from_source  # type: ignore[method-assign,assignment]
    sys.path_hooks.insert(0, finder_for)
    for entry in sys.path:  # an editable install puts the project's folders there from the start
        if os.path.join(entry, "") in user_code:
            sys.path_importer_cache.pop(entry, None)


def make_importable(sandbox: Sandbox, file: str, undo: UndoStack) -> None:
    """Put the project's folders on the path. As in Airflow, they come after the libraries."""
    _starts.append(_present_modules())
    undo += _starts.pop, checkpoint(sandbox)
    sys.path += [folder for folder in _search_path(sandbox.setup, file) if folder not in sys.path]


def loaded() -> dict[str, ModuleType]:
    """The project's modules that the job has imported, with its DAG file, by name."""
    return {name: module for name, module in _added_since(_starts[0]).items() if is_the_projects(module)}


@contextmanager
def replaced_by(modules: Mapping[str, ModuleType]) -> Iterator[None]:
    """Let imports find these copies of the project's modules, and none of those that are loaded now."""
    own = loaded()
    for name in own:
        del sys.modules[name]
    sys.modules.update(modules)
    try:
        yield
    finally:
        for name in modules:
            sys.modules.pop(name, None)
        sys.modules.update(own)


def checkpoint(sandbox: Sandbox) -> Undo:
    """Give a function that forgets the project's modules imported from now on, and restores `sys.path`."""
    path, before = sys.path, sys.path.copy()
    modules = _present_modules()

    def undo() -> None:
        may_plant = "modules" in shared_objects.summary_of(sandbox).mentioned
        if may_plant or len(sys.modules) < len(modules):
            _put_back(modules)
        if len(sys.modules) > len(modules):
            _forget(sandbox.user_code, modules, may_plant)
        sandbox.inputs.files.update(_editable_files)
        if sys.path != before:
            _forget_path_entries(sandbox, before)
        sys.path = path
        path[:] = before

    return undo


def _forget_path_entries(sandbox: Sandbox, before: list[str]) -> None:
    entries = {each for each in sys.path if isinstance(each, str)}  # Python ignores a None there
    for entry in entries.difference(before, sandbox.setup.pythonpath):
        sys.path_importer_cache.pop(entry, None)  # it may be relative, or exist only in the overlay
        if os.path.join(folder := os.path.abspath(entry), "") in sandbox.user_code:
            sandbox.inputs.files.add(folder)  # if it does not exist, no finder has noted it


def _search_path(setup: Setup, file: str) -> list[str]:
    """Give a file's import path. Of several deployments in one repository, a file sees only its own."""
    own = [folder for folder in setup.deployments if file.startswith(os.path.join(folder, ""))]
    if not own:
        return setup.pythonpath
    home = os.path.dirname(own[0])
    others = {top for other in setup.deployments for top in (other, os.path.dirname(other))}
    foreign = tuple(os.path.join(top, "") for top in others if not file.startswith(os.path.join(top, "")))
    near = [folder for folder in setup.pythonpath if home in (folder, os.path.dirname(folder))]
    folders = dict.fromkeys([*own, *near, *setup.pythonpath])
    return [folder for folder in folders if not os.path.join(folder, "").startswith(foreign)]


def _present_modules() -> dict[str, ModuleType]:
    """A copy of `sys.modules`. It changes only at its end, so most jobs can use the last one's."""
    global _last_copy
    name, module = next(reversed(sys.modules.items()))
    if len(_last_copy) != len(sys.modules) or _last_copy.get(name) is not module:
        _last_copy = sys.modules.copy()
    return _last_copy


def _put_back(before: dict[str, ModuleType]) -> None:
    """Put back the entries of `sys.modules` that user code has replaced or removed."""
    count = len(sys.modules)
    sys.modules.update(before)
    if len(sys.modules) > count:  # libraries may now hold second copies of those that were missing
        process_settings.irreversible.add("sys.modules")


def _forget(user_code: UserCode, before: dict[str, ModuleType], may_plant: bool) -> None:
    """Libraries stay warm. What the project imported or planted in `sys.modules` goes."""
    added = _added_since(before)
    foreign = {name: module for name, module in added.items() if is_foreign(module, user_code)}
    # A library may register further modules by hand while it loads, and so do Cython and mypyc.
    loaded = {name.partition(".")[0] for name, module in foreign.items() if _import_name(module) == name}
    for name in added:
        is_library = name.partition(".")[0] in loaded or (loaded and name.startswith(("_", "cython")))
        # What a library registers need not be a module: cffi's `_openssl.lib` is none.
        is_its_object = name.rpartition(".")[0] in foreign and (name[0] == "_" or not may_plant)
        if not (is_library and (name in foreign or is_its_object)):
            del sys.modules[name]
            _unbind(name, added[name])


def _added_since(before: dict[str, ModuleType]) -> dict[str, ModuleType]:
    """The new entries of `sys.modules`. They are its last ones, so the search starts at its end."""
    latest_first = filterfalse(before.__contains__, reversed(sys.modules))
    names = list(islice(latest_first, max(0, len(sys.modules) - len(before))))
    return {name: sys.modules[name] for name in reversed(names)}


def _unbind(name: str, module: object) -> None:
    """Remove a forgotten module from its package, if that package stays imported."""
    package, _, child = name.rpartition(".")
    parent = sys.modules.get(package)
    if type(parent) is ModuleType and vars(parent).get(child, parent) is module:
        del vars(parent)[child]


def _import_name(module: ModuleType) -> str | None:
    return getattr(vars(module).get("__spec__"), "name", None)
