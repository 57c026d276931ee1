"""`check`: what fails, the other findings, what they rest on, then the verdict and the next step."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from dagcheck.config.discovery import has_own_safe_mode
from dagcheck.model.finding import Finding, Severity
from dagcheck.model.unknown import UnknownKind
from dagcheck.project.check import CheckReport
from dagcheck.project.names import SCENARIO_RULE, counted, ds_of, place, relative, shortened
from dagcheck.reports.no_dag import no_dag_error
from dagcheck.reports.replay import replay_command
from dagcheck.reports.terminal.assumptions import assumed_tasks, made_up, with_assumed
from dagcheck.reports.terminal.findings import (
    aside,
    failing_text,
    finding_lines,
    passing_text,
    severity_counts,
    statistics,
)
from dagcheck.reports.terminal.ink import block, bold, colourless, diff_lines, line, page, tinted, wrapped
from dagcheck.reports.terminal.next_step import next_step
from dagcheck.reports.terminal.shared import header

if TYPE_CHECKING:
    from dagcheck.project.scenarios.running import ScenarioResult

USUAL_LENGTH = 60  # lines, apart from what fails
LEAST_ROOM = 12  # for the warnings and the notes
TASKS_NAMED = 4  # More assumed tasks than these are only counted, in the verdict.


def check_text(report: CheckReport, width: int | None = None) -> str:
    """Write the default report. With a `width`, that of a terminal, long lines are wrapped."""
    findings = _of_rules(report)
    # Without a DAG every finding fails the check, and there may be hundreds.
    shown_whole = [each for each in Severity if each.rank <= report.project.configuration.fail_on.rank]
    start, end = list(heading(report)), list(_ending(report, width))
    rests_on = list(caveats(report, width, list_flag="--all"))
    room = max(USUAL_LENGTH - len(start) - len(rests_on) - len(end) - 4, LEAST_ROOM)
    return page(
        start,
        [failing_text(report, (each for each in findings if each.severity in shown_whole), width)],
        *_failures_beyond_rules(report),
        [passing_text(report, [each for each in findings if each.severity not in shown_whole], room, width)],
        rests_on,
        end,
    )


def every_finding_text(report: CheckReport) -> str:
    """`check --all`: each finding in full, by place, and all that was made up."""
    return page(
        heading(report),
        (row for each in _of_rules(report) for row in finding_lines(each, replay_command(report, each))),
        *_failures_beyond_rules(report),
        [*made_up(report.assumptions, limit=None), *assumed_tasks(report.assumptions), *_limits(report)],
        [*reach_lines(report), verdict_line(report)],
    )


def statistics_text(report: CheckReport) -> str:
    """`check --statistics`: the counts by rule."""
    return page(statistics(report.findings), *map(crash_lines, report.crashes), [verdict_line(report)])


def _of_rules(report: CheckReport) -> list[Finding]:
    return [finding for finding in report.findings if finding.rule != SCENARIO_RULE]


def _failures_beyond_rules(report: CheckReport) -> Iterator[Iterable[str]]:
    if error := no_dag_error(report):
        yield finding_lines(error)
    yield from (_failed_scenario(result) for result in report.scenarios if not result.passed)
    yield from map(crash_lines, report.crashes)


def _ending(report: CheckReport, width: int | None) -> Iterator[str]:
    verdict = verdict_line(report)
    yield verdict.replace("; ", ";\n    ") if width and len(colourless(verdict)) > width else verdict
    yield from reach_lines(report)
    if step := next_step(report):
        yield from wrapped(bold("Next"), f": {step}", width=width)


def heading(report: CheckReport) -> Iterator[str]:
    yield header(report.project)
    days = sorted({ds_of(slot) or str(slot.run_after.date()) for slot in report.slots.values()})
    if days:
        work = "Templates rendered" if report.static else "Dry runs"
        span = days[0] if len(days) == 1 else f"{days[0]} to {days[-1]}"
        is_chosen = report.when.day or report.when.logical_date
        yield line(f"{work} for ds {span}", "" if is_chosen else " (fixed by each DAG's schedule)")


def scenario_text(result: ScenarioResult) -> str:
    """Write what a scenario expected and did not get, with the first run that showed it."""
    from dagcheck.reports.terminal.run import run_sections  # A check that passes does not spend time on it.

    return page(_mismatch_lines(result), *(run_sections(result.culprit.shown) if result.culprit else ()))


def _mismatch_lines(result: ScenarioResult) -> Iterator[str]:
    for mismatch in result.mismatches:
        first, *rest = shortened(mismatch.message).split("\n")
        yield line(bold(place(mismatch.location)), ": ", first)
        yield from diff_lines(rest, indent=4)
        yield from aside("hint", mismatch.hint)


def _failed_scenario(result: ScenarioResult) -> list[str]:
    return [
        line("Scenario ", bold(repr(result.scenario.name)), " ", tinted("failed"), ":"),
        scenario_text(result),
    ]


def crash_lines(crash: str) -> Iterator[str]:
    yield line(tinted("error", "The check is incomplete."), " This crashed, and the rest went on:")
    yield from block(crash, 2)


def caveats(report: CheckReport, width: int | None = None, list_flag: str = "--format json") -> Iterator[str]:
    """Say what the result rests on."""
    yield from made_up(report.assumptions, width, list_flag=list_flag)
    if len(report.assumptions.tasks) <= TASKS_NAMED:
        yield from assumed_tasks(report.assumptions)
    yield from _limits(report)


def reach_lines(report: CheckReport) -> Iterator[str]:
    reached, lines = report.task_lines
    if lines:
        yield line(
            f"Reached {reached:,} of {counted(lines, 'line')} of task code ({100 * reached // lines}%)"
        )


def _limits(report: CheckReport) -> Iterator[str]:
    if guessed := sum(not dag.certain for dag in report.dags):
        yield line(f"The shape of {counted(guessed, 'DAG')} hangs on something made up: see `dagcheck list`")
    if resting := [result for result in report.scenarios if result.assumptions.tasks]:
        yield assumed_in_scenarios(len(resting), sum(len(result.assumptions.tasks) for result in resting))
    for archive in report.project.configuration.damaged_archives():
        yield line(f"{relative(archive)} cannot be opened as a zip file, so no DAG is taken from it")
    if has_own_safe_mode(report.project.world.config):
        yield line(
            "Every file was loaded, as might_contain_dag_callable is not run: `exclude` leaves files out"
        )
    if any(unknown.kind is UnknownKind.VARIABLE for unknown in report.assumptions.unknowns):
        for error in report.project.configuration.unread_samples:
            where = f"{place(error.location)}: " if error.location else ""
            yield line(f"{where}no variable is taken from this file: {shortened(error.message)}")


def assumed_in_scenarios(scenarios: int, tasks: int) -> str:
    return line(
        tinted("assumed", f"{counted(tasks, 'task')} assumed"),
        f" to succeed in {counted(scenarios, 'scenario')}",
    )


def verdict_line(report: CheckReport) -> str:
    counts = severity_counts(_of_rules(report))
    if report.accepted:
        counts.append(f"{report.accepted:,} in the baseline")
    if report.scenarios:
        failed = sum(not result.passed for result in report.scenarios)
        total = counted(len(report.scenarios), "scenario")
        counts.append(f"{failed} of {total} failed" if failed else f"{total} passed")
    verdict = tinted("success", "Passed") if report.passed else tinted("failed", "Failed")
    if report.has_no_dag:
        return line(verdict, f": no DAG was found, {', '.join(counts)}")
    if not (report.files or report.findings or report.scenarios):
        return line(verdict, ": these files affect no DAG")
    scope = f"{counted(len(report.dags), 'DAG')} in {counted(len(report.files), 'file')}"
    if broken := sum(checked.loaded.failure is not None for checked in report.files):
        scope += f" ({broken:,} not loaded)"
    assumptions = [report.assumptions, *(result.assumptions for result in report.scenarios)]
    return with_assumed(line(verdict, f": {scope}, {', '.join(counts)}"), *assumptions)
