"""Questions about a DAG's schedule."""

from dagcheck.model.dag import Dag
from dagcheck.model.schedule import ScheduleKind

SCHEDULE_ARGUMENTS = ("schedule", "schedule_interval", "timetable")
UNTIMED = (ScheduleKind.NONE, ScheduleKind.ONCE, ScheduleKind.CONTINUOUS)


def is_periodic(dag: Dag) -> bool:
    return dag.schedule.recurrence.kind not in UNTIMED


def schedule_argument(dag: Dag) -> str | None:
    return next((name for name in SCHEDULE_ARGUMENTS if name in dag.arguments), None)
