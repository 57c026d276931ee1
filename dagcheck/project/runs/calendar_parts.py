"""Shares a long calendar between workers, where that gives the same runs as one worker would.

A run sees the runs before it. So each part but the first starts one run early, and the parts are joined only
if that run succeeded and came out exactly as it did at the end of the part before. The run after it then saw
the same states and the same previous success. A part whose tasks look further back gives no runs.
If any of this fails, one worker plays the whole calendar.
"""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import timedelta
from itertools import pairwise

from msgspec.structs import replace

from dagcheck.model.dag import Dag
from dagcheck.model.errors import UsageError
from dagcheck.model.jobs import Calendar
from dagcheck.model.run import Run
from dagcheck.model.schedule import Period, ScheduleKind
from dagcheck.project.workspace import Workers

SMALLEST_PART = 1000  # task instances, which take about as long as starting a worker does
HEAD_START = 300  # task instances, which the first worker plays while the others are starting
LONG_RANGE = timedelta(days=150)  # A daily DAG of ordinary size is then divided.


def start_workers_for(period: Period, pool: Workers) -> None:
    """Start a second worker before the DAG has loaded, if the range is long enough to need one."""
    if period.last - period.first >= LONG_RANGE:
        pool.start(2)


def play(pool: Workers, job: Calendar, parts: list[Period]) -> list[Run] | None:
    """Return the runs of all the parts, or None if they do not fit together."""
    runs: list[Run] = []
    secrets: set[str] = set()
    pool.start(len(parts))
    with suppress(UsageError):  # The whole calendar raises it again, unless an early start was its cause.
        for played in pool.map(replace(job, part=part) for part in parts):
            for run in played:
                secrets.update(run.secrets)
                run.secrets = []
            if not played or (runs and played.pop(0) != runs[-1]):
                return None
            runs += played
        known = sorted(secrets)
        return [replace(run, secrets=known) for run in runs]
    return None


def parts_of(job: Calendar, dag: Dag, workers: int) -> list[Period]:
    """Give each worker a range of days. The list is empty if that would not pay, or is not safe.

    Smaller parts would even out the work, but each loads the file again, which can take seconds.
    """
    has_real_server = any(database.real for database in job.world.sql.values())
    is_custom = dag.schedule.recurrence.kind is ScheduleKind.CUSTOM
    if workers == 1 or job.patches or has_real_server or is_custom:
        return []
    period = job.period
    days = (period.last - period.first).days + 1
    size = (days if _is_daily(dag) else _runs_in(period, dag)) * len(dag.tasks)
    count = min(days, workers, size // SMALLEST_PART)
    if count < 2:
        return []
    lead = days * HEAD_START // size
    starts = sorted({0, *(lead + (days - lead) * number // count for number in range(1, count + 1))})
    return [
        replace(period, first=period.first + timedelta(start), last=period.first + timedelta(end - 1))
        for start, end in pairwise(starts)
    ]


def _is_daily(dag: Dag) -> bool:
    """The commonest schedule is told without the timetables, which are slow to import."""
    return bool(re.fullmatch(r"@daily|\d+ \d+ \* \* \*", "|".join(dag.schedule.recurrence.crons)))


def _runs_in(period: Period, dag: Dag) -> int:
    from dagcheck.schedule import ScheduledRuns, estimate_in

    return int(estimate_in(ScheduledRuns(dag.schedule, dag.airflow), period))
