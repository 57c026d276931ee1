"""The terminal's chart: a row for each DAG and each pool, with time from left to right."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby, pairwise
from math import ceil

from dagcheck.model.grouping import grouped
from dagcheck.model.run import State
from dagcheck.model.timeline import PoolLoad, TimedRun
from dagcheck.project.names import counted
from dagcheck.project.timeline import TimelineResult
from dagcheck.project.timeline.wording import span
from dagcheck.reports.terminal.ink import Ink, cut, dim, line
from dagcheck.reports.timeline.as_json import run_state

MOST_COLUMNS = 60
MOST_ROWS = 25
NAME_WIDTH = 24
STEPS = [timedelta(seconds=s) for s in (1, 5, 10, 15, 30)] + [
    timedelta(minutes=m) for m in (1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 240, 360, 720, 1440)
]
IDLE, RUNS, WAITS, FAILS = " ", "█", "░", "x"
STYLES = {RUNS: "green", WAITS: "yellow", FAILS: "red"}
LEVELS = " ▁▂▃▄▅▆▇█"


class Axis:
    """Columns of a round length, which start on a round local time."""

    def __init__(self, result: TimelineResult) -> None:
        first = result.started.astimezone(result.zone)
        length = max(result.ended or first, first) - first
        days = timedelta(days=ceil(length / timedelta(days=MOST_COLUMNS - 1)))
        self.step = next((step for step in STEPS if length / step < MOST_COLUMNS - 1), days)
        midnight = datetime.combine(first.date(), datetime.min.time())
        self.start = (
            first.astimezone(result.first.tzinfo) - (first.replace(tzinfo=None) - midnight) % self.step
        )
        self.width = self.column(first + length) + 1
        self._zone = result.zone

    def column(self, moment: datetime) -> int:
        return int((moment.timestamp() - self.start.timestamp()) // self.step.total_seconds())

    def columns(self, start: datetime, end: datetime | None) -> range:
        """Return the columns that a stretch of time touches. Without an end it goes on to the edge."""
        if end and end < self.start:
            return range(0)
        first = max(0, self.column(start))
        last = self.width if end is None else self.column(end - timedelta(microseconds=1))
        return range(first, min(max(first, last) + 1, self.width))

    def labels(self) -> str:
        text, form = "", "%H:%M" if self.step * self.width <= timedelta(days=1) else "%a %H:%M"
        form = "%d %b" if self.step >= timedelta(hours=3) else form
        every = 8 if self.step == timedelta(hours=3) else 12
        for column in range(0, self.width, every):
            text = text.ljust(column) + f"|{(self.start + column * self.step).astimezone(self._zone):{form}}"
        return text


def chart(result: TimelineResult) -> Iterator[str]:
    if not result.runs:
        return
    axis = Axis(result)
    by_dag = grouped(result.runs, lambda run: run.dag_id)
    troubled = {finding.dag_id for finding in result.findings}
    ranked = sorted(by_dag, key=lambda name: (name not in troubled, _all_succeed(by_dag[name])))
    kept = set(ranked[:MOST_ROWS])
    pools = [pool for pool in result.pools.values() if pool.peak]
    width = min(NAME_WIDTH, max(len(name) for name in [*kept, *(pool.name for pool in pools)]))

    def row(name: str, cells: list[Ink], note: str) -> str:
        return line(cut(name, width).ljust(width + 2), *cells, dim(f"  {note}"), indent=2)

    yield line(dim(axis.labels()), indent=width + 4)
    for dag_id in filter(kept.__contains__, by_dag):
        yield row(dag_id, _dag_cells(axis, by_dag[dag_id]), tally(by_dag[dag_id]))
    if rest := len(by_dag) - len(kept):
        yield line(f"and {counted(rest, 'more DAG')}: choose with --dag, or see --format html", indent=2)
    for pool in pools[:MOST_ROWS]:
        slots = f" of {counted(pool.slots, 'slot')}" if pool.slots is not None else ", no limit given"
        yield row(pool.name, [Ink(_pool_cells(axis, pool), "cyan")], f"peak {pool.peak:,}{slots}")
    yield line(
        dim(f"{RUNS} runs  {WAITS} only waits  {FAILS} fails; a column is {span(axis.step)}"),
        indent=width + 4,
    )


def _all_succeed(runs: list[TimedRun]) -> bool:
    return all(run.state is State.SUCCESS for run in runs)


def tally(runs: list[TimedRun]) -> str:
    others = Counter(run_state(run) for run in runs if run.state is not State.SUCCESS)
    return ", ".join([counted(len(runs), "run"), *(f"{count:,} {state}" for state, count in others.items())])


def _dag_cells(axis: Axis, runs: list[TimedRun]) -> list[Ink]:
    marks: dict[str, set[int]] = {WAITS: set(), RUNS: set(), FAILS: set()}  # A later kind covers an earlier.
    for run in runs:
        marks[WAITS].update(axis.columns(run.due, run.ended))
        for task in run.tasks:
            for start, end in task.working_times():
                marks[RUNS].update(axis.columns(start, end))
            if task.state is State.FAILED and task.ended:
                marks[FAILS].add(axis.column(task.ended))
    cells = {column: mark for mark, columns in marks.items() for column in columns}
    row = (cells.get(column, IDLE) for column in range(axis.width))
    return [Ink("".join(same), STYLES.get(mark, "")) for mark, same in groupby(row)]


def _pool_cells(axis: Axis, pool: PoolLoad) -> str:
    peaks = [0] * axis.width
    for (start, used), (end, _) in pairwise([*pool.load, (None, 0)]):
        for column in axis.columns(start, end) if start and used else ():
            peaks[column] = max(peaks[column], used)
    full = pool.slots or pool.peak
    return "".join(LEVELS[ceil(used / full * (len(LEVELS) - 1))] for used in peaks)
