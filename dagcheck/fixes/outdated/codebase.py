"""The project's Python files, and what a name in one of them stands for."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from dagcheck.fixes.editor import Editor
from dagcheck.source.body import text_of
from dagcheck.source.module import Source, bound_name
from dagcheck.source.syntax import DEFINITIONS, walk

MOST_STEPS = 12  # steps from a name to its meaning, which ends a circle of imports


class Written(NamedTuple):
    """A definition or a value in one of the project's files."""

    source: Source
    node: ast.AST


class Callee(NamedTuple):
    """The class or function of Airflow that receives a call's keywords in the end."""

    path: str
    own: frozenset[str] = frozenset()  # the keywords that the user's subclass or factory takes on the way
    is_direct: bool = True


class Argument(NamedTuple):
    """A keyword, or an entry of a dict that is passed as keywords."""

    source: Source
    name: str
    key: ast.keyword | ast.expr
    value: ast.expr


class Codebase:
    def __init__(self, folders: Sequence[str], read: Callable[[str], Source]) -> None:
        """`folders` are those that imports search. `files` is filled by `add`."""
        self.files: list[str] = []
        self._folders = folders
        self._read = read
        self._sources: dict[str, Source] = {}
        self._editors: dict[str, Editor] = {}
        self._imports: dict[str, list[str]] = {}
        self._is_file, self._is_folder = cache(os.path.isfile), cache(os.path.isdir)
        self._module_file = cache(self._find_module_file)

    def add(self, file: str) -> None:
        """Add a file, and the project's modules that it imports anywhere in it, directly or not."""
        waiting = [file]
        while waiting:
            if (current := waiting.pop()) not in self.files:
                self.files.append(current)
                waiting += self.imports_of(self.source(current))

    def forget(self, files: Iterable[str]) -> None:
        """Read these files again when they are next needed."""
        for file in files:
            self._sources.pop(file, None)
            self._editors.pop(file, None)

    def source(self, file: str) -> Source:
        if file not in self._sources:
            self._sources[file] = self._read(file)
        return self._sources[file]

    def sources(self, word: str) -> Iterator[Source]:
        """The files that have this word as an identifier or as a string."""
        return (source for source in map(self.source, self.files) if source.has_word(word))

    def editor(self, source: Source) -> Editor:
        return self._editors.setdefault(source.file, Editor(source))

    def imports_of(self, source: Source) -> list[str]:
        """The project's files that a file's own import statements run. No fix changes which they are."""
        if source.file not in self._imports:
            paths = (imported_path(source, alias).split(".") for alias in source.all(ast.alias))
            others = (parts for parts in paths if parts[0] != "airflow")
            names = (".".join(parts[: end + 1]) for parts in others for end in range(len(parts)))
            self._imports[source.file] = [file for name in names if (file := self._module_file(source, name))]
        return self._imports[source.file]

    def importers_of(self, source: Source) -> list[Source]:
        return [self.source(file) for file in self.files if source.file in self._imports[file]]

    def is_exported(self, source: Source, name: str) -> bool:
        """Whether another file may get this name from this one."""
        if (source.uses("__all__") and name in source.strings) or source.file.endswith("__init__.py"):
            return True
        users = (each for each in self.importers_of(source) if each.uses(name))
        return any(not each.imports.get(name, "").startswith("airflow.") for each in users)

    def meaning(self, source: Source, node: ast.AST, steps: int = MOST_STEPS) -> str | Written:
        """The dotted path of something from outside the project, or else where the value is written."""
        if steps and isinstance(node, ast.Name):
            return self._bound(source, node.id, _visible_bindings(source, node), steps) or Written(
                source, node
            )
        if steps and isinstance(node, ast.Attribute):
            owner = self.meaning(source, node.value, steps - 1)
            return self._member(source, owner, node.attr, steps) or Written(source, node)
        return Written(source, node)

    def path(self, source: Source, node: ast.AST) -> str:
        """The dotted path that an expression stands for. It is empty for the project's own things."""
        found = self.meaning(source, node)
        return found if isinstance(found, str) else ""

    def value(self, source: Source, node: ast.AST) -> Written:
        """The expression that a name was assigned, if there is just one."""
        found = self.meaning(source, node)
        return found if isinstance(found, Written) else Written(source, node)

    def callee(self, source: Source, call: ast.Call, steps: int = MOST_STEPS) -> Callee | None:
        match call.func:
            case ast.Attribute(ast.Call(ast.Name("super")), "__init__"):
                owner = next((c for c in source.ancestors(call) if isinstance(c, ast.ClassDef)), None)
                return self.base_of(source, owner, steps) if owner else None
            case ast.Attribute(owner, "partial" | "__init__") if self.path(source, owner) != "functools":
                return self.target(source, owner, steps)
        if self.path(source, call.func) == "functools.partial" and call.args:
            found = self.target(source, call.args[0], steps)
            return found and found._replace(is_direct=False)
        return self.target(source, call.func, steps)

    def target(self, source: Source, node: ast.AST, steps: int = MOST_STEPS) -> Callee | None:
        """Find the class or function of Airflow that gets the keywords when this expression is called."""
        found = self.meaning(source, node)
        if isinstance(found, str):
            return Callee(found) if found.startswith("airflow.") else None
        home, definition = found
        if steps and isinstance(definition, ast.ClassDef):
            base, constructor = self.base_of(home, definition, steps - 1), constructor_of(definition)
            own = parameter_names(constructor) if constructor else ()
            return base and Callee(base.path, base.own.union(own), is_direct=False)
        if steps and isinstance(definition, ast.FunctionDef) and definition.args.kwarg:
            calls = _calls_that_spread(definition, definition.args.kwarg.arg)
            inner = next(filter(None, (self.callee(home, call, steps - 1) for call in calls)), None)
            own_names = {*parameter_names(definition), *filter(None, map(text_of, walk(definition)))}
            return inner and Callee(inner.path, inner.own | own_names, is_direct=False)
        return None

    def base_of(self, source: Source, definition: ast.ClassDef, steps: int = MOST_STEPS) -> Callee | None:
        return next(filter(None, (self.target(source, base, steps) for base in definition.bases)), None)

    def arguments(self, source: Source, call: ast.Call) -> tuple[list[Argument], list[ast.keyword]]:
        """A call's keywords, also those in the dicts that it spreads, and the spreads that may hold more."""
        found = [Argument(source, each.arg, each, each.value) for each in call.keywords if each.arg]
        open_spreads = []
        for spread in (each for each in call.keywords if not each.arg):
            entries, is_complete = self.entries(source, spread.value)
            found += entries
            open_spreads += [] if is_complete else [spread]
        return found, open_spreads

    def entries(self, source: Source, node: ast.AST, steps: int = MOST_STEPS) -> tuple[list[Argument], bool]:
        """The entries of a dict, and whether they are certainly all."""
        home, mapping = self.value(source, node)
        pairs: list[tuple[ast.keyword | ast.expr | None, ast.expr]]
        match mapping:
            case ast.Dict(keys, values) if steps:
                pairs = list(zip(keys, values, strict=True))
            case ast.Call(ast.Name("dict"), spread, keywords) if steps:
                pairs = [(None, each) for each in spread]
                pairs += [(each if each.arg else None, each.value) for each in keywords]
            case _:
                return [], False
        found, is_complete = list[Argument](), not _is_changed_later(home, mapping)
        for key, value in pairs:
            if key is None:
                inner, is_whole = self.entries(home, value, steps - 1)
                found, is_complete = found + inner, is_complete and is_whole
            elif name := key.arg if isinstance(key, ast.keyword) else text_of(key):
                found.append(Argument(home, name, key, value))
            else:
                is_complete = False
        return found, is_complete

    def _bound(self, source: Source, name: str, bindings: list[ast.AST], steps: int) -> str | Written | None:
        if not bindings:
            return self._starred(source, name, steps)
        if all(isinstance(each, ast.alias) for each in bindings):
            alias = bindings[0]
            assert isinstance(alias, ast.alias)
            is_whole_package = isinstance(source.parent(alias), ast.Import) and not alias.asname
            path = alias.name.partition(".")[0] if is_whole_package else imported_path(source, alias)
            module, _, member = path.rpartition(".")
            return self._member(source, module, member, steps) if member != path else path
        if len(bindings) > 1:
            return None
        if isinstance(bindings[0], DEFINITIONS):
            return Written(source, bindings[0])
        match source.parent(bindings[0]):
            case ast.Assign(_, value) | ast.AnnAssign(_, _, ast.expr() as value) | ast.withitem(value):
                return self.meaning(source, value, steps - 1)
        return None

    def _member(self, source: Source, owner: str | Written, name: str, steps: int) -> str | Written | None:
        if not isinstance(owner, str):
            return None
        path = f"{owner}.{name}" if owner.strip(".") else f".{owner}{name}"
        file = None if owner.startswith("airflow") else self._module_file(source, owner or ".")
        if file is None or self._module_file(source, path):
            return path
        return self._global(self.source(file), name, steps - 1)

    def _global(self, source: Source, name: str, steps: int) -> str | Written | None:
        return self._bound(source, name, source.bindings_in(source.tree, name), steps) if steps > 0 else None

    def _starred(self, source: Source, name: str, steps: int) -> str | Written | None:
        modules = (imported_path(source, each)[:-2] for each in source.all(ast.alias) if each.name == "*")
        files = filter(None, (self._module_file(source, module or ".") for module in modules))
        return next(filter(None, (self._global(self.source(file), name, steps - 1) for file in files)), None)

    def _find_module_file(self, importer: Source, name: str) -> str | None:
        """Find the project's file for a module name. A relative name has its leading dots."""
        level = len(name) - len(name.lstrip("."))
        near = os.path.normpath(os.path.join(importer.file, *[".."] * max(level, 1)))
        tops = [near] if level else [*self._folders, near]
        paths = (path for top in tops for path in self._places(top, name[level:].split(".")))
        return next(filter(self._is_file, paths), None) if name else None

    def _places(self, folder: str, parts: list[str]) -> Iterator[str]:
        """Most names are a library's, so the search ends at the first folder that is missing."""
        stem = os.path.join(folder, parts[0])
        if self._is_folder(stem):
            yield from self._places(stem, parts[1:]) if parts[1:] else [os.path.join(stem, "__init__.py")]
        if not parts[1:]:
            yield f"{stem}.py"


