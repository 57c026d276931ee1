from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, finding, rule
from dagcheck.rules.analysis.default_args import dag_only_arguments, key_place, unused_defaults


@rule("dag-argument-in-default-args")
def dag_argument_in_default_args(file: Evidence) -> Iterator[Finding]:
    """An argument of the DAG is put in `default_args`, which reach only its tasks.

    It has no effect. If the DAG is also given the argument itself, nothing is reported.

    Bad:
        with DAG("merge", start_date=START, schedule=None, default_args={"max_active_runs": 1}):
            EmptyOperator(task_id="merge")

    Good:
        with DAG("merge", start_date=START, schedule=None, max_active_runs=1):
            EmptyOperator(task_id="merge")
    """
    for dag, key in file.shared(unused_defaults):
        successor = dag_only_arguments(file.airflow).get(key)
        if successor and dag.arguments.keys().isdisjoint((key, successor)):
            message = f"{key!r} in default_args has no effect: it is an argument of the DAG, not of its tasks"
            yield finding(
                dag, None, message, f"pass {successor}= to the DAG itself", at=key_place(file, dag, key)
            )
