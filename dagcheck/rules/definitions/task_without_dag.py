import ast
from collections.abc import Iterator

from dagcheck.model.location import Location
from dagcheck.model.observation import Observed
from dagcheck.rules import Evidence, Finding, Severity, clues, rule
from dagcheck.rules.analysis.failures import failures


@rule("task-without-dag", "error", needs=clues.observed(Observed.TASK_WITHOUT_DAG))
def task_without_dag(file: Evidence) -> Iterator[Finding]:
    """A task is made outside any DAG.

    It never runs, which is a warning. Setting a dependency between two such tasks is an import error.

    Bad:
        with DAG("export", start_date=START, schedule=None):
            EmptyOperator(task_id="start")
        BashOperator(task_id="export", bash_command="export")

    Good:
        with DAG("export", start_date=START, schedule=None):
            EmptyOperator(task_id="start") >> BashOperator(task_id="export", bash_command="export")

    False alarms: an operator that is kept only for a task to call its `execute`.
    """
    yield from failures(file, "task-without-dag")
    # A file that has no DAG is there to be imported, by one that may adopt its tasks.
    if not file.dags:
        return
    for seen in file.observed(Observed.TASK_WITHOUT_DAG):
        if seen.location and not _is_used_for_its_methods(file, seen.location):
            message = f"task {seen.subject!r} belongs to no DAG, so it never runs"
            hint = "move it into the `with DAG(...)` block, or pass dag="
            yield Finding(seen.location, message, hint, severity=Severity.WARNING)


def _is_used_for_its_methods(file: Evidence, place: Location) -> bool:
    source = file.source(place.file)
    is_looked_into = any(type(source.parent(call)) is ast.Attribute for call in source.calls_at(place.line))
    return is_looked_into or any(node.attr == "execute" for node in source.all(ast.Attribute))
