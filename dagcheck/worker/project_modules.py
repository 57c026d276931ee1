"""Imports the project's own modules afresh for each job, and notes which files that depended on."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import machinery
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from types import CodeType, FrameType, ModuleType

from dagcheck.fakes.sandbox import Sandbox, active
from dagcheck.fakes.user_code import UserCode
from dagcheck.model.setup import Setup


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Never from a .pyc file, which misses an edit that keeps the size and the time."""
        return _compiled(self.get_data(self.path), self.path)


@lru_cache(maxsize=2048)
def _compiled(source: bytes, file: str) -> CodeType:
    return compile(source, file, "exec", dont_inherit=True)


class _Finder(FileFinder):
    """Searches one of the project's folders."""

    def __init__(self, folder: str) -> None:
        extensions = (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES)
        super().__init__(folder, extensions, (_Loader, machinery.SOURCE_SUFFIXES))

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = super().find_spec(fullname, target)
        sandbox = active()
        if sandbox and (spec or not _library_is_loading(sandbox.user_code)):
            sandbox.inputs.files.update(_candidates(self.path, fullname))
            if spec and spec.origin and fullname.isidentifier():
                _report_shadowed(sandbox, fullname, spec.origin)
        return spec


def _candidates(folder: str, module: str) -> tuple[str, str, str]:
    stem = os.path.join(folder, module.rpartition(".")[2])
    return os.path.join(stem, "__init__.py"), f"{stem}.py", stem


def _library_is_loading(user_code: UserCode) -> bool:
    """Libraries try optional imports, but only when cold. Those must not show in a result."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename not in user_code:
        if frame.f_code.co_name == "<module>":
            return frame.f_globals.get("__name__") != "__main__"
        frame = frame.f_back
    return False


def _report_shadowed(sandbox: Sandbox, module: str, chosen: str) -> None:
    """Another module of that name lies beside the importing file, or further along the path."""
    importer = sandbox.caller()
    folders = [*([os.path.dirname(importer.file)] if importer else []), *sys.path]
    for folder in dict.fromkeys(folders):
        if os.path.join(folder, "") in sandbox.user_code:
            rivals = _candidates(folder, module)[:2]
            sandbox.inputs.files.update(rivals)
            for rival in rivals:
                if rival != chosen and not (importer and rival == importer.file) and os.path.isfile(rival):
                    used, unused = (os.path.relpath(file, sandbox.setup.root) for file in (chosen, rival))
                    sandbox.observe("shadowed-module", module, f"it is {used}, not {unused}")


def install(setup: Setup) -> None:
    user_code = UserCode.of(setup)

    def finder_for(entry: str) -> _Finder:
        folder = os.path.abspath(entry)
        if os.path.join(folder, "") not in user_code or not os.path.isdir(folder):
            raise ImportError(entry)
        return _Finder(folder)

    sys.path_hooks.insert(0, finder_for)
    for entry in sys.path:  # an editable install puts the project's folders there from the start
        if os.path.join(entry, "") in user_code:
            sys.path_importer_cache.pop(entry, None)
    sys.dont_write_bytecode = True


@contextmanager
def importable(sandbox: Sandbox) -> Iterator[None]:
    """As in Airflow, the project's folders come after the libraries."""
    path, before = sys.path, sys.path.copy()
    modules = sys.modules.copy()
    path += [folder for folder in sandbox.setup.pythonpath if folder not in before]
    try:
        yield
    finally:
        _forget(sandbox, modules)
        for entry in set(sys.path).difference(before, sandbox.setup.pythonpath):
            sys.path_importer_cache.pop(entry, None)  # it may be relative, or exist only in the overlay
        sys.path = path
        path[:] = before


def _forget(sandbox: Sandbox, before: dict[str, ModuleType]) -> None:
    """Libraries stay warm. What the project imported, replaced or planted in `sys.modules` goes."""
    added = sys.modules.keys() - before.keys()
    sys.modules.update(before)
    for name in [name for name in added if not _is_library(sys.modules[name], sandbox)]:
        del sys.modules[name]


def _is_library(module: object, sandbox: Sandbox) -> bool:
    if not isinstance(module, ModuleType):
        return False
    namespace = vars(module)
    file = namespace.get("__file__")
    if isinstance(file, str):
        if own := os.path.abspath(file) in sandbox.user_code:
            sandbox.inputs.files.add(os.path.abspath(file))
        return not own
    folders = getattr(namespace.get("__path__"), "_path", ())  # of a namespace package
    return not any(os.path.join(folder, "") in sandbox.user_code for folder in folders)
