from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, Severity, clues, rule
from dagcheck.rules.analysis.task_functions import MAKES_TASKS, uncalled_tasks


@rule("uncalled-task", needs=clues.word(*MAKES_TASKS))
def uncalled_task(file: Evidence) -> Iterator[Finding]:
    """A function with `@task` or `@task_group` is never called.

    Only a call makes the task, so the DAG lacks it. At the top level of a file, where other files can import
    the function, this is a note unless the DAG is empty.

    Bad:
        @task
        def export():
            print("exporting")

        EmptyOperator(task_id="start")

    Good:
        @task
        def export():
            print("exporting")

        EmptyOperator(task_id="start") >> export()
    """
    for function in file.shared(uncalled_tasks):
        source = file.source(file.loaded.file)
        is_importable = source.parent(function) is source.tree and all(dag.tasks for dag in file.dags)
        message = f"{function.name}() is never called, so the DAG has no task {function.name!r}"
        severity = Severity.NOTE if is_importable else Severity.WARNING
        yield Finding(
            source.at(function), message, f"call {function.name}() inside the DAG", severity=severity
        )
