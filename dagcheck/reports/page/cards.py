"""Runs and their tasks, in the words of the page. The runs come here with their secrets masked."""

from collections.abc import Iterable, Iterator, Mapping

from dagcheck.model.run import Effect, Failure, Run, TaskResult
from dagcheck.model.unknown import Unknown
from dagcheck.project.names import counted
from dagcheck.project.run import day_of, ds_of, firing_time
from dagcheck.project.states import task_states
from dagcheck.reports.changes import as_text
from dagcheck.reports.graph.picture import outcome_of
from dagcheck.reports.page.content import Instance, RunCard, Sections, TaskCard
from dagcheck.reports.terminal.ink import colourless
from dagcheck.reports.terminal.shared import clock, failure_lines, shortened

Row = tuple[str, str]


class Deck:
    """The task cards of some runs, each kept once."""

    def __init__(self) -> None:
        self._places: dict[TaskCard, int] = {}

    @property
    def cards(self) -> list[TaskCard]:
        return list(self._places)

    def add(self, run: Run, by_fire_time: bool = False, outcome: int = 0) -> RunCard:
        places = [self._places.setdefault(card, len(self._places)) for card in _task_cards(run)]
        races = [
            (race.task_id, f"{' or '.join(race.states)}, by the order of {', '.join(race.between)}")
            for race in run.races
        ]
        parts = {
            "Races": races,
            "Errors in callbacks": map(_failure, run.callback_failures),
            "Effects of callbacks": map(_effect, run.effects),
            "Triggered runs": ((other.dag_id, f"{other.state}: {other.reason}") for other in run.triggered),
            "Made up": map(unknown_row, run.unknowns),
        }
        day, label = str(day_of(run, by_fire_time)), clock(firing_time(run))
        return RunCard(day, label, run.state, run.reason, (*_dates(run),), sections(parts), places, outcome)


def sections(parts: Mapping[str, Iterable[Row]]) -> Sections:
    """Empty ones are left out."""
    return tuple((heading, found) for heading, rows in parts.items() if (found := tuple(rows)))


def unknown_row(unknown: Unknown) -> Row:
    return shortened(str(unknown)), shortened(unknown.remedy or "")


def _dates(run: Run) -> Iterator[Row]:
    start, end = run.slot.data_interval_start, run.slot.data_interval_end
    yield "ds", ds_of(run.slot) or "none"
    yield "Fires", clock(firing_time(run))
    if start and end:
        yield "Interval", f"{clock(start)} to\n{clock(end)}"


def _task_cards(run: Run) -> Iterator[TaskCard]:
    by_task: dict[str, list[TaskResult]] = {}
    for task in run.tasks:
        by_task.setdefault(task.task_id, []).append(task)
    for task_id, state in task_states(run).items():
        yield TaskCard(task_id, state, outcome_of(by_task[task_id]), (*map(_instance, by_task[task_id]),))


def _instance(task: TaskResult) -> Instance:
    parts = {
        "Errors": map(_failure, filter(None, [task.failure, *task.callback_failures])),
        "Rendered fields": _fields(task.rendered),
        "Effects": map(_effect, task.effects),
        "XComs": _fields(task.xcom),
        "Made up": map(unknown_row, task.unknowns),
        "Log": [("", task.log)] if task.log else [],
    }
    facts = f"{task.how}, {counted(task.tries, 'attempt')}" if task.how else "never started"
    return Instance(str(task.instance), task.state, facts, shortened(task.reason), sections(parts))


def _fields(values: Mapping[str, object]) -> Iterator[Row]:
    return ((name, as_text(value)) for name, value in values.items() if value not in (None, {}, [], ()))


def _effect(effect: Effect) -> Row:
    details = (f"{name}: {text}" for name, text in _fields(effect.details))
    return f"{effect.kind}: {effect.summary}", "\n".join(details)


def _failure(failure: Failure) -> Row:
    return failure.type, colourless("\n".join(failure_lines(failure, indent=0)))
