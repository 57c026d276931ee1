from collections.abc import Iterable

from dagcheck.rules import Evidence, Finding, rule
from dagcheck.rules.analysis.failures import failures


@rule("invalid-id", "error")
def invalid_id(file: Evidence) -> Iterable[Finding]:
    """The id of a DAG, a task or a group holds characters that Airflow rejects.

    The file does not import. Ids are fixed when the file is parsed, so they cannot be templates.

    Bad:
        EmptyOperator(task_id="load orders")

    Good:
        EmptyOperator(task_id="load_orders")
    """
    return failures(file, "invalid-id")
