from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, finding, rule
from dagcheck.rules.analysis.definitions import uncalled_tasks


@rule("empty-dag", explained_by=("missing-super-init",))
def empty_dag(file: Evidence) -> Iterator[Finding]:
    """A DAG has no tasks.

    Its runs succeed without doing anything.

    Bad:
        with DAG("export", start_date=START, schedule=None):
            for table in []:
                EmptyOperator(task_id=table)

    Good:
        with DAG("export", start_date=START, schedule=None):
            for table in ["orders"]:
                EmptyOperator(task_id=table)
    """
    for dag in (dag for dag in file.dags if not dag.tasks and dag.certain and not file.loaded.unknowns):
        strays = file.shared(uncalled_tasks)
        if not strays and not file.observed("task-without-dag"):  # those rules name the reason
            yield finding(dag, None, f"DAG {dag.dag_id!r} has no tasks")
