"""The pages of `simulate` and `calendar`: one DAG, coloured by a run."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from dagcheck.project.check import check
from dagcheck.project.loaded_dag import DagDefinition
from dagcheck.project.names import listing
from dagcheck.project.runs.calendar import CalendarResult
from dagcheck.project.runs.run import RunResult
from dagcheck.reports.calendar_remarks import holiday_remark, lag_remark, schedule_remark, unsuccessful_tasks
from dagcheck.reports.page.cards import CardIndex
from dagcheck.reports.page.content import Badge, DagView, Days, Page, RunPattern, airflow_of
from dagcheck.reports.page.dag_view import dag_view
from dagcheck.reports.page.document import document
from dagcheck.reports.page.verdicts import WORDS, calendar_headline, overall_state, simulation_headline


def run_html(run: RunResult) -> str:
    view, index = _checked_view(run.dag), CardIndex(run.dag.model)
    previews = {task.instance: task for task in run.previews()}
    whole = replace(run.shown, tasks=[previews.get(task.instance, task) for task in run.shown.tasks])
    view.runs = [index.add(whole, run.strict_failures)]
    view.cards = index.cards
    view.remarks += run.caveats
    return _html(run.dag, simulation_headline(run, view), view)


def calendar_html(calendar: CalendarResult) -> str:
    view, index, period = _checked_view(calendar.dag), CardIndex(calendar.dag.model), calendar.period
    runs_a_day = Counter(map(calendar.day, calendar))
    outcome_of = dict(_outcomes(calendar))
    places = {outcome: place for place, outcome in enumerate(dict.fromkeys(outcome_of.values()))}
    for run in calendar:
        card = index.add(run.shown, run.strict_failures, period.by_fire_time)
        card.outcome = places[outcome_of[run]]
        if runs_a_day[calendar.day(run)] == 1:
            card.key = card.day
        if holiday := holiday_remark(calendar, run):
            card.dates += (("Holiday", holiday),)
        view.runs.append(card)
    view.cards = index.cards
    view.days = Days(
        first=str(period.first),
        last=str(period.last),
        caption="Runs by local firing day" if period.by_fire_time else "Runs by ds",
        remarks=[*filter(None, [lag_remark(calendar), schedule_remark(calendar)]), *calendar.caveats],
        outcomes=list(places),
        holidays={str(day): name for day, name in calendar.holidays.items()},
    )
    return _html(calendar.dag, calendar_headline(calendar, view), view)


def _checked_view(dag: DagDefinition) -> DagView:
    return dag_view(check(dag.project, static=True), dag.model, dag.dag_id)


def _html(dag: DagDefinition, verdict: Badge, view: DagView) -> str:
    return document(Page(dag.dag_id, airflow_of(dag.project), verdict, view), "page/dag-view.js")


def _outcomes(calendar: CalendarResult) -> Iterator[tuple[RunResult, RunPattern]]:
    for rank, group in enumerate(calendar.outcomes):
        exceptions = tuple(f"{state}: {listing(ids, 2)}" for state, ids in unsuccessful_tasks(group).items())
        for run in group.runs:
            state = overall_state(run.model, run.strict_failures)
            yield run, RunPattern(state, rank, WORDS[state], exceptions)
