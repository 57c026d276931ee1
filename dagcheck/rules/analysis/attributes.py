"""Attributes that an object certainly lacks, for the kinds of object whose attributes can be listed."""

import ast
import datetime
import json
import os
from collections.abc import Iterator
from functools import cache
from types import ModuleType

from dagcheck.catalog.methods import has_member, members_of
from dagcheck.model.spelling import did_you_mean
from dagcheck.rules.analysis.airflow_objects import airflow_attributes, value_of
from dagcheck.rules.analysis.defects import Defect, crash
from dagcheck.rules.analysis.idioms import is_called
from dagcheck.rules.analysis.misspellings import meant_by
from dagcheck.rules.analysis.modules import Modules, class_of_self, may_be_the_projects
from dagcheck.rules.analysis.signatures import pinned_catalog
from dagcheck.rules.evidence import Evidence
from dagcheck.source.body import argument, last_name, text_of
from dagcheck.source.inference import imported_path, path_of_import, standard_object, type_of
from dagcheck.source.module import Source, bound_name
from dagcheck.source.outside import Response
from dagcheck.source.syntax import walk

# No Python that Airflow supports adds to these. In any other module only a misspelling is reported.
COMPLETE = (datetime, json, datetime.datetime, datetime.timedelta)
SUBMODULES = frozenset({"config", "handlers", "tool"})  # These exist only once something has imported them.
# What people write from memory for an attribute of a connection or a run, and what it is called.
MISREMEMBERED = {
    **dict.fromkeys(("user", "username"), "login"),
    **dict.fromkeys(("database", "dbname"), "schema"),
    **dict.fromkeys(("config", "configuration"), "conf"),
    **dict.fromkeys(("passwd", "pwd"), "password"),
}
SETS_ATTRIBUTES = ("setattr", "__setattr__", "__getattr__", "__dict__", "vars")
MAKES_NAMES = ("*", "globals", "locals", "exec", *SETS_ATTRIBUTES)


def of_standard_types(source: Source) -> Iterator[Defect]:
    """The missing attributes of standard modules and classes, and of text, numbers, dates and collections."""
    for node in source.all(ast.Attribute):
        if kind := type_of(source, node.value):
            # Unlike the built-in types, a response has private members and takes new ones.
            is_added = kind is Response and (node.attr[0] == "_" or node.attr in source.assigned_attributes)
            if not (hasattr(kind, node.attr) or is_added):
                yield _missing(node, f"a {kind.__name__}", did_you_mean(node.attr, dir(kind)))
            continue
        owner = standard_object(imported_path(source, node.value))
        is_missing = isinstance(owner, ModuleType | type) and not hasattr(owner, node.attr)
        if is_missing and node.attr not in SUBMODULES and node.attr not in source.shared(_stored):
            hint = _standard_advice(owner, node.attr)
            if hint or owner in COMPLETE:
                kind_of_owner = "module" if isinstance(owner, ModuleType) else "class"
                yield _missing(node, f"the {kind_of_owner} {imported_path(source, node.value)}", hint)


def _standard_advice(owner: object, name: str) -> str | None:
    if owner is datetime and hasattr(datetime.datetime, name):
        return "the class has it: write `from datetime import datetime`"
    if owner is datetime.datetime and hasattr(datetime, name):
        return "the module has it, but this name is the class: write `import datetime`"
    if owner is datetime.time and name in ("sleep", "time", "monotonic"):
        return "write `import time`, not `from datetime import time`"
    if owner is os and name in ("exists", "join", "isfile", "isdir", "basename", "dirname", "abspath"):
        return f"write os.path.{name}"
    meant = meant_by(name, (each for each in dir(owner) if not each.startswith("_")))
    return meant and f"did you mean {meant!r}?"


def of_airflows_objects(file: Evidence) -> Iterator[tuple[Source, Defect]]:
    """Where the catalog cannot list a class's members in full, only a misspelling is reported."""
    for source, node, path in file.shared(airflow_attributes):
        catalog = pinned_catalog(file.setup)
        if (is_member := has_member(catalog, path, node.attr)) or node.attr.startswith("_"):
            continue
        members = [name for name in members_of(catalog, path).names if not name.startswith("_")]
        outer = source.parent(node)
        joined = f"{node.attr}_{outer.attr}" if isinstance(outer, ast.Attribute) else None
        guesses = (joined, MISREMEMBERED.get(node.attr))
        meant = next((each for each in guesses if each in members), None) or meant_by(node.attr, members)
        if meant or is_member is False:
            owner = path.rpartition(".")[2]
            hint = f"did you mean {meant!r}?" if meant else did_you_mean(node.attr, members)
            if is_called(source, node):
                problem = f"calls {node.attr}(), but {owner} has no such method"
                yield source, crash(node, AttributeError, problem, hint)
            else:
                yield source, _missing(node, owner, hint)


