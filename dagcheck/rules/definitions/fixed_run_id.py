from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, clues, finding, rule
from dagcheck.rules.analysis.places import written
from dagcheck.rules.analysis.schedules import is_periodic
from dagcheck.rules.analysis.values import is_fixed
from dagcheck.source.body import text_of


@rule("fixed-run-id", needs=clues.argument("trigger_run_id"))
def fixed_run_id(file: Evidence) -> Iterator[Finding]:
    """A scheduled DAG triggers another with the same run id every time.

    The first run works. Every later one fails with `DagRunAlreadyExists`.

    Bad:
        TriggerDagRunOperator(task_id="start", trigger_dag_id="mailing", trigger_run_id="nightly")

    Good:
        TriggerDagRunOperator(task_id="start", trigger_dag_id="mailing", trigger_run_id="nightly_{{ ds }}")
    """
    for dag, task in file.tasks_with("trigger_run_id"):
        given = task.arguments
        if is_fixed(given["trigger_run_id"]) and is_periodic(dag):
            found = written(dag, task, "trigger_run_id")
            allows_repeats = given.get("reset_dag_run") or given.get("skip_when_already_exists")
            if found and text_of(found.value) and not allows_repeats:
                message = (
                    f"task {task.task_id!r} always uses the trigger_run_id {given['trigger_run_id']!r}, "
                    "so it fails from the second run on"
                )
                yield finding(
                    dag, task, message, "add {{ run_id }} to it, or leave it out", at="trigger_run_id"
                )
