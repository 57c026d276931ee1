"""Checks each file, applies the rules that compare files, and runs the scenarios."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dagcheck.config import parse_when
from dagcheck.config.walk import read_source
from dagcheck.model.finding import Finding, Severity
from dagcheck.model.jobs import Check
from dagcheck.model.loaded import CheckedFile
from dagcheck.model.schedule import When
from dagcheck.project import file_names, stubs
from dagcheck.project.assumptions import Assumptions
from dagcheck.project.check.accepting import apply_baseline
from dagcheck.project.check.affected import Scope
from dagcheck.project.check.commit import lost_imports
from dagcheck.project.check.guessed_version import downgrade_version_errors
from dagcheck.project.check.report import CheckReport, distinct
from dagcheck.project.check.sensors import with_sensors_decided
from dagcheck.project.check.subprojects import downgrade_subproject_errors
from dagcheck.project.strict import strict_findings
from dagcheck.project.workspace import Workspace
from dagcheck.rules import check_project, validate

if TYPE_CHECKING:
    from dagcheck.model.scenario import Scenario
    from dagcheck.project.dag import Day
    from dagcheck.project.scenarios.running import ScenarioResult


def check(
    project: Workspace,
    *,
    static: bool = False,
    date: Day | None = None,
    scenarios: bool = True,
    update_baseline: bool = False,
    any_paths: bool = False,
    keep_runs: bool = True,
    deleted: Sequence[Path] = (),
) -> CheckReport:
    """Check the project. With `any_paths` or `static`, it is no error that the paths bear on no DAG.

    Without `keep_runs`, the report lacks the dry runs, which take over a third of its memory.
    `deleted` has the files that a commit removes.
    """
    configuration, when = project.configuration, parse_when(date)
    validate(project.setup.rules)
    entries = _read_scenarios(project) if scenarios and not static else []
    scope, assumptions = Scope(configuration), Assumptions()
    everything, files = [], []
    checked_alone = _check_files(project, static, when, keep_runs)
    for checked in with_sensors_decided(project, checked_alone, when, scope.affects, keep_runs):
        everything.append(checked)
        if scope.affects(checked.loaded):
            files.append(checked)
            assumptions.add_file(checked)
            checked.findings += lost_imports(checked.loaded, deleted) if deleted else ()
            checked.findings += strict_findings(checked) if configuration.strict else ()
        if not keep_runs:
            checked.dry_runs = []
    downgrade_version_errors(project, files, static, when)
    across = check_project(everything, project.setup, configuration.passed_over_files(), project.world)
    by_file = _findings_by_file(project, everything, files, across.findings, scope)
    in_view = everything if any_paths or static or entries or scope.has_only_helpers else files
    has_no_dag = not any(checked.loaded.dags for checked in in_view)
    report = CheckReport(project, static, when, files, by_file, across.crashes, has_no_dag, assumptions)
    apply_baseline(report, scope, update_baseline)
    if has_no_dag and not any(by_file.values()) and not report.crashes:
        raise project.nothing_found()
    _require_stub_targets(project, everything)
    report.scenarios = list(_run_scenarios(project, entries)) if entries else []
    return report


def _run_scenarios(project: Workspace, scenarios: list[Scenario]) -> Iterator[ScenarioResult]:
    from dagcheck.project.scenarios.running import run_scenario  # A static check starts sooner without it.

    with project.progress("Running scenarios", len(scenarios)) as advance:
        for scenario in scenarios:
            yield run_scenario(project, scenario)
            advance()


def _read_scenarios(project: Workspace) -> list[Scenario]:
    from dagcheck.config.scenarios import read_scenarios  # A static check starts sooner without it.

    configuration = project.configuration
    return [each for file in configuration.scenario_files() for each in read_scenarios(file, configuration)]


def _check_files(project: Workspace, static: bool, when: When, keep_runs: bool) -> Iterator[CheckedFile]:
    """Give the answers in the order of the files."""
    files = project.dag_files
    if static:
        return _answers(project, [Check(file, project.world, static=True, when=when) for file in files])
    # The dry runs of one long file can take seconds. If it came last, the other workers would stand idle.
    longest_first = sorted(files, key=_expected_work, reverse=True)
    jobs = [Check(file, project.world, when=when, detailed=keep_runs) for file in longest_first]
    answers = dict(zip(longest_first, _answers(project, jobs), strict=True))
    return map(answers.__getitem__, files)


def _answers(project: Workspace, jobs: list[Check]) -> Iterator[CheckedFile]:
    with project.progress("Checking", len(jobs)) as advance:
        for job, checked in zip(jobs, project.pool.map(jobs), strict=True):
            file_names.explain_check(job.file, checked)
            project.finder.remember(checked.loaded)
            advance()
            yield checked


def _expected_work(file: str) -> tuple[bool, int]:
    """A loop at the top level makes many DAGs. The shorter such a file, the more it leaves to a factory."""
    source = read_source(file)
    return (True, -len(source)) if b"\nfor " in source else (False, len(source))


def _findings_by_file(
    project: Workspace,
    everything: list[CheckedFile],
    files: list[CheckedFile],
    across: list[Finding],
    scope: Scope,
) -> dict[str, list[Finding]]:
    by_file = {checked.loaded.file: list(checked.findings) for checked in files}
    dag_files = set(project.dag_files)
    homes = {dag.dag_id: dag.file for checked in everything for dag in checked.loaded.dags}
    in_scope = {dag.dag_id for checked in files for dag in checked.loaded.dags}
    for finding in across:
        file = finding.location.file
        home = file if file in dag_files else homes.get(finding.dag_id or "", file)
        # Renaming a task breaks the sensor of another file, whose finding then concerns this DAG.
        is_related = not in_scope.isdisjoint((finding.dag_id, *finding.related_dags))
        if home in by_file or scope.names(home) or is_related:
            by_file.setdefault(home, []).append(finding)
    failures = {checked.loaded.file: checked.loaded.failure for checked in files}
    for file, findings in by_file.items():
        if any(finding.severity is Severity.ERROR for finding in findings):
            by_file[file] = downgrade_subproject_errors(
                findings, file, failures.get(file), project.configuration
            )
    return {file: distinct(findings) for file, findings in by_file.items()}


def _require_stub_targets(project: Workspace, everything: list[CheckedFile]) -> None:
    """A task may well be missing from a file that is broken, or whose shape was guessed."""
    if not project.world.tasks:
        return
    dags = [dag for checked in everything for dag in checked.loaded.dags]
    if all(dag.certain for dag in dags) and not any(checked.loaded.failure for checked in everything):
        stubs.require_targets(project.world.tasks, dags)