def of_boto3_clients(source: Source) -> Iterator[Defect]:
    """The operations that a client lacks, unless AWS may have added them since the catalog was made."""
    if not (source.uses("boto3") and source.uses("client")):
        return
    from dagcheck.catalog import aws  # Few files need it.

    for node in source.all(ast.Attribute):
        made = value_of(source, node.value)
        if not (isinstance(made, ast.Call) and _makes_a_client(source, made.func)):
            continue
        service = text_of(argument(made, "service_name", 0))
        members = aws.client_members(service) if service else None
        is_added = node.attr[0] == "_" or node.attr in source.assigned_attributes
        if members and not (node.attr in members or is_added or aws.may_be_newer(node.attr, members)):
            yield _missing(node, f"boto3's {service} client", did_you_mean(node.attr, members))


def _makes_a_client(source: Source, function: ast.expr) -> bool:
    """Whether it is `client` of boto3 or of one of its sessions."""
    if isinstance(function, ast.Attribute) and isinstance(made := value_of(source, function.value), ast.Call):
        is_a_session = imported_path(source, made.func) in ("boto3.Session", "boto3.session.Session")
        return is_a_session and function.attr == "client"
    return imported_path(source, function) == "boto3.client"


def of_project_modules(file: Evidence) -> Iterator[tuple[Source, Defect]]:
    """Each `helpers.name` and `from helpers import name` where that module defines no such name."""
    modules = file.shared(Modules)
    if len(modules.sources) == 1:
        return
    for source in modules.sources:
        references = [
            (node, path, *modules.home_of(source, path)) for node, path in source.search(_references)
        ]
        # An installed package may hide a file of its name, so one that was not imported must fit in part.
        homes = {home for *_, home, name in references if home and home.bindings_in(home.tree, name)}
        homes.update(file.sources())
        for node, path, home, name in references:
            if (
                not home
                or home not in homes
                or home.bindings_in(home.tree, name)
                or not _is_listed_in_full(home)
            ):
                continue
            is_stored = any(name in each.shared(_stored) for each in modules.sources)
            if not (is_stored or name.startswith("__") or modules.find(source, path)):
                hint = did_you_mean(name, filter(None, map(bound_name, home.tree.body)))
                problem = f"uses {path}, but {os.path.basename(home.file)} does not define {name!r}"
                exception = ImportError if type(node) is ast.alias else AttributeError
                yield source, crash(node, exception, problem, hint)


def _is_listed_in_full(home: Source) -> bool:
    """Whether a module's source shows all its names. A package may also hold folders."""
    is_a_package = os.path.basename(home.file) == "__init__.py"
    return bool(home.tree.body) and not is_a_package and not home.uses(*MAKES_NAMES)


def _references(source: Source) -> Iterator[tuple[ast.AST, str]]:
    aliases = (alias for node in source.all(ast.ImportFrom) for alias in node.names if alias.name != "*")
    found: list[tuple[ast.AST, str | None]] = [
        *((alias, path_of_import(source, alias)) for alias in aliases),
        *((node, imported_path(source, node)) for node in source.all(ast.Attribute)),
    ]
    return ((node, path) for node, path in found if path and may_be_the_projects(path))


def of_own_classes(file: Evidence) -> Iterator[tuple[Source, Defect]]:
    """Each `self.name` that nothing assigns, if it is a misspelling or a parameter that was not stored."""
    sources = file.shared(Modules).sources
    for source in sources:
        for node, owner, hint in source.search(_unstored):
            is_stored = any(node.attr in each.shared(_stored) for each in sources)
            if not is_stored and not any(_may_have(file, source, base, node.attr) for base in owner.bases):
                yield source, _missing(node, owner.name, hint)


def _unstored(source: Source) -> Iterator[tuple[ast.Attribute, ast.ClassDef, str]]:
    if not source.uses("self") or source.uses(*SETS_ATTRIBUTES):
        return
    stored = source.shared(_stored)
    members = cache(lambda owner: set(map(_member, walk(owner))))
    for node in source.all(ast.Attribute):
        owner = None if node.attr in stored else class_of_self(source, node.value)
        if not owner or owner.decorator_list or owner.name.endswith("Mixin") or node.attr.startswith("__"):
            continue
        inits = (each for each in owner.body if isinstance(each, ast.FunctionDef) and each.name == "__init__")
        if node.attr in (bound_name(each) for init in inits for each in walk(init.args)):
            yield node, owner, f"add `self.{node.attr} = {node.attr}` to __init__"
        elif meant := meant_by(node.attr, stored & members(owner)):
            yield node, owner, f"did you mean {meant!r}?"


def _may_have(file: Evidence, source: Source, base: ast.expr, name: str) -> bool:
    path = imported_path(source, base) or ""
    facts = pinned_catalog(file.setup).find_class(path) if path.startswith("airflow.") else None
    if facts is None:
        return last_name(base) not in ("object", "ABC")
    return name in facts.parameters or bool(has_member(pinned_catalog(file.setup), path, name))


def _member(node: ast.AST) -> str | None:
    return node.attr if isinstance(node, ast.Attribute) else bound_name(node)


def _stored(source: Source) -> set[str]:
    """The names that the file assigns as an attribute of anything, or defines in a class."""
    return source.assigned_attributes.union(*map(source.names_bound_in, source.all(ast.ClassDef)))


def _missing(node: ast.Attribute, owner: str, hint: str | None) -> Defect:
    problem = f"uses {ast.unparse(node)}, but {owner} has no attribute {node.attr!r}"
    return crash(node, AttributeError, problem, hint)
