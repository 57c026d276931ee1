import ast
from collections.abc import Iterator, Set

from dagcheck.model.dag import CALLABLE
from dagcheck.model.regex import regex
from dagcheck.model.spelling import did_you_mean
from dagcheck.model.versions import PASSES_CONTEXT_UNASKED
from dagcheck.rules import Evidence, Finding, Severity, rule
from dagcheck.rules.analysis.code import Code, Use
from dagcheck.rules.analysis.context import (
    context_reads,
    given_to,
    is_provided_for,
    is_tested,
    passed_arguments,
)
from dagcheck.rules.analysis.misspellings import meant_by
from dagcheck.rules.analysis.places import is_decorated
from dagcheck.source.body import Body, Lookup, text_of
from dagcheck.templates import context_keys, why_missing
from dagcheck.templates.keys import KEYS

RUN_OR_INSTANCE = regex(r"\b(dag_run|ti|task_instance)\b\W*$")
ADDED_AT_RUN_TIME = frozenset({"templates_dict", "exception", "reason"})
EVERYDAY_NAMES = frozenset({"conf", "end_date", "tables", "latest_date", "partition_key", "partition_date"})
# None of these is text in the context.
EVERYDAY_OBJECTS = frozenset({"conf", "conn", "task", "var", "params"})
ASKS_FOR_A_KEY = frozenset(KEYS) - EVERYDAY_NAMES


@rule("context-key", "error", explains=("task-failure", "callback-failure"))
def context_key(file: Evidence) -> Iterator[Finding]:
    """A function reads a key that its context does not have.

    The key may be misspelt, gone from this version of Airflow, or a date that a run triggered by an asset
    lacks. `context["key"]` then fails the task. `context.get("key")` and a parameter with a default give
    None, and a warning. So does a default that is lost because the context has a key of the same name.

    Bad, on Airflow 3.3:
        @task
        def label(**context):
            return context["execution_date"].strftime("%Y-%m")

        label()

    Good, on Airflow 3.3:
        @task
        def label(**context):
            return context["logical_date"].strftime("%Y-%m")

        label()
    """
    checked = [
        (use, [*_faults(file, use), *_old_attributes(file, use), *_overwritten_defaults(file, use)])
        for use in file.shared(Code).uses
        if _may_read_the_context(use.body) and _is_predictable(use)
    ]
    # A function that several tasks share may read, on one of its paths, what only one of them is given.
    right = {use.body for use, faults in checked if not faults and given_to(use)}
    return (fault for use, faults in checked if use.body not in right for fault in faults)


def _may_read_the_context(body: Body) -> bool:
    """Whether it looks up a key, or has a default. A required parameter is a matter for `call-mismatch`."""
    return bool(body.lookups) or not all(body.parameters.values()) or body.source.uses("execution_date")


def _is_predictable(use: Use) -> bool:
    if use.task is None or use.slot != CALLABLE:
        return True
    if "pre_execute" in use.task.functions:  # It may add keys to the context.
        return False
    return use.task.attributes is None and passed_arguments(use.dag, use.task) is not None


def _faults(file: Evidence, use: Use) -> Iterator[Finding]:
    is_dated = file.slots[use.dag.dag_id].logical_date is not None
    asks = use.slot != CALLABLE or bool(use.task and use.task.arguments.get("provide_context"))
    has_context = asks or PASSES_CONTEXT_UNASKED[file.airflow]
    offered = context_keys(file.airflow, is_dated) if has_context else frozenset()

    def report(key: str, line: ast.AST, effect: str, severity: Severity) -> Finding:
        hint = why_missing(key, file.airflow, is_dated) or did_you_mean(key, offered | given_to(use))
        hint = "set provide_context=True" if key in KEYS and not has_context else hint
        message = f"the context of {use.owner} has no key {key!r}, so {effect}"
        return use.finding(message, hint, at=line, severity=severity)

    for read in context_reads(use):
        is_there = read.key in offered or read.key in ADDED_AT_RUN_TIME or read.key in given_to(use)
        if is_there or is_provided_for(use.body, read):
            continue
        if read.raises:
            yield report(read.key, read.node, "reading it raises KeyError", Severity.ERROR)
        elif (read.key in KEYS or meant_by(read.key, offered)) and not is_tested(use.body, read.node):
            yield report(read.key, read.node, "get() never finds it", Severity.WARNING)
    for name in _unfilled_parameters(use, offered):
        reads = [read for read in use.body.reads if read.id == name]
        if reads and not any(is_tested(use.body, read) for read in reads):
            yield report(name, reads[0], f"the parameter of {use.body.name}() stays None", Severity.WARNING)


def _overwritten_defaults(file: Evidence, use: Use) -> Iterator[Finding]:
    """The defaults that a function never gets.

    Airflow passes its own value to any parameter that is named like a key of the context.
    """
    is_selective = PASSES_CONTEXT_UNASKED[file.airflow]
    if use.slot != CALLABLE or use.wrapped or not use.task or is_decorated(use.task) or not is_selective:
        return
    optional = {name for name, is_required in use.body.parameters.items() if not is_required}
    if not optional:
        return
    for name in sorted((optional & context_keys(file.airflow)) - given_to(use) - {"dag"}):
        default = use.body.default_of(name)
        is_meant = isinstance(default, ast.Name) or (name in EVERYDAY_OBJECTS and text_of(default))
        if default and is_meant and use.body.reads_of(name):
            message = (
                f"{use.owner} never gets the default of the parameter {name!r}, "
                "since the context has a key of that name"
            )
            yield use.finding(message, "rename the parameter", at=default, severity=Severity.WARNING)


def _unfilled_parameters(use: Use, offered: Set[str]) -> list[str]:
    """The parameters that ask for a key of the context, by name and a default of None, and get nothing."""
    if use.slot != CALLABLE or use.wrapped:
        return []
    return [
        name
        for name in use.body.parameters
        if name not in offered and name in ASKS_FOR_A_KEY and name not in given_to(use)
        if getattr(use.body.default_of(name), "value", Ellipsis) is None
    ]


def _old_attributes(file: Evidence, use: Use) -> Iterator[Finding]:
    """The reads of `execution_date` on the run or the task instance, which lost it along with the context."""
    body = use.body
    if not body.source.uses("execution_date") or not (reason := why_missing("execution_date", file.airflow)):
        return
    for node in body.all(ast.Attribute):
        if node.attr == "execution_date":
            owner = ast.unparse(body.source.resolved(node.value))
            read = Lookup(node.value, node.attr, node, raises=True)
            if RUN_OR_INSTANCE.search(owner) and not is_provided_for(body, read):
                message = f"{use.owner} reads {ast.unparse(node)}, but there is no attribute 'execution_date'"
                yield use.finding(message, reason, at=node)
