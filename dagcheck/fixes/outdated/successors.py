"""Where each of Airflow's names went, from the catalog's facts."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from dagcheck.catalog import Catalog, ClassFacts, ModuleFacts, Route, spans
from dagcheck.catalog.archives import CORE, PROVIDER_PREFIX, distributions, owners
from dagcheck.catalog.facts import ForeignFacts
from dagcheck.fixes.outdated.report import Consequence
from dagcheck.model.versions import SUPPORTED, AirflowVersion

SDK = "airflow.sdk"
# The moves that no deprecation warning or alias leads to. A bare name is looked for in every module.
MOVED = {
    "DummyOperator": "EmptyOperator",
    "SimpleHttpOperator": "HttpOperator",
    "airflow.models.dag.DAG": "airflow.sdk.DAG",
    "airflow.models.dag.dag": "airflow.sdk.dag",
    "airflow.utils.trigger_rule.TriggerRule": "airflow.sdk.TriggerRule",
    "airflow.utils.context.Context": "airflow.sdk.Context",
    "airflow.utils.db.create_session": "airflow.utils.session.create_session",
    "airflow.utils.file.TemporaryDirectory": "tempfile.TemporaryDirectory",
    "airflow.secrets.local_filesystem.load_connections": "load_connections_dict",
    "AllowListValidator": "PatternAllowListValidator",
    "BlockListValidator": "PatternBlockListValidator",
}
# The SDK has classes of these names too, but with other methods and arguments.
OTHER_IN_SDK = frozenset(
    {"Variable", "Connection", "TaskInstance", "conf", "DagRunState", "TaskInstanceState"}
)
NO_SUCCESSOR = frozenset({"SubDagOperator"})  # What its warning names does another job.
IN_ANY_PROVIDER = ("Operator", "Sensor", "Hook", "Executor", "Transfer", "Trigger")

unpinned = cache(Catalog)


class Succession(NamedTuple):
    effect: Consequence
    successor: str | None


@cache
def newest_providers(airflow: AirflowVersion) -> dict[str, str]:
    """Pins for the newest release of each provider that installs beside this Airflow."""
    fitting = (name for name in distributions() - {CORE} if spans.possible(name, airflow, {}))
    return {name: f"=={unpinned(airflow).release(name)}" for name in sorted(fitting)}


@cache
def former(catalog: Catalog, path: str) -> Catalog | None:
    """The newest catalog that has the name, of this version of Airflow or an earlier one."""
    earlier = (unpinned(version) for version in reversed(SUPPORTED) if version <= catalog.airflow)
    return next((each for each in earlier if each.route(path)), None)


@cache
def earlier_classes(catalog: Catalog, path: str) -> list[tuple[Catalog, ClassFacts]]:
    """A class as it was before: in older providers, and at the end of each earlier major version."""
    last_of_major = {version.major: version for version in SUPPORTED if version <= catalog.airflow}
    name, found = path.rpartition(".")[2], []
    for version in sorted({catalog.airflow, *last_of_major.values()}, reverse=True):
        older = unpinned(version)
        names = (name, name.replace("Asset", "Dataset"))
        paths = [path, *(home for each in names for home in older.homes(each))]
        if facts := next(filter(None, map(older.find_class, paths)), None):
            found.append((older, facts))
    return found


@cache
def succession_of(catalog: Catalog, path: str) -> Succession | None:
    """What the version does with a name. None if the name is current, or if Airflow never had it."""
    route = catalog.route(path)
    if route is None:
        return Succession(Consequence.FAILS, _successor(catalog, path)) if former(catalog, path) else None
    is_foreign = isinstance(route.facts, ForeignFacts) and not route.deprecation
    if (is_foreign or isinstance(route.facts, ModuleFacts)) and path not in MOVED:
        return None
    if route.deprecation or (path in MOVED and catalog.route(MOVED[path])):
        return Succession(Consequence.WARNS, _successor(catalog, path))
    if not path.startswith(f"{SDK}.") and (public := _public(catalog, path)) != path:
        return Succession(Consequence.WORKS, public)
    name = path.rpartition(".")[2]
    has_twin = name in ("Variable", "Connection") and path.startswith("airflow.models.")
    is_in_sdk = route.facts.path.startswith(f"{SDK}.") and not path.startswith((SDK, "airflow.providers."))
    return (
        Succession(Consequence.WORKS, None)
        if is_in_sdk or (has_twin and catalog.route(f"{SDK}.{name}"))
        else None
    )


def distribution_of(path: str) -> str | None:
    """The provider that a name belongs to. None for Airflow's own, and for other packages'."""
    return next(iter(owners(path)), None) if path.startswith("airflow.providers.") else None


def as_asset(name: str) -> str:
    """Airflow 3 calls datasets assets."""
    return name.replace("Dataset", "Asset").replace("dataset", "asset").replace("DATASET", "ASSET")


def _successor(catalog: Catalog, path: str) -> str | None:
    leads = [] if path.rpartition(".")[2] in NO_SUCCESSOR else [path]
    for lead in leads:
        if lead != path and _is_current(catalog, lead):
            return _public(catalog, lead)
        leads += [each for each in dict.fromkeys(_leads_from(catalog, lead)) if each not in leads]
    for lead in leads:
        for home in _namesakes(catalog, lead):
            if home != path and _is_current(catalog, home):
                return _public(catalog, home)
    # A deprecated name that still works is better than one that is gone.
    return None if catalog.route(path) else next((lead for lead in leads[1:] if _exists(catalog, lead)), None)


def _leads_from(catalog: Catalog, path: str) -> Iterator[str]:
    """Yield the names that a known move, a deprecation warning or an alias points to."""
    module, _, name = path.rpartition(".")
    if moved := MOVED.get(path) or MOVED.get(name):
        yield moved if "." in moved else f"{module}.{moved}"
    having = catalog if catalog.route(path) else former(catalog, path)
    route = having.route(path) if having and path.startswith("airflow") else None
    if having and route:
        yield from _replacements(having, route, path)
        yield from route.steps[1:]


def _replacements(catalog: Catalog, route: Route, path: str) -> Iterator[str]:
    """A warning may name a module, or a bare name. A function that it names may take other arguments."""
    module, _, name = path.rpartition(".")
    if not (route.deprecation and (named := route.deprecation.replacement)):
        return
    if catalog.module(named):
        yield f"{named}.{name}"
    elif isinstance(route.facts, ClassFacts) or named.rpartition(".")[2] in (name, as_asset(name)):
        yield named if "." in named else f"{module}.{named}"


def _namesakes(catalog: Catalog, path: str) -> Iterator[str]:
    name, provider = path.rpartition(".")[2], distribution_of(path)
    yield as_asset(path)
    if provider:
        yield from catalog.homes(name, provider)
    else:
        for each in dict.fromkeys([name, as_asset(name)]):
            yield from [f"{SDK}.{each}"] if each not in OTHER_IN_SDK else []
            yield from catalog.homes(each) if each[0].isupper() else []
            yield from catalog.homes(each, f"{PROVIDER_PREFIX}standard") if each[0].isupper() else []
    if name.endswith(IN_ANY_PROVIDER):
        for distribution in sorted(distributions()):
            yield from catalog.homes(name, distribution)


def _exists(catalog: Catalog, path: str) -> bool:
    route = catalog.route(path)
    return route is not None and "." in path and not isinstance(route.facts, ModuleFacts)


def _is_current(catalog: Catalog, path: str) -> bool:
    route = catalog.route(path)
    return route is not None and _exists(catalog, path) and not route.deprecation and "._" not in path


def _public(catalog: Catalog, path: str) -> str:
    """The name in `airflow.sdk`, if that is the very same thing."""
    public = f"{SDK}.{path.rpartition('.')[2]}"
    here, there = catalog.find(path), catalog.find(public)
    return public if here and there and here.path == there.path else path
