"""Calls whose arguments do not fit the function that they call."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from inspect import Parameter, Signature, signature
from types import FunctionType, MethodDescriptorType

from dagcheck.catalog.methods import Fault, check_call
from dagcheck.model.spelling import did_you_mean
from dagcheck.rules.analysis.airflow_objects import airflow_attributes
from dagcheck.rules.analysis.defects import Defect, crash
from dagcheck.rules.analysis.idioms import unpacks_arguments
from dagcheck.rules.analysis.misspellings import meant_by
from dagcheck.rules.analysis.modules import project_calls
from dagcheck.rules.analysis.signatures import pinned_catalog
from dagcheck.rules.evidence import Evidence
from dagcheck.source.inference import imported_callees, standard_object, type_of
from dagcheck.source.module import Source

UNITS = ("days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks")
# These are written in C, so `inspect` cannot read their signatures.
BUILT_IN_SIGNATURES = [
    (timedelta, Signature([Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=0) for name in UNITS])),
    (datetime.strptime, signature(lambda date_string, format, /: None)),
]


def to_the_project(file: Evidence) -> Iterator[tuple[Source, Defect]]:
    for source, call, callee in file.shared(project_calls):
        for defect in _bind(call, callee.name, _signature_of(callee.function), callee.is_bound):
            yield source, defect


def to_airflow(file: Evidence) -> Iterator[tuple[Source, Defect]]:
    for source, method, path in file.shared(airflow_attributes):
        call = source.parent(method)
        if isinstance(call, ast.Call) and call.func is method and not unpacks_arguments(call):
            keywords = [each.arg for each in call.keywords if each.arg]
            found = check_call(pinned_catalog(file.setup), path, method.attr, len(call.args), keywords)
            if found and found.fault is not Fault.NO_SUCH_MEMBER:
                problem = f"makes a call that fails: {found.message}"
                if found.fault is Fault.UNKNOWN_KEYWORD:
                    problem = f"calls {ast.unparse(method)}() with {found.subject}=, which it does not take"
                yield source, crash(call, TypeError, problem, found.hint)


def to_the_standard_library(source: Source) -> Iterator[Defect]:
    for call, path in source.search(imported_callees):
        function, is_bound = standard_object(path), False
        if isinstance(call.func, ast.Attribute) and (kind := type_of(source, call.func.value)):
            function, is_bound = vars(kind).get(call.func.attr), True
        if callable(function) and (declared := _standard_signature(function)):
            if _fits(function, is_bound + len(call.args), *[each.arg for each in call.keywords]):
                continue
            unknown = [each.arg for each in call.keywords if each.arg and each.arg not in declared.parameters]
            # A later Python may have added a keyword to a function of a module.
            is_open = isinstance(function, FunctionType)
            if not is_open or all(meant_by(name, declared.parameters) for name in unknown):
                yield from _bind(call, ast.unparse(call.func), declared, is_bound)


@cache
def _standard_signature(function: object) -> Signature | None:
    if built_in := next((declared for known, declared in BUILT_IN_SIGNATURES if known == function), None):
        return built_in
    if isinstance(function, FunctionType | MethodDescriptorType):
        with suppress(ValueError):  # A method that is written in C may have none.
            return signature(function)
    return None


@cache
def _fits(function: object, count: int, *keywords: str | None) -> bool:
    """Whether such a call is surely right. The same few recur in every file, and binding one is slow."""
    declared = _standard_signature(function)
    with suppress(TypeError):
        return bool(declared and declared.bind(*range(count), **{name or "": None for name in keywords}))
    return False


def _bind(call: ast.Call, name: str, declared: Signature, is_bound: bool) -> Iterator[Defect]:
    positional = [each for each in call.args if not isinstance(each, ast.Starred)]
    keywords = {each.arg: each for each in call.keywords if each.arg}
    arguments = [*[None] * is_bound, *positional]
    try:
        declared.bind_partial(*arguments, **keywords)  # This names a misspelt keyword before a missing one.
        if not unpacks_arguments(call):
            declared.bind(*arguments, **keywords)
    except TypeError as error:
        hints = (
            did_you_mean(each, declared.parameters) for each in keywords if each not in declared.parameters
        )
        hint = next(hints, None) or f"its parameters are ({', '.join(declared.parameters)})"
        yield crash(call, TypeError, f"cannot call {name}(): {error}", hint)


def _signature_of(function: ast.FunctionDef | ast.AsyncFunctionDef) -> Signature:
    declared = function.args
    positional = [*declared.posonlyargs, *declared.args]
    optional = {*positional[len(positional) - len(declared.defaults) :]}
    optional.update(
        each for each, default in zip(declared.kwonlyargs, declared.kw_defaults, strict=True) if default
    )
    groups = {
        Parameter.POSITIONAL_ONLY: declared.posonlyargs,
        Parameter.POSITIONAL_OR_KEYWORD: declared.args,
        Parameter.VAR_POSITIONAL: [declared.vararg] if declared.vararg else [],
        Parameter.KEYWORD_ONLY: declared.kwonlyargs,
        Parameter.VAR_KEYWORD: [declared.kwarg] if declared.kwarg else [],
    }
    # By name, since `ast.parse` accepts a parameter that is declared twice.
    parameters = {
        each.arg: Parameter(each.arg, kind, default=None if each in optional else Parameter.empty)
        for kind, group in groups.items()
        for each in group
    }
    return Signature(list(parameters.values()), __validate_parameters__=False)
