"""Whether a pytest session wants the stand-in, and the plugin that then serves it."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack
from functools import cache, partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING

import pytest

from dagcheck.catalog.archives import CORE
from dagcheck.catalog.catalog import is_airflow
from dagcheck.config import Configuration, configure
from dagcheck.config.layout import find_layout
from dagcheck.model.errors import UsageError
from dagcheck.plugin.existing_tests.command_line import AirflowCommand
from dagcheck.plugin.existing_tests.garbage import collect_rarely
from dagcheck.plugin.flags import MISUSE, project_options
from dagcheck.plugin.tracebacks import end_in_the_users_code
from dagcheck.reports.terminal.errors import error_text
from dagcheck.reports.terminal.ink import colourless

if TYPE_CHECKING:
    from dagcheck.plugin.existing_tests.start import Started


def activate(config: pytest.Config) -> None:
    """Serve the stand-in if a flag or the setting asks for it. This comes before any `conftest.py`."""
    options = config.known_args_namespace
    here = config.invocation_params.dir
    named = (here / str(argument).partition("::")[0] for argument in options.file_or_dir)
    # The value of a flag that only a `conftest.py` defines looks like a path at this stage.
    paths = [path for path in named if os.path.exists(path)] or [here]
    configuration = cache(partial(configure, paths, **project_options(options)))
    try:
        is_wanted = options.dagcheck_stand_in or find_layout(paths, {}).settings.stand_in
        if is_wanted:
            chosen = configuration()
            header = f"dagcheck: stand-in for Airflow {chosen.setup.airflow} ({chosen.version_source})"
            config.pluginmanager.register(StandIn(config, configuration, [header]))
        elif is_wanted is None and (options.dagcheck or options.dagcheck_static) and not _has_airflow():
            config.pluginmanager.register(StandIn(config, configuration, []))
    except UsageError as error:
        # `pytest.exit` works only once the session has begun, and a `conftest.py` would fail before that.
        print(f"dagcheck: {colourless(error_text(error))}", file=sys.stderr)
        raise SystemExit(MISUSE) from None


def _has_airflow() -> bool:
    """A project may have a folder of that name, so it is the distribution that counts."""
    from importlib.metadata import distributions

    return any(True for name in (CORE, f"{CORE}-core") for _ in distributions(name=name))


class StandIn:
    """Airflow reads its environment when it is first imported, so the stand-in starts only then."""

    def __init__(
        self, config: pytest.Config, configuration: Callable[[], Configuration], header: list[str]
    ) -> None:
        self._configuration, self._header = configuration, header
        self._started: Started | None = None
        self._cleanup = ExitStack()
        config.add_cleanup(self._cleanup.close)
        collect_rarely(self._cleanup)
        self._command = AirflowCommand(self._cleanup)
        _forget_airflow()
        self._cleanup.callback(_forget_airflow)
        sys.meta_path.insert(0, self)
        self._cleanup.callback(sys.meta_path.remove, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not is_airflow(name):
            return None
        if self._started is None:
            from dagcheck.plugin.existing_tests.start import Started

            self._started = Started(self._configuration(), self._command, self._cleanup)
            self._started.load_the_teams_fakes()
        return self._started.find_spec(name, path)

    def pytest_report_header(self) -> list[str]:
        return self._header

    def pytest_collection_finish(self) -> None:
        gc.freeze()  # What has been imported by now stays for the whole session.

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self) -> Generator[None, None, None]:
        if self._started:
            self._started.sandbox.begin_test()
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, object, object]:
        if self._started and call.excinfo and self._started.is_refusal(call.excinfo.value):
            end_in_the_users_code(call.excinfo)
        return (yield)


def _forget_airflow() -> None:
    for name in list(filter(is_airflow, sys.modules)):
        del sys.modules[name]
