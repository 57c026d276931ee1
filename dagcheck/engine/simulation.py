"""One run from start to end, with its races found."""

from collections.abc import Mapping
from datetime import UTC, datetime

from dagcheck.engine import races, reasons
from dagcheck.engine.blockers import blockers
from dagcheck.engine.contract import Executor, Simulation
from dagcheck.engine.dag_run import RunInputs, fate_of
from dagcheck.engine.plan import Node, Plan
from dagcheck.engine.recording import Recording
from dagcheck.engine.scheduler import Order, Scheduler, play
from dagcheck.model.dag import Dag
from dagcheck.model.run import Instance, Race, State


def simulate(
    dag: Dag,
    executor: Executor,
    started: datetime,
    logical_date: datetime | None,
    previous: Mapping[Instance, State] | None = None,
    *,
    suspect: str | None = None,
) -> Simulation:
    """Play one run. Without the `previous` run's states, earlier runs are taken to have succeeded.

    Where the order of tasks may matter, the run is played again in the other orders. A state that differs
    between them is unknown. One that differs only in another order, or if tasks took other times, stands,
    and is listed as a race too. A caller that only asks whether a `suspect` races is spared the many orders
    that move two tasks at once, and all further orders once the answer is yes.
    """
    inputs = RunInputs(
        Plan.of(dag), started.astimezone(UTC), logical_date, blockers(dag, logical_date, previous or {})
    )
    recording = Recording(executor)
    main = play(inputs, recording, Order.WAVES)
    simulation = main.close()
    if races.is_possible(inputs.plan, main):
        plays = [main, play(inputs, recording, Order.FIRST), play(inputs, recording, Order.LAST)]
        found = races.between(inputs.plan, plays)
        _leave_open(simulation, found, plays)
        if not main.timed_out:
            asked_about = inputs.plan.nodes[suspect] if suspect else None
            found = races.in_any_order(inputs, recording, main, asked_about) | found
            simulation.may_have_more_races = races.may_have_more(inputs.plan, main, found)
        simulation.races = [found[node] for node in inputs.plan.nodes.values() if node in found]
    return simulation


def _leave_open(simulation: Simulation, found: Mapping[Node, Race], plays: list[Scheduler]) -> None:
    for node, race in found.items():
        for index, entry in plays[0].board.entries[node].items():
            versions = [each.board.entries[node].get(index) for each in plays]
            if any(other is None or other.state is not entry.state for other in versions):
                fate = simulation.fates[entry.instance] = fate_of(
                    max(filter(None, versions), key=lambda e: e.tries)
                )
                fate.state, fate.reason = State.UNKNOWN, races.explain(race)
    if len(states := {each.state for each in plays}) > 1:
        racing = reasons.names([race.task_id for race in found.values()])
        simulation.state = State.UNKNOWN
        simulation.reason = f"it ends as {reasons.one_of(states)}, depending on a race that decides {racing}"
