from collections.abc import Iterator

from dagcheck.model.observation import Observed
from dagcheck.rules import Evidence, Finding, clues, finding, rule
from dagcheck.rules.analysis.task_functions import uncalled_tasks
from dagcheck.rules.analysis.traits import empty_dags


@rule("empty-dag", needs=clues.found_by(empty_dags), explained_by=("missing-super-init",))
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
    for dag in file.dags:
        if dag.tasks or not dag.certain or file.loaded.unknowns:
            continue
        # Other rules report these two, and name the reason.
        if not file.shared(uncalled_tasks) and not file.observed(Observed.TASK_WITHOUT_DAG):
            yield finding(dag, None, f"DAG {dag.dag_id!r} has no tasks")
