"""How two series of runs of one DAG differ."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from typing import Any

from dagcheck.model.observation import Observed
from dagcheck.model.run import Effect, How, Run, State, TaskResult
from dagcheck.project.diff.changes import VALUES, Change, Kind
from dagcheck.project.names import ds_of
from dagcheck.project.runs.run import day_of, firing_time
from dagcheck.project.runs.states import task_states
from dagcheck.project.scenarios.comparing import same

BY_STATES = (Kind.STATE, Kind.RUN_STATE)  # one change for each pair of states
EMPTY: tuple[object, ...] = (None, "", [], {}, "NOTSET")

Dated = tuple[date, Change]


def behaviour_changes(before: list[Run], after: list[Run], same_airflow: bool) -> list[Change]:
    pairs = _pairs(before, after)
    found = [*_unpaired(before, after, pairs), *_shifted_ds(before, after)]
    for old, new in pairs:
        found += ((day_of(new), change) for change in _run_changes(old, new, same_airflow))
    return _merged(found)


def identity(change: Change) -> tuple[object, ...]:
    """Give a key that is equal for the same change in different runs."""
    detail = (
        (change.before, change.after) if change.kind in BY_STATES else change.kind in VALUES and change.field
    )
    return change.kind, change.task_id, detail


def _pairs(before: list[Run], after: list[Run]) -> list[tuple[Run, Run]]:
    """Pair the runs by logical date, or else by `ds` where both sides have one run that day."""
    old_days, new_days = (Counter(map(day_of, runs)) for runs in (before, after))

    def key(run: Run) -> date | datetime | None:
        day = day_of(run)
        return day if old_days[day] == new_days[day] == 1 else run.slot.logical_date

    old = {key(run): run for run in before}
    return [(old[key(run)], run) for run in after if key(run) in old]


def _unpaired(before: list[Run], after: list[Run], pairs: list[tuple[Run, Run]]) -> Iterator[Dated]:
    paired = {id(run) for pair in pairs for run in pair}
    for kind, runs in ((Kind.RUNS_REMOVED, before), (Kind.RUNS_ADDED, after)):
        counts = (len(before), len(after))
        yield from (
            (day_of(run), Change(run.dag_id, None, kind, *counts)) for run in runs if id(run) not in paired
        )


def _shifted_ds(before: list[Run], after: list[Run]) -> Iterator[Dated]:
    old_ds = {run.slot.run_after: ds_of(run.slot) for run in before}
    for run in after:
        new = ds_of(run.slot)
        if (old := old_ds.get(run.slot.run_after, new)) != new:
            yield day_of(run), Change(run.dag_id, None, Kind.DS, old, new, field=firing_time(run).isoformat())


def _run_changes(old: Run, new: Run, same_airflow: bool) -> Iterator[Change]:
    dag_id = new.dag_id
    if old.slot.run_after != new.slot.run_after:
        yield Change(
            dag_id, None, Kind.FIRING_TIME, firing_time(old).isoformat(), firing_time(new).isoformat()
        )
    if _interval(old) != _interval(new):
        yield Change(dag_id, None, Kind.DATA_INTERVAL, _interval(old), _interval(new))
    if old.state is not new.state:
        yield Change(dag_id, None, Kind.RUN_STATE, old.state.value, new.state.value)
    old_states, old_tasks = task_states(old), {task.instance: task for task in old.tasks}
    for task_id, state in task_states(new).items():
        if old_states.get(task_id, state) is not state:
            reason = next(
                task.reason for task in new.tasks if task.task_id == task_id and task.state is state
            )
            yield Change(dag_id, task_id, Kind.STATE, old_states[task_id].value, state.value, reason=reason)
    for task in new.tasks:
        earlier = old_tasks.get(task.instance)
        if earlier and earlier.state is task.state:
            yield from _value_changes(dag_id, earlier, task, same_airflow)
        elif earlier and earlier.rendered and task.rendered:
            yield from _rendered_changes(dag_id, earlier, task, same_airflow)


def _interval(run: Run) -> list[str] | None:
    start, end = run.slot.data_interval_start, run.slot.data_interval_end
    return [start.isoformat(), end.isoformat()] if start and end else None


def _value_changes(dag_id: str, old: TaskResult, new: TaskResult, same_airflow: bool) -> Iterator[Change]:
    """A changed command shows once: as its template, or else as its effect."""
    if new.how is None and bool(old.failure) != bool(new.failure):
        before, after = _fields_or_error(old), _fields_or_error(new)
        yield Change(dag_id, new.task_id, Kind.RENDERED, before, after, field="its fields")
        return
    rendered = list(_rendered_changes(dag_id, old, new, same_airflow))
    yield from rendered
    if not rendered and _effects(old) != _effects(new):
        yield Change(dag_id, new.task_id, Kind.EFFECTS, _effects(old), _effects(new))
    # A fake's result follows from its arguments.
    if new.state is State.SUCCESS and (new.how is How.RAN or not rendered):
        for key, a, b in _differing(old.xcom, new.xcom, {*old.xcom, *new.xcom} - {"skipmixin_key"}):
            yield Change(dag_id, new.task_id, Kind.XCOM, a, b, field=key)


def _rendered_changes(dag_id: str, old: TaskResult, new: TaskResult, same_airflow: bool) -> Iterator[Change]:
    """Another Airflow templates other fields, which by itself changes nothing."""
    fields = {*old.rendered, *new.rendered} if same_airflow else old.rendered.keys() & new.rendered.keys()
    for name, a, b in _differing(old.rendered, new.rendered, fields):
        if a not in EMPTY or b not in EMPTY:
            yield Change(dag_id, new.task_id, Kind.RENDERED, a, b, field=name)


def _fields_or_error(task: TaskResult) -> object:
    if task.failure:
        return f"{task.failure.type}: {task.failure.message}"
    return {name: value for name, value in task.rendered.items() if value not in EMPTY}


def _differing(
    old: dict[str, Any], new: dict[str, Any], keys: Iterable[str]
) -> Iterator[tuple[str, Any, Any]]:
    return ((key, old.get(key), new.get(key)) for key in sorted(keys) if not same(old.get(key), new.get(key)))


def _effects(task: TaskResult) -> list[dict[str, Any]]:
    updates = (seen for seen in task.observations if seen.kind == Observed.ASSET_UPDATE)
    assets = [
        {"kind": "asset", "uri": seen.subject, "extra": json.loads(seen.detail or "{}")} for seen in updates
    ]
    return effects_of(task.effects) + assets


def effects_of(effects: list[Effect]) -> list[dict[str, Any]]:
    """Effects as plain data, without the lines that they come from."""
    return [{"kind": effect.kind, **effect.details} for effect in effects]


def _merged(found: Iterable[Dated]) -> list[Change]:
    first: dict[object, Change] = {}
    days: dict[object, set[date]] = {}
    for day, change in found:
        first.setdefault(identity(change), change)
        days.setdefault(identity(change), set()).add(day)
    for key, change in first.items():
        change.dates = sorted(map(date.isoformat, days[key]))
    return list(first.values())
