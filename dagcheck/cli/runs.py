"""`dagcheck simulate` and `dagcheck render`."""

from __future__ import annotations

import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dagcheck.cli.options import (
    dag_option,
    examples,
    format_option,
    group,
    open_project,
    project_options,
    strict_option,
)
from dagcheck.cli.output import finish, report, show
from dagcheck.cli.stubs import read_xcom, stub_options, take_stubs
from dagcheck.model.errors import UsageError
from dagcheck.reports.terminal.ink import line

if TYPE_CHECKING:
    from dagcheck.project.runs.run import RunResult

run_options = group(
    click.option("--date", metavar="DAY", help="The first run with this ds, or a full logical date."),
    click.option("--on", metavar="DAY", help="The run that fires on this day, in the DAG's time zone."),
    click.option("--now", metavar="TIME", help="Where the clock starts. Default: when the run fires."),
    click.option("--manual", is_flag=True, help="A run triggered by hand at that date."),
    click.option("--conf", metavar="JSON", help="The run's conf."),
    stub_options,
)


@click.command(
    epilog=examples(
        "dagcheck simulate --dag orders --date 2027-01-01",
        "dagcheck simulate --dag orders --on 2027-01-02 --fail export --follow pick=small",
        "dagcheck simulate --dag orders --date 2027-01-01 --task clean --returns 'extract=[1, 0]'",
        "dagcheck simulate --dag orders --date 2027-01-01 --save tests/orders.dagcheck.yml",
    )
)
@dag_option
@click.option("--task", "task_id", metavar="ID", help="Run this task alone. --returns gives it its XComs.")
@click.option("--xcom", metavar="TASK[KEY]=JSON", multiple=True, help="What another task pushed for --task.")
@run_options
@strict_option
@click.option("--pdb", is_flag=True, help="Open the debugger where a task raises.")
@click.option("--save", metavar="FILE", help="Add the run to this *.dagcheck.yml file, as a scenario.")
@format_option("simulate")
@project_options
def simulate(
    dag_id: str,
    task_id: str | None,
    xcom: tuple[str, ...],
    pdb: bool,
    save: str | None,
    format_name: str,
    **options: Any,
) -> None:
    """Show what happens in one run, task by task, and why."""
    has_terminal = format_name == "text" and (pdb or sys.stdin.isatty())
    if task_id and save:
        raise UsageError("a scenario is a whole run, so --save does not go with --task")
    if xcom and not task_id:
        raise UsageError("--xcom needs --task", hint="in a whole run, use --returns")
    flags = {**options, "terminal": nullcontext if has_terminal else None}
    run = _run_alone(dag_id, task_id, xcom, flags) if task_id else simulated(dag_id, flags)
    report(run, format_name)
    if save:
        _save(run, options, save)
    if pdb and any(task.failure for task in run.tasks):
        run.debug()
    finish(run.passes_as_assumed)


@click.command(epilog=examples("dagcheck render --dag orders --task load --date 2027-01-01"))
@dag_option
@click.option("--task", "task_id", metavar="ID", help="Only this task.")
@run_options
@format_option("render")
@project_options
def render(dag_id: str, task_id: str | None, format_name: str, **options: Any) -> None:
    """Show the SQL, Bash and arguments that a run would send.

    The run is simulated, so that XComs have their values. Tasks that it skips are rendered too.
    """
    from dagcheck.project.runs.rendering import Rendering

    rendering = Rendering(simulated(dag_id, options, render_all=True), task_id)
    report(rendering, format_name)
    finish(rendering.passed)


def _run_alone(dag_id: str, task_id: str, assignments: tuple[str, ...], options: dict[str, Any]) -> RunResult:
    when, stubs = take_when(options), take_stubs(options)
    xcoms = dict(read_xcom(assignment) for assignment in assignments)
    return open_project(**options).dag(dag_id).run_task(task_id, **when, xcoms=xcoms, tasks=stubs).whole


def _save(run: RunResult, options: dict[str, Any], file: str) -> None:
    from dagcheck.config.scenario_writer import ScenarioWriter
    from dagcheck.project.scenarios.saving import save_scenario

    writer = ScenarioWriter(Path(os.path.abspath(file)), run.dag.project.setup.limits.world_mb)
    name = save_scenario(run, take_when(options), take_stubs(options), writer)
    show(line(f"Saved as the scenario {name!r} in {file}"), sys.stderr)


def take_when(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the flags that pick a run from a command's options, and give them."""
    return {name: options.pop(name) for name in ("date", "on", "now", "manual", "conf")}


def simulated(dag_id: str, options: dict[str, Any], render_all: bool = False) -> RunResult:
    """The run that `run_options` and `project_options` describe."""
    when, stubs = take_when(options), take_stubs(options)
    return open_project(**options).dag(dag_id).simulate(**when, render_all=render_all, tasks=stubs)
