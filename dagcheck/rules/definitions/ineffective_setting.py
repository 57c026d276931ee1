from collections.abc import Iterator

from dagcheck.rules import Dag, Evidence, Finding, Task, clues, finding, rule, versions
from dagcheck.rules.analysis.made_up import has_known_keys
from dagcheck.rules.analysis.places import default_arg, written
from dagcheck.rules.analysis.wording import owner_of
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT

FLAGS = frozenset(
    {"catchup", "depends_on_past", "wait_for_downstream", "is_paused_upon_creation", "do_xcom_push"}
    | {"email_on_failure", "email_on_retry", "soft_fail", "deferrable", "autocommit"}
    | {"wait_for_completion", "reset_dag_run"}
)
WATCHED = FLAGS | {"sla", "sla_miss_callback", "on_retry_callback", "tags"}


@rule("ineffective-setting", needs=clues.argument(*WATCHED))
def ineffective_setting(file: Evidence) -> Iterator[Finding]:
    """A setting is accepted, but cannot do what it says.

    These are a flag set to the text `"False"`, which is true; `email_on_failure=True` with no `email`; a
    task's own `on_retry_callback` with no retries; `tags` as one string; a `deferrable` HttpSensor with a
    `response_check`; and an SLA on Airflow 3, which has none.

    Bad:
        BashOperator(task_id="load", bash_command="load", email_on_failure=True)

    Good:
        BashOperator(task_id="load", bash_command="load", email_on_failure=True, email="data@example.com")

    False alarms: an address that a cluster policy outside the project adds.
    """
    reported = set()
    for name in sorted(WATCHED & file.argument_names):
        dags = [(dag, None) for dag in file.dags if name in dag.arguments]
        for dag, task in [*file.tasks_with(name), *dags]:
            if (dag.dag_id, name) not in reported and (fault := _fault(file, dag, task, name)):
                reported.add((dag.dag_id, name))
                inherited = task and not written(dag, task, name) and default_arg(dag, name)
                place = inherited.location if inherited else name
                yield finding(dag, task, f"{name} of {owner_of(dag, task)} {fault[0]}", fault[1], at=place)


def _fault(file: Evidence, dag: Dag, task: Task | None, name: str) -> tuple[str, str] | None:
    given = (task or dag).arguments
    value = given[name]
    if name in FLAGS and isinstance(value, str) and value.lower() in ("false", "no", "0"):
        return f"is the text {value!r}, which counts as true", "write False, without quotes"
    if name == "deferrable" and value is True and task and _checks_in_the_worker(task):
        return "is ignored, since it has a response_check", 'use mode="reschedule" to free its slot'
    if name == "email_on_failure" and value is True and task and not _may_have_an_address(file, task):
        is_certain = has_known_keys(dag, task, "email")
        return ("sends nothing, since the task has no email address", "set email=") if is_certain else None
    if name.startswith("sla") and value and not versions.HAS_SLAS[file.airflow]:
        return f"is ignored: Airflow {file.airflow} has no SLAs", "use a deadline alert"
    if name == "tags" and not task and isinstance(value, str) and not UNKNOWN_TEXT.search(value):
        return f"is the string {value!r}, so each letter becomes a tag", f"write [{value!r}]"
    if name == "on_retry_callback" and value and task and not task.retry.retries and "retries" not in given:
        is_certain = written(dag, task, name) is not None and has_known_keys(dag, task, "retries")
        return ("is never called, since the task has no retries", "set retries=") if is_certain else None
    return None


def _checks_in_the_worker(task: Task) -> bool:
    return task.operator == "HttpSensor" and "response_check" in {*task.functions, *task.arguments}


def _may_have_an_address(file: Evidence, task: Task) -> bool:
    is_set_elsewhere = any("email" in source.strings for source in file.sources())
    return is_set_elsewhere or not task.arguments.keys().isdisjoint(("email", "on_failure_callback"))
