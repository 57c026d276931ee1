"""What happens when a test first imports `airflow`."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache, partial, wraps
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec.structs import replace

from dagcheck.catalog import Catalog
from dagcheck.catalog.archives import CORE
from dagcheck.config import Configuration
from dagcheck.config.airflow_cfg import Config, overlaid, read_airflow_cfg, settings_in
from dagcheck.fakes import custom
from dagcheck.fakes.imports import when_imported
from dagcheck.plugin.existing_tests import logs, network, versions
from dagcheck.plugin.existing_tests.command_line import AirflowCommand
from dagcheck.plugin.existing_tests.namespace import FullNamespace
from dagcheck.plugin.existing_tests.requirements import Requirements
from dagcheck.plugin.existing_tests.sandbox import ExactSandbox, NoModel
from dagcheck.standin import registry, wording
from dagcheck.standin.exceptions import NotModelled
from dagcheck.standin.importing import frames
from dagcheck.standin.importing.finder import AirflowFinder
from dagcheck.standin.installed import catalog, serve
from dagcheck.standin.timing import old_pendulum


class Started:
    def __init__(self, configuration: Configuration, command: AirflowCommand, cleanup: ExitStack) -> None:
        for name, value in configuration.world.env.items():
            os.environ.setdefault(name, value)
        self.sandbox = sandbox = _sandbox(configuration)
        cleanup.enter_context(sandbox.activate())
        sys.path += [folder for folder in sandbox.setup.pythonpath if folder not in sys.path]

        registry.prefer(__package__)
        wording.speak_as_airflow()
        serve(namespace := FullNamespace(Catalog(sandbox.airflow, sandbox.setup.pins)))
        self._finder = AirflowFinder(namespace)
        self._requirements = cache(partial(Requirements, configuration))
        old_pendulum.install(sandbox.airflow)
        from dagcheck.plugin.existing_tests import commands, members  # Their tables need the catalog.

        members.install()
        sandbox.catch_up = partial(commands.carry_out, command)
        logs.install()
        network.install()
        when_imported("importlib.metadata", _report_version)
        when_imported("freezegun", _spare_airflows_modules)

    def find_spec(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        if name.startswith("airflow.providers.") and (lacking := self._requirements().lacking(name)):
            if frames.is_probe(frames.importing_frame()):
                return None
            error = ModuleNotFoundError(f"No module named {name!r}", name=name)
            error.add_note(f"The project's requirements install Airflow without {lacking}. Add it there.")
            raise error
        return self._finder.find_spec(name, path)

    @staticmethod
    def is_refusal(error: BaseException) -> bool:
        """Whether the error says that the stand-in lacks something."""
        if isinstance(error, NotModelled):
            error.add_note("dagcheck's stand-in for Airflow has no model of this. Patch it in the test.")
        return isinstance(error, NoModel | NotModelled)

    def load_the_teams_fakes(self) -> None:
        """Load the team's fakes. They import Airflow themselves, so the finder must be in place first."""
        custom.load(self.sandbox)


def _sandbox(configuration: Configuration) -> ExactSandbox:
    """The folders are Airflow's if the environment names them, and otherwise the project's."""
    setup, world = configuration.setup, configuration.world
    named_home = os.environ.get("AIRFLOW_HOME")
    home = Path(os.path.abspath(os.path.expanduser(named_home or configuration.layout.home)))
    cfg = home / "airflow.cfg"
    own: Config = read_airflow_cfg(cfg) if named_home and os.path.isfile(cfg) else {}
    core = own.get("core", {}) | settings_in(os.environ).get("core", {})

    def folder(name: str, the_projects: str | None) -> str:
        usual = the_projects if the_projects and not named_home else str(home / name)
        return os.path.expanduser(core.get(f"{name}_folder", usual).replace("{AIRFLOW_HOME}", str(home)))

    dags, plugins = folder("dags", setup.dag_folder), folder("plugins", setup.plugins_folder)
    importable = [str(home / "config"), plugins, *[dags] * versions.DAG_FOLDER_IS_IMPORTABLE[setup.airflow]]
    setup = replace(
        setup,
        dag_folder=dags,
        plugins_folder=plugins,
        pythonpath=[*configuration.layout.settings.pythonpath, *importable],
        samples={},
        library_pins={},
    )
    return ExactSandbox(configuration, setup, replace(world, config=overlaid(world.config, own)))


def _report_version(metadata: ModuleType) -> None:
    """Code that supports several releases of Airflow asks which one it has."""
    real = metadata.version

    @wraps(real)
    def version(distribution_name: str) -> Any:
        is_airflow = distribution_name.replace("_", "-") == CORE
        return catalog().release() if is_airflow else real(distribution_name)

    vars(metadata)["version"] = version


def _spare_airflows_modules(freezegun: ModuleType) -> None:
    """freezegun reads every name of every module, which here would build every class."""
    freezegun.configure(extend_ignore_list=["airflow."])
