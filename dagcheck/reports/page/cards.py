"""Runs and their tasks, in the words of the page. The runs come here with their secrets masked."""

from collections.abc import Iterator, Sequence

from dagcheck.engine.races import what_decides
from dagcheck.model.dag import Dag
from dagcheck.model.grouping import grouped
from dagcheck.model.run import How, Race, Run, TaskResult
from dagcheck.project.names import clock, counted, ds_of
from dagcheck.project.runs.run import firing_time
from dagcheck.project.runs.states import has_started, task_states
from dagcheck.reports.graph.picture import outcome_of
from dagcheck.reports.page.content import Field, InstanceCard, RunCard, Section, TaskCard
from dagcheck.reports.page.fields import (
    MADE_UP,
    effect_field,
    failure_field,
    prose,
    sections,
    text_field,
    unknown_field,
    value_fields,
)
from dagcheck.reports.page.verdicts import assumptions_of, reasons, run_verdict

ORIGINS = {
    How.RAN: "your code ran",
    How.FAKED: "faked",
    How.STUBBED: "stubbed",
    How.ASSUMED: "assumed to succeed",
}


class CardIndex:
    """The task cards of a DAG's runs, each kept once."""

    def __init__(self, dag: Dag) -> None:
        self._dag = dag
        self._places: dict[TaskCard, int] = {}

    @property
    def cards(self) -> list[TaskCard]:
        return list(self._places)

    def add(self, run: Run, refused: Sequence[TaskResult] = (), by_fire_time: bool = False) -> RunCard:
        moment = firing_time(run) if by_fire_time else run.slot.logical_date or firing_time(run)
        return RunCard(
            key=run.run_id,
            day=str(moment.date()),
            time=f"{moment:%H:%M}",
            verdict=run_verdict(run, refused),
            reasons=reasons(run, self._dag, refused),
            dates=tuple(_dates(run)),
            sections=_run_sections(run),
            tasks=[self._places.setdefault(card, len(self._places)) for card in _task_cards(run)],
        )


def _dates(run: Run) -> Iterator[tuple[str, str]]:
    start, end, fires = run.slot.data_interval_start, run.slot.data_interval_end, firing_time(run)
    yield "ds", ds_of(run.slot) or "none"
    yield "Fires", clock(fires)
    if start and end and start != end:
        yield "Interval", f"{clock(start.astimezone(fires.tzinfo))} to\n{clock(end.astimezone(fires.tzinfo))}"


def _run_sections(run: Run) -> tuple[Section, ...]:
    triggered = (
        Field(other.dag_id, remark=prose(f"{other.state}: {other.reason}")) for other in run.triggered
    )
    return sections(
        {
            MADE_UP: map(unknown_field, assumptions_of([run]).unknowns),
            "Races": map(_race_field, run.races),
            "Errors in callbacks": map(failure_field, run.callback_failures),
            "Effects of callbacks": map(effect_field, run.effects),
            "Triggered runs": triggered,
        }
    )


def _race_field(race: Race) -> Field:
    ends = " or ".join(race.states)
    return Field(race.task_id, remark=f"It ends as {ends}, depending on {what_decides(race)}.")


def _task_cards(run: Run) -> Iterator[TaskCard]:
    by_task = grouped(run.tasks, lambda task: task.task_id)
    for task_id, state in task_states(run).items():
        instances = by_task[task_id]
        is_assumed = any(task.how is How.ASSUMED for task in instances)
        yield TaskCard(task_id, state, outcome_of(instances), is_assumed, tuple(map(_instance, instances)))


def _instance(task: TaskResult) -> InstanceCard:
    failure = task.failure
    is_excused = bool(failure and failure.excused_by)
    parts = {
        "Error": [failure_field(failure)] if failure and not is_excused else [],
        "Errors in callbacks": map(failure_field, task.callback_failures),
        "Would fail further on": map(failure_field, task.mistakes),
        "Rendered fields" if has_started(task) else "Fields, had it started": value_fields(task.rendered),
        "Effects": map(effect_field, task.effects),
        "XComs": value_fields(task.xcom),
        MADE_UP: map(unknown_field, task.unknowns),
        "Stopped by what was made up": [failure_field(failure)] if failure and is_excused else [],
        "Log": [text_field("", task.log.rstrip("\n"))] if task.log else [],
    }
    facts = ORIGINS[task.how] if task.how else "never started"
    if task.tries > 1:
        facts += f", {counted(task.tries, 'attempt')}"
    return InstanceCard(str(task.instance), task.state, facts, prose(task.reason), sections(parts))
