import ast
from collections.abc import Iterator
from datetime import timedelta

from dagcheck.rules import Dag, Evidence, Finding, Severity, Task, clues, finding, rule, versions
from dagcheck.rules.analysis.clock import CLUES, clock_reading, may_vary
from dagcheck.rules.analysis.places import Written, default_arg, written
from dagcheck.rules.analysis.schedules import is_periodic
from dagcheck.rules.analysis.wording import owner_of
from dagcheck.source.body import argument, last_name
from dagcheck.source.module import Source

DAYS_IN = {"minutes": 1 / 1440, "hours": 1 / 24, "days": 1, "weeks": 7, "months": 31, "years": 366}


@rule("moving-start-date", needs=clues.word(*CLUES, "time"))
def moving_start_date(file: Evidence) -> Iterator[Finding]:
    """`start_date` is computed from the current time.

    It moves each time that the file is parsed. The first interval may never end, so that the DAG never runs,
    and earlier runs cannot be cleared or backfilled. It is a note where runs still come and
    none is lost: without a schedule, or without `catchup=True` if the date lies a whole interval back. So is
    `days_ago` where Airflow's own examples used it.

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
    """Each `start_date` that is written for the DAG or its tasks, the DAG's own first."""
    yield None, written(dag, None, "start_date")
    yield None, default_arg(dag, "start_date")
    for task in dag.tasks.values():
        if "start_date" in task.arguments and not task.operator.startswith("DateTime"):
            yield task, written(dag, task, "start_date")


def _moving(file: Evidence, dag: Dag, task: Task | None, given: Written | None) -> Iterator[Finding]:
    if given and (call := clock_reading(*given)):
        source, value = given
        reading = ast.unparse(call)
        is_today = getattr(argument(call, "n", 0), "value", None) == 0
        is_days_ago = last_name(call.func) == "days_ago" and not is_today
        is_customary = is_days_ago and versions.DAYS_AGO_IS_CUSTOMARY[file.airflow]
        is_harmless = is_customary or not is_periodic(dag) or _still_runs(file, dag, source, call)
        severity = Severity.NOTE if is_harmless else Severity.WARNING
        owner = owner_of(dag, task)
        message = f"start_date of {owner} comes from {reading}, so it moves each time that the file is parsed"
        hint = 'use a fixed date, such as pendulum.datetime(2024, 1, 1, tz="UTC"), with catchup=False'
        yield finding(dag, task, message, hint, at=source.at(value), severity=severity)


def _still_runs(file: Evidence, dag: Dag, source: Source, reading: ast.Call) -> bool:
    """Whether the DAG does not ask to catch up, and its start lies at least one interval back."""
    slot = file.slots[dag.dag_id]
    start, end = slot.data_interval_start, slot.data_interval_end
    days = _days_back(source, reading)
    interval = end - start if start and end else timedelta()
    return dag.arguments.get("catchup") is not True and days > 0 and timedelta(days) >= interval


def _days_back(source: Source, reading: ast.Call) -> float:
    """How far the expression around a reading of the clock goes back, where it spells that out."""
    if last_name(reading.func) == "yesterday":
        return 1
    if last_name(reading.func) == "days_ago":
        return _days_in(reading)
    for outer in source.ancestors(reading):
        match outer:
            case ast.BinOp(_, ast.Sub(), ast.Call() as span):
                return _days_in(span)
            case ast.Call(ast.Attribute(_, "subtract")):
                return _days_in(outer)
            case ast.Call(ast.Attribute(_, "add")):
                return -_days_in(outer)
    return 0


def _days_in(call: ast.Call) -> float:
    """The length of `timedelta(hours=6)` or `days_ago(2)`. A part that is computed counts as nothing."""
    parts = [("days", each) for each in call.args[:1]]
    parts += [(each.arg or "", each.value) for each in call.keywords]
    return sum(DAYS_IN.get("days" if unit == "n" else unit, 0) * _number(value) for unit, value in parts)


def _number(node: ast.expr) -> float:
    match node:
        case ast.UnaryOp(ast.USub(), operand):
            return -_number(operand)
        case ast.Constant(int(value) | float(value)):
            return value
    return 0
