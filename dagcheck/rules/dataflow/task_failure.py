from collections.abc import Iterable

from dagcheck.rules import Evidence, Finding, rule
from dagcheck.rules.analysis.failures import failures

# The rules that can name the reason for an exception, where Python's message only shows the symptom.
EXPLANATIONS = (
    *("call-mismatch", "context-key", "undefined-name", "uncalled-function", "unknown-param"),
    *("xcom-source", "xcom-not-pushed", "xcom-pull-without-task-ids", "shared-state"),
    *("sql-syntax", "sql-placeholder", "unrendered-template", "single-braces", "template-fields"),
    *("task-inside-task", "database-access", "stray-tuple", "branch-target", "missing-return"),
    *("stringified-value", "template-in-code", "unquoted-date", "conf-in-scheduled-run", "timeout-conflict"),
    *("unknown-variable", "unknown-connection", "ignored-op-kwarg", "task-as-value"),
    *("unassigned-name", "unknown-method", "unrendered-file", "invalid-callback"),
    "xcom-from-skipped-task",
)


@rule("task-failure", "error", explained_by=EXPLANATIONS)
def task_failure(file: Evidence) -> Iterable[Finding]:
    """A task fails in the dry run, on values that dagcheck did not make up.

    The same run fails on Airflow. A task that had to use something made up is assumed to succeed, and is not
    reported.

    Bad:
        @task
        def day_number(ds=None):
            return int(ds)

        day_number()

    Good:
        @task
        def day_number(ds_nodash=None):
            return int(ds_nodash)

        day_number()

    False alarms: a task that is meant to fail on the checked date. `--date` checks another.
    """
    return failures(file, "task-failure")
