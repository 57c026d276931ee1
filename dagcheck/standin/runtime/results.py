"""Collects what the attempts of a task instance did in its `TaskResult`."""

from datetime import datetime

from msgspec.structs import replace

from dagcheck.engine import AttemptResult, Ending
from dagcheck.model.run import Effect, How, Stint, TaskResult
from dagcheck.sandbox import Journal, current
from dagcheck.standin.runtime.task_instance import TaskInstance
from dagcheck.standin.runtime.xcoms import InstanceXComs
from dagcheck.unknowns.tracer import is_tracing
from dagcheck.unknowns.vanishing import has_vanished_placeholder


def add_stints(result: TaskResult, ti: TaskInstance, start: datetime, outcome: AttemptResult) -> None:
    """Note when the attempt held a slot.

    If the task can wait without a slot, the time that the world gives it counts as such a wait.
    """
    given, released = vars(ti.task), outcome.released or outcome.ended
    is_deferrable = bool(given.get("deferrable"))
    if outcome.ending is not Ending.WAITING and (is_deferrable or given.get("mode") == "reschedule"):
        released = start
    stints = result.stints
    if stints and stints[-1].end == start and not stints[-1].is_deferred:
        start = stints.pop().start
    if start < released:
        stints.append(Stint(start, released))
    if released < outcome.ended and (outcome.is_deferred or is_deferrable):
        stints.append(Stint(released, outcome.ended, is_deferred=True))


def add_attempt(result: TaskResult, ti: TaskInstance, journal: Journal, log: str) -> None:
    """Add the attempt's journal and log. A sensor repeats itself on each poke, and that is kept once."""
    is_repeat = ti.dagcheck_pokes > 1 and _ends_with(result.effects, journal.effects)
    if not is_repeat:
        result.effects += journal.effects
    if journal.has_tested_unknown and result.how is not How.STUBBED and "effects" not in result.guessed:
        result.guessed = [*result.guessed, "effects"]
    if not result.log.endswith(log) and len(result.log) < current().setup.limits.output_kb * 1024:
        result.log += log
    if journal.caveats:
        result.caveats = list(dict.fromkeys([*result.caveats, *journal.caveats]))
    if journal.unknowns:
        result.unknowns = list(dict.fromkeys([*result.unknowns, *journal.unknowns.values()]))
    if journal.observations:
        result.observations = list(dict.fromkeys([*result.observations, *journal.observations]))
    if journal.unknowns and result.how is How.RAN and "xcom" not in result.guessed:
        _note_unseen_guess(result, ti.dagcheck_xcoms, journal)


def _note_unseen_guess(result: TaskResult, pushed: InstanceXComs, journal: Journal) -> None:
    """It is not known which effects came before such a guess, so none of them is certain."""
    if not is_tracing() and has_vanished_placeholder(result, pushed.values):
        journal.has_tested_unknown, pushed.author = True, journal
        result.guessed = [*result.guessed, "xcom", "effects"]
        result.effects = [replace(effect, guessed=True) for effect in result.effects]


def _ends_with(effects: list[Effect], ending: list[Effect]) -> bool:
    return [(e.kind, e.details) for e in effects[-len(ending) :]] == [(e.kind, e.details) for e in ending]
