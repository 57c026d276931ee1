"""The project's modules that a DAG file uses, and the functions and classes that they define."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from dagcheck.rules.analysis.script_files import script_files
from dagcheck.source.inference import imported_callees, path_of_import
from dagcheck.source.module import Source

if TYPE_CHECKING:
    from dagcheck.rules.evidence import Evidence


class Callee(Struct, frozen=True):
    """The function of the project's that a call runs."""

    name: str
    function: ast.FunctionDef | ast.AsyncFunctionDef
    is_bound: bool  # whether Python itself passes the first argument, such as `self`


class Modules:
    """The project's modules that a DAG file uses.

    This includes modules that the load did not import: in a function, or below a line that failed. It also
    includes the scripts that its tasks run, and their modules.
    """

    def __init__(self, file: Evidence) -> None:
        self._folders = tuple(file.setup.pythonpath)
        self._by_file: dict[str, Source] = {}
        self._own_paths: dict[str, tuple[str, ...]] = {}  # A script and its modules search only its folder.
        self.imported = self._with_imports(file, file.sources())
        self.scripts = [each for each in script_files(file) if each.file not in self._by_file]
        self._own_paths |= {each.file: (os.path.dirname(each.file),) for each in self.scripts}
        self.sources = self.imported + self._with_imports(file, self.scripts)

    def _with_imports(self, file: Evidence, first: list[Source]) -> list[Source]:
        sources = list(first)
        self._by_file.update((source.file, source) for source in sources)
        for source in sources:
            has_run = source.file in file.modules and not file.loaded.failure
            for name, is_unconditional in source.search(_imported_modules):
                if not (has_run and is_unconditional) and not self.find(source, name):
                    paths = list(filter(os.path.isfile, self._paths(source, name)))
                    if len(paths) == 1 and paths[0] not in self._by_file:
                        sources.append(self._by_file.setdefault(paths[0], file.source(paths[0])))
                        self._own_paths[paths[0]] = self._own_paths.get(source.file, self._folders)
        return sources

    def _paths(self, importer: Source, name: str) -> list[str]:
        return _paths(importer.file, name, self._own_paths.get(importer.file, self._folders))

    def find(self, importer: Source, name: str) -> Source | None:
        """The module of the project's that an import of this name gives, if only one can be meant."""
        found = [self._by_file[path] for path in self._paths(importer, name) if path in self._by_file]
        return found[0] if len(found) == 1 else None

    def home_of(self, importer: Source, path: str) -> tuple[Source | None, str]:
        """The module of the project's that holds the last part of a dotted path, and that part."""
        module, _, name = path.rpartition(".")
        if path.startswith(".") and not module.strip("."):
            module += "."
        home = self.find(importer, module) if module and may_be_the_projects(path) else None
        return (None if home and self._is_hidden(home) else home), name

    def _is_hidden(self, module: Source) -> bool:
        """Whether its package gives the module's name to something in it, as `from .run import run` does."""
        folder, file = os.path.split(module.file)
        package, name = self._by_file.get(os.path.join(folder, "__init__.py")), file.removesuffix(".py")
        aliases = package.bindings_in(package.tree, name) if package else ()
        paths = (path_of_import(package, each) for each in aliases if package and isinstance(each, ast.alias))
        return any(path.endswith(f".{name}.{name}") for path in paths)

    def calls(self) -> Iterator[tuple[Source, ast.Call, Callee]]:
        """Each call of a function of the project's that no decorator changes."""
        for source in self.sources:
            for call, target in source.search(_targets):
                callee = self._imported(source, target) if isinstance(target, str) else target
                if callee:
                    yield source, call, callee

    def _imported(self, importer: Source, path: str) -> Callee | None:
        home, name = self.home_of(importer, path)
        return _callee(home.bindings_in(home.tree, name)) if home and not home.uses("*") else None


def project_calls(file: Evidence) -> list[tuple[Source, ast.Call, Callee]]:
    return list(file.shared(Modules).calls())


def may_be_the_projects(path: str) -> bool:
    root = path.partition(".")[0]
    return root != "airflow" and root not in sys.stdlib_module_names


@lru_cache(maxsize=4096)
def _paths(importer: str, name: str, pythonpath: tuple[str, ...]) -> list[str]:
    """The files that an import of this name may mean."""
    relative = name.lstrip(".")
    dots = len(name) - len(relative)
    folders = [os.path.normpath(os.path.join(importer, *[os.pardir] * dots))] if dots else pythonpath
    stems = dict.fromkeys(os.sep.join([folder, *filter(None, relative.split("."))]) for folder in folders)
    return [path for stem in stems for path in (f"{stem}{os.sep}__init__.py", f"{stem}.py")]


def class_of_self(source: Source, node: ast.AST) -> ast.ClassDef | None:
    """The class whose method has this name as its parameter `self`."""
    if not isinstance(node, ast.Name) or node.id != "self":
        return None
    match source.bindings(node):
        case [ast.arg() as parameter]:
            _arguments, _method, owner, *_ = source.ancestors(parameter)
            return owner if isinstance(owner, ast.ClassDef) else None
    return None


def _imported_modules(source: Source) -> Iterator[tuple[str, bool]]:
    """Each name that may be a module of the project's, and whether its import stands at the top level."""
    for plain in source.all(ast.Import):
        for alias in plain.names:
            if may_be_the_projects(alias.name):
                yield alias.name, source.parent(plain) is source.tree
    for statement in source.all(ast.ImportFrom):
        if may_be_the_projects(module := "." * statement.level + (statement.module or "")):
            for name in (module, *[path_of_import(source, alias) for alias in statement.names]):
                yield name, source.parent(statement) is source.tree


def _targets(source: Source) -> Iterator[tuple[ast.Call, Callee | str]]:
    """Each call with the function of this file that it runs, or else with the path that it imports."""
    for call, path in source.search(imported_callees):
        target: Callee | str | None = None
        match call.func:
            case _ if path:
                target = path if may_be_the_projects(path) else None
            case ast.Name() as name if not source.uses("*"):
                target = _callee(source.bindings(name))
            case ast.Attribute(owner, method) if method not in source.assigned_attributes:
                if instance_of := class_of_self(source, owner):
                    target = _method(instance_of, method, method)
        if target:
            yield call, target


def _callee(bindings: list[ast.AST]) -> Callee | None:
    match bindings:
        case [ast.FunctionDef(name, decorator_list=[]) as function]:
            return Callee(name, function, is_bound=False)
        case [ast.ClassDef(name, bases=[], keywords=[], decorator_list=[]) as plain_class]:
            return _method(plain_class, "__init__", name)
    return None


def _method(owner: ast.ClassDef, name: str, called: str) -> Callee | None:
    match [each for each in owner.body if getattr(each, "name", None) in (name, "__new__")]:
        case [ast.FunctionDef("__new__")]:
            return None
        case [ast.FunctionDef(decorator_list=[] | [ast.Name("classmethod")]) as method]:
            return Callee(called, method, is_bound=True)
        case [ast.FunctionDef(decorator_list=[ast.Name("staticmethod")]) as method]:
            return Callee(called, method, is_bound=False)
    return None
