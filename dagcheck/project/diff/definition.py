"""How two definitions of one DAG differ, apart from how they are written."""

from collections.abc import Iterator
from typing import Any

from dagcheck.model.dag import Dag, Task
from dagcheck.model.plain import plain
from dagcheck.model.schedule import AssetCondition, Schedule, ScheduleKind
from dagcheck.project.diff.changes import Change, Kind
from dagcheck.project.diff.edits import Edited

WITHOUT_BACKLOG = (ScheduleKind.NONE, ScheduleKind.ONCE)
# The model has these arguments under other names.
RESPELT = frozenset({"retry_exponential_backoff", "fail_stop"})


def definition_changes(before: Dag, after: Dag) -> Iterator[Change]:
    """Yield the changes to what the scheduler uses: the schedule, the graph, retries and time-outs."""
    dag_id = after.dag_id
    if timing(before.schedule) != timing(after.schedule):
        old, new = _described(before.schedule), _described(after.schedule)
        if old != new:  # Otherwise only the kind of timetable differs, and the runs' dates say how.
            yield Change(dag_id, None, Kind.SCHEDULE, old, new)
    yield from _settings(dag_id, None, _dag_settings(before), _dag_settings(after))
    for task_id, task in before.tasks.items():
        if task_id not in after.tasks:
            yield Change(dag_id, task_id, Kind.TASK_REMOVED, before=task.operator)
    for task_id, task in after.tasks.items():
        if task_id not in before.tasks:
            yield Change(dag_id, task_id, Kind.TASK_ADDED, after=task.operator)
    old_edges, new_edges = _edges(before), _edges(after)
    yield from (Change(dag_id, a, Kind.EDGE_REMOVED, before=b) for a, b in sorted(old_edges - new_edges))
    yield from (Change(dag_id, a, Kind.EDGE_ADDED, after=b) for a, b in sorted(new_edges - old_edges))
    for task_id, task in after.tasks.items():
        if old_task := before.tasks.get(task_id):
            old_settings, new_settings = _task_settings(old_task, before), _task_settings(task, after)
            if before.airflow != after.airflow:  # Airflow renames its operators.
                del old_settings["operator"], new_settings["operator"]
            yield from _settings(dag_id, task_id, old_settings, new_settings)


def setting_changes(before: Dag, after: Dag, edits: list[Edited]) -> Iterator[Change]:
    """The changes to all the other arguments and attributes that Airflow or another system acts on."""
    for each in edits:
        if each.is_setting and not _is_reported_already(each, before, after):
            yield each.as_setting(after.dag_id)


def timing(schedule: Schedule) -> object:
    """All that decides when the DAG runs, within its start and end dates."""
    return schedule.recurrence, schedule.timezone, _formula(schedule.asset_condition)


def _is_reported_already(edited: Edited, before: Dag, after: Dag) -> bool:
    if edited.task_id is None:
        return edited.name in RESPELT or edited.name in _dag_settings(after)
    old, new = before.tasks[edited.task_id], after.tasks[edited.task_id]
    if edited.name in RESPELT or edited.name in _task_settings(new, after):
        return True
    # Another operator has other defaults, which nobody wrote.
    return old.operator != new.operator and edited.name not in (*old.arguments, *new.arguments)


def _described(schedule: Schedule) -> str:
    zone = "" if schedule.timezone == "UTC" else f" in {schedule.timezone}"
    formula = _formula(schedule.asset_condition)
    return schedule.summary + zone + (f", on {formula}" if " | " in formula else "")


def _formula(condition: AssetCondition | str) -> str:
    """Write an asset condition so that the order and the nesting of equal operators make no difference."""
    if isinstance(condition, str):
        return condition
    first, *others = sorted(set(map(_formula, _operands(condition, condition.needs_all)))) or [""]
    return f"({(' & ' if condition.needs_all else ' | ').join([first, *others])})" if others else first


def _operands(condition: AssetCondition | str, needs_all: bool) -> list[AssetCondition | str]:
    if isinstance(condition, str) or condition.needs_all != needs_all:
        return [condition]
    return [each for part in condition.parts for each in _operands(part, needs_all)]


def _edges(dag: Dag) -> set[tuple[str, str]]:
    return {(task.task_id, child) for task in dag.tasks.values() for child in task.downstream}


def _dag_settings(dag: Dag) -> dict[str, Any]:
    recurrence = dag.schedule.recurrence
    has_own_zone = recurrence.crons and recurrence.timezone != dag.schedule.timezone
    return {
        # The schedule's summary leaves these two out, and the range may have no run that shows them.
        "the timetable's time zone": recurrence.timezone if has_own_zone else None,
        "event_dates": recurrence.events or None,
        "start_date": dag.schedule.start_date,
        "end_date": dag.schedule.end_date,
        "catchup": dag.schedule.catchup and dag.schedule.recurrence.kind not in WITHOUT_BACKLOG,
        "dagrun_timeout": dag.dagrun_timeout,
        "fail_fast": dag.fail_fast,
    }


def _task_settings(task: Task, dag: Dag) -> dict[str, Any]:
    """A task's dates count only where they are not the DAG's own."""
    start, end = dag.schedule.start_date, dag.schedule.end_date
    return {
        "operator": _kind_of_operator(task),
        "start_date": None if task.start_date == start else task.start_date,
        "end_date": None if task.end_date == end else task.end_date,
        "trigger_rule": task.trigger_rule,
        "retries": task.retry.retries,
        "retry_delay": task.retry.delay,
        "retry_backoff": task.retry.backoff,
        "max_retry_delay": task.retry.max_delay,
        "execution_timeout": task.execution_timeout,
        "depends_on_past": task.depends_on_past,
        "wait_for_downstream": task.wait_for_downstream,
        "is_setup": task.is_setup,
        "is_teardown": task.is_teardown,
        "on_failure_fail_dagrun": task.on_failure_fail_dagrun,
    }


def _kind_of_operator(task: Task) -> str:
    """`@task` is another spelling of `PythonOperator`, as `DummyOperator` is of `EmptyOperator`."""
    return task.operator.removeprefix("_").replace("Decorated", "").replace("Dummy", "Empty")


def _settings(
    dag_id: str, task_id: str | None, before: dict[str, Any], after: dict[str, Any]
) -> Iterator[Change]:
    for name in sorted(before.keys() | after.keys()):
        old, new = plain(before.get(name)), plain(after.get(name))
        if old != new:
            yield Change(dag_id, task_id, Kind.SETTING, old, new, field=name)
