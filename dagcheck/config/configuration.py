"""Everything that the user's flags and files say about one project."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Unpack

from dagcheck.config.airflow_version import LENIENT, Choice, choose_version, pins_under
from dagcheck.config.dag_folder import WORLD_FILES, is_project
from dagcheck.config.discovery import discover, sources
from dagcheck.config.ignore import IgnorePattern, exclusions
from dagcheck.config.layers import Layer, file_layers, node_layers, stacked, world_of
from dagcheck.config.layout import Layout, find_layout
from dagcheck.config.manifests import Manifest, read_install_scripts, read_manifests, required_packages
from dagcheck.config.nodes import DocumentOrigin, from_python
from dagcheck.config.pins import Pin, airflow_pins, best_pins, pins_in
from dagcheck.config.samples import find_samples
from dagcheck.config.settings import Options, StrPath, WorldLayer
from dagcheck.config.versions import LIBRARIES_OF_THE_TIME
from dagcheck.config.walk import HIDDEN, HIDDEN_OR_GENERATED, read_source, walk
from dagcheck.model.errors import UsageError
from dagcheck.model.location import Location
from dagcheck.model.regex import regex
from dagcheck.model.setup import Setup
from dagcheck.model.spelling import did_you_mean
from dagcheck.model.versions import AirflowVersion
from dagcheck.model.world import World

SCENARIO_SUFFIXES = (".dagcheck.yml", ".dagcheck.yaml")
HAS_SCENARIOS = regex(rb"^scenarios:", re.MULTILINE)
OPTION_NAMES = Options.__optional_keys__
CACHE_FOLDER = ".dagcheck_cache"
PROVIDER = regex(r"airflow[-_]providers?[-_]([\w-]+)")
# Their major releases remove names and arguments.
LIBRARY_PIN = regex(
    r"(?<![\w.-])(?:py(?=yaml))?(numpy|pandas|pendulum|pydantic|sqlalchemy|yaml)"
    r"(?: ?[=~]= ?|\"\nversion = \")(\d+)\."
)
SECRET_IN_ENV = regex(r"\bAIRFLOW_(?:VAR|CONN)_\w+")


def configure(paths: StrPath | Iterable[StrPath] = (), **options: Unpack[Options]) -> "Configuration":
    """Each path is a project, a DAG folder, a subfolder or a file. With none, the working directory."""
    if unknown := sorted(options.keys() - OPTION_NAMES):
        raise UsageError(f"unknown option {unknown[0]!r}", hint=did_you_mean(unknown[0], OPTION_NAMES))
    targets = tuple(map(_target, [paths] if isinstance(paths, str | os.PathLike) else paths)) or (Path.cwd(),)
    return Configuration(targets, find_layout(targets, options), options)


def is_scenario_file(path: StrPath) -> bool:
    name = os.path.basename(path).lower()
    return name.endswith(SCENARIO_SUFFIXES) and name not in SCENARIO_SUFFIXES


class Configuration:
    def __init__(self, targets: tuple[Path, ...], layout: Layout, options: Options) -> None:
        settings = layout.settings
        self.targets = targets
        self.options = options
        self.layout = layout
        self.root = layout.root
        self.fail_on = settings.fail_on
        self.strict = settings.strict
        self.workers = settings.workers
        self.baseline = Path(settings.baseline) if settings.baseline else None
        self.cache_dir = (
            None if options.get("no_cache") else Path(settings.cache_dir or self.root / CACHE_FOLDER)
        )

        config = layout.airflow_cfg()
        self._layer = stacked({"config": config, "mounts": layout.mounts(config)}, self._layers_of(options))
        self.world = world_of(self._layer)

        manifests = read_manifests(layout.manifest_folders())
        pins = pins_in(manifests)
        if not airflow_pins(pins):
            pins += airflow_pins(pins_in(read_install_scripts(layout.manifest_folders())))
        choice = self._choose_version(airflow_pins(pins), options)
        airflow, self.version_source, self.is_pinned, self.rival_version = choice
        self._found = discover(layout, airflow, self.world.config)

        samples, self.unread_samples = find_samples(layout.levels)
        plugins = layout.plugins_folder(self.world.config)
        self.setup = Setup(
            root=str(self.root),
            dag_folder=str(layout.dags.path),
            deployments=[str(part) for part in layout.dags.parts],
            airflow=airflow,
            pythonpath=self._import_path(manifests, airflow),
            plugins_folder=str(plugins) if plugins else None,
            pins=pins_under(airflow, best_pins(pins)),
            library_pins=LIBRARIES_OF_THE_TIME[airflow]
            | dict(pin for each in manifests[::-1] for pin in LIBRARY_PIN.findall(each.text.lower())),
            required_packages=required_packages(manifests),
            named_providers=[name.lower().replace("-", "_") for name in _named(PROVIDER, manifests)],
            deployed_env=_named(SECRET_IN_ENV, manifests),
            host_env=_host_env(settings.pass_env),
            samples=samples,
            fakes=settings.fakes,
            python=settings.python,
            limits=settings.limits(),
            rules=settings.rule_settings(),
            show_secrets=bool(options.get("show_secrets")),
        )

    def dag_files(self) -> list[str]:
        """All DAG files, whatever the targets. A zipped one is `archive.zip/member.py`."""
        return self._found.dag_files

    def passed_over_files(self) -> list[str]:
        """The Python files that safe mode keeps Airflow from loading."""
        return self._found.passed_over

    def damaged_archives(self) -> list[str]:
        """The zip files of the DAG folder that cannot be opened. Airflow passes over them without a word."""
        return self._found.damaged_archives

    def selects(self, file: StrPath) -> bool:
        """Whether the paths that the user named cover this file."""
        return os.path.join(file, "").startswith(self._target_prefixes)

    def for_all_dags(self) -> "Configuration":
        """The same project, as if the user had named its whole DAG folder."""
        if self.selects(self.layout.dags.path):
            return self
        whole = copy(self)
        whole.targets = (self.layout.dags.path,)
        del whole._target_prefixes
        return whole

    @cached_property
    def _target_prefixes(self) -> tuple[str, ...]:
        return tuple(os.path.join(target, "") for target in self.targets)

    def scenario_files(self) -> list[Path]:
        """All scenario files if the whole DAG folder is a target, and otherwise those among the targets."""
        whole = self.selects(self.layout.dags.path)
        tops = {*self.targets, self.root} if whole else set(self.targets)
        other_projects = IgnorePattern(
            lambda path, is_folder: is_folder and self._is_other_project(Path(path))
        )
        excluded = exclusions(self.layout.settings.exclude, self.root)
        skip = [HIDDEN_OR_GENERATED, other_projects, *excluded]
        outermost = [top for top in tops if top.is_file() or tops.isdisjoint(top.parents)]
        files: Iterable[str] = (
            file for top in outermost for file in (walk(top, skip) if top.is_dir() else [str(top)])
        )
        if whole and not self.layout.dags.skip:  # Airflow passes over no folder here for its name.
            beside_dags = (walk(folder, [HIDDEN, *excluded]) for folder in self.layout.dags.folders)
            files = chain(files, *beside_dags)
        candidates = {file for file in files if file.lower().endswith(WORLD_FILES)}
        scenario_files = set(filter(is_scenario_file, candidates))
        for file in sorted(candidates - scenario_files):
            if HAS_SCENARIOS.search(read_source(file)):
                hint = "give it a name that ends in .dagcheck.yml, such as orders.dagcheck.yml"
                raise UsageError("the scenarios in this file are not run", Location(file), hint)
        return sorted(map(Path, scenario_files))

    def layered(self, *layers: WorldLayer) -> World:
        """The project's world under more layers, each a file or a mapping of the world's keys."""
        return self.with_layers([layer for each in layers for layer in self._read_layer(each)])

    def with_layers(self, layers: Sequence[Layer]) -> World:
        return world_of(stacked(self._layer, layers)) if any(layers) else self.world

    def _read_layer(self, layer: WorldLayer) -> list[Layer]:
        megabytes = self.layout.settings.world_mb
        if isinstance(layer, Mapping):
            return node_layers(from_python(layer, DocumentOrigin(self.root, None, megabytes)))
        return file_layers(Path(os.path.abspath(layer)), megabytes)

    def _layers_of(self, options: Options) -> list[Layer]:
        named = options.get("world") or []
        worlds = [named] if isinstance(named, str | os.PathLike | Mapping) else named
        variables = {"variables": dict(map(_assignment, options.get("var") or []))}
        written: list[WorldLayer] = [*self.layout.world_files(), *worlds, variables]
        return [layer for each in written for layer in self._read_layer(each)]

    def _choose_version(self, pins: Sequence[Pin], options: Options) -> Choice:
        settings = self.layout.settings
        if settings.airflow:
            return Choice(
                settings.airflow, "as requested" if options.get("airflow") else "set in pyproject.toml"
            )
        texts = (source for _, source in sources(self.layout, LENIENT, self.world.config))
        # The DAGs may import a module that lies beside their folder.
        beside = () if self.root == self.layout.dags.path else map(read_source, self.root.glob("*.py"))
        helpers = (source for source in beside if b"from airflow" in source)
        return choose_version(pins, settings.python, chain(texts, helpers), self.root)

    def _import_path(self, manifests: Sequence[Manifest], airflow: AirflowVersion) -> list[str]:
        declared = [folder for each in manifests for folder in self.layout.declared_import_path(each.text)]
        folders = self.layout.import_path(self.world.config, declared, airflow)
        return [*folders, str(self.root.parent)] if self._found.imports_root else folders

    def _is_other_project(self, folder: Path) -> bool:
        related = self.layout.dags.path.is_relative_to(folder) or folder.is_relative_to(self.layout.dags.path)
        return not related and is_project(folder, ("pyproject.toml", ".git"))


def _target(path: StrPath) -> Path:
    """Resolve the links above a path but keep its own name, since `dags` may be a link."""
    absolute = Path(os.path.abspath(path))
    if not os.path.exists(absolute):
        siblings = os.listdir(absolute.parent) if os.path.isdir(absolute.parent) else []
        raise UsageError(
            f"there is no file or folder {os.fspath(path)!r}", hint=did_you_mean(absolute.name, siblings)
        )
    return absolute.parent.resolve() / absolute.name


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise UsageError("--var must be NAME=VALUE")
    return name, value


def _named(pattern: re.Pattern[str], manifests: Iterable[Manifest]) -> list[str]:
    return sorted({name for each in manifests for name in pattern.findall(each.text)})


def _host_env(patterns: Sequence[str]) -> dict[str, str]:
    names = sorted(name for name in os.environ if any(fnmatchcase(name, pattern) for pattern in patterns))
    return {name: os.environ[name] for name in names}
