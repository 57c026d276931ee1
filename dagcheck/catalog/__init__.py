"""Generated facts on Airflow and its providers, read one module at a time."""

from dagcheck.catalog.catalog import Catalog
from dagcheck.catalog.facts import ClassFacts, ConstantFacts, Facts, FunctionFacts, ModuleFacts, Route
from dagcheck.catalog.records import Deprecation, Parameter

__all__ = [
    "Catalog",
    "ClassFacts",
    "ConstantFacts",
    "Deprecation",
    "Facts",
    "FunctionFacts",
    "ModuleFacts",
    "Parameter",
    "Route",
]
