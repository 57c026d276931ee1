"""`dagcheck check --watch`."""

import gc
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

import click

from dagcheck.cli.output import complain, report_check, show, terminal_width
from dagcheck.config import configure
from dagcheck.model.errors import UsageError
from dagcheck.project.live import LiveProject
from dagcheck.reports.terminal.watch import save_line, update_text, waiting_line, without


def keep_checking(
    paths: Sequence[str], *, static: bool, date: str | None, list_all: bool, **options: Any
) -> NoReturn:
    """Print the whole report once, and then what each save changes, until Ctrl-C."""
    context = click.get_current_context()
    project = context.with_resource(LiveProject(partial(configure, paths, **options), context.obj))
    first = project.check(static=static, date=date)
    report_check(first, "text", list_all=list_all, statistics=False)
    show("\n" + waiting_line(), sys.stdout)
    findings, refusal = first.findings, None
    del first
    gc.freeze()
    gc.enable()
    while True:
        project.wait_for_change()
        try:
            report = project.check_after_save(static=static, date=date)
        except UsageError as error:  # A half-typed world file must not end the session.
            if project.edited or str(error) != refusal:
                show("\n" + save_line(project.edited), sys.stdout)
                complain(error)
            refusal = str(error)
            continue
        # A new file that bears on nothing, such as an editor's backup, is passed over in silence.
        differs = without(report.findings, findings) or without(findings, report.findings)
        if project.edited or refusal or differs:
            update = update_text(findings, report, terminal_width(), list_all)
            show(f"\n{save_line(project.edited)}\n{update}", sys.stdout)
        findings, refusal = report.findings, None
        del report  # It is large, and the wait may be long.
