"""dagcheck alone: large DAGs, many DAGs, and the pytest plugin."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from ci.benchmark import deployment, workload
from ci.benchmark.contenders import dagcheck, pytest
from ci.benchmark.measuring import Row, limited, median_seconds

EXAMPLE = Path(__file__).parents[2] / "fixtures" / "current"
LARGE_DAGS = {
    "wide": "5,000 tasks, wide",
    "chained": "5,000 tasks, chained",
    "templated": "5,000 tasks, each with its own template",
    "mapped": "a task mapped 1,024 times",
}
IDLE_REPEATS = 5  # times as many, since the difference is small beside the noise


def rows(scratch: Path, repeats: int) -> Iterator[Row]:
    """Only the commands that take about a second are repeated."""
    yield from _large_dags(scratch)
    yield from _many_dags(scratch)
    yield from _timeline(scratch)
    yield from _idle_plugin(scratch, repeats)
    yield from _example(scratch, repeats)


def _large_dags(scratch: Path) -> Iterator[Row]:
    for name, description in LARGE_DAGS.items():
        project = workload.large(scratch, name)
        check = dagcheck("check --no-cache", project, "Passed: 1 DAG")
        simulate = dagcheck(f"simulate --no-cache --dag {name} --date 2025-01-01", project, "success")
        yield limited(f"`check`, {description}", check.seconds(), "{:.2f} s", limit=5)
        yield limited(f"`simulate`, {description}", simulate.seconds(), "{:.2f} s", limit=5)


def _many_dags(scratch: Path) -> Iterator[Row]:
    few, many = (
        dagcheck(
            "check --no-cache", workload.from_one_dict(scratch, count), f"Passed: {count:,} DAGs"
        ).seconds()
        for count in (200, 2000)
    )
    yield limited("`check`, 2,000 TaskFlow DAGs that one file builds from a dict", many, "{:.1f} s")
    yield limited("the same, against 200", many / few, "{:.1f}x", limit=12, goal=10)
    busy = dagcheck("check --no-cache", workload.large(scratch, "busy_factory"), "Passed: 1,000 DAGs")
    measure = "`check`, 1,000 DAGs of a file that reads the clock and writes a file"
    yield limited(measure, busy.seconds(), "{:.1f} s", limit=10)


def _timeline(scratch: Path) -> Iterator[Row]:
    week = deployment.timeline(scratch, weeks=1)
    yield limited(
        "`timeline`, a week of 200 DAGs, 30,000 task instances", week.seconds(), "{:.1f} s", limit=15
    )
    yield limited("its peak memory", week.peak_megabytes(), "{:,.0f} MB", limit=1000)


def _idle_plugin(scratch: Path, repeats: int) -> Iterator[Row]:
    project = scratch / "idle"
    project.mkdir()
    (project / "test_one.py").write_text("def test_one(): ...\n")
    commands = [pytest("", project), pytest("-p no:dagcheck", project)]
    loaded, blocked = median_seconds(commands, IDLE_REPEATS * repeats)
    yield limited("what the idle plugin adds to pytest", 1000 * (loaded - blocked), "{:.0f} ms", limit=20)


def _example(scratch: Path, repeats: int) -> Iterator[Row]:
    project = shutil.copytree(EXAMPLE, scratch / "example", ignore=shutil.ignore_patterns(".*_cache"))
    suite = pytest("--dagcheck --dagcheck-no-cache", project)
    (seconds,) = median_seconds([suite], repeats)
    yield limited("`pytest --dagcheck` on `fixtures/current`, no cache", seconds, "{:.2f} s")
    yield limited("its peak memory", suite.peak_megabytes(), "{:,.0f} MB")
