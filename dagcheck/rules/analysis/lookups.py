"""The variables and connections that tasks name, against those that the world lists."""

import ast
from collections.abc import Collection, Iterator
from typing import Literal

from msgspec import Struct

from dagcheck.model.dag import Dag, Task
from dagcheck.model.finding import Finding, Severity
from dagcheck.model.location import Location
from dagcheck.model.world import ENV_PREFIXES
from dagcheck.rules.analysis.code import Code, Use
from dagcheck.rules.analysis.misspellings import meant_by
from dagcheck.rules.analysis.templates import Template
from dagcheck.rules.analysis.wording import owner_of
from dagcheck.rules.definition import finding
from dagcheck.rules.evidence import Evidence
from dagcheck.source.body import text_of
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT


class Reference(Struct, frozen=True):
    """A place where a task names a variable or a connection."""

    dag: Dag
    task: Task | None
    name: str
    origin: Location | Template | str  # a line of code, a template or an argument
    has_default: bool = False

    def report(self, problem: str, hint: str, severity: Severity) -> Finding:
        at = self.origin.place(self.name) if isinstance(self.origin, Template) else self.origin
        message = f"{owner_of(self.dag, self.task)} {problem}"
        return finding(self.dag, self.task, message, hint, at=at, severity=severity)


def calls_in_tasks(file: Evidence) -> Iterator[tuple[Use, ast.Call]]:
    return ((use, call) for use in file.shared(Code).running for call in use.body.calls)


def literal_text(use: Use, expression: ast.expr | None) -> str | None:
    return text_of(use.body.source.resolved(expression)) if expression else None


def missing(
    file: Evidence,
    kind: Literal["variables", "connections"],
    known: Collection[str],
    lookups: Iterator[Reference],
) -> Iterator[Finding]:
    """The look-ups of names that the world lacks. Unless its list is complete, only misspellings count."""
    is_complete = kind in file.world.complete
    if not (known or is_complete):
        return
    for reference in lookups:
        name = reference.name
        is_computed = "{{" in name or UNKNOWN_TEXT.search(name)
        if name in known or is_computed or ENV_PREFIXES[kind] + name.upper() in file.world.env:
            continue
        meant, fails = meant_by(name, known), is_complete and not reference.has_default
        if meant or fails:
            problem = f"needs the {kind.removesuffix('s')} {name!r}, which is not among those defined"
            hint = f"did you mean {meant!r}?" if meant else f"add it to the world's `{kind}`"
            yield reference.report(problem, hint, Severity.ERROR if fails else Severity.WARNING)
