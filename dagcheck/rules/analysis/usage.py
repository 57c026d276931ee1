"""Which functions and classes a DAG file can reach by name."""

import ast
from collections.abc import Iterable, Iterator

from msgspec import Struct

from dagcheck.model.dag import METHODS
from dagcheck.rules.analysis.idioms import is_for_scripts
from dagcheck.rules.analysis.modules import Modules
from dagcheck.rules.evidence import Evidence
from dagcheck.source.body import last_name
from dagcheck.source.module import Source
from dagcheck.source.syntax import DEFINITIONS, walk

CALLED_BY_AIRFLOW = frozenset({*METHODS, "pre_execute", "post_execute", "notify", "serialize", "run"})


def definition_around(source: Source, node: ast.AST) -> ast.AST | None:
    return next((scope for scope in source.scopes_of(node) if isinstance(scope, DEFINITIONS)), None)


def used_definitions(file: Evidence) -> set[ast.AST | None]:
    """The functions and classes whose names can be reached from the top level. None stands for that level."""
    outlines = [entry for source in file.shared(Modules).sources for entry in source.search(_outline)]
    used: set[ast.AST | None] = set()
    names = set(_names_from_outside(file))
    while reached := [each for each in outlines if each.is_reached(used, names)]:
        outlines = [each for each in outlines if not each.is_reached(used, names)]
        used.update(each.definition for each in reached)
        names.update(*(each.reads for each in reached))
    return used


def _names_from_outside(file: Evidence) -> Iterator[str]:
    """The names that are used from outside: by a script's main block, or as a DAG factory."""
    for script in file.shared(Modules).scripts:
        yield from filter(None, map(last_name, walk(*filter(is_for_scripts, script.all(ast.If)))))
    for source in file.sources("DAG") if not file.dags else ():
        for call in source.all(ast.Call):
            scopes = source.scopes_of(call) if last_name(call.func) == "DAG" else ()
            for factory in (scope for scope in scopes if isinstance(scope, DEFINITIONS)):
                yield factory.name
                yield from source.names_bound_in(factory) if isinstance(factory, ast.ClassDef) else ()


class _Outline(Struct):
    definition: ast.AST | None
    parent: ast.AST | None
    reads: set[str]

    def is_reached(self, used: set[ast.AST | None], names: set[str]) -> bool:
        name = getattr(self.definition, "name", "")
        is_method = isinstance(self.parent, ast.ClassDef)
        is_called = name in names or (is_method and (name in CALLED_BY_AIRFLOW or name.startswith("__")))
        return self.definition is None or (self.parent in used and is_called)


def _outline(source: Source) -> Iterable[_Outline]:
    """The names that the top level and each definition read."""
    outlines: dict[ast.AST | None, _Outline] = {None: _Outline(None, None, set())}
    for definition in (node for kind in DEFINITIONS for node in source.all(kind)):
        outlines[definition] = _Outline(definition, definition_around(source, definition), set())
    for_scripts = set(walk(*filter(is_for_scripts, source.all(ast.If))))
    for node in (*source.all(ast.Name), *source.all(ast.Attribute)):
        if node not in for_scripts:
            outlines[definition_around(source, node)].reads.add(last_name(node) or "")
    outlines[None].reads.update(alias.name for alias in source.all(ast.alias) if alias.asname)
    return outlines.values()
