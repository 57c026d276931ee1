from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, Severity, rule
from dagcheck.rules.analysis.failures import failures
from dagcheck.rules.analysis.places import argument_place


@rule("unknown-argument", "error")
def unknown_argument(file: Evidence) -> Iterator[Finding]:
    """An operator or a DAG is given an argument that it does not take in this version of Airflow.

    The file does not import. Airflow 1.10 ignores the argument instead, which gives a warning.

    Bad:
        BashOperator(task_id="export", bash_command="export", retrys=3)

    Good:
        BashOperator(task_id="export", bash_command="export", retries=3)
    """
    yield from failures(file, "unknown-argument")
    for seen in file.observed("ignored-argument"):
        if seen.location:
            # People pass this to any operator, and lose nothing by it.
            severity = Severity.NOTE if seen.subject == "provide_context" else Severity.WARNING
            place = argument_place(seen.location, seen.subject)
            yield Finding(place, f"Airflow ignores {seen.subject!r}: {seen.detail}", severity=severity)
