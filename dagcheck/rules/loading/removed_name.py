from collections.abc import Iterable

from dagcheck.rules import Evidence, Finding, rule
from dagcheck.rules.analysis.failures import failures


@rule("removed-name", "error")
def removed_name(file: Evidence) -> Iterable[Finding]:
    """The file imports a module or a name that this version of Airflow does not have.

    The file does not import. The hint says where the name went.

    Bad, on Airflow 3.3:
        from airflow.operators.dummy_operator import DummyOperator

        DummyOperator(task_id="start")

    Good, on Airflow 3.3:
        from airflow.providers.standard.operators.empty import EmptyOperator

        EmptyOperator(task_id="start")
    """
    return failures(file, "removed-name")
