"""Rewrites a copy of the project, compares it with the original, and holds the result."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass, field

from msgspec.structs import replace

from dagcheck.fixes.outdated.successors import newest_providers
from dagcheck.fixes.revision import Revision
from dagcheck.model.dag import Dag
from dagcheck.model.errors import UsageError
from dagcheck.model.location import Location
from dagcheck.model.masking import Masker, masked
from dagcheck.model.schedule import Period
from dagcheck.model.versions import AirflowVersion
from dagcheck.project.assumptions import Assumptions
from dagcheck.project.dag import Day
from dagcheck.project.diff.comparison import Comparison
from dagcheck.project.diff.mirror import mirrored, write_into
from dagcheck.project.diff.report import period_of
from dagcheck.project.diff.sides import Side, copied
from dagcheck.project.upgrade.problems import Problem
from dagcheck.project.upgrade.rewriting import rewrite
from dagcheck.project.upgrade.verdicts import Status, Verdict, Verifier
from dagcheck.project.workspace import Workspace

WEEK = 7
TASKS_TO_PLAY = 60  # on each side, for one DAG that gets more than one run


@dataclass(repr=False)
class Upgrade:
    """`revision` holds the new files. Lines in the verdicts are those of the result."""

    project: Workspace
    to: AirflowVersion
    period: Period
    revision: Revision
    providers: list[str]  # that the result needs and the original did not
    by_schedule: list[str]  # the files whose new dates are right only in scheduled runs
    verdicts: list[Verdict] = field(default_factory=list)
    assumptions: Assumptions = field(default_factory=Assumptions)
    is_written: bool = False

    @property
    def passed(self) -> bool:
        return all(verdict.status in (Status.SAME, Status.ALREADY_UPGRADED) for verdict in self.verdicts)

    def with_status(self, status: Status) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.status is status]

    def on_disk(self, location: Location) -> Location:
        """A place in the result, as a place in the file that the user has now."""
        if self.is_written:
            return location
        return Location(location.file, self.revision.original_line(location.file, location.line))


def upgrade(project: Workspace, to: str, first: Day | None = None, last: Day | None = None) -> Upgrade:
    """No file of the project is changed."""
    version = AirflowVersion.parse(to)
    if version < project.setup.airflow or version.major < 2:
        message = f"cannot upgrade to Airflow {version}: the project is on {project.setup.airflow}"
        raise UsageError(message, hint="name the version that it comes from with --airflow")
    period, before = period_of(first, last), Side(project)
    if not before.dags and not any(map(before.failure, before.files)):
        raise project.nothing_found()
    rewritten = rewrite(project, before, version)
    by_schedule = sorted({each.location.file for each in rewritten.by_schedule})
    result = Upgrade(project, version, period, rewritten.revision, rewritten.providers, by_schedule)
    with mirrored(project.configuration.root) as export:
        write_into(export, rewritten.revision.changed)
        copy = copied(project, export, airflow=str(version), pins=newest_providers(version))
        assert copy is not None
        with copy, closing(Side(copy, export, is_copy=True)) as after:
            comparison = Comparison(before, after, period, None if last else _runs_to_play)
            _add_verdicts(result, comparison, Verifier(comparison, rewritten))
    return result


def _runs_to_play(dag: Dag) -> int:
    """A DAG that branches may go another way each day of the week. Any other shows a difference at once."""
    wanted = WEEK if any(task.role.steers for task in dag.tasks.values()) else 2
    return max(1, min(wanted, TASKS_TO_PLAY // max(1, len(dag.tasks))))


def _add_verdicts(result: Upgrade, comparison: Comparison, verifier: Verifier) -> None:
    shows_secrets = result.project.setup.show_secrets
    dag_ids = sorted(comparison.before.dags.keys() | comparison.after.dags.keys())
    with result.project.progress("Comparing", len(dag_ids)) as advance:
        for dag_id in dag_ids:
            verdict, outcome = verifier.of_dag(dag_id)
            result.verdicts.append(verdict)
            for run in outcome.later_runs[-1:]:
                result.assumptions.add_run(run if shows_secrets else masked(run))
            advance()
    result.verdicts += verifier.of_files_without_dags()
    masker = comparison.masker
    for verdict in () if shows_secrets else result.verdicts:
        verdict.changes = comparison.masked(verdict.changes)
        verdict.problems = [_masked(problem, masker) for problem in verdict.problems]


def _masked(problem: Problem, masker: Masker) -> Problem:
    return replace(
        problem, message=masker.text(problem.message), hint=problem.hint and masker.text(problem.hint)
    )
