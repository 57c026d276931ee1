"""What holds for a name across all the releases that a project could be using."""

from __future__ import annotations

from msgspec import Struct

from dagcheck.catalog.records import Constructor, Deprecation, Parameter, Value


class ModuleFacts(Struct, frozen=True):
    path: str
    distribution: str
    stars: tuple[str, ...]
    exports: tuple[str, ...] | None
    opaque: bool
    deprecation: Deprecation | None


class ClassFacts(Struct, frozen=True):
    path: str
    bases: tuple[str, ...]
    constructor: Constructor | None  # its own, if it has one
    parameters: dict[str, Parameter]  # every name that it takes, its bases' too
    attributes: dict[str, Value]
    methods: tuple[str, ...]
    properties: tuple[str, ...]
    members: frozenset[str]  # the name of every method and attribute, its bases' too
    former_members: frozenset[str]  # methods and attributes of the other releases
    deprecation: Deprecation | None


class FunctionFacts(Struct, frozen=True):
    path: str
    decorates: bool
    deprecation: Deprecation | None


class ConstantFacts(Struct, frozen=True):
    path: str
    value: Value


class AttributeFacts(Struct, frozen=True):
    """Something inside a class or a constant, such as an enum's member."""

    path: str


class ForeignFacts(Struct, frozen=True):
    """Something that Airflow imports from another package."""

    path: str


Facts = ModuleFacts | ClassFacts | FunctionFacts | ConstantFacts | AttributeFacts | ForeignFacts


class Route(Struct, frozen=True):
    """How a name leads, through re-exports and moves, to its definition."""

    steps: tuple[str, ...]
    facts: Facts
    deprecation: Deprecation | None = None
