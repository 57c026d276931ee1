from collections.abc import Iterator

from dagcheck.catalog.contracts.verdicts import contracts_of, judge
from dagcheck.rules import Evidence, Finding, Severity, clues, finding, rule
from dagcheck.rules.analysis.made_up import may_be_made_up
from dagcheck.rules.analysis.payloads.arguments import provider_operators
from dagcheck.rules.analysis.signatures import pinned_catalog
from dagcheck.rules.analysis.traits import checks_when_run

# With one of these, a sensor's exception may not fail its task.
SOFTENS_FAILURE = ("soft_fail", "silent_fail", "never_fail")


@rule(
    "refused-at-run-time",
    "error",
    needs=clues.found_by(checks_when_run),
    explains=("task-failure",),
    explained_by=("invalid-pod", "invalid-request"),
)
def refused_at_run_time(file: Evidence) -> Iterator[Finding]:
    """A provider's operator accepts its arguments when the file loads, and refuses them when the task runs.

    The checks are those of the real operator and of the hooks that it builds, applied to the rendered
    arguments. It is a warning if the project may be using an older release of the provider that lacks one.

    Bad:
        from airflow.providers.amazon.aws.operators.s3 import S3FileTransformOperator

        keys = {"source_s3_key": "s3://raw/orders.csv", "dest_s3_key": "s3://clean/orders.csv"}
        S3FileTransformOperator(task_id="clean", **keys)

    Good:
        from airflow.providers.amazon.aws.operators.s3 import S3FileTransformOperator

        keys = {"source_s3_key": "s3://raw/orders.csv", "dest_s3_key": "s3://clean/orders.csv"}
        S3FileTransformOperator(task_id="clean", transform_script="/opt/clean.py", **keys)
    """
    for operator in file.shared(provider_operators):
        dag, task = operator.dag, operator.task
        contracts = contracts_of(pinned_catalog(file.setup), task.provider_class or "")
        if task.attributes is not None or task.expansion or not any(each.when_run for _, each in contracts):
            continue
        unset = [name for name, value in task.arguments.items() if value is None]
        if unset and may_be_made_up(file, dag, task, *unset):  # A lookup by a made-up key gives None.
            continue
        # If an unknown has shaped the DAG, it may also have left out an argument.
        if not dag.certain or operator.arguments.keys() & SOFTENS_FAILURE:
            continue
        verdict = judge(task.provider_class or "", operator.call(pinned_catalog(file.setup)), when_run=True)
        # A later line may set the argument, as in `task.prefix = ...`.
        assigned = (source.assigned_attributes for source in file.sources())
        if verdict and verdict.is_likely and all(names.isdisjoint(verdict.keywords) for names in assigned):
            message = f"task {task.task_id!r} fails when it runs, since {verdict.reason.text}"
            if verdict.reservation:
                message += f", {verdict.reservation}"
            severity = Severity.WARNING if verdict.reservation else Severity.ERROR
            yield finding(
                dag, task, message, verdict.reason.hint, at=verdict.reason.subject, severity=severity
            )