def imported_path(source: Source, alias: ast.alias) -> str:
    """The dotted path that an import names. A relative one keeps its leading dots."""
    statement = source.parent(alias)
    if isinstance(statement, ast.ImportFrom):
        return "." * statement.level + ".".join(filter(None, (statement.module, alias.name)))
    return alias.name


def constructor_of(definition: ast.ClassDef) -> ast.FunctionDef | None:
    methods = (each for each in definition.body if isinstance(each, ast.FunctionDef))
    return next((each for each in methods if each.name == "__init__"), None)


def parameter_names(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> list[str]:
    return [each.arg for each in (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)]


def _visible_bindings(source: Source, name: ast.Name) -> list[ast.AST]:
    """A name's bindings. In `@dag ... dag = build()`, the decorator is still the imported one."""
    bindings = source.bindings(name)
    earlier = [each for each in bindings if source.at(each).line < name.lineno]
    return earlier if earlier and all(isinstance(each, ast.alias) for each in earlier) else bindings


def _calls_that_spread(function: ast.FunctionDef, name: str) -> Iterator[ast.Call]:
    for call in (each for each in walk(function) if isinstance(each, ast.Call)):
        if any(not each.arg and getattr(each.value, "id", None) == name for each in call.keywords):
            yield call


def _is_changed_later(source: Source, mapping: ast.AST) -> bool:
    """Whether the code may add entries to a dict after it was made."""
    parent = source.parent(mapping)
    names = {bound_name(target) for target in parent.targets} if isinstance(parent, ast.Assign) else set()
    for read in (each for each in source.all(ast.Name) if each.id in names):
        match source.parent(read):
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(attr="update" | "setdefault"):
                return True
    return False
