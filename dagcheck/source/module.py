"""One Python file of the user's: its nodes, its scopes and what its names are bound to."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, KeysView
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any, TypeVar

from dagcheck.model.location import Location
from dagcheck.source.backport import for_python_311
from dagcheck.source.syntax import (
    DEFINITIONS,
    FunctionNode,
    Index,
    first_line,
    index,
    parse,
    source_of,
    statements_at,
    walk,
)

T = TypeVar("T")
N = TypeVar("N", bound=ast.AST)

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SCOPES = frozenset({ast.Module, ast.Lambda, *DEFINITIONS, *COMPREHENSIONS})
# The kinds of node that can give a name its value, besides the name itself as a target.
OTHER_BINDERS = (
    *(ast.arg, ast.alias, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef),
    *(ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.MatchMapping),
)
BIND_OUTSIDE = (ast.Global, ast.Nonlocal, ast.NamedExpr)  # of the scope that they stand in
NAME_OF: dict[type[ast.AST], Callable[[ast.AST], str]] = {
    ast.Name: attrgetter("id"),
    ast.Attribute: attrgetter("attr"),
    **dict.fromkeys((ast.arg, ast.keyword), attrgetter("arg")),
    **dict.fromkeys(DEFINITIONS, attrgetter("name")),
}


class Source:
    """A file's syntax tree, with indexes that are each built on first use."""

    def __init__(self, file: str, content: bytes) -> None:
        self.file = file
        self.content = content
        self._bindings: dict[ast.Name, list[ast.AST]] = {}
        self._is_translated = False
        self._calls: dict[int, list[ast.Call]] = {}
        self._analyses: dict[object, Any] = {}

    @staticmethod
    def of(file: str) -> Source:
        """The source of a file, which is empty if the file cannot be read."""
        try:
            return Source.read(file)
        except OSError:
            return Source(file, b"")

    @staticmethod
    def read(file: str) -> Source:
        if source := _held.get(file) or _read_meanwhile.get(file):
            return source
        content, latest = source_of(file), _latest_of(file)
        if not latest or latest[0].content != content:
            latest[:] = [Source(file, content)]
        source = latest[0]
        if _held:
            _read_meanwhile[file] = source
        return source

    @cached_property
    def text(self) -> str:
        return self.content.decode(errors="replace")

    def uses(self, *names: str) -> bool:
        """Whether the code has one of these identifiers. This is a cheap first test for a rule."""
        return not self.names.isdisjoint(names)

    @cached_property
    def names(self) -> frozenset[str]:
        """Every identifier in the code: variables, attributes, keywords, definitions and imports."""
        paths = [node.name for node in self.all(ast.alias)]
        paths += [node.module for node in self.all(ast.ImportFrom) if node.module]
        names = ".".join(paths).split(".")
        for kind, name_of in NAME_OF.items():
            names += map(name_of, self.all(kind))
        return frozenset(filter(None, names))

    @cached_property
    def strings(self) -> frozenset[str]:
        """The value of every string literal, except docstrings and other strings that stand alone."""
        alone = {statement.value for statement in self.all(ast.Expr)}
        texts = [
            node.value for node in self.all(ast.Constant) if type(node.value) is str and node not in alone
        ]
        return frozenset(texts)

    @cached_property
    def words(self) -> frozenset[str]:
        """The identifiers and the whole string literals, since a key of a dict may be written as either."""
        return self.names | self.strings

    @cached_property
    def assigned_attributes(self) -> set[str]:
        """The names that the file assigns, or deletes, as an attribute of anything."""
        return {node.attr for node in self.all(ast.Attribute) if type(node.ctx) is not ast.Load}

    def has_word(self, *words: str) -> bool:
        return not self.words.isdisjoint(words)

    @cached_property
    def tree(self) -> ast.Module:
        """The syntax tree, which is empty if the text is not Python. Its readers must not change it."""
        tree = parse(self.content)
        self._is_translated = tree is None
        return tree or parse(for_python_311(self.content)) or ast.Module([], [])

    @property
    def has_exact_columns(self) -> bool:
        """A file in a newer syntax is read through a translation, which keeps only the lines in place."""
        return bool(self.tree.body) and not self._is_translated

    def all(self, kind: type[N]) -> list[N]:
        """Every node of exactly this class."""
        return self._index.by_kind.get(kind, [])  # type: ignore[return-value]

    @property
    def kinds(self) -> KeysView[type]:
        """The classes of node that the file has."""
        return self._index.by_kind.keys()

    def search(self, find: Callable[[Source], Iterable[T]]) -> list[T]:
        """What a function finds in this file. It runs once, however many DAG files import this one."""
        found: list[T] | None = self._analyses.get(find)
        if found is None:
            found = self._analyses[find] = list(find(self))
        return found

    def shared(self, analysis: Callable[[Source], T]) -> T:
        """The result of an analysis of this file, which is made once too."""
        if analysis not in self._analyses:
            self._analyses[analysis] = analysis(self)
        result: T = self._analyses[analysis]
        return result

    def build_indexes(self) -> None:
        """Build those that every check needs. That is quickest while the CPU's cache has the new tree."""
        _ = self.plain_globals, self.words, self.imports, self._functions

    def release(self) -> None:
        """Drop the analyses. They refer back to this, and that cycle would keep the syntax tree alive."""
        self._analyses.clear()

    def at(self, node: ast.AST) -> Location:
        return Location(self.file, getattr(node, "lineno", 1))

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self._index.parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """The nodes around a node, innermost first."""
        while parent := self._index.parents.get(node):
            yield (node := parent)

    def calls_at(self, line: int) -> list[ast.Call]:
        """The calls that Python attributes to a line, outermost first. A method's is that of its name."""
        if line not in self._calls:
            nodes = walk(*statements_at(self.tree, line)[-1:])
            calls = (node for node in nodes if isinstance(node, ast.Call))
            self._calls[line] = [call for call in calls if line in (call.lineno, call.func.end_lineno)]
        return self._calls[line]

    def function_at(self, line: int) -> FunctionNode | None:
        """The function that starts on a line. None if there is none, or several lambdas."""
        return self._functions.get(line)

    @cached_property
    def _functions(self) -> dict[int, FunctionNode | None]:
        found: dict[int, FunctionNode | None] = {}
        for node in self.all(ast.Lambda):
            found[node.lineno] = None if node.lineno in found else node
        found |= {first_line(node): node for node in self.all(ast.FunctionDef)}
        return found | {first_line(node): node for node in self.all(ast.AsyncFunctionDef)}

    def dotted(self, node: ast.AST) -> str:
        """The dotted path of a name or of a call's target: `datetime.datetime.now` for `dt.now()`."""
        match node:
            case ast.Name(name):
                return self.imports.get(name, name)
            case ast.Attribute(owner, name):
                return f"{self.dotted(owner)}.{name}"
            case ast.Call(target):
                return self.dotted(target)
        return ""

    @cached_property
    def imports(self) -> dict[str, str]:
        """The dotted path behind each imported name. A relative import loses its leading dots."""
        paths = {
            alias.asname: alias.name for node in self.all(ast.Import) for alias in node.names if alias.asname
        }
        for node in self.all(ast.ImportFrom):
            for alias in node.names:
                paths[alias.asname or alias.name] = ".".join(filter(None, (node.module, alias.name)))
        return paths

    def scope_of(self, node: ast.AST) -> ast.AST | None:
        """The module, definition or comprehension in which a name in this place is looked up first."""
        parents = self._index.parents
        outer = parents.get(node)
        while outer and not (type(outer) in SCOPES and _is_inside(node, outer)):
            # A default belongs to the scope around its function, unlike the parameter beside it.
            if type(outer) is not ast.arguments:
                node = outer
            outer = parents.get(outer)
        return outer

    def scopes_of(self, node: ast.AST) -> Iterator[ast.AST]:
        """Where a name in this place is looked up, innermost first."""
        while scope := self.scope_of(node):
            yield (node := scope)

    def function_around(self, node: ast.AST) -> FunctionNode | None:
        """The innermost function whose body holds a node."""
        return next((scope for scope in self.scopes_of(node) if isinstance(scope, FunctionNode)), None)

    def bindings_in(self, scope: ast.AST, name: str) -> list[ast.AST]:
        """The nodes that give a name its value in one module, class or function."""
        return self._bound.get(name, {}).get(scope, [])

    def names_bound_in(self, scope: ast.AST) -> list[str]:
        return [name for name, scopes in self._bound.items() if scope in scopes]

    def bindings(self, name: ast.Name) -> list[ast.AST]:
        """The targets, parameters, imports and definitions that give a name its value, in their order."""
        found = self.plain_globals.get(name.id) or self._bindings.get(name)
        if found is None:
            found = self._bindings[name] = self._look_up(name)
        return found

    @cached_property
    def plain_globals(self) -> dict[str, list[ast.AST]]:
        """The bindings of each global name that no function or class hides. Most names are such."""
        tree, bound = self.tree, self._bound
        return {name: scopes[tree] for name, scopes in bound.items() if tree in scopes and len(scopes) == 1}

    def _look_up(self, name: ast.Name) -> list[ast.AST]:
        by_scope = self._bound.get(name.id)
        if by_scope is None:
            return []
        for depth, scope in enumerate(self.scopes_of(name)):
            is_visible = not (depth and isinstance(scope, ast.ClassDef))
            if is_visible and (found := by_scope.get(scope)):
                return found
        return []

    def values(self, name: ast.Name) -> list[ast.expr]:
        """The expressions that are assigned to a name. Empty if it can get a value in any other way."""
        assignments = [self.parent(binding) for binding in self.bindings(name)]
        values = [
            node.value for node in assignments if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
        ]
        return values if len(values) == len(assignments) else []

    def resolved(self, node: ast.expr) -> ast.expr:
        """What a name stands for, if it is assigned just once."""
        values = self.values(node) if isinstance(node, ast.Name) else []
        return values[0] if len(values) == 1 else node

    def named(self, identifier: str) -> list[ast.Name]:
        """Every read and assignment of a variable of this name, in any scope."""
        return self._named.get(identifier, [])

    def reads_of(self, value: ast.expr) -> list[ast.Name]:
        """The reads of the variable that is assigned this value and no other."""
        match self.parent(value):
            case ast.Assign(targets):
                names = [
                    each
                    for target in targets
                    if isinstance(target, ast.Name)
                    for each in self.named(target.id)
                ]
            case ast.AnnAssign(ast.Name(identifier)):
                names = self.named(identifier)
            case _:
                return []
        return [name for name in names if type(name.ctx) is ast.Load and self.resolved(name) is value]

    @cached_property
    def _named(self) -> dict[str, list[ast.Name]]:
        by_identifier: dict[str, list[ast.Name]] = {}
        for name in self.all(ast.Name):
            by_identifier.setdefault(name.id, []).append(name)
        return by_identifier

    @cached_property
    def _index(self) -> Index:
        return index(self.tree)

    @cached_property
    def _bound(self) -> dict[str, dict[ast.AST | None, list[ast.AST]]]:
        """The bindings of each name, by scope, in the order of their lines."""
        binders: list[ast.AST] = [node for node in self.all(ast.Name) if type(node.ctx) is ast.Store]
        for kind in OTHER_BINDERS:
            binders += self.all(kind)
        binders.sort(key=attrgetter("lineno"))
        can_bind_outside = not self.kinds.isdisjoint(BIND_OUTSIDE)
        bound: dict[str, dict[ast.AST | None, list[ast.AST]]] = {}
        for node in binders:
            if name := bound_name(node):
                scope = self._scope_bound_by(node, name) if can_bind_outside else self.scope_of(node)
                bound.setdefault(name, {}).setdefault(scope, []).append(node)
        return bound

    def _scope_bound_by(self, node: ast.AST, name: str) -> ast.AST:
        scopes = list(self.scopes_of(node))
        if isinstance(self.parent(node), ast.NamedExpr):
            scopes = [scope for scope in scopes if not isinstance(scope, COMPREHENSIONS)]
        declaration = self._declarations.get((scopes[0], name))
        return scopes[-1 if isinstance(declaration, ast.Global) or len(scopes) == 1 else bool(declaration)]

    @cached_property
    def _declarations(self) -> dict[tuple[ast.AST | None, str], ast.Global | ast.Nonlocal]:
        statements: list[ast.Global | ast.Nonlocal] = [*self.all(ast.Global), *self.all(ast.Nonlocal)]
        return {(self.scope_of(node), name): node for node in statements for name in node.names}


