"""Every XCom pull, in code, in templates and through a task's output."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress

from msgspec import Struct

from dagcheck.model.dag import Dag, Task
from dagcheck.model.location import Location
from dagcheck.model.regex import regex
from dagcheck.model.run import RETURN_KEY
from dagcheck.rules import clues
from dagcheck.rules.analysis.code import Code, Use
from dagcheck.rules.analysis.context import given_by_name
from dagcheck.rules.analysis.templates import OUTPUT, Template, templates
from dagcheck.rules.evidence import Evidence
from dagcheck.source.body import Body, argument, last_name, text_of
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT

A_PULL = clues.word("xcom_pull") | clues.template("xcom_pull")
PULL_IN_TEMPLATE = regex(r"xcom_pull\s*\((?:[^()]|\([^()]*\))*\)")
SAME_RUN_KEYWORDS = frozenset({"task_ids", "dag_id", "key", "map_indexes", "default", "context"})


class Pull(Struct, frozen=True):
    dag: Dag
    task: Task
    sources: list[str] | None  # None if it names no task
    key: str | None  # None if it is computed, or if any key will do
    origin: Location | Template
    is_output: bool = False  # an `XComArg`
    call: ast.Call | None = None

    @property
    def location(self) -> Location:
        if isinstance(self.origin, Location):
            return self.origin
        return self.origin.place(self.sources[0] if self.sources else "xcom_pull")


def pulls(file: Evidence) -> list[Pull]:
    """The pulls within one run whose task ids the source spells out."""
    pulling = (template for template in file.shared(templates) if "xcom_pull" in template.text)
    found = [pull for template in pulling for pull in _in_template(template)]
    if file.uses("xcom_pull"):
        code = file.shared(Code)
        found += [pull for use in code.uses for pull in _in_code(code, use)]
    return found


def parameters_holding(pull: Pull, body: Body) -> set[str]:
    """The parameters of the task's function that are given the output that is pulled."""
    outputs = {name: OUTPUT.fullmatch(str(value)) for name, value in given_by_name(pull.task, body).items()}
    return {name for name, output in outputs.items() if output and [output[1]] == pull.sources}


def _in_code(code: Code, use: Use) -> Iterator[Pull]:
    if use.task is None or not use.is_work:
        return
    for body in code.reach(use.body):
        # A shared helper may serve other DAGs on its other paths.
        if body.source.file in (use.dag.file, use.body.source.file):
            for call in body.calls_of("xcom_pull"):
                yield from _read(use.dag, use.task, call, body.source.at(call), body.source.resolved)


def wrong_pulls(file: Evidence, is_wrong: Callable[[Pull], object]) -> list[Pull]:
    """The pulls that are wrong. One in a shared function counts only if it is wrong for every task."""
    verdicts = [(pull, is_wrong(pull)) for pull in file.shared(pulls)]
    right = {_identity(pull) for pull, wrong in verdicts if not wrong}
    return [pull for pull, wrong in verdicts if wrong and _identity(pull) not in right]


def _identity(pull: Pull) -> object:
    """What is equal for the tasks that share a pull in their code. A template belongs to one task."""
    return (pull.origin, str(pull.sources), pull.key) if isinstance(pull.origin, Location) else id(pull)


def _in_template(template: Template) -> Iterator[Pull]:
    for expression in template.expressions():
        if output := OUTPUT.fullmatch(expression):
            yield Pull(template.dag, template.task, [output[1]], output[2], template, is_output=True)
            continue
        for text in PULL_IN_TEMPLATE.findall(expression):
            with suppress(SyntaxError, ValueError):  # Jinja's calls are nearly Python's
                if isinstance(call := ast.parse(text, mode="eval").body, ast.Call):
                    yield from _read(template.dag, template.task, call, template, lambda node: node)


def _read(
    dag: Dag,
    task: Task,
    call: ast.Call,
    origin: Location | Template,
    resolved: Callable[[ast.expr], ast.expr],
) -> list[Pull]:
    first = takes_context(call)
    named, other_dag, key = (
        (found := argument(call, name, first + position)) and resolved(found)
        for position, name in enumerate(("task_ids", "dag_id", "key"))
    )
    elsewhere = any(keyword.arg not in SAME_RUN_KEYWORDS for keyword in call.keywords)
    if elsewhere or (other_dag and text_of(other_dag) != dag.dag_id):
        return []
    sources = None
    if named and not (isinstance(named, ast.Constant) and named.value is None):
        items = named.elts if isinstance(named, ast.List | ast.Tuple) else [named]
        sources = [
            name for item in items if (name := text_of(resolved(item))) and not UNKNOWN_TEXT.search(name)
        ]
        if len(sources) < len(items) or not items:
            return []
    return [Pull(dag, task, sources, text_of(key) if key else RETURN_KEY, origin, call=call)]


def takes_context(call: ast.Call) -> bool:
    """Whether the call is an operator's own `xcom_pull` or `xcom_push`, which take the context first."""
    is_operators = isinstance(call.func, ast.Attribute) and last_name(call.func.value) == "self"
    return is_operators and not argument(call, "context")
