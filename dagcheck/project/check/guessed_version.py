"""An error is only a warning if it rests on a guess at the project's Airflow version, or on a stale pin."""

from collections.abc import Sequence

from dagcheck.config import configure
from dagcheck.model.cause import Cause
from dagcheck.model.finding import Severity, downgraded
from dagcheck.model.jobs import Check
from dagcheck.model.loaded import CheckedFile
from dagcheck.model.schedule import When
from dagcheck.model.versions import SUPPORTED, AirflowVersion
from dagcheck.project.workspace import Workspace

# No other version mends these, so a file with one is not worth a second check.
WHATEVER_THE_VERSION = frozenset({"undefined-name", Cause.CYCLE, Cause.WORKER_LOST})
FILES_AGAINST_A_PIN = 3  # Nobody writes so many DAGs for an Airflow that cannot load them.


def downgrade_version_errors(
    project: Workspace, files: Sequence[CheckedFile], static: bool, when: When
) -> None:
    """Turn the errors of each file into warnings, if it passes on the other version that it may be for."""
    configuration, guess = project.configuration, project.setup.airflow
    failing, fewest = list(filter(_may_pass_elsewhere, files)), 1
    rivals = [later] if (later := configuration.rival_version) else []
    doubt = f"Airflow {guess} is a guess, and {later} accepts this: pin yours, or pass `--airflow`"
    if configuration.is_pinned:
        failing, fewest = [each for each in failing if each.loaded.failure], FILES_AGAINST_A_PIN
        rivals = [each for each in {each.major: each for each in SUPPORTED}.values() if each > guess]
        doubt = f"the pin of Airflow {guess} seems stale, since several files load only on a later one"
    for rival in rivals if len(failing) >= fewest else ():
        if len(passing := _passing_on(rival, project, failing, static, when)) >= fewest:
            for checked in passing:
                checked.findings = [
                    downgraded(each, f"{each.hint}; {doubt}" if each.hint else doubt)
                    for each in checked.findings
                ]
            return


def _passing_on(
    airflow: AirflowVersion, project: Workspace, files: list[CheckedFile], static: bool, when: When
) -> list[CheckedFile]:
    options = project.configuration.options | {"airflow": str(airflow)}
    with Workspace(configure(project.configuration.targets, **options)) as other:
        jobs = [Check(each.loaded.file, other.world, static=static, when=when) for each in files]
        results = zip(files, other.pool.map(jobs), strict=True)
        return [here for here, there in results if not (there.loaded.failure or _rules_with_errors(there))]


def _rules_with_errors(checked: CheckedFile) -> set[str]:
    return {finding.rule for finding in checked.findings if finding.severity is Severity.ERROR}


def _may_pass_elsewhere(checked: CheckedFile) -> bool:
    rules = _rules_with_errors(checked)
    return bool(rules) and rules.isdisjoint(WHATEVER_THE_VERSION)
