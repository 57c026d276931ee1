"""Turns a mistake that is read off the source into a finding, according to what would run that line.

A line that a task reaches keeps the mistake's severity. Any other line that the DAG file can reach gives at
most a warning. A function that nothing uses gives a note in the DAG file, and nothing in a shared module.
A line that follows a `return` or the like never runs, so it cannot raise.
An exception that an `except` hides fails no task, so it gives at most a warning.
"""

import ast
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from dagcheck.model.finding import Finding, Severity
from dagcheck.model.location import Location
from dagcheck.rules.analysis.code import Code, Use
from dagcheck.rules.analysis.control_flow import hiding_handler, is_expected, is_unreachable
from dagcheck.rules.analysis.failures import load_failures
from dagcheck.rules.analysis.idioms import is_for_scripts
from dagcheck.rules.analysis.modules import Modules
from dagcheck.rules.analysis.usage import definition_around, used_definitions
from dagcheck.rules.definition import finding
from dagcheck.rules.evidence import Evidence
from dagcheck.rules.merging import mildest
from dagcheck.source.body import CONDITIONS
from dagcheck.source.flakes import unbound_names
from dagcheck.source.module import Source
from dagcheck.source.syntax import FunctionNode, statements_at

MAY_NOT_RUN = (FunctionNode, *CONDITIONS, ast.For, ast.While, ast.comprehension)


class Defect(Struct, frozen=True):
    node: ast.AST
    problem: str  # the rest of a sentence whose subject is the task or the function
    hint: str | None = None
    severity: Severity = Severity.WARNING
    raises: type[Exception] | None = None
    fails_at: Location | None = None  # where it raises, if that is a later line


def crash(node: ast.AST, exception: type[Exception], problem: str, hint: str | None = None) -> Defect:
    """A defect that raises an exception whenever its line runs."""
    return Defect(node, problem, hint, Severity.ERROR, exception)


def search(file: Evidence, *finders: Callable[[Source], Iterable[Defect]]) -> list[tuple[Source, Defect]]:
    """What these functions find in the DAG file and in the project's modules that it uses."""
    sources = file.shared(Modules).sources
    return [(source, defect) for source in sources for find in finders for defect in source.search(find)]


def has_unbound_names(file: Evidence) -> bool:
    return any(source.search(unbound_names) for source in file.shared(Modules).sources)


def report(file: Evidence, defects: Iterable[tuple[Source, Defect]]) -> Iterator[Finding]:
    """The findings for these defects. Outside tasks, each problem is reported once for each file."""
    possible = [each for each in defects if _can_happen(*each)]
    if not possible:
        return
    reported = {(source, each.problem) for source, each in possible if _failed_the_load(file, source, each)}
    for source, defect in possible:
        place = _place(source, defect.node)
        if defect.raises and (handler := hiding_handler(source, defect.node)):
            problem = f"{defect.problem}; the `except` on line {handler.lineno} hides the failure"
            defect = replace(defect, problem=problem, severity=mildest(defect.severity, Severity.WARNING))
        if use := task_running(file, source, defect.node):
            message = f"{use.owner} {defect.problem}"
            found = finding(use.dag, use.task, message, defect.hint, at=place, severity=defect.severity)
            yield replace(found, fails_at=defect.fails_at)
        elif (source, defect.problem) not in reported and (severity := _outside_tasks(file, source, defect)):
            reported.add((source, defect.problem))
            function = source.function_around(defect.node)
            subject = f"{getattr(function, 'name', 'lambda')}()" if function else "the file"
            yield Finding(place, f"{subject} {defect.problem}", defect.hint, severity=severity)


def _can_happen(source: Source, defect: Defect) -> bool:
    node, exception = defect.node, defect.raises
    return exception is None or not (is_expected(source, node, exception) or is_unreachable(source, node))


def _place(source: Source, node: ast.AST) -> Location:
    """The line that a traceback would give, which for an attribute or a method's call is that of its name."""
    named = node.func if isinstance(node, ast.Call) else node
    line = named.end_lineno if isinstance(named, ast.Attribute) else None
    return Location(source.file, line) if line else source.at(node)


def task_running(file: Evidence, source: Source, node: ast.AST) -> Use | None:
    """The first task or callback whose code holds a node."""
    running = file.shared(_running)
    return next((running[outer] for outer in source.scopes_of(node) if outer in running), None)


def _running(file: Evidence) -> dict[ast.AST, Use]:
    return {use.body.node: use for use in file.shared(Code).running}


def _outside_tasks(file: Evidence, source: Source, defect: Defect) -> Severity | None:
    outers = list(source.ancestors(defect.node))
    if any(map(is_for_scripts, outers)) and source not in file.shared(Modules).scripts:
        return None
    definition = definition_around(source, defect.node)
    if definition and definition not in file.shared(used_definitions):
        return Severity.NOTE if source.file == file.loaded.file else None
    has_run = source.file in file.modules and not (file.loaded.failure or file.loaded.unknowns)
    if defect.raises and has_run and not any(isinstance(each, MAY_NOT_RUN) for each in outers):
        return None  # The load has shown that the line works.
    return mildest(defect.severity, Severity.WARNING)


def _failed_the_load(file: Evidence, source: Source, defect: Defect) -> bool:
    """Whether the load's own exception, which another rule reports, comes from the defect's statement."""
    places = (each.location for each in load_failures(file) if each.location and not each.excused_by)
    statement = statements_at(source.tree, source.at(defect.node).line)[-1:]
    lines = (place.line for place in places if place.file == source.file)
    return bool(defect.raises) and any(statements_at(source.tree, line)[-1:] == statement for line in lines)
