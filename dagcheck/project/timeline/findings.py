"""What is wrong in a timeline. Each mistake is reported once, with the number of runs that show it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise

from msgspec.structs import replace

from dagcheck.model.finding import Finding, Severity
from dagcheck.model.grouping import grouped
from dagcheck.model.run import How, State
from dagcheck.model.schedule import RunType
from dagcheck.model.timeline import SLOT_LIMITS, Obstacle, Ref, TimedTask, Wait
from dagcheck.project.names import counted, listing
from dagcheck.project.timeline import deadlines
from dagcheck.project.timeline.played import Played
from dagcheck.project.timeline.wording import moment, name_of, obstacle_of, path_lines, span, wait_text

FEWEST_RUNS_FOR_A_TREND = 3

Arrivals = list[tuple[deadlines.Target, list[deadlines.Arrival]]]


def findings_of(played: Played, backfilled: frozenset[str], arrivals: Arrivals) -> list[Finding]:
    of_instances = [*_waits_in_vain(played), *_collisions(played), *_paused_runs(played), *_endless(played)]
    explained = {(finding.dag_id, finding.task_id) for finding in of_instances}
    of_instances += [each for each in _failures(played) if (each.dag_id, each.task_id) not in explained]
    found = [*_once_each([*of_instances, *_timed_out_runs(played)]), *_idle_consumers(played)]
    found += [*_missed_deadlines(played, arrivals), *_falling_behind(played, backfilled)]
    return sorted(found, key=lambda each: (each.severity.rank, each.location, each.rule))


def _finding(
    played: Played,
    target: deadlines.Target,
    rule: str,
    message: str,
    hint: str | None = None,
    severity: Severity = Severity.ERROR,
) -> Finding:
    dag_id, task_id = target
    dag = played.dags.get(dag_id) or next(iter(played.dags.values()))  # Its id may change with the date.
    location = dag.tasks.get(task_id or "", dag).location
    return Finding(location, message, hint, dag_id, task_id, rule=rule, severity=severity)


def _once_each(findings: Iterable[Finding]) -> Iterator[Finding]:
    groups = grouped(findings, lambda finding: (finding.rule, finding.dag_id, finding.task_id))
    for first, *others in groups.values():
        more = f" (and {counted(len(others), 'more time')})" if others else ""
        head, *rest = first.message.split("\n")
        yield replace(first, message="\n".join([head + more, *rest]))


def _waits_in_vain(played: Played) -> Iterator[Finding]:
    for ref, run, task, wait in played.waits():
        if wait is not task.waits[-1] or wait.released_by or task.state in (State.SUCCESS, State.UNKNOWN):
            continue
        target, name = played.target(ref), name_of(played, Ref(ref.run, ref.task_id))
        if wait.obstacle is Obstacle.MISSING_POOL:
            message = f"{name} never starts, because the pool {wait.name!r} does not exist"
            yield _finding(
                played, target, "unknown-pool", message, "create it, and add it to the world's `pools`"
            )
        elif wait.obstacle is Obstacle.SMALL_POOL:
            message = f"{name} never starts, because it needs {obstacle_of(wait)}"
            yield _finding(
                played, target, "pool-too-small", message, "lower its pool_slots, or enlarge the pool"
            )
        elif wait.obstacle is Obstacle.OTHER_RUN and run.certain:
            yield from _unmet_wait(played, ref, task, wait)
        elif wait.until is None and (
            wait.obstacle is Obstacle.PREVIOUS_RUN or not _is_blocked_by_waiters(played, wait)
        ):
            yield _finding(played, target, "stuck-run", f"{name} {wait_text(played, wait)}")


def _unmet_wait(played: Played, ref: Ref, task: TimedTask, wait: Wait) -> Iterator[Finding]:
    """Explain a sensor, or a trigger that waits, which times out or never ends."""
    target, name = played.target(ref), name_of(played, Ref(ref.run, ref.task_id))
    severity = Severity.WARNING if task.state is State.SKIPPED else Severity.ERROR
    gives_up = f"gives up at {moment(wait.until, played.zone(target[0]))}" if wait.until else "never ends"
    hint: str | None
    if not wait.held_by:
        date = f" with the logical date {wait.logical_date.isoformat()}" if wait.logical_date else ""
        message = f"{name} {gives_up}: what it waits for in DAG {wait.name!r}{date} never exists"
        hint = (
            "that DAG is paused" if played.world.pauses(wait.name) else "compare the names and the schedules"
        )
        yield _finding(played, target, "sensor-never-met", message, hint, severity)
        return
    awaited = wait.held_by[-1]
    if played.may_be_met_later(ref):
        return
    if starved := _starved_task(played, awaited, wait):
        other, blocked = starved
        holders = listing(dict.fromkeys(name_of(played, holder) for holder in blocked.held_by), 3)
        message = (
            f"{name} {gives_up} in a deadlock: it waits for {name_of(played, other)}, which needs a slot of "
            f"{obstacle_of(blocked)}, and those are held by tasks that wait: {holders}"
        )
        hint = 'let the waiting tasks give up their slots, with mode="reschedule" or deferrable=True'
        yield _finding(played, target, "slot-deadlock", message, hint, severity)
    elif wait.until and (ended := played.ended(awaited)) and ended > wait.until:
        message = f"{name} {gives_up}, {span(ended - wait.until)} before {name_of(played, awaited)} ends"
        hint = f"raise its timeout to over {span(ended - wait.since)}, or start it later"
        yield _finding(played, target, "sensor-timeout", message, hint, severity)
    else:
        states = played.states(awaited)
        is_open = not states or states & {State.NONE, State.RUNNING}
        fate = "never ends" if is_open else f"ends as {' or '.join(sorted(states))}"
        hint = None if is_open else "name that state in failed_states, skipped_states or allowed_states"
        message = f"{name} {gives_up}, because {name_of(played, awaited)} {fate}"
        yield _finding(played, target, "sensor-never-met", message, hint, severity)


def _starved_task(played: Played, awaited: Ref, wait: Wait) -> tuple[Ref, Wait] | None:
    """Find a task on the way to the awaited one that lacks a slot for as long as the wait lasts."""
    for ref in reversed(played.critical_path(awaited)):
        for blocked in played.instances(ref)[0].waits if ref.run == awaited.run else ():
            outlasts = blocked.until is None or (wait.until and blocked.since < wait.until <= blocked.until)
            if outlasts and _is_blocked_by_waiters(played, blocked):
                return ref, blocked
    return None


def _is_blocked_by_waiters(played: Played, blocked: Wait) -> bool:
    """Return whether the slots are all held by tasks that wait in vain."""
    holders = [task for ref in blocked.held_by for task in played.instances(ref)]
    in_vain = (
        any(w.obstacle is Obstacle.OTHER_RUN and not w.released_by for w in task.waits) for task in holders
    )
    return blocked.obstacle in SLOT_LIMITS and bool(holders) and all(in_vain)


def _collisions(played: Played) -> Iterator[Finding]:
    for collision in played.timeline.collisions:
        by, date = collision.trigger, collision.logical_date
        name, target = name_of(played, by), played.target(by)
        if collision.replaces_scheduled:
            message = (
                f"{name} triggers DAG {collision.dag_id!r} for {date and date.isoformat()}, "
                "so the scheduled run with that date is never created"
            )
            yield _finding(played, target, "run-collision", message, "pass another date", Severity.WARNING)
        elif any(task.state is State.FAILED for task in played.instances(by)):
            other = played.runs[collision.existing.run].run_id if collision.existing else "its scheduled run"
            message = f"{name} fails, because DAG {collision.dag_id!r} has that run already: {other}"
            hint = "pass another date or run id, or set reset_dag_run or skip_when_already_exists"
            yield _finding(played, target, "run-collision", message, hint)


def _paused_runs(played: Played) -> Iterator[Finding]:
    for run in played.runs:
        if any(wait.obstacle is Obstacle.PAUSED for wait in run.waits):
            for by in run.triggered_by:
                message = f"{name_of(played, by)} triggers DAG {run.dag_id!r}, which is paused, in vain"
                yield _finding(played, played.target(by), "stuck-run", message)


def _endless(played: Played) -> Iterator[Finding]:
    for by in played.timeline.endless:
        message = (
            f"{name_of(played, by)} keeps starting runs that lead back to it, so the timeline stops there"
        )
        yield _finding(played, played.target(by), "endless-runs", message, severity=Severity.NOTE)


def _failures(played: Played) -> Iterator[Finding]:
    for number, run in enumerate(played.runs):
        for task in run.tasks if run.certain else ():
            ref = Ref(number, task.task_id, task.map_index)
            if task.state is State.FAILED and task.failure and not played.may_be_met_later(ref):
                when = moment(task.ended or run.due, played.zone(run.dag_id))
                message = f"{run.dag_id}.{task.task_id} fails at {when}: {task.reason}"
                finding = _finding(played, played.target(ref), "task-failure", message, task.failure.hint)
                yield replace(finding, location=task.failure.location or finding.location)


def _timed_out_runs(played: Played) -> Iterator[Finding]:
    for number, run in enumerate(played.runs):
        limit = played.dags[run.dag_id].dagrun_timeout if run.dag_id in played.dags else None
        if not (limit and run.state is State.FAILED and run.started and run.ended):
            continue
        if (run.ended - run.started).total_seconds() >= limit:
            zone = played.zone(run.dag_id)
            head = f"DAG {run.dag_id!r} fails at {moment(run.ended, zone)}: {run.reason}"
            path = path_lines(played, played.critical_path(Ref(number)), zone)
            yield _finding(
                played, (run.dag_id, None), "run-timeout", "\n".join([head, "critical path:", *path])
            )


def _idle_consumers(played: Played) -> Iterator[Finding]:
    """Report a DAG that no asset starts. It is a note if the missing updates may come from elsewhere."""
    for dag_id, dag in played.dags.items():
        kinds = {played.runs[number].slot.run_type for number in played.by_dag.get(dag_id, ())}
        missing = [asset for asset in dag.schedule.assets if asset not in played.timeline.updated_assets]
        if not missing or RunType.ASSET in kinds or played.world.pauses(dag_id):
            continue
        reasons = {asset: _why_not_updated(played, asset) for asset in missing}
        unsure = [asset for asset, (_, is_sure) in reasons.items() if not is_sure]
        possible = {*played.timeline.updated_assets, *unsure}
        severity = Severity.NOTE if dag.schedule.asset_condition.is_met(possible) else Severity.WARNING
        why = "; ".join(
            f"{asset!r} is not updated, since {reason}" for asset, (reason, _) in [*reasons.items()][:3]
        )
        message = f"no asset starts DAG {dag_id!r} in this range: {why}"
        yield _finding(played, (dag_id, None), "consumer-never-fires", message, severity=severity)


def _why_not_updated(played: Played, asset: str) -> tuple[str, bool]:
    """Return the reason, and whether it is sure that nothing else updates the asset."""
    producers = [
        (dag_id, t) for dag_id, dag in played.dags.items() for t in dag.tasks if asset in dag.tasks[t].outlets
    ]
    if not producers:
        return "no task of the project has it as an outlet", played.world.is_closed
    dag_id, task_id = producers[0]
    instances = [task for producer in producers for task in played.instances_of(*producer)]
    if not instances:
        is_paused = all(played.world.pauses(owner) for owner, _ in producers)
        return f"DAG {dag_id!r} {'is paused' if is_paused else 'has no run'}", is_paused
    if any(task.state in (State.SUCCESS, State.UNKNOWN) for task in instances):
        have_all_run = all(task.how is How.RAN for task in instances)
        return f"{dag_id}.{task_id} adds no asset to that alias", have_all_run
    return f"{dag_id}.{task_id} never succeeds", True


def _missed_deadlines(played: Played, by_target: Arrivals) -> Iterator[Finding]:
    for target, arrivals in by_target:
        if late := [arrival for arrival in arrivals if arrival.is_late]:
            worst, *path = deadlines.why_late(played, target, min(late, key=lambda each: each.margin))
            name = deadlines.name_of(target)
            head = f"{name} misses its deadline in {len(late):,} of {counted(len(arrivals), 'run')}"
            message = "\n".join([f"{head}{'; at worst' if late[1:] else ':'} {worst}", *path])
            yield _finding(played, target, "missed-deadline", message)


def _falling_behind(played: Played, backfilled: frozenset[str]) -> Iterator[Finding]:
    missed = grouped(played.timeline.missed, lambda each: each.dag_id)
    for dag_id, numbers in played.by_dag.items():
        runs = [played.runs[number] for number in numbers]
        runs = [run for run in runs if run.slot.run_type is RunType.SCHEDULED and run.in_range and run.ended]
        hint = "shorten its runs, schedule it less often, or raise the limit that they wait for"
        if dag_id in missed:
            message = (
                f"DAG {dag_id!r} loses {counted(len(missed[dag_id]), 'scheduled run')}: it is at its "
                f"max_active_runs when they are due, first behind {name_of(played, missed[dag_id][0].behind)}"
            )
            yield _finding(played, (dag_id, None), "falls-behind", message, hint, Severity.WARNING)
        elif len(runs) >= FEWEST_RUNS_FOR_A_TREND and dag_id not in backfilled:
            lags = [run.ended - run.due for run in runs if run.ended]
            third = len(lags) // 3
            keeps_growing = max(lags[:third]) < max(lags[third:-third]) < max(lags[-third:])
            longest_interval = max(later.due - run.due for run, later in pairwise(runs))
            if keeps_growing and min(lags[-third:]) > longest_interval:
                message = (
                    f"DAG {dag_id!r} falls ever further behind: its first run ends {span(lags[0])} after "
                    f"it is due, and its last {span(lags[-1])} after"
                )
                yield _finding(played, (dag_id, None), "falls-behind", message, hint, Severity.WARNING)
