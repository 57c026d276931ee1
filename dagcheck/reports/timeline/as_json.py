"""`timeline --format json`. Scripts rely on these keys, so they are only ever added to."""

from dagcheck.model.run import State
from dagcheck.model.schedule import RunType
from dagcheck.model.timeline import Ref, TimedRun, TimedTask, Wait
from dagcheck.project.names import relative
from dagcheck.project.timeline import TimelineResult, deadlines
from dagcheck.project.timeline.played import Played
from dagcheck.project.timeline.wording import wait_text
from dagcheck.reports.as_json import (
    Json,
    dates_json,
    document,
    finding_json,
    state_json,
    time_json,
    unknown_json,
)

RUN_TYPES = {RunType.SCHEDULED: "scheduled", RunType.MANUAL: "triggered", RunType.ASSET: "asset"}


def timeline_json(result: TimelineResult) -> str:
    played = result.played
    pools = [
        {
            "name": p.name,
            "slots": p.slots,
            "peak": p.peak,
            "load": [[time_json(at), used] for at, used in p.load],
        }
        for p in result.pools.values()
    ]
    return document(
        result.project,
        **{"from": time_json(result.first), "to": time_json(result.last)},
        passed=result.passed,
        outcome=result.outcome,
        runs=[_run(played, run) for run in result.runs],
        findings=list(map(finding_json, result.findings)),
        pools=pools,
        deadlines=[
            _arrival(played, deadlines.name_of(target), each)
            for target, arrivals in result.arrivals
            for each in arrivals
        ],
        never_created=[
            {"dag_id": each.dag_id, "run_after": time_json(each.slot.run_after)} for each in result.missed
        ],
        without_duration=result.without_duration,
        unused_durations=result.unused_durations,
        unknowns=list(map(unknown_json, result.assumptions.unknowns)),
        unloaded=[relative(loaded.file) for loaded in result.unloaded],
        left_out=result.left_out,
        caveats=result.caveats,
    )


def run_state(run: TimedRun) -> str:
    return "queued" if run.state is State.NONE else run.state


def _run(played: Played, run: TimedRun) -> Json:
    slot = run.slot
    return {
        "dag_id": run.dag_id,
        "run_id": run.run_id,
        "run_type": RUN_TYPES[slot.run_type],
        **dates_json(slot, slot.run_after.astimezone(played.zone(run.dag_id))),
        "state": run_state(run),
        "reason": run.reason,
        "started": time_json(run.started),
        "ended": time_json(run.ended),
        "triggered_by": [_ref(played, ref) for ref in run.triggered_by],
        "waited_for": [_wait(played, wait) for wait in run.waits],
        "conf": run.conf,
        "in_range": run.in_range,
        "certain": run.certain,
        "tasks": [_task(played, task) for task in run.tasks],
    }


def _task(played: Played, task: TimedTask) -> Json:
    return {
        "task_id": task.task_id,
        "map_index": task.map_index,
        "state": state_json(task.state),
        "how": task.how,
        "tries": task.tries,
        "reason": task.reason,
        "pool": task.pool,
        "duration_from": task.timing,
        "ready": time_json(task.ready),
        "started": time_json(task.started),
        "ended": time_json(task.ended),
        "waited_for": [_wait(played, wait) for wait in task.waits],
    }


def _arrival(played: Played, name: str, arrival: deadlines.Arrival) -> Json:
    return {
        "name": name,
        "run_id": arrival.ref and played.runs[arrival.ref.run].run_id,
        "deadline": time_json(arrival.deadline),
        "ended": time_json(arrival.ended),
        "met": arrival.is_met,
        "doubt": arrival.doubt,
    }


def _wait(played: Played, wait: Wait) -> Json:
    return {
        "kind": wait.obstacle,
        "name": wait.name or None,
        "since": time_json(wait.since),
        "until": time_json(wait.until),
        "held_by": [_ref(played, ref) for ref in wait.held_by],
        "text": wait_text(played, wait),
    }


def _ref(played: Played, ref: Ref) -> Json:
    run = played.runs[ref.run]
    return {"dag_id": run.dag_id, "run_id": run.run_id, "task_id": ref.task_id, "map_index": ref.map_index}
