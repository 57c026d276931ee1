"""What loading the project on its own version shows, as far as the rewrites need it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice, pairwise

from dagcheck.config.airflow_cfg import is_switched_off
from dagcheck.fixes.outdated.schedules import WITH_INTERVALS, dag_makers
from dagcheck.fixes.outdated.target import Before, Target
from dagcheck.fixes.outdated.xcoms import pushed_keys
from dagcheck.model.dag import Dag, Role
from dagcheck.model.fingerprint import DagFingerprints
from dagcheck.model.grouping import grouped
from dagcheck.model.location import Location
from dagcheck.model.run import RETURN_KEY
from dagcheck.model.schedule import Period
from dagcheck.project.diff.sides import Side
from dagcheck.project.workspace import Workspace
from dagcheck.schedule import ScheduledRuns, runs_in
from dagcheck.source.body import results_of
from dagcheck.source.module import Source


def facts_before(project: Workspace, side: Side, target: Target) -> Before:
    users: dict[str, list[Dag]] = {}
    for file in side.files.values():
        for name in file.loaded.inputs.files:
            users.setdefault(name, []).extend(file.loaded.dags)
    return Before(
        project.setup.airflow,
        catches_up=not is_switched_off(project.world.config, "scheduler", "catchup_by_default"),
        has_data_intervals=not is_switched_off(
            project.world.config, "scheduler", "create_cron_data_intervals"
        ),
        upgraded={file for file in target.code.files if _imports_the_sdk(target.code.source(file))},
        made_at=_by_maker(list(side.dags.values()), target),
        users=users,
        step_between_runs=step_between_runs,
        pushers=dict(
            each for dag in side.dags.values() for each in _pushers(dag, side.fingerprints(dag.dag_id))
        ),
    )


def step_between_runs(dag: Dag) -> timedelta | None:
    """The time between two logical dates, if it stays the same through a year with its changes of clock."""
    if dag.schedule.recurrence.kind not in WITH_INTERVALS or dag.schedule.start_date is None:
        return None
    first, timeline = dag.schedule.start_date.date(), ScheduledRuns(dag.schedule, dag.airflow)
    is_frequent = len(runs_in(timeline, _days_from(first, 1))) > 24
    dates = [slot.logical_date for slot in runs_in(timeline, _days_from(first, 8 if is_frequent else 370))]
    steps = {later - earlier for earlier, later in pairwise(filter(None, dates))}
    return steps.pop() if len(steps) == 1 else None


def _days_from(first: date, days: int) -> Period:
    return Period(first + timedelta(1), first + timedelta(days))


def _imports_the_sdk(source: Source) -> bool:
    """An import under `try` or `if` may serve both versions, so only one at the top level counts."""
    imports = (each for each in source.tree.body if isinstance(each, ast.ImportFrom))
    return any(f"{each.module}.".startswith("airflow.sdk.") for each in imports)


def _by_maker(dags: list[Dag], target: Target) -> dict[tuple[str, int], list[Dag]]:
    by_place = grouped(dags, lambda dag: dag.location)
    found: dict[tuple[str, int], list[Dag]] = {}
    for file in {place.file for place in by_place}:
        for position, maker in enumerate(dag_makers(target, target.code.source(file))):
            lines = range(maker.lineno, (maker.end_lineno or 0) + 1)
            found[file, position] = [dag for line in lines for dag in by_place.get(Location(file, line), ())]
    return found


def _pushers(dag: Dag, fingerprints: DagFingerprints | None) -> Iterator[tuple[tuple[str, str], set[str]]]:
    """Give the tasks that may push each XCom key. A task with a computed key may push any."""
    by_key: dict[str | None, set[str]] = {}
    for task_id, values in fingerprints.tasks.items() if fingerprints else ():
        task = dag.tasks[task_id]
        for place in {place for each in values.values() for place in each.functions.values()}:
            source = Source.of(place.file)
            for key in pushed_keys(source, source.function_at(place.line) or source.tree):
                by_key.setdefault(key, set()).add(task_id)
        callables = islice(task.functions.get("python_callable", ()), 1)
        function = next((Source.of(f.location.file).function_at(f.location.line) for f in callables), None)
        returns_nothing = task.role is Role.EMPTY or (function and not any(results_of(function)))
        if task.downstream and not returns_nothing:
            by_key.setdefault(RETURN_KEY, set()).add(task_id)
    for key, tasks in by_key.items():
        if key is not None:
            yield (dag.dag_id, key), tasks | by_key.get(None, set())
