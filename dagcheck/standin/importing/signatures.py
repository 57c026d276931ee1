"""Constructors' signatures, which `default_args` and packages such as gusty and Cosmos read."""

from __future__ import annotations

import inspect
from collections.abc import Iterable

from dagcheck.catalog import ClassFacts, Parameter
from dagcheck.standin.importing.values import Evaluator

Declared = inspect.Parameter


def signature_of(
    parameters: Iterable[Parameter], evaluator: Evaluator, takes_arguments: bool, takes_keywords: bool
) -> inspect.Signature:
    declared = [Declared("self", Declared.POSITIONAL_OR_KEYWORD)]
    for parameter in parameters:
        kind = Declared.POSITIONAL_OR_KEYWORD if parameter.positional else Declared.KEYWORD_ONLY
        default = Declared.empty if parameter.required else evaluator.value_or(None, parameter.default)
        declared.append(Declared(parameter.name, kind, default=default))
    names = {each.name for each in declared}
    if takes_arguments:
        declared.append(Declared("rest" if "args" in names else "args", Declared.VAR_POSITIONAL))
    if takes_keywords:
        declared.append(Declared("others" if "kwargs" in names else "kwargs", Declared.VAR_KEYWORD))
    # Merged releases can put a required position after an optional one.
    return inspect.Signature(sorted(declared, key=lambda each: each.kind), __validate_parameters__=False)


def declare_signature(written: type, facts: ClassFacts, evaluator: Evaluator) -> None:
    """A hand-written constructor takes `**keywords` because the names differ by version. Spell them out."""
    initialise = vars(written).get("__init__")
    if initialise and inspect.unwrap(initialise).__code__.co_flags & inspect.CO_VARKEYWORDS:
        takes_keywords = facts.constructor is None or facts.constructor.takes_keywords
        initialise.__signature__ = signature_of(facts.parameters.values(), evaluator, False, takes_keywords)
