"""The state of a run in which nothing more can happen."""

from dagcheck.engine import reasons
from dagcheck.engine.board import Board, Entry
from dagcheck.engine.doubts import Doubts, prospects_of
from dagcheck.engine.plan import Plan
from dagcheck.engine.trigger_rules import FAILURES, WAIT
from dagcheck.engine.ways import EVERY, NEVER
from dagcheck.engine.weighing import Prospects, merged, overruled
from dagcheck.model.run import State

CONCURRENCY_LIMITS = ("task_concurrency", "max_active_tis_per_dag", "max_active_tis_per_dagrun")


def run_state(plan: Plan, board: Board, doubts: Doubts, held: frozenset[str]) -> tuple[State, str]:
    """`held` are the tasks that the scheduler counts as able to run, though it never starts them."""
    entries = board.all_entries()
    leaves = [entry for leaf in plan.leaves for entry in board.entries[leaf].values()]
    if doubts.any and any(entry.state is State.UNKNOWN for entry in entries):
        return _undecided(entries, leaves, doubts, held)
    if stuck := [entry for entry in entries if entry.state is WAIT]:
        waiting = reasons.names(_ids(stuck))
        if any(_keeps_run_open(entry, held) for entry in stuck):
            return State.RUNNING, f"it stays open, because {waiting} cannot start"
        return State.FAILED, f"it is deadlocked: {waiting} can never start"
    failed = _ids([entry for entry in entries if entry.state is State.FAILED])
    if failed_leaves := _ids([entry for entry in leaves if entry.state in FAILURES]):
        return (
            State.FAILED,
            f"{reasons.names(failed)} failed" if failed else f"{reasons.names(failed_leaves)} could not run",
        )
    if failed:
        return State.SUCCESS, f"{reasons.names(failed)} failed, but only the last tasks decide a run's state"
    return State.SUCCESS, "no task failed"


def _undecided(
    entries: list[Entry], leaves: list[Entry], doubts: Doubts, held: frozenset[str]
) -> tuple[State, str]:
    choices = doubts.choices
    of_leaves = merged(choices, [*map(prospects_of, leaves)])
    prospects: Prospects = {State.SUCCESS: EVERY}
    prospects = overruled(
        choices, prospects, State.FAILED, choices.any_of(of_leaves.get(s, NEVER) for s in FAILURES)
    )
    for state, waiting in (
        (State.FAILED, entries),
        (State.RUNNING, [e for e in entries if _keeps_run_open(e, held)]),
    ):
        stuck = choices.any_of(prospects_of(entry).get(WAIT, NEVER) for entry in waiting)
        prospects = overruled(choices, prospects, state, stuck)
    if len(prospects) > 1:
        return State.UNKNOWN, doubts.explain(prospects)
    return next(iter(prospects)), "it ends this way however the undecided choices go"


def _keeps_run_open(entry: Entry, held: frozenset[str]) -> bool:
    """Airflow does not look for a deadlock while a task might be waiting for another run."""
    task = entry.node.task
    limited = any(task.arguments.get(limit) is not None for limit in CONCURRENCY_LIMITS)
    return task.depends_on_past or limited or task.task_id in held


def _ids(entries: list[Entry]) -> list[str]:
    return list(dict.fromkeys(entry.node.task_id for entry in entries))
