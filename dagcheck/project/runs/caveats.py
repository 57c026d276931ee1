"""What a reader must be told about runs whose dates are uncertain, or where Airflow does more than dagcheck.

The modules that only a few results need are imported late.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice, pairwise

from dagcheck.model.dag import Dag
from dagcheck.model.run import Run, State
from dagcheck.model.schedule import RunType, Schedule, ScheduleKind, Slot
from dagcheck.model.timeline import TimedRun
from dagcheck.model.world import World

Runs = Sequence[Run | TimedRun]  # of one DAG, in order


def caveats_of(dag: Dag, runs: Sequence[Run], world: World) -> list[str]:
    """Give the sentences about one run, or about a calendar's."""
    found = list(schedule_caveats(dag, runs, world))
    for run in runs:
        found += [caveat for task in run.tasks for caveat in task.caveats]
        found += (
            f"More tasks ran at once than {limit} allows. `dagcheck timeline` makes them wait"
            for limit in _exceeded_limits(dag, run, world)
        )
    return list(dict.fromkeys(found))


def schedule_caveats(dag: Dag, runs: Runs, world: World) -> Iterator[str]:
    """Yield the sentences that hold in a timeline too."""
    if not runs:
        return
    schedule, scheduled = dag.schedule, [run for run in runs if run.slot.run_type is RunType.SCHEDULED]
    if _times_are_uncertain(schedule):
        yield "Times count from start_date. Without catchup, Airflow's depend on when the DAG is switched on"
    elif not schedule.catchup and _are_the_first(schedule, scheduled):
        yield "Runs count from start_date. Without catchup, Airflow's begin when the DAG is switched on"
    if world.config.get("core", {}).get("default_timezone") == "system":
        yield "default_timezone is `system`, which is taken to be UTC. Name the server's zone in `config`"
    if _skips_earlier_runs(schedule, runs[-1].slot):
        yield "The timetable was asked from a week before these runs, not for every run since start_date"
    for slot in _stalls(dag, scheduled):
        day = f"{slot.logical_date:%Y-%m-%d %H:%M} UTC"
        yield f"After the run of {day}, a change of the clock can keep Airflow from scheduling this DAG"
    for task_id in _tasks_past_their_sla(dag, scheduled):
        yield f"The sla of {task_id!r} has passed. Airflow's sla_miss_callback and e-mail are not simulated"
    if count := _failures_that_pause(dag, runs, world):
        yield f"Airflow pauses the DAG at max_consecutive_failed_dag_runs ({count}), but it goes on here"


def _exceeded_limits(dag: Dag, run: Run, world: World) -> list[str]:
    if len([task for task in run.tasks if task.stints]) < 2:
        return []
    from dagcheck.project.runs.concurrency import exceeded_limits

    return exceeded_limits(dag, run, world)


def _tasks_past_their_sla(dag: Dag, scheduled: Runs) -> list[str]:
    """Name the first late task of each run. An SLA counts from the end of the run's interval."""
    slas = {name: task.arguments.get("sla") for name, task in dag.tasks.items()}
    slas = {name: sla for name, sla in slas.items() if isinstance(sla, int | float) and sla > 0}
    if not slas:
        return []
    from dagcheck.rules.versions import HAS_SLAS

    late: dict[str, None] = {}
    for run in scheduled if HAS_SLAS[dag.airflow] else ():
        for task in run.tasks:
            sla = slas.get(task.task_id)
            if sla and task.ended and sla < (task.ended - run.slot.run_after).total_seconds():
                late[task.task_id] = None
                break
    return list(late)


def _failures_that_pause(dag: Dag, runs: Runs, world: World) -> int | None:
    """Give the number of failures in a row at which Airflow pauses the DAG, if a run has followed those."""
    streaks = groupby(run.state is State.FAILED for run in runs[:-1])
    if not (longest := max((len(list(streak)) for has_failed, streak in streaks if has_failed), default=0)):
        return None
    from dagcheck.rules.analysis.capacity import configured, number_of
    from dagcheck.schedule.versions import PAUSES_AFTER_FAILURES

    limit = number_of(dag, "max_consecutive_failed_dag_runs")
    if limit is None:
        limit = configured(world, "max_consecutive_failed_dag_runs_per_dag")
    return limit if limit and 0 < limit <= longest and PAUSES_AFTER_FAILURES[dag.airflow] else None


def _stalls(dag: Dag, scheduled: Runs) -> list[Slot]:
    """With catchup, the first stall since the start date lasts. Without it, the scheduler skips past each."""
    schedule, recurrence = dag.schedule, dag.schedule.recurrence
    if recurrence.kind is not ScheduleKind.CRON_INTERVAL or recurrence.timezone == "UTC" or not scheduled:
        return []
    from dagcheck.schedule.stalls import stalls
    from dagcheck.schedule.timeline import date_of

    first, last = date_of(scheduled[0].slot), date_of(scheduled[-1].slot)
    if not schedule.catchup:
        return list(stalls(schedule, dag.airflow, first, last))
    return list(islice(stalls(schedule, dag.airflow, schedule.start_date or first, last), 1))


def _are_the_first(schedule: Schedule, scheduled: Runs) -> bool:
    """Whether these runs begin so soon after the start date that there is no room for an earlier one."""
    dates = [run.slot.logical_date or run.slot.run_after for run in scheduled]
    start = schedule.start_date
    return bool(start and any(later - earlier > dates[0] - start for earlier, later in pairwise(dates)))


def _times_are_uncertain(schedule: Schedule) -> bool:
    """Whether a `timedelta` schedule's times may not count from its start date.

    Without catchup, Airflow rounds an interval to a multiple of its length, and fires a trigger at once.
    """
    recurrence, start = schedule.recurrence, schedule.start_date
    if schedule.catchup or recurrence.kind not in (ScheduleKind.DELTA_INTERVAL, ScheduleKind.DELTA_TRIGGER):
        return False
    is_round = start and recurrence.every.seconds and start.timestamp() % recurrence.every.seconds == 0
    return recurrence.kind is ScheduleKind.DELTA_TRIGGER or not is_round


def _skips_earlier_runs(schedule: Schedule, slot: Slot) -> bool:
    """Whether a custom timetable has too many earlier runs to ask it for each, if all are like this one."""
    start, end = slot.data_interval_start, slot.data_interval_end
    if schedule.recurrence.kind is not ScheduleKind.CUSTOM or not (schedule.start_date and start and end):
        return False
    from dagcheck.schedule.timeline import MAX_CUSTOM_WALK

    return start < end and (start - schedule.start_date) / (end - start) > MAX_CUSTOM_WALK
