"""Which of Airflow's names are written by hand. Everything else comes from the catalog alone.

Each area of the stand-in, and each folder of `dagcheck.providers`, lists its names in its `__init__.py`.
Two tables map a name to `module.attribute` within the folder, so that a module is imported only when a DAG
needs it. A target that starts with dots is relative, as in an import.

- `OBJECTS`: the object replaces the catalog's member outright.
- `MODELS`: the class holds behaviour only. The catalog's class, with its signature, bases and
  `template_fields`, inherits from it.

A key is the bare name, which holds wherever Airflow moved it, or else a full dotted path.
A provider's third table, `CONNECTION_TYPES`, maps the type of a connection to the path of its hook.
"""

import pkgutil
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from typing import Any, Literal

AREAS = ("definition", "runtime", "operators", "timing", "history", "storage", "mail")
PROVIDERS = "dagcheck.providers"
# Before providers were split off, Airflow itself had their classes, with these endings.
PROVIDED_KINDS = ("Hook", "Operator", "Sensor", "Transfer")

Table = Literal["OBJECTS", "MODELS"]


_preferred: dict[Table, dict[str, str]] = {"OBJECTS": {}, "MODELS": {}}


def prefer(package: str) -> None:
    """Put a package's tables before all others. pytest's own process needs more than a worker does."""
    for table, rows in _preferred.items():
        rows.update(_rows(table, [package]))


def lookup(table: Table, path: str) -> Any | None:
    """What is written by hand for the catalog's member at `path`, if anything."""
    target = target_of(table, path)
    if target is None:
        return None
    module, _, attribute = target.rpartition(".")
    return getattr(import_module(module), attribute)


def target_of(table: Table, path: str) -> str | None:
    """The full name of what `lookup` gives. The providers' tables are read only if they may hold it."""
    name = path.rpartition(".")[2]
    if preferred := _preferred[table].get(path) or _preferred[table].get(name):
        return preferred
    is_core = name in _core_rows("OBJECTS") or name in _core_rows("MODELS")
    is_provided = path.startswith("airflow.providers.") and not path.startswith("airflow.providers.standard.")
    rows = (
        entries(table)
        if is_provided or (name.endswith(PROVIDED_KINDS) and not is_core)
        else _core_rows(table)
    )
    return rows.get(path) or rows.get(name)


@cache
def entries(table: Table) -> dict[str, str]:
    """Each name with the full path of what is written for it."""
    return _core_rows(table) | _rows(table, _providers())


@cache
def connection_types() -> dict[str, str]:
    """Each type of connection whose hook has a fake, with the path of that hook in Airflow."""
    tables = (getattr(import_module(provider), "CONNECTION_TYPES", {}) for provider in _providers())
    return {conn_type: hook for table in tables for conn_type, hook in table.items()}


@cache
def _core_rows(table: Table) -> dict[str, str]:
    return _rows(table, (f"{__package__}.{area}" for area in AREAS))


@cache
def _providers() -> list[str]:
    found = pkgutil.iter_modules(import_module(PROVIDERS).__path__, f"{PROVIDERS}.")
    return [module.name for module in found if module.ispkg]


def _rows(table: Table, packages: Iterable[str]) -> dict[str, str]:
    return {
        name: resolve_name(target if target.startswith(".") else f".{target}", package)
        for package in packages
        for name, target in getattr(import_module(package), table, {}).items()
    }
