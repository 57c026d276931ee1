"""`simulate`: each task's state and why, then what went wrong and what the run did."""

from collections.abc import Iterable, Iterator

from dagcheck.model.run import Failure, Run, State, TaskResult
from dagcheck.model.schedule import RunType
from dagcheck.project.assumptions import Assumptions
from dagcheck.project.names import clock, ds_of, listing, shortened
from dagcheck.project.runs.run import RunResult, effects_of, firing_time
from dagcheck.reports.terminal.assumptions import made_up, with_assumed
from dagcheck.reports.terminal.ink import Part, bold, cut, dim, line, page, table, tinted
from dagcheck.reports.terminal.shared import failure_lines, header

LOG_LINES, FAILURE_LOG_LINES = 5, 30
SUMMARY_WIDTH = 100
STARTS = {
    RunType.SCHEDULED: "fires",
    RunType.MANUAL: "triggered by hand",
    RunType.ASSET: "triggered by an asset",
}


def run_text(run: RunResult) -> str:
    title, *rest, verdict = run_sections(run.shown)
    refused = listing(repr(str(task.instance)) for task in run.strict_failures)
    strictness = [line(tinted("error", "Strict mode refuses"), f" what is assumed or stubbed: {refused}")]
    ending = [*verdict, *(strictness if refused else ())]
    assumptions = Assumptions([run.shown, *run.shown.triggered])
    return page(
        [header(run.dag.project), *title, *map(line, run.caveats)],
        *rest,
        [*ending[:-1], with_assumed(ending[-1], assumptions)],
    )


def run_sections(run: Run) -> list[Iterable[str]]:
    return [
        run_title(run),
        table([_row(task) for task in run.tasks]),
        *(_errors(task) for task in run.tasks),
        _dag_callbacks(run),
        _logs(run),
        _races(run),
        _effects(run),
        _triggered(run),
        made_up(Assumptions([run])),
        _verdict(run),
    ]


def _verdict(run: Run) -> Iterator[str]:
    yield line("Run ", tinted(run.state), f": {run.reason}" if run.reason else "")
    if unknown := [repr(str(task.instance)) for task in run.tasks if task.state is State.UNKNOWN]:
        yield line(
            tinted("unknown", "Undecided"), f": {listing(unknown, 3)}; a world entry or --follow settles it"
        )


def run_title(run: Run) -> Iterator[str]:
    slot, fires = run.slot, firing_time(run)
    ds = f"ds {ds_of(slot)}" if slot.logical_date else "no logical date"
    yield line(bold(run.dag_id), f": {ds}, {STARTS[slot.run_type]} {clock(fires)}")
    start, end = slot.data_interval_start, slot.data_interval_end
    if start and end and start != end:
        start, end = start.astimezone(fires.tzinfo), end.astimezone(fires.tzinfo)
        yield line(dim(f"data interval {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M %Z}"))


def _row(task: TaskResult) -> tuple[Part, ...]:
    tries = f"{task.tries} tries" if task.tries > 1 else ""
    reason = shortened(task.reason).partition("\n")[0]
    return str(task.instance), tinted(task.state), tinted(task.how or ""), tries, reason


def _errors(task: TaskResult) -> Iterator[str]:
    if task.state is State.FAILED and task.failure and task.failure.traceback:
        yield line(bold(str(task.instance)), " ", tinted("failed"), ":")
        yield from failure_lines(task.failure, 2)
    for failure in task.mistakes:
        when = f"depending on {failure.condition}" if failure.condition else "whatever was made up"
        yield line(bold(str(task.instance)), " ", tinted("failed", "would fail"), f", {when}:")
        yield from failure_lines(failure, 2)
    for failure in task.callback_failures:
        yield line("A callback of ", bold(str(task.instance)), _how_it_raised(failure))
        yield from failure_lines(failure, 2)


def _how_it_raised(failure: Failure) -> str:
    return f" stopped, since the {failure.excused_by[-1]} is unknown:" if failure.excused_by else " raised:"


def _logs(run: Run) -> Iterator[str]:
    if rows := [(str(task.instance), dim("|"), row) for task in run.tasks for row in _log_tail(task)]:
        yield line(bold("Logs"))
        yield from table(rows)


def _log_tail(task: TaskResult) -> list[Part]:
    rows, kept = task.log.splitlines(), FAILURE_LOG_LINES if task.state is State.FAILED else LOG_LINES
    if len(rows) <= kept + 1:
        return list(rows)
    return [dim(f"({len(rows) - kept:,} earlier lines)"), *rows[-kept:]]


def _dag_callbacks(run: Run) -> Iterator[str]:
    for failure in run.callback_failures:
        yield line("A callback of the DAG", _how_it_raised(failure))
        yield from failure_lines(failure, 2)


def _races(run: Run) -> Iterator[str]:
    for race in run.races:
        from dagcheck.engine.races import what_decides  # The engine is slow to import.

        ends = " or ".join(race.states)
        yield line(tinted("warning", "Race"), f": {race.task_id!r} is {ends}, by {what_decides(race)}")


def _effects(run: Run) -> Iterator[str]:
    if effects := effects_of(run):
        yield line(bold("Effects"), dim(" (recorded, not made)"))
        yield from table([(e.task_id or run.dag_id, dim(e.kind), _one_line(e.summary)) for e in effects])


def _triggered(run: Run) -> Iterator[str]:
    for other in run.triggered:
        yield line("Triggers ", bold(other.dag_id), ", whose run ends as ", tinted(other.state), ":")
        yield from table([_row(task) for task in other.tasks])


def _one_line(summary: str) -> str:
    return cut(" ".join(shortened(summary).split()), SUMMARY_WIDTH)
