from collections.abc import Iterator

from dagcheck.model.schedule import RunType, ScheduleKind
from dagcheck.rules import Dag, Evidence, Finding, finding, rule
from dagcheck.rules.analysis.made_up import may_be_made_up
from dagcheck.rules.analysis.places import default_arg_place
from dagcheck.rules.analysis.schedules import is_periodic, schedule_argument
from dagcheck.schedule import ScheduledRuns
from dagcheck.schedule.timeline import REFERENCE_TIME

# It does not come from the clock, so that a result is the same on every day.
LAST_LIKELY_YEAR = REFERENCE_TIME.year + 5


@rule("schedule-never-fires", explained_by=("moving-start-date", "dag-argument-in-default-args"))
def schedule_never_fires(file: Evidence) -> Iterator[Finding]:
    """A DAG has a schedule but will never get a run, or a task's own dates leave it out of every run.

    The DAG shows as active, and nothing happens. A `start_date` many years ahead counts as never.

    Bad:
        with DAG("closing", start_date=START, schedule="0 18 30 2 *", catchup=False):
            EmptyOperator(task_id="close")

    Good:
        with DAG("closing", start_date=START, schedule="0 18 L 2 *", catchup=False):
            EmptyOperator(task_id="close")

    False alarms: 30 February as a way to switch a DAG off. `schedule=None` says that plainly.
    """
    for dag in file.dags:
        if dag.arguments.get("catchup") is True and not is_periodic(dag) and not schedule_argument(dag):
            message = f"DAG {dag.dag_id!r} has catchup=True but no schedule, so it never runs"
            yield finding(dag, None, message, 'pass schedule="@daily", which used to be the default')
    for dag in filter(is_periodic, file.dags):
        if file.slots[dag.dag_id].run_type is not RunType.SCHEDULED and _has_no_run(dag):
            if not (dag.schedule.end_date and may_be_made_up(file, dag, None, "start_date", "end_date")):
                yield _report(dag)
            continue
        if (start := dag.schedule.start_date) and start.year > LAST_LIKELY_YEAR:
            message = f"DAG {dag.dag_id!r} does not run before its start_date, {start:%F}, far in the future"
            at = "start_date" if "start_date" in dag.arguments else default_arg_place(dag, "start_date")
            yield finding(dag, None, message, "correct the year, or set schedule=None", at=at)
        for task in dag.tasks.values():
            if task.end_date and task.start_date and task.end_date < task.start_date:
                message = (
                    f"task {task.task_id!r} is in no run: its end_date {task.end_date:%F} "
                    f"is before its start_date {task.start_date:%F}"
                )
                name = "end_date" if "end_date" in task.arguments else "start_date"
                yield finding(dag, task, message, "the DAG's own dates bound those of its tasks", at=name)


def _has_no_run(dag: Dag) -> bool:
    if dag.schedule.recurrence.kind is ScheduleKind.CUSTOM:
        return False
    runs = ScheduledRuns(dag.schedule, dag.airflow).runs_near(dag.schedule.start_date or REFERENCE_TIME)
    return next(runs, None) is None


def _report(dag: Dag) -> Finding:
    start, end = dag.schedule.start_date, dag.schedule.end_date
    subject = f"DAG {dag.dag_id!r} never runs: its schedule {dag.schedule.summary!r}"
    if start and end:
        message = f"{subject} has no run between start_date {start:%F} and end_date {end:%F}"
        at = "end_date" if "end_date" in dag.arguments else default_arg_place(dag, "end_date")
        return finding(dag, None, message, "move end_date, or remove it", at=at)
    hint = "cron's fields are minute, hour, day of month, month and day of week"
    return finding(dag, None, f"{subject} names no date that will come", hint, at=schedule_argument(dag))
