"""Compares plays of one run in several orders. Whatever differs between them is a race."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain, combinations, islice, product

from dagcheck.engine import reasons
from dagcheck.engine.dag_run import DagRun, RunInputs
from dagcheck.engine.plan import Node, Plan
from dagcheck.engine.recording import InstantReplay, Recording
from dagcheck.engine.scheduler import Order, Ranks, Scheduler, play
from dagcheck.engine.trigger_rules import FAILED, SKIPPED, SUCCESS, UPSTREAM_FAILED
from dagcheck.engine.versions import SKIP_SPARES_STARTED_TASKS
from dagcheck.model.run import Race, State

MOST_REPLAYED_TASKS = 20_000  # in all the orders that are aimed at tasks
STEADY_RULES = ("all_success", "all_done", "always")  # The orders tried show how a race above these spreads.
MOST_REMEMBERED = 64  # ways in which the runs of one DAG have gone


def is_possible(plan: Plan, run: DagRun) -> bool:
    """Whether another order could have gone differently. Most runs are spared the replays."""
    states = {entry.state for entry in run.board.all_entries()}
    has_failure = FAILED in states or UPSTREAM_FAILED in states
    has_skip = SKIPPED in states or run.has_steered
    if plan.map_sources and plan.has_early_starters:  # a task may be expanded before its list is there
        return True
    if run.has_steered and _may_skip_too_late(plan, run):
        return True
    return (has_failure or has_skip) if plan.is_order_sensitive else (has_failure and has_skip)


def _may_skip_too_late(plan: Plan, run: DagRun) -> bool:
    """Whether a task far below a short circuit may start before it ends, once another skip has spread."""
    if not SKIP_SPARES_STARTED_TASKS[plan.dag.airflow]:
        return False
    entries = run.board.all_entries()
    reaches_far = any(each.causes and each.causes[0] not in each.node.task.upstream for each in entries)
    return reaches_far and len(_origins(plan, run)) > 1


def in_any_order(
    inputs: RunInputs, recording: Recording, run: DagRun, suspect: Node | None = None
) -> dict[Node, Race]:
    """Find the races of a run that has ended, whatever its tasks' durations. No attempt is made again.

    With a `suspect`, no order moves two tasks at once, and the search ends as soon as that one races.
    """
    plan, known = inputs.plan, inputs.plan.known_races
    states = tuple((entry.instance, entry.state) for entry in run.board.all_entries())
    if (key := (recording.summary(), states, suspect, *inputs.blockers.items())) not in known:
        if len(known) >= MOST_REMEMBERED:
            known.clear()
        replay = partial(play, inputs, InstantReplay(recording))
        plays = list(map(replay, Order))
        for ranks in islice(_aimed_orders(plan, run, suspect), _room(run)):
            if suspect and _differs(suspect, plays):
                break
            plays.append(replay(Order.FIRST, ranks))
        known[key] = between(plan, plays)
    return known[key]


def may_have_more(plan: Plan, run: DagRun, found: Collection[Node]) -> bool:
    """Whether `in_any_order` has left out some of its orders, or a race may spread in yet another."""
    below = (plan.nodes[task_id] for node in found for task_id in node.task.downstream)
    may_spread = any(node not in found and node.task.trigger_rule not in STEADY_RULES for node in below)
    return may_spread or any(islice(_aimed_orders(plan, run), _room(run), None))


def _room(run: DagRun) -> int:
    return MOST_REPLAYED_TASKS // (len(run.board.all_entries()) or 1)


def _origins(plan: Plan, run: DagRun) -> list[str]:
    """Name the tasks from which a skip, a failure or a list to map over spreads."""
    unusual = [entry for entry in run.board.all_entries() if entry.state is not SUCCESS]
    causes = {cause for entry in unusual for cause in entry.causes or [entry.node.task_id]}
    return sorted((causes | plan.map_sources) - {entry.node.task_id for entry in unusual if entry.causes})


def _aimed_orders(plan: Plan, run: DagRun, suspect: Node | None = None) -> Iterator[Ranks]:
    """Move each origin by itself, and then each pair of them that have a task below them in common."""
    graph = plan.graph
    origins = _origins(plan, run)
    if suspect:  # The nearest tasks above it share the most ancestors with it, and come first.
        above = graph.above[suspect.task_id]
        origins.sort(key=lambda each: (not graph.bit[each] & above, -(graph.above[each] & above).bit_count()))
    moves = {task_id: _aimed_at(plan, task_id) for task_id in origins}
    yield from chain.from_iterable(moves.values())
    for one, other in () if suspect else combinations(moves, 2):
        if graph.below[one] & graph.below[other]:
            yield from ({**first, **second} for first, second in product(moves[one], moves[other]))


def _aimed_at(plan: Plan, task_id: str) -> list[Ranks]:
    """Have the task end as early as it can, and as late."""
    above = plan.graph.ids(plan.graph.above[task_id] | plan.graph.bit[task_id])
    return [{plan.nodes[name]: -1 for name in above}, {plan.nodes[task_id]: 1}]


def between(plan: Plan, plays: Sequence[Scheduler]) -> dict[Node, Race]:
    races: dict[Node, Race] = {}
    by_id: dict[str, Race] = {}
    for node in plan.nodes.values():
        if _differs(node, plays):
            results = [_states_of(node, each) for each in plays]
            differing = set().union(*results) - set(results[0]).intersection(*results)
            states = sorted({state for _, state in differing})
            races[node] = by_id[node.task_id] = Race(node.task_id, states, _rivals(plan, node, plays, by_id))
    return races


def _differs(node: Node, plays: Sequence[Scheduler]) -> bool:
    first = _states_of(node, plays[0])
    return any(_states_of(node, each) != first for each in plays[1:])


def _states_of(node: Node, played: Scheduler) -> list[tuple[int | None, State]]:
    return [(entry.index, entry.state) for entry in played.board.entries[node].values()]


def explain(race: Race) -> str:
    return f"a race: it ends as {reasons.one_of(race.states)}, depending on {what_decides(race)}"


def what_decides(race: Race) -> str:
    """Say which order matters. A task that need not wait for its parent is itself one side of the race."""
    others = [task_id for task_id in race.between if task_id != race.task_id]
    if others == race.between:
        return f"which of {reasons.names(others)} ends first"
    return f"whether it is scheduled before {reasons.names(others) or 'another task'} ends"


def _causes(node: Node, plays: Sequence[Scheduler]) -> set[str]:
    return {cause for each in plays for entry in each.board.entries[node].values() for cause in entry.causes}


def _rivals(plan: Plan, node: Node, plays: Sequence[Scheduler], earlier: dict[str, Race]) -> list[str]:
    upstream = sorted(
        _causes(node, plays) or {member.task_id for gate in node.gates for member in gate.members}
    )
    if inherited := next((earlier[task_id] for task_id in upstream if task_id in earlier), None):
        return inherited.between
    if len(upstream) > 1:
        return upstream
    # A lone parent may run early and be skipped afterwards. The race is then with the task that skips it.
    skippers = sorted(cause for task_id in upstream for cause in _causes(plan.nodes[task_id], plays))
    return [*(skippers or upstream), node.task_id]
