"""The one project of a pytest session, and what xdist's processes tell one another."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from dagcheck.config import configure
from dagcheck.model.errors import InternalError, UsageError
from dagcheck.plugin.flags import BUG, MISUSE, project_options
from dagcheck.project.project import Project
from dagcheck.reports.terminal.errors import error_text
from dagcheck.reports.terminal.ink import colourless
from dagcheck.worker.host.pool import WorkerPool

PROJECT = pytest.StashKey[Project]()


def project_for_fixture(config: pytest.Config) -> Project:
    """A test asks about the whole project. The paths given to pytest only choose which tests run."""
    try:
        project = copy(project_of(config))
    except UsageError as error:
        raise pytest.fail.Exception(colourless(error_text(error)), pytrace=False) from None
    project.configuration = project.configuration.for_all_dags()
    return project


def project_of(config: pytest.Config) -> Project:
    if PROJECT not in config.stash:
        config.stash[PROJECT] = open_project(
            config, None if is_controller(config) else running_coverage(config)
        )
        config.add_cleanup(config.stash[PROJECT].close)
    return config.stash[PROJECT]


def is_controller(config: pytest.Config) -> bool:
    """Whether this process hands the tests out to xdist's workers."""
    return config.pluginmanager.hasplugin("dsession")


def worker_input(config: pytest.Config) -> dict[str, Any] | None:
    """What xdist's controller sent, if this process is one of its workers."""
    return getattr(config, "workerinput", None)


def for_terminal(config: pytest.Config, text: str) -> str:
    return text if config.get_terminal_writer().hasmarkup else colourless(text)


@contextmanager
def ending_the_session() -> Iterator[None]:
    """End the session on dagcheck's errors, with the command's exit statuses and no traceback."""
    try:
        yield
    except UsageError as error:
        pytest.exit(f"dagcheck: {colourless(error_text(error))}", MISUSE)
    except InternalError as error:
        pytest.exit(f"this is a bug in dagcheck, not in your DAGs:\n{error}", BUG)


@contextmanager
def users_terminal(config: pytest.Config) -> Iterator[None]:
    capture: Any = config.pluginmanager.getplugin("capturemanager")
    if capture is None or sys.stdin is sys.__stdin__:
        yield
        return
    capture.suspend(in_=True)
    try:
        yield
    finally:
        capture.resume()


def open_project(config: pytest.Config, coverage: Any) -> Project:
    options = project_options(config.option)
    options["no_cache"] |= coverage is not None  # a cached answer executes no line
    configuration = configure(_paths(config), **options)
    is_worker = worker_input(config) is not None
    pool = WorkerPool(
        configuration.setup,
        1 if is_worker else configuration.workers,
        coverage=coverage,
        terminal=None if is_worker else partial(users_terminal, config),
    )
    project = Project(configuration, pool)
    project.selected_files = project.dag_files  # a test may ask about any DAG, whichever paths were named
    return project


def _paths(config: pytest.Config) -> list[Path]:
    """`testpaths` says where the Python tests are, not that the DAGs are to be left out."""
    here = config.invocation_params.dir
    if config.args_source is not pytest.Config.ArgsSource.ARGS or config.getoption("pyargs"):
        return [here]
    return [here / argument.partition("::")[0] for argument in config.args]


def running_coverage(config: pytest.Config) -> Any:
    controller = getattr(config.pluginmanager.getplugin("_cov"), "cov_controller", None)
    return controller and controller.cov
