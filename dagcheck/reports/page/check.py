"""The page of `check`: a table of the DAGs, the findings, the map, and a view of each DAG."""

from collections import Counter
from collections.abc import Iterator

from dagcheck.model.finding import Finding
from dagcheck.model.loaded import CheckedFile
from dagcheck.model.run import State
from dagcheck.project.check import CheckReport
from dagcheck.project.names import relative
from dagcheck.reports.graph.dag_map import dag_map, file_node_id
from dagcheck.reports.graph.picture import Picture
from dagcheck.reports.no_dag import no_dag_error
from dagcheck.reports.page.cards import CardIndex
from dagcheck.reports.page.content import Badge, CheckView, DagView, Field, Page, Section, airflow_of
from dagcheck.reports.page.dag_view import dag_view, finding_card, finding_cards, findings_of, gravest_first
from dagcheck.reports.page.document import document
from dagcheck.reports.page.fields import MADE_UP, failure_field, prose, sections, text_field, unknown_field
from dagcheck.reports.replay import replay_command
from dagcheck.reports.terminal.check import verdict_line
from dagcheck.reports.terminal.ink import colourless

Shown = tuple[DagView, list[Finding]]  # This is a view, and the findings that it shows.


def check_html(report: CheckReport) -> str:
    shown = [*_file_views(report), *_dag_views(report)]
    owners = {id(finding): view.key for view, findings in reversed(shown) for finding in findings}
    content = CheckView(
        dag_count=len(report.dags),
        dags=[view for view, _ in shown],
        findings=[
            finding_card(f, owners.get(id(f)), replay_command(report, f))
            for f in filter(None, [no_dag_error(report), *gravest_first(report.findings)])
        ],
        map=dag_map(report.project, [checked.loaded for checked in report.files]),
        assumptions=_assumptions(report),
        crashes=sections({"The check is incomplete": (text_field("A crash", c) for c in report.crashes)}),
    )
    verdict = Badge(State.SUCCESS if report.passed else State.FAILED, colourless(verdict_line(report)))
    return document(Page("Check", airflow_of(report.project), verdict, content), "page/check-view.js")


def _dag_views(report: CheckReport) -> Iterator[Shown]:
    uses = Counter(dag.dag_id for dag in report.dags)
    for checked in report.files:
        for dag in checked.loaded.dags:
            key = dag.dag_id if uses[dag.dag_id] == 1 else f"{dag.dag_id} in {relative(dag.file)}"
            view, index = dag_view(report, dag, key), CardIndex(dag)
            view.runs = [index.add(run) for run in checked.dry_runs if run.dag_id == dag.dag_id]
            view.cards = index.cards
            yield view, findings_of(report, dag)


def _file_views(report: CheckReport) -> Iterator[Shown]:
    """Give a view to each file that does not load, or has findings that none of its DAGs shows."""
    by_path = {checked.loaded.file: checked for checked in report.files}
    for path, found in report.findings_by_file.items():
        checked = by_path.get(path)
        shown_by_dags: set[str | None] = {dag.dag_id for dag in checked.loaded.dags} if checked else set()
        is_broken = bool(checked and checked.loaded.failure)
        if shown_by_dags and not is_broken:
            shown_by_dags.add(None)
        findings = [finding for finding in found if finding.dag_id not in shown_by_dags]
        if findings or is_broken:
            yield _file_view(report, relative(path), checked, findings), findings


def _file_view(
    report: CheckReport, file: str, checked: CheckedFile | None, findings: list[Finding]
) -> DagView:
    cards = finding_cards(report, findings, file)
    view = DagView(file, file, file, "", Picture(file, [], []), cards, file_node_id(file))
    if checked and (failure := checked.loaded.failure):
        is_excused = bool(failure.excused_by)
        view.load_failure = (
            Badge(State.UNKNOWN, "not loaded") if is_excused else Badge(State.FAILED, "does not load")
        )
        view.sections = sections(
            {
                "Why it did not load": map(failure_field, [failure, *checked.loaded.further_failures]),
                MADE_UP: map(unknown_field, checked.loaded.unknowns),
            }
        )
    return view


def _assumptions(report: CheckReport) -> tuple[Section, ...]:
    tasks = (Field(".".join(ids), remark=prose(why)) for ids, why in report.assumptions.tasks.items())
    made_up = map(unknown_field, report.assumptions.unknowns)
    return sections({MADE_UP: made_up, "Tasks assumed to succeed": tasks})
