import ast
from collections.abc import Iterator

from dagcheck.rules import Dag, Evidence, Finding, Severity, Task, finding, rule, versions
from dagcheck.rules.analysis.clock import clock_reading, may_vary
from dagcheck.rules.analysis.places import Written, default_arg, written
from dagcheck.rules.analysis.schedules import is_periodic
from dagcheck.rules.analysis.wording import owner_of


@rule("moving-start-date")
def moving_start_date(file: Evidence) -> Iterator[Finding]:
    """`start_date` is computed from the current time.

    It moves each time that the file is parsed. The first interval may never end, so that the DAG never runs,
    and earlier runs cannot be cleared or backfilled. For a DAG without a schedule, and for `days_ago` where
    Airflow's own examples used it, this is a note.

    Bad:
        with DAG("ping", start_date=pendulum.now("UTC"), schedule="@hourly", catchup=False):
            EmptyOperator(task_id="ping")

    Good:
        with DAG("ping", start_date=pendulum.datetime(2024, 1, 1), schedule="@hourly", catchup=False):
            EmptyOperator(task_id="ping")
    """
    if not any(may_vary(source) for source in file.sources()):
        return
    for dag in file.dags:
        moving = (found for task, given in _start_dates(dag) for found in _moving(file, dag, task, given))
        if first := next(moving, None):
            yield first


def _start_dates(dag: Dag) -> Iterator[tuple[Task | None, Written | None]]:
    """The DAG's own first."""
    yield None, written(dag, None, "start_date")
    yield None, default_arg(dag, "start_date")
    for task in dag.tasks.values():
        if "start_date" in task.arguments and not task.operator.startswith("DateTime"):
            yield task, written(dag, task, "start_date")


def _moving(file: Evidence, dag: Dag, task: Task | None, given: Written | None) -> Iterator[Finding]:
    if given and (call := clock_reading(*given)):
        source, value = given
        reading = ast.unparse(call)
        is_customary = (
            "days_ago(" in reading and "(0" not in reading and versions.DAYS_AGO_IS_CUSTOMARY[file.airflow]
        )
        severity = Severity.WARNING if is_periodic(dag) and not is_customary else Severity.NOTE
        owner = owner_of(dag, task)
        message = f"start_date of {owner} comes from {reading}, so it moves each time that the file is parsed"
        hint = 'use a fixed date, such as pendulum.datetime(2024, 1, 1, tz="UTC"), with catchup=False'
        yield finding(dag, task, message, hint, at=source.at(value), severity=severity)
