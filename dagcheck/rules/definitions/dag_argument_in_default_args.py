from collections.abc import Iterator

from dagcheck.rules import Dag, Evidence, Finding, Severity, finding, rule
from dagcheck.rules.analysis.default_args import dag_only_arguments, key_place, unused_defaults
from dagcheck.rules.analysis.schedules import is_periodic


@rule("dag-argument-in-default-args")
def dag_argument_in_default_args(file: Evidence) -> Iterator[Finding]:
    """An argument of the DAG is put in `default_args`, which reach only its tasks.

    It has no effect. If the DAG is also given the argument itself, nothing is reported. A `catchup` that
    would change nothing is a note.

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
            severity = Severity.NOTE if key == "catchup" and _catches_up_as_meant(dag) else Severity.WARNING
            hint, place = f"pass {successor}= to the DAG itself", key_place(file, dag, key)
            yield finding(dag, None, message, hint, at=place, severity=severity)


def _catches_up_as_meant(dag: Dag) -> bool:
    return not is_periodic(dag) or dag.arguments["default_args"]["catchup"] == dag.schedule.catchup
