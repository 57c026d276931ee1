"""Loads a file again and again, with other guesses each time, until it gets past what is unknown."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from dagcheck.model.cause import Cause
from dagcheck.model.run import Failure
from dagcheck.model.unknown import UnknownKind
from dagcheck.standin.excuses import excuse
from dagcheck.standin.loading.bag import Bag
from dagcheck.unknowns.errors import Condition
from dagcheck.unknowns.guesses import GuessedCondition, Guesses, Line, LoadSurvey, Recovery
from dagcheck.unknowns.nodes import may_define_tasks
from dagcheck.unknowns.recovery import candidates_beside
from dagcheck.unknowns.tracer import is_tracing, tracing

Load = Callable[[Guesses], Bag]
Shape = dict[str, list[str]]  # each task with its children

# Each of these costs a load.
MAX_RECOVERIES = 25
MAX_SIDES = 12
STEPS_TO_START = 400  # Any load costs about as much as so many traced statements.
MAX_STEPS_IN_ALL = 10_000  # Once it has given DAGs, a file that is slow to load is tried on fewer sides.


class _Trial(Struct):
    """What one traced load gave."""

    guesses: Guesses
    shapes: dict[str, Shape]  # by DAG id
    failures: list[Failure]
    mistakes: list[Failure]  # on a condition, and passed over
    decisions: dict[Line, GuessedCondition]
    is_shaped: bool
    steps: int
    flipped: Condition | None = None

    @property
    def has_certain_failure(self) -> bool:
        return any(not (each.excused_by or each.condition) for each in self.failures)


def load_past_unknowns(load: Load, known: Guesses) -> Bag:
    """`load` starts from a fresh sandbox each time. The result is that of its last call."""
    bag = load(known)
    if is_tracing() or not _is_worth_tracing(bag, known.survey):
        return bag
    return load(_surveyed(load))


def _is_worth_tracing(bag: Bag, survey: LoadSurvey | None) -> bool:
    if bag.failures:
        judged = survey.failures if survey else ()
        return any(_may_be_recovered(each) and each not in judged for each in bag.failures)
    if survey:
        return False
    return bag.journal.has_tested_unknown or (
        bool(bag.made_up_values) and bag.influence.decides(may_define_tasks)
    )


def _may_be_recovered(failure: Failure) -> bool:
    is_of_syntax = [each.kind for each in failure.excused_by] == [UnknownKind.PYTHON]
    return bool(failure.excused_by) and failure.cause != Cause.WORKER_LOST and not is_of_syntax


def _surveyed(load: Load) -> Guesses:
    """Choose the guesses that give DAGs with the least help."""
    natural = _try(load, Guesses())
    trials, is_exhaustive = _with_other_sides(load, natural)
    if natural.has_certain_failure:
        # Two tasks of one id, or a cycle, may come of a side that was taken long before the failing line.
        passing = next((trial for trial in trials if trial.shapes and not trial.failures), None)
        if passing is None:
            return _chosen(natural, [natural], True)
        natural.flipped = passing.flipped
        return _chosen(passing, trials, is_exhaustive)
    if not any(trial.shapes for trial in trials) and (natural.failures or natural.is_shaped):
        filled = _try(load, Guesses(fills_blanks=True))
        if filled.shapes or not (filled.failures or filled.is_shaped):
            trials, is_exhaustive = _with_other_sides(load, filled)
    if found := next((trial for trial in trials if trial.shapes), None):
        return _chosen(found, trials, is_exhaustive)
    first = trials[0]
    if first.is_shaped and first.guesses.recoveries:
        # Its DAGs may hang on a placeholder, so it is not known to have none. The first failure says why.
        return _chosen(_try(load, Guesses(), max_rounds=0), trials, is_exhaustive)
    return _chosen(first, trials, is_exhaustive)


def _try(load: Load, guesses: Guesses, max_rounds: int = MAX_RECOVERIES) -> _Trial:
    """Each further load gets past at least one more line that failed on something made up."""
    mistakes: list[Failure] = []
    candidates: list[Recovery] = []
    is_traceable, steps, rounds = True, 0, 0
    while True:
        if is_traceable:
            with tracing(excuse) as tracer:
                bag = load(guesses.with_recoveries(*candidates))
            steps += tracer.steps_in_load
            is_traceable = not tracer.has_given_up_load
        if not is_traceable:
            bag, candidates = load(guesses), []
        steps += STEPS_TO_START * (1 + len(bag.confirmed))  # A file that is mostly guessed gets few sides.
        guesses, recovery = guesses.with_recoveries(*bag.confirmed), bag.recovery
        if candidates and bag.failures and (recovery is None or any(map(recovery.is_at, candidates))):
            candidates = []  # The failure is to be judged in the code as it is written.
            continue
        if recovery is None or recovery in guesses.recoveries or rounds >= max_rounds:
            break
        mistakes += [each for each in bag.failures if each.condition]
        # One failure alone is no sign of more, and candidates have a cost: the file is compiled once more.
        likely = candidates_beside(recovery) if guesses.recoveries else []
        guesses, rounds = guesses.with_recoveries(recovery), rounds + 1
        candidates = [each for each in likely if not any(map(each.is_at, guesses.recoveries))]
    shapes = {
        dag_id: {task_id: sorted(task.downstream) for task_id, task in loaded.model.tasks.items()}
        for dag_id, loaded in bag.dags.items()
    }
    is_shaped = bag.is_shaped or tracer.is_shaped or not is_traceable
    return _Trial(guesses, shapes, bag.failures, mistakes, tracer.decisions, is_shaped, steps)


def _with_other_sides(load: Load, first: _Trial) -> tuple[list[_Trial], bool]:
    """Try the other side of each condition that may shape a DAG. Also say whether all were tried."""
    trials = [first]
    taken: set[tuple[Line, bool]] = set()
    for trial in trials:
        taken |= {(line, each.side) for line, each in trial.decisions.items()}
        for sides, condition in _flips(trial, taken):
            is_slow = sum(each.steps for each in trials) > MAX_STEPS_IN_ALL
            if len(trials) > MAX_SIDES or (is_slow and any(each.shapes for each in trials)):
                return trials, False
            other = _try(load, trial.guesses._replace(sides=tuple(sides.items())))
            other.flipped = trial.flipped or condition
            trials.append(other)
            taken |= {*sides.items(), *((line, each.side) for line, each in other.decisions.items())}
    return trials, True


def _flips(trial: _Trial, taken: set[tuple[Line, bool]]) -> Iterator[tuple[dict[Line, bool], Condition]]:
    """A condition that only sets values is left alone, unless the file failed: it may set a missing one."""
    for line, decision in trial.decisions.items():
        if (decision.may_shape or trial.failures) and (line, not decision.side) not in taken:
            # The same test, written twice, goes the same way both times.
            alike = (each for each, other in trial.decisions.items() if other.test == decision.test)
            yield {**dict(trial.guesses.sides), **dict.fromkeys(alike, not decision.side)}, decision.condition


def _chosen(chosen: _Trial, trials: list[_Trial], is_exhaustive: bool) -> Guesses:
    loaded = [trial for trial in trials if trial.shapes or not trial.failures]
    is_shaped = not is_exhaustive or any(trial.is_shaped for trial in (chosen, *loaded))
    # A side that does not load may have other tasks.
    is_shaped |= any(trial.failures and trial is not chosen for trial in trials)
    ids = {dag_id for trial in loaded for dag_id in trial.shapes}
    shapes = {dag_id: [trial.shapes[dag_id] for trial in loaded if dag_id in trial.shapes] for dag_id in ids}
    survey = LoadSurvey(
        failures=tuple(chosen.failures),
        mistakes=tuple(_conditional_mistakes(chosen, trials)),
        is_shaped=is_shaped,
        varying=frozenset(dag_id for dag_id, seen in shapes.items() if seen.count(seen[0]) < len(seen)),
        gated=frozenset(dag_id for dag_id, seen in shapes.items() if len(seen) < len(trials)),
    )
    others, seen_already = [], [chosen.shapes]
    for trial in loaded:
        if trial.flipped and trial.shapes and trial.shapes not in seen_already:
            seen_already.append(trial.shapes)
            its_survey = survey._replace(failures=tuple(trial.failures), mistakes=())
            others.append((trial.guesses._replace(survey=its_survey), trial.flipped))
    return chosen.guesses._replace(survey=survey._replace(other_sides=tuple(others)))


def _conditional_mistakes(chosen: _Trial, trials: list[_Trial]) -> Iterator[Failure]:
    places = {failure.location for failure in chosen.failures}
    for trial in trials:
        for failure in (*trial.mistakes, *trial.failures):
            condition = failure.condition or (trial.flipped and trial.flipped.seen_from(failure.location))
            # A cycle is found after the load, with no line to judge, and made-up tasks may be what closes it.
            is_excused = failure.excused_by or (failure.cause == Cause.CYCLE and trial.is_shaped)
            if condition and not is_excused and failure.location not in places:
                places.add(failure.location)
                yield replace(failure, condition=condition)
