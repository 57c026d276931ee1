"""An error is only a warning if it rests on taking a separate project for a part of the checked one."""

from collections.abc import Iterator
from pathlib import Path

from dagcheck.config.configuration import Configuration
from dagcheck.config.subprojects import Subproject, subprojects_around
from dagcheck.config.walk import imported_names, syntax_of
from dagcheck.model.finding import Finding, downgraded
from dagcheck.model.run import Failure
from dagcheck.project.names import relative

DEPEND_ON_VERSION = frozenset(
    {"removed-name", "unknown-argument", "missing-argument", "invalid-schedule"}
    | {"context-key", "database-access", "template-undefined"}
)
IMPORT_ERRORS = (ImportError.__name__, ModuleNotFoundError.__name__)


def downgrade_subproject_errors(
    findings: list[Finding], file: str, failure: Failure | None, configuration: Configuration
) -> list[Finding]:
    """Give one DAG file's findings. `failure` is what kept it from loading."""
    lacks_import = failure is not None and failure.type in IMPORT_ERRORS
    subprojects = list(subprojects_around(Path(file), configuration))
    is_stray = lacks_import and _may_be_another_program(Path(file), configuration)
    return [
        downgraded(each, next(_reasons(each.rule, lacks_import, is_stray, subprojects), None))
        for each in findings
    ]


def _may_be_another_program(file: Path, configuration: Configuration) -> bool:
    """Whether the file only mentions Airflow, in a subfolder of what is just a guess at the DAG folder."""
    dags = configuration.layout.dags
    return bool(dags.skip) and file.parent != dags.path and "airflow" not in imported_names(syntax_of(file))


def _reasons(rule: str, lacks_import: bool, is_stray: bool, subprojects: list[Subproject]) -> Iterator[str]:
    is_import = rule == "import-error" and lacks_import
    if is_import and is_stray:
        yield "the file does not import Airflow, and may not be deployed: name the DAG folder as `dags`"
    for folder, airflow, is_nested in subprojects:
        name = relative(str(folder))
        if airflow and (is_import or rule in DEPEND_ON_VERSION):
            yield f"{name} seems to be for Airflow {airflow}: check that folder with `--airflow {airflow}`"
        elif is_nested and (is_import or rule == "duplicate-dag-id"):
            yield f"{name} seems to be deployed on its own; if it is not, this is an error"
