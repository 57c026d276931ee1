"""When a test fails: print the runs that it held, keep secrets out, and debug the task's own code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TypeVar

import pytest

from dagcheck.model.masking import Masker
from dagcheck.model.run import State
from dagcheck.plugin.items import Failed
from dagcheck.plugin.session import PROJECT, users_terminal
from dagcheck.project.calendar import CalendarResult
from dagcheck.project.dag import DagHandle
from dagcheck.project.project import Project
from dagcheck.project.run import RunResult
from dagcheck.reports.terminal.calendar import outcome_lines
from dagcheck.reports.terminal.ink import colourless, page
from dagcheck.reports.terminal.run import run_sections

T = TypeVar("T")
Info = pytest.ExceptionInfo[BaseException]
RUNS_SHOWN = 3


def explain(item: pytest.Item, report: pytest.TestReport, excinfo: Info) -> None:
    if isinstance(excinfo.value, Failed) or not report.failed:
        return
    held = list(_held(excinfo))
    runs, calendars = _of_type(RunResult, held), _of_type(CalendarResult, held)
    sections = [("dagcheck run", page(*run_sections(run.shown))) for run in runs[-RUNS_SHOWN:]]
    sections += [("dagcheck calendar", page(outcome_lines(calendar))) for calendar in calendars]
    for title, text in sections:
        if hasattr(report.longrepr, "addsection"):
            report.longrepr.addsection(title, colourless(text))  # type: ignore[union-attr]

    dags = [*_of_type(DagHandle, held), *(result.dag for result in runs), *(c.dag for c in calendars)]
    projects = [
        *_of_type(Project, [*held, item.config.stash.get(PROJECT, None)]),
        *(dag.project for dag in dags),
    ]
    _mask(report, {secret for p in projects if not p.setup.show_secrets for secret in p.secrets})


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


def _of_type(kind: type[T], values: Iterable[object]) -> list[T]:
    return list({id(value): value for value in values if isinstance(value, kind)}.values())


def _mask(report: pytest.TestReport, secrets: set[str]) -> None:
    masker, text = Masker(secrets), report.longreprtext
    if (safe := masker.text(text)) != text:
        report.longrepr = safe
    report.sections = [(title, masker.text(content)) for title, content in report.sections]
