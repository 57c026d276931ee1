import ast
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from dagcheck.model.schedule import ScheduleKind
from dagcheck.rules import Dag, Finding, Task, clues, rule
from dagcheck.rules.analysis.links import Link, links
from dagcheck.rules.analysis.project import ProjectEvidence
from dagcheck.rules.analysis.schedules import is_periodic
from dagcheck.rules.analysis.wording import duration
from dagcheck.source.body import last_name


@rule("external-dates", needs=clues.found_by(links))
def external_dates(project: ProjectEvidence) -> Iterator[Finding]:
    """An external sensor looks for a run that the other DAG never has.

    The sensor waits for the run with exactly its own logical date, less `execution_delta`. If the two
    timetables differ by as little as a minute, or only under daylight saving, it waits until it times out,
    although the other DAG has succeeded.

    Bad:
        # dags/orders.py
        with DAG("orders", start_date=START, schedule="0 22 * * *", catchup=False):
            EmptyOperator(task_id="load")

        # dags/example.py
        ExternalTaskSensor(task_id="wait", external_dag_id="orders")

    Good:
        # dags/orders.py
        with DAG("orders", start_date=START, schedule="0 22 * * *", catchup=False):
            EmptyOperator(task_id="load")

        # dags/example.py
        ExternalTaskSensor(task_id="wait", external_dag_id="orders", execution_delta=timedelta(hours=2))

    False alarms: runs of the other DAG that something outside the project creates, with the right logical
    date.
    """
    every = project.shared(links)
    dated = {link.dag_id for link in every if link.is_trigger and _sets_the_date(link)}
    for link in every:
        if not link.is_sensor or link.dag_id in dated or link.task.attributes is not None:
            continue
        given = link.task.arguments
        name = "execution_date_fn" if given.get("execution_date_fn") else "execution_delta"
        delta = (
            _delta_of_function(project, link.task) if name == "execution_date_fn" else given.get(name) or 0
        )
        if not isinstance(delta, int | float):
            continue
        if link.target and _is_predictable(link.dag) and (fault := _fault(project, link, link.target, delta)):
            message = f"sensor {link.task.task_id!r} waits for DAG {link.dag_id!r} in vain: {fault[0]}"
            at = name if delta else link.argument
            yield link.finding(message, fault[1], at=at)


def _delta_of_function(project: ProjectEvidence, task: Task) -> float | None:
    """In seconds, if all that `execution_date_fn` does is to shift the date by a literal `timedelta`."""
    for body in project.bodies(task, "execution_date_fn"):
        match body.results:
            case [ast.BinOp(ast.Name() as date, ast.Sub() | ast.Add() as sign, ast.Call(target, [], units))]:
                if body.source.bindings(date) == body.node.args.args[:1] and last_name(target) == "timedelta":
                    with suppress(ValueError, TypeError):
                        shift = timedelta(**{str(unit.arg): ast.literal_eval(unit.value) for unit in units})
                        return (shift if isinstance(sign, ast.Sub) else -shift).total_seconds()
    return None


def _sets_the_date(link: Link) -> bool:
    return any(link.task.arguments.get(name) for name in ("logical_date", "execution_date"))


def _is_predictable(dag: Dag) -> bool:
    return is_periodic(dag) and dag.schedule.recurrence.kind is not ScheduleKind.CUSTOM


def _fault(project: ProjectEvidence, link: Link, target: Dag, delta: float) -> tuple[str, str] | None:
    own, other = link.dag.schedule, target.schedule
    if other.recurrence.kind is ScheduleKind.NONE and not other.is_made_up:
        hint = "find its run with execution_date_fn, or trigger it with wait_for_completion=True"
        return "it has no timetable, so none of its runs has this run's logical date", hint
    if not _is_predictable(target):
        return None
    from dagcheck.rules.analysis.alignment import alignment

    found = alignment(own, other, delta, link.dag.airflow)
    # A branch or a skip may keep the sensor to the right days, and soft_fail may be there for the others.
    is_occasional = link.task.arguments.get("soft_fail") or project.may_skip(link.dag)
    if found.missed and not (found.matches and is_occasional):
        often = "for some runs" if found.matches else "for every run"
        problem = (
            f"{often} it looks for a logical date such as {found.missed:%F %H:%M} UTC, "
            f"which that DAG's schedule {other.summary!r} does not have"
        )
        fix = f"set execution_delta to {duration(found.offset)}" if found.offset else None
        fix = "remove execution_delta" if found.offset == 0 else fix
        if found.offset is not None and "execution_date_fn" in link.task.functions:
            fix = f"have execution_date_fn subtract {duration(found.offset)}"
        return problem, fix or "give both DAGs the same schedule and time zone, or use execution_date_fn"
    timeout = link.task.arguments.get("timeout")
    if isinstance(timeout, int | float) and found.wait > timeout and not link.task.upstream:
        problem = f"that run starts {duration(found.wait)} later, past its timeout of {duration(timeout)}"
        return problem, "check the sign of execution_delta: a positive one looks back"
    if own.catchup and own.start_date and other.start_date and (other.start_date - own.start_date).days > 31:
        problem = (
            f"this DAG catches up from {own.start_date:%F}, but that one starts on {other.start_date:%F}"
        )
        return problem, "give this DAG a start_date that is no earlier"
    return None
