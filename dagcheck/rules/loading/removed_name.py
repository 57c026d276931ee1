import ast
from collections.abc import Iterable, Iterator

from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.rules.analysis.code import Code, is_isolated
from dagcheck.rules.analysis.failures import failures
from dagcheck.rules.analysis.signatures import catalog_of
from dagcheck.rules.analysis.traits import imports_inside_tasks
from dagcheck.source.version_checks import depends_on_version


@rule("removed-name", "error", needs=clues.found_by(imports_inside_tasks))
def removed_name(file: Evidence) -> Iterable[Finding]:
    """The file imports a module or a name that this version of Airflow does not have.

    The file does not import, or the task fails if the import is inside its function. The hint says where
    the name went.

    Bad, on Airflow 3.3:
        from airflow.operators.dummy_operator import DummyOperator

        DummyOperator(task_id="start")

    Good, on Airflow 3.3:
        from airflow.providers.standard.operators.empty import EmptyOperator

        EmptyOperator(task_id="start")
    """
    return failures(file, "removed-name", _inside_tasks(file))


def _inside_tasks(file: Evidence) -> Iterator[Finding]:
    for use in file.shared(Code).running:
        if use.task and is_isolated(use.task):  # Its interpreter may have another Airflow.
            continue
        for node in use.body.all(ast.ImportFrom):
            if use.body.is_guarded(node) or depends_on_version(use.body.source, node):
                continue
            for path, hint in _removed(file, node):
                message = f"{use.owner} imports {path}, which Airflow {file.airflow} does not have"
                yield use.finding(message, hint, at=node)


def _removed(file: Evidence, node: ast.ImportFrom) -> Iterator[tuple[str, str | None]]:
    if node.level or not (node.module or "").startswith("airflow"):
        return
    from dagcheck.catalog.advice import explain_absence

    catalog = catalog_of(file)
    for alias in node.names:
        path = f"{node.module}.{alias.name}"
        if not catalog.route(path) and (absence := explain_absence(catalog, path)).is_in_other_releases:
            yield path, absence.hint
