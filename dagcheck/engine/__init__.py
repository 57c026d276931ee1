"""Airflow's scheduler as pure functions of a DAG. Nothing here does I/O or runs the user's code."""

from dagcheck.engine.contract import (
    Attempt,
    Ending,
    Executor,
    Fate,
    Length,
    Outcome,
    RunView,
    Simulation,
    Steering,
)
from dagcheck.engine.explorer.exploration import Exploration, explore
from dagcheck.engine.explorer.options import Witness
from dagcheck.engine.explorer.skips import Skip
from dagcheck.engine.mapping import why_unmappable
from dagcheck.engine.simulation import simulate
from dagcheck.engine.steering import one_child_at_a_time, short_circuit

__all__ = [
    "Attempt",
    "Ending",
    "Executor",
    "Exploration",
    "Fate",
    "Length",
    "Outcome",
    "RunView",
    "Simulation",
    "Skip",
    "Steering",
    "Witness",
    "explore",
    "one_child_at_a_time",
    "short_circuit",
    "simulate",
    "why_unmappable",
]