@lru_cache(maxsize=256)
def _latest_of(file: str) -> list[Source]:
    """Only a file's latest text is kept, so that a process does not grow while the file is edited."""
    return []


_held: dict[str, Source] = {}
_read_meanwhile: dict[str, Source] = {}  # A rule may ask for a helper module once for each task.


@contextmanager
def holding(file: str, read_ahead: Source | None = None) -> Iterator[None]:
    """Read a DAG file once for the whole block, and drop its tree afterwards, since no later job needs it."""
    if read_ahead:
        _held[file] = read_ahead
    else:
        with suppress(OSError), open(file, "rb", buffering=0) as stream:
            _held[file] = Source(file, stream.read())
    try:
        yield
    finally:
        _read_meanwhile.clear()
        if source := _held.pop(file, None):
            source.release()


def held(file: str) -> Source | None:
    """The file's source, if a `holding` block has read it already."""
    return _held.get(file)


def to_compile(content: bytes, file: str) -> ast.Module | bytes:
    """A held file's tree, so that one parse serves the load and the rules. This raises as `compile` does."""
    source = held(file)
    if source is None or source.content != content:
        return content
    source.tree = ast.parse(content, file)
    return source.tree


def bound_name(node: ast.AST) -> str | None:
    """The name that a node gives a value to."""
    if isinstance(node, ast.Name):
        return node.id if isinstance(node.ctx, ast.Store) else None
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    name = getattr(node, "name", None) or getattr(node, "rest", None)  # definitions, handlers and patterns
    return name if isinstance(name, str) else None


def _is_inside(child: ast.AST, scope: ast.AST) -> bool:
    """Whether a child of a definition is evaluated in that definition's own scope.

    Decorators, defaults and base classes are evaluated outside the definition that they belong to.
    """
    if type(scope) is ast.Lambda:
        return child is scope.body or type(child) is ast.arg
    return type(scope) not in DEFINITIONS or not isinstance(child, (ast.expr, ast.keyword))
