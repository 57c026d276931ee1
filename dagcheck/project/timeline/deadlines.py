"""Whether tasks end by their deadlines."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta, tzinfo
from fnmatch import fnmatchcase

from dagcheck.model.dag import Dag
from dagcheck.model.run import State
from dagcheck.model.schedule import RunType
from dagcheck.model.timeline import SLOT_LIMITS, Ref, TimedRun, TimedTask
from dagcheck.model.world import Deadline
from dagcheck.project.names import listing, no_such
from dagcheck.project.timeline.played import Played
from dagcheck.project.timeline.wording import moment, path_lines, span, wait_text

Target = tuple[str, str | None]  # a DAG's id, and one of its tasks or None for the whole run

NOT_FAILED = frozenset({State.SUCCESS, State.SKIPPED, State.UNKNOWN})


@dataclass(frozen=True, slots=True)
class Arrival:
    """How one firing of a DAG did against a deadline."""

    fired: datetime
    deadline: datetime
    ref: Ref | None  # None if the run is never created
    ended: datetime | None  # None unless it succeeds
    doubt: str | None = None  # why it can be called neither late nor on time

    @property
    def is_late(self) -> bool:
        return self.doubt is None and self.margin < timedelta()

    @property
    def is_met(self) -> bool | None:
        return None if self.doubt else not self.is_late

    @property
    def margin(self) -> timedelta:
        return self.deadline - self.ended if self.ended else timedelta.min


def name_of(target: Target) -> str:
    return ".".join(filter(None, target))


def targets(key: str, dags: Iterable[Dag]) -> list[Target]:
    """Return what a key of `deadlines` names: whole DAGs if it matches any, or else tasks."""
    dags = list(dags)
    whole: list[Target] = [(dag.dag_id, None) for dag in dags if fnmatchcase(dag.dag_id, key)]
    return whole or [
        (dag.dag_id, task_id)
        for dag in dags
        for task_id in dag.tasks
        if fnmatchcase(f"{dag.dag_id}.{task_id}", key) or task_id == key
    ]


def require_targets(deadlines: Mapping[str, Deadline], dags: list[Dag]) -> None:
    for key, deadline in deadlines.items():
        if not targets(key, dags):
            names = [name for dag in dags for name in (dag.dag_id, *(f"{dag.dag_id}.{t}" for t in dag.tasks))]
            raise no_such("no task or DAG matches the deadline", key, names, deadline.location)


def arrivals(played: Played, target: Target, deadline: Deadline) -> list[Arrival]:
    """Return one arrival for each firing in the range. A run that skips the task has none."""
    dag_id, task_id = target
    zone, found = played.zone(dag_id), []
    for number in played.by_dag.get(dag_id, ()):
        run, ref = played.runs[number], Ref(number, task_id)
        states = played.states(ref)
        if run.in_range and (run.started is None or states - {State.SKIPPED}):
            # A consumer that starts after its time of day is late for that day, not early for the next.
            fired = (_origin if deadline.is_time_of_day else _fired)(played, number)
            ends = [task.ended for task in played.instances(ref) if task.ended] if task_id else [run.ended]
            succeeded = states <= NOT_FAILED
            ended = max(filter(None, ends), default=None) if succeeded else None
            arrival = Arrival(fired, due_time(deadline, fired, zone), ref, ended)
            is_late = arrival.is_late
            doubt = _doubt_that_late(played, ref, arrival) if is_late else _doubt_that_on_time(played, ref)
            found.append(replace(arrival, doubt=doubt))
    for missed in played.timeline.missed:
        if missed.dag_id == dag_id:
            fired = missed.slot.run_after
            found.append(Arrival(fired, due_time(deadline, fired, zone), None, None))
    return sorted(found, key=lambda arrival: arrival.fired)


def _doubt_that_on_time(played: Played, ref: Ref) -> str | None:
    if untimed := played.without_duration(ref):
        return _no_duration(untimed)
    if unfinished := next((task for task in played.instances(ref) if task.unfinished), None):
        return f"the code of {str(unfinished.instance)!r} did not run to its end: {unfinished.reason}"
    return _unknown_state(played, ref)


def _doubt_that_late(played: Played, ref: Ref, arrival: Arrival) -> str | None:
    """Say why it may not be late. A missing duration starts other tasks too early, which can cause waits."""
    for step in played.critical_path(ref):
        if played.may_be_met_later(step):
            return _no_duration(played.without_duration(step, before_only=True))
        for wait in played.instances(step)[0].waits if arrival.ended else ():
            if wait.obstacle in SLOT_LIMITS and wait.until and wait.until - wait.since >= -arrival.margin:
                untimed = [played.untimed_before(holder) for holder in wait.held_by]
                if untimed and all(untimed):
                    return _no_duration(set().union(*untimed))
    states = {task.state for task in played.instances(ref)}
    is_open = arrival.ended is None and states <= NOT_FAILED
    return _unknown_state(played, ref) if is_open else None


def _no_duration(tasks: set[tuple[str, str]]) -> str:
    names = listing(map(".".join, sorted(tasks)), 3)
    return f"nothing gives a duration for {names}; give `takes` or `durations`"


def _unknown_state(played: Played, ref: Ref) -> str | None:
    deciding: Sequence[TimedTask | TimedRun] = (
        played.instances(ref) if ref.task_id else [played.runs[ref.run]]
    )
    return next(
        (f"its state is unknown: {each.reason}" for each in deciding if each.state is State.UNKNOWN), None
    )


def _fired(played: Played, number: int) -> datetime:
    run = played.runs[number]
    return run.slot.run_after if run.slot.run_type is RunType.SCHEDULED else run.due


def _origin(played: Played, number: int) -> datetime:
    """Return when the first run of a chain of triggers and assets fired."""
    seen = set()
    while (causes := played.runs[number].triggered_by) and number not in seen:
        seen.add(number)
        number = causes[-1].run
    return _fired(played, number)


def due_time(deadline: Deadline, fired: datetime, zone: tzinfo) -> datetime:
    if not deadline.is_time_of_day:
        return fired + timedelta(seconds=deadline.seconds)
    midnight = datetime.combine(fired.astimezone(zone).date(), time())
    local = (midnight + timedelta(days=days, seconds=deadline.seconds) for days in (0, 1))
    return next(due for each in local if (due := each.replace(tzinfo=zone).astimezone(UTC)) > fired)


def why_late(played: Played, target: Target, arrival: Arrival) -> Iterator[str]:
    """Yield a sentence on a late arrival, and then the lines of its critical path."""
    zone = played.zone(target[0])
    due = moment(arrival.deadline, zone)
    if arrival.ref is None:
        yield f"the run due by {due} is never created, since the DAG is at its max_active_runs"
        return
    run = played.runs[arrival.ref.run]
    if arrival.ended:
        yield f"it ends {span(-arrival.margin)} after {due}"
    elif run.started is None:
        yield f"the run due by {due} {'; '.join(wait_text(played, wait) for wait in run.waits)}"
    else:
        states = played.states(arrival.ref)
        state = min(states - {State.SUCCESS, State.SKIPPED}, default=State.UNKNOWN)
        fate = "never ends" if state in (State.NONE, State.RUNNING) else f"ends as {state}"
        yield f"in the run due by {due} it {fate}"
    if path := played.critical_path(arrival.ref):
        yield "critical path:"
        yield from path_lines(played, path, zone)
