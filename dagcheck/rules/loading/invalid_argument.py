from collections.abc import Iterable

from dagcheck.rules import Evidence, Finding, rule
from dagcheck.rules.analysis.failures import failures


@rule("invalid-argument", "error", explained_by=("stray-tuple",))
def invalid_argument(file: Evidence) -> Iterable[Finding]:
    """An argument has a value or a type that Airflow rejects.

    The file does not import.

    Bad:
        PythonOperator(task_id="purge", python_callable=print("purging"))

    Good:
        PythonOperator(task_id="purge", python_callable=lambda: print("purging"))
    """
    return failures(file, "invalid-argument")
