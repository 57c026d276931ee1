"""How two definitions of one DAG differ, apart from how they are written."""

from collections.abc import Iterator
from typing import Any

from dagcheck.model.dag import Dag, Task
from dagcheck.model.plain import plain
from dagcheck.model.schedule import Schedule, ScheduleKind
from dagcheck.project.diff.changes import Change, Kind

# Arguments that do not bear on behaviour, or whose bearing shows in another form.
UNCOMPARED = frozenset(
    {
        *("dag", "dag_id", "task_id", "task_group", "default_args", "params", "python_callable"),
        *("schedule", "schedule_interval", "timetable", "start_date", "end_date"),
        *("description", "doc", "doc_md", "doc_rst", "doc_json", "doc_yaml", "tags", "default_view"),
        *("dag_display_name", "task_display_name", "orientation", "owner_links", "provide_context"),
        *("template_searchpath", "user_defined_macros", "user_defined_filters", "multiple_outputs"),
        *("retry_exponential_backoff", "fail_stop"),
    }
)
WITHOUT_BACKLOG = (ScheduleKind.NONE, ScheduleKind.ONCE)


def definition_changes(before: Dag, after: Dag) -> Iterator[Change]:
    dag_id = after.dag_id
    if _timing(before.schedule) != _timing(after.schedule):
        old, new = _described(before.schedule), _described(after.schedule)
        if old != new:  # otherwise only the version differs, and the runs' dates say how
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
    same_airflow = before.airflow == after.airflow
    for task_id, task in after.tasks.items():
        if old_task := before.tasks.get(task_id):
            yield from _settings(
                dag_id, task_id, *(_task_settings(t, same_airflow) for t in (old_task, task))
            )


def _timing(schedule: Schedule) -> object:
    return schedule.recurrence, schedule.timezone, set(schedule.assets)


def _described(schedule: Schedule) -> str:
    return schedule.summary if schedule.timezone == "UTC" else f"{schedule.summary} in {schedule.timezone}"


def _edges(dag: Dag) -> set[tuple[str, str]]:
    return {(task.task_id, child) for task in dag.tasks.values() for child in task.downstream}


def _dag_settings(dag: Dag) -> dict[str, Any]:
    return _given(dag.arguments, dag.functions) | {
        "start_date": dag.schedule.start_date,
        "end_date": dag.schedule.end_date,
        "catchup": dag.schedule.catchup and dag.schedule.recurrence.kind not in WITHOUT_BACKLOG,
        "dagrun_timeout": dag.dagrun_timeout,
        "fail_fast": dag.fail_fast,
    }


def _task_settings(task: Task, same_airflow: bool) -> dict[str, Any]:
    """The model's values go on top, since spelling out a default changes nothing."""
    given = _given(task.arguments, task.functions)
    # Airflow renames its operators, and moves their fields in and out of templating.
    spelt = {name: value for name, value in given.items() if name not in task.template_fields}
    return ({**spelt, "operator": _kind_of_operator(task)} if same_airflow else {}) | {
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
    }


def _given(arguments: dict[str, Any], functions: dict[str, Any]) -> dict[str, Any]:
    """A function may be renamed or moved, so only whether there is one counts."""
    values = arguments | dict.fromkeys(arguments.keys() & functions.keys(), "set")
    return {name: value for name, value in values.items() if name not in UNCOMPARED}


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
