"""`timeline` in the terminal: the chart, the longest waits, the findings, and what they rest on."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from dagcheck.model.run import State
from dagcheck.model.timeline import Obstacle, Wait
from dagcheck.project.names import counted, listing, relative
from dagcheck.project.timeline import TimelineResult, deadlines
from dagcheck.project.timeline.wording import moment, span, wait_text
from dagcheck.reports.terminal.assumptions import assumed_tasks, made_up, with_assumed
from dagcheck.reports.terminal.findings import finding_lines, severity_counts
from dagcheck.reports.terminal.ink import Ink, bold, dim, line, page, table, tinted
from dagcheck.reports.terminal.shared import header
from dagcheck.reports.timeline.as_json import run_state
from dagcheck.reports.timeline.chart import chart, tally

ROWS_SHOWN = 8


def timeline_text(result: TimelineResult) -> str:
    return page(
        [header(result.project), *map(line, summary(result))],
        chart(result),
        _unsuccessful_runs(result),
        _longest_waits(result),
        _deadlines(result),
        (row for finding in result.findings for row in finding_lines(finding)),
        [*map(line, caveats(result)), *made_up(result.assumptions), *assumed_tasks(result.assumptions)],
        [verdict_line(result)],
    )


def summary(result: TimelineResult) -> Iterator[str]:
    runs, zone = result.runs, result.zone
    dags, instances = len({run.dag_id for run in runs}), sum(len(run.tasks) for run in runs)
    yield f"Schedules fire from {moment(result.first, zone)} to {moment(result.last, zone)}"
    counts = f"{counted(len(runs), 'run')} of {counted(dags, 'DAG')}, {counted(instances, 'task instance')}"
    outside = sum(not run.in_range for run in runs)
    yield counts + (
        f"; {counted(outside, 'run')} outside the range, which sensors wait for" if outside else ""
    )
    backfill = [run for run in runs if run.dag_id in result.backfilled and run.in_range]
    if result.now and backfill and all(run.ended for run in backfill):
        ended = max(run.ended for run in backfill if run.ended)
        yield f"The backfill takes {span(ended - result.now)}, and ends at {moment(ended, zone)}"


def caveats(result: TimelineResult) -> Iterator[str]:
    for loaded in result.unloaded:
        yield f"{relative(loaded.file)} does not load, so its DAGs are missing: see `dagcheck check`"
    for dag_id, why in result.left_out.items():
        yield f"DAG {dag_id!r} is not scheduled here: {why}"
    yield from result.caveats
    if result.undecided:
        names = listing(dict.fromkeys(run.dag_id for run in result.undecided), 3)
        runs = counted(len(result.undecided), "run")
        yield f"Undecided, for lack of a world entry or a duration: {runs} of {names}"
    if untimed := result.without_duration:
        yield f"No duration for {counted(len(untimed), 'task')}, so no time passes in: {listing(untimed, 3)}"
        yield "  Real times will be later. Give durations with --durations FILE, or with `takes`"
    if unused := result.unused_durations:
        yield f"Passed over the durations of {counted(len(unused), 'unknown task')}: {listing(unused, 3)}"
    known = result.played.world.pools
    if unknown := [
        pool.name for pool in result.pools.values() if pool.slots is None and pool.name not in known
    ]:
        yield f"No size for {counted(len(unknown), 'pool')}, so no limit on: {listing(unknown, 3)}"
        yield "  Give sizes with the world's `pools`"


def verdict_line(result: TimelineResult) -> str:
    remarks = [", ".join([tally(result.runs), *severity_counts(result.findings)])]
    if result.without_duration:
        remarks.append(f"{counted(len(result.without_duration), 'task')} with no duration")
    if open_deadlines := _open_deadlines(result):
        remarks.append(f"{counted(len(open_deadlines), 'deadline')} not decided")
    verdict = tinted(result.verdict, result.outcome.capitalize())
    return with_assumed(line(verdict, f": {'; '.join(remarks)}"), result.assumptions)


def _unsuccessful_runs(result: TimelineResult) -> Iterator[str]:
    """Show each DAG's first run that does not succeed."""
    first = {run.dag_id: run for run in reversed(result.runs) if run.state is not State.SUCCESS}
    runs = sorted(first.values(), key=lambda run: run.due)
    if runs:
        yield line(bold("Runs that do not succeed"), ", the first of each DAG")
    shown = runs[:ROWS_SHOWN]
    yield from table([(r.dag_id, _time(result, r.due), tinted(run_state(r)), r.reason) for r in shown])
    if len(runs) > ROWS_SHOWN:
        yield line(f"and {len(runs) - ROWS_SHOWN:,} more", indent=2)


def _longest_waits(result: TimelineResult) -> Iterator[str]:
    """Show each task's or DAG's longest wait for each kind of obstacle."""
    groups: dict[tuple[str, Obstacle], list[Wait]] = {}
    for run in result.runs:
        of_tasks = [(f"{run.dag_id}.{task.task_id}", task.waits) for task in run.tasks if task.waits]
        for name, waits in [(run.dag_id, run.waits), *of_tasks]:
            for wait in waits:
                groups.setdefault((name, wait.obstacle), []).append(wait)
    longest = [(name, max(waits, key=_length), len(waits)) for (name, _), waits in groups.items()]
    longest.sort(key=lambda each: _length(each[1]), reverse=True)
    if longest:
        yield line(bold("Longest waits"))
    rows = []
    for name, wait, count in longest[:ROWS_SHOWN]:
        among = f" (the longest of {count:,})" if count > 1 else ""
        rows.append((name, _time(result, wait.since), wait_text(result.played, wait) + among))
    yield from table(rows)
    if len(longest) > ROWS_SHOWN:
        yield line(f"and {len(longest) - ROWS_SHOWN:,} more, which `--format csv` lists", indent=2)


def _time(result: TimelineResult, at: datetime) -> Ink:
    return dim(f"{at.astimezone(result.zone):%a %H:%M}")


def _length(wait: Wait) -> timedelta:
    return wait.until - wait.since if wait.until else timedelta.max


def _deadlines(result: TimelineResult) -> Iterator[str]:
    """Show those that no run misses. A missed one is a finding."""
    met = []
    for target, arrivals in result.arrivals:
        if arrivals and all(each.is_met for each in arrivals):
            margin = span(min(each.margin for each in arrivals))
            met.append(
                (deadlines.name_of(target), f"in {counted(len(arrivals), 'run')}, by {margin} or more")
            )
    for title, rows in (("Deadlines met", met), ("Deadlines not decided", _open_deadlines(result))):
        if rows:
            yield line(bold(title))
            yield from table(rows)


def _open_deadlines(result: TimelineResult) -> list[tuple[str, str]]:
    rows = []
    for target, arrivals in result.arrivals:
        doubt = next(filter(None, (each.doubt for each in arrivals)), None)
        if doubt and not any(each.is_late for each in arrivals):
            rows.append((deadlines.name_of(target), doubt))
    return rows
