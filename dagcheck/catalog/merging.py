"""Merges a class's releases: an argument is a mistake only if none of them takes it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from dagcheck.catalog.facts import ClassFacts
from dagcheck.catalog.records import Argument, Class, Constructor, Deprecation, Handover, Parameter

# A base from any other library may add fields to a dataclass.
FIELDS_ARE_KNOWN = frozenset({"airflow", *sys.stdlib_module_names})

INHERITED = Constructor((), True, True, (Handover(passes_arguments=True, passes_keywords=True),))


class Variant(NamedTuple):
    """A class as some of its releases have it."""

    record: Class
    bases: list[ClassFacts]
    removed_in: str | None  # the release that followed its last, unless it is as new as the likeliest

    def parameters(self) -> dict[str, Parameter]:
        return _accepted(self.record.constructor, self.bases)


def merge(path: str, variants: list[Variant]) -> ClassFacts:
    """The first variant is the likeliest, and gives the class its shape."""
    variants = [_with_inherited_fields(variant) for variant in variants]
    (record, bases, _), *others = variants
    constructor = _widened(variants[0], others) if others else record.constructor
    return ClassFacts(
        path,
        record.bases,
        constructor,
        _accepted(constructor, bases),
        dict(record.attributes),
        record.methods,
        record.properties,
        frozenset(_member_names(record)).union(*(base.members for base in bases)),
        frozenset(name for other in others for name in _member_names(other.record)),
        record.deprecation,
    )


def _with_inherited_fields(variant: Variant) -> Variant:
    own = variant.record.constructor
    if not (own and own.from_fields):
        return variant
    layers = [base.constructor for base in reversed(variant.bases) if base.constructor] + [own]
    layers = [layer for layer in layers if layer.from_fields]
    parameters = {parameter.name: parameter for layer in layers for parameter in layer.parameters}
    attributes = {name: value for layer in layers for name, value in layer.attributes}
    merged = replace(own, parameters=tuple(parameters.values()), attributes=tuple(attributes.items()))
    if any(path.partition(".")[0] not in FIELDS_ARE_KNOWN for path in variant.record.bases):
        merged = replace(merged, takes_arguments=True, takes_keywords=True)
    return variant._replace(record=replace(variant.record, constructor=merged))


def _accepted(constructor: Constructor | None, bases: list[ClassFacts]) -> dict[str, Parameter]:
    constructor = constructor or INHERITED
    accepted = {parameter.name: parameter for parameter in constructor.parameters}
    for handover in constructor.handovers:
        taken, defaulted = dict(handover.keywords), dict(handover.defaults)
        for base in bases if handover.passes_keywords else ():
            for name, parameter in list(base.parameters.items())[len(handover.arguments) :]:
                if name not in taken:
                    accepted.setdefault(
                        name, replace(parameter, required=False) if name in defaulted else parameter
                    )
    return accepted


def _widened(likeliest: Variant, others: list[Variant]) -> Constructor | None:
    constructor = likeliest.record.constructor or INHERITED
    accepted = likeliest.parameters()
    own = {parameter.name: parameter for parameter in constructor.parameters}
    handovers = constructor.handovers
    for other in others:
        theirs = other.parameters()
        for name in _not_always_required(accepted, theirs):
            if name not in own:
                handovers = tuple(
                    replace(it, keywords=(*it.keywords, (name, Argument(name)))) for it in handovers
                )
            default = theirs[name].default if name in theirs else None
            accepted[name] = own[name] = replace(accepted[name], required=False, default=default)
        for name in (name for name in theirs if name not in accepted):
            accepted[name] = own[name] = _former(theirs[name], other.removed_in)
    widened = replace(constructor, parameters=_with_positions(own, others), handovers=handovers)
    return None if widened == INHERITED else widened


def _not_always_required(accepted: dict[str, Parameter], theirs: dict[str, Parameter]) -> list[str]:
    required = [name for name, parameter in accepted.items() if parameter.required and name != "task_id"]
    return [name for name in required if not (name in theirs and theirs[name].required)]


def _former(parameter: Parameter, removed_in: str | None) -> Parameter:
    deprecation = (
        replace(parameter.deprecation or Deprecation(), removed_in=removed_in) if removed_in else None
    )
    return replace(parameter, required=False, positional=False, deprecation=deprecation)


def _with_positions(own: dict[str, Parameter], others: list[Variant]) -> tuple[Parameter, ...]:
    """A constructor that became keyword-only still takes the positions that it used to."""
    if not any(parameter.positional for parameter in own.values()):
        for other in others:
            earlier = (other.record.constructor or INHERITED).parameters
            names = [parameter.name for parameter in earlier if parameter.positional]
            if names and own.keys() >= set(names):
                positional = {name: replace(own[name], positional=True) for name in names}
                return tuple((positional | own | positional).values())
    return tuple(own.values())


def _member_names(record: Class) -> Iterator[str]:
    yield from record.methods
    yield from record.properties
    yield from dict(record.attributes)
    yield from dict((record.constructor or INHERITED).attributes)
