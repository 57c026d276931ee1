"""dagcheck and real Airflow, side by side on the same files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ci.benchmark import workload
from ci.benchmark.contenders import Airflow, dagcheck, static_check
from ci.benchmark.measuring import Command, Row, median_seconds

HEADINGS = ("Work", "Real Airflow", "dagcheck", "Faster by", "Bar", "Goal")
A_YEAR = "calendar --no-cache --dag feed_0 --from 2025-01-01 --to 2025-12-31"


class Race(NamedTuple):
    work: str
    theirs: Command
    ours: Command
    bar: float  # how many times faster dagcheck must be
    goal: float


def rows(airflow: Airflow, scratch: Path, repeats: int) -> Iterator[Row]:
    for race in _races(airflow, scratch):
        theirs, ours = median_seconds([race.theirs, race.ours], repeats)
        figures = f"{theirs:.2f} s", f"{ours:.2f} s", f"{theirs / ours:.1f}x"
        yield Row((race.work, *figures, f"{race.bar}x", f"{race.goal}x"), theirs / ours >= race.bar)


def _races(airflow: Airflow, scratch: Path) -> list[Race]:
    one, twenty, thousand = (workload.project(scratch, count) for count in (1, 20, 1000))
    bag = airflow.load(thousand, 1000)
    cached = static_check(thousand, 1000, cached=True)
    filling = replace(cached, forgets=thousand / ".dagcheck_cache")
    dry_runs = dagcheck("check --no-cache", twenty, "Passed: 20 DAGs")
    year = dagcheck(A_YEAR, one, "365 runs")
    return [
        Race("`check --static`, 1,000 files, no cache", bag, static_check(thousand, 1000), 1.5, 4),
        Race("the same, filling an empty cache", bag, filling, 1.5, 4),
        Race("the same, cached", bag, cached, 10, 25),
        Race("`check --static`, one file, no cache", airflow.load(one, 1), static_check(one, 1), 1.5, 4),
        Race("`check` with dry runs, 20 DAGs, no cache", airflow.run(twenty, 20), dry_runs, 10, 30),
        Race("`calendar`, 365 runs of one DAG", airflow.run(one, 1), year, 1, 3),
    ]
