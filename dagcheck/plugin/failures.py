"""When a test fails: print the runs that it held, keep secrets out, and debug the task's own code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

import pytest

from dagcheck.fakes.secrets import world_secrets
from dagcheck.model.errors import UsageError
from dagcheck.model.masking import Masker
from dagcheck.model.run import State
from dagcheck.plugin.items import Failed
from dagcheck.plugin.session import PROJECT, users_terminal
from dagcheck.plugin.tracebacks import end_in_the_users_code
from dagcheck.project.loaded_dag import DagDefinition
from dagcheck.project.runs.calendar import CalendarResult
from dagcheck.project.runs.run import RunResult
from dagcheck.project.runs.states import Undecided
from dagcheck.project.workspace import Workspace
from dagcheck.reports.terminal.calendar import outcome_lines
from dagcheck.reports.terminal.ink import colourless, page
from dagcheck.reports.terminal.run import run_sections

T = TypeVar("T")
Info = pytest.ExceptionInfo[BaseException]
RUNS_SHOWN = 3


def shorten(excinfo: Info) -> None:
    """End the traceback in the test if the test is at fault, as with a wrong id or an undecided state."""
    if isinstance(excinfo.value, UsageError | Undecided):
        end_in_the_users_code(excinfo)


def explain(report: pytest.TestReport, excinfo: Info) -> None:
    """Add the runs and calendars that the test held to its failure."""
    held = list(_held(excinfo))
    sections = [("dagcheck run", run_sections(run.shown)) for run in _of_type(RunResult, held)[-RUNS_SHOWN:]]
    sections += [("dagcheck calendar", [outcome_lines(each)]) for each in _of_type(CalendarResult, held)]
    if add_section := getattr(report.longrepr, "addsection", None):
        for title, parts in sections:
            add_section(title, colourless(page(*parts)))


def mask(config: pytest.Config, report: pytest.TestReport, excinfo: Info | None) -> None:
    """Hide secrets in the failure, and in the captured output that goes to the terminal and to JUnit."""
    held = [*(_held(excinfo) if excinfo else ()), config.stash.get(PROJECT, None)]
    results: list[RunResult | CalendarResult] = [*_of_type(RunResult, held), *_of_type(CalendarResult, held)]
    dags = [*_of_type(DagDefinition, held), *(result.dag for result in results)]
    projects = {*_of_type(Workspace, held), *(dag.project for dag in dags)}
    masker = Masker(secret for project in projects for secret in _secrets(project))
    report.sections = [(title, masker.text(content)) for title, content in report.sections]
    if report.failed and (safe := masker.text(text := report.longreprtext)) != text:
        report.longrepr = safe


def debug(config: pytest.Config, excinfo: Info) -> None:
    held = [excinfo.value.run] if isinstance(excinfo.value, Failed) else _held(excinfo)
    for run in _of_type(RunResult, held)[-1:]:
        if any(task.failure and task.state is State.FAILED for task in run.tasks):
            run.debug(partial(users_terminal, config))


def _held(excinfo: Info) -> Iterator[object]:
    """pytest keeps each part of a failed assertion in a local variable, so unnamed runs are found too."""
    for entry in excinfo.traceback:
        if entry.frame.code.name != "<module>":
            yield from entry.frame.f_locals.values()


def _of_type(kind: type[T], values: Iterable[Any]) -> list[T]:
    """Pick the values of a class. `isinstance` would make a lazy proxy among them load its object."""
    return list({id(value): value for value in values if issubclass(type(value), kind)}.values())


def _secrets(project: Workspace) -> set[str]:
    return set() if project.setup.show_secrets else project.secrets | world_secrets(project.world)
