from collections.abc import Iterable, Iterator

from dagcheck.model.run import RETURN_KEY
from dagcheck.model.spelling import did_you_mean
from dagcheck.rules import Evidence, Finding, Severity, Task, finding, rule, versions
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.failures import failures
from dagcheck.rules.analysis.wording import listed
from dagcheck.rules.analysis.xcom_pulls import A_PULL, Pull, parameters_holding, wrong_pulls
from dagcheck.rules.analysis.xcom_pushes import may_push, pushed_keys, withholds_result


@rule("xcom-not-pushed", "error", needs=A_PULL, explains=("task-failure",))
def xcom_not_pushed(file: Evidence) -> Iterable[Finding]:
    """A task pulls an XCom that the other task never pushes.

    `xcom_pull` gives None and the task goes on, which is a warning. `output["key"]` fails the task.

    Bad:
        @task
        def write(ti=None):
            ti.xcom_push(key="path", value="statement.pdf")

        @task
        def mail(ti=None):
            print(ti.xcom_pull(task_ids="write", key="file_path"))

        write() >> mail()

    Good:
        @task
        def write(ti=None):
            ti.xcom_push(key="path", value="statement.pdf")

        @task
        def mail(ti=None):
            print(ti.xcom_pull(task_ids="write", key="path"))

        write() >> mail()

    False alarms: an XCom that a plugin or a cluster policy pushes.
    """
    return failures(file, "xcom-not-pushed", _predicted(file))


def _predicted(file: Evidence) -> Iterator[Finding]:
    for pull in wrong_pulls(file, lambda pull: _is_never_pushed(file, pull)):
        dag, task = pull.dag, pull.task
        wanted = "the return value" if pull.key == RETURN_KEY else f"the XCom key {pull.key!r}"
        severity, hint = Severity.WARNING, None
        if pull.sources:
            source = dag.tasks[pull.sources[0]]
            message = f"task {task.task_id!r} pulls {wanted} of {listed(pull.sources)}, which never pushes it"
            hint = _advice(file, pull, source)
            if pull.is_output and pull.key != RETURN_KEY and not source.arguments.get("multiple_outputs"):
                severity = Severity.ERROR
        else:
            message = f"task {task.task_id!r} pulls {wanted}, which no task pushes"
            hint = did_you_mean(
                str(pull.key), (k for t in dag.tasks.values() for k in pushed_keys(file, t) or ())
            )
        message += "" if severity is Severity.ERROR else ", so it gets None"
        yield finding(dag, task, message, hint, at=pull.location, severity=severity)


def _is_never_pushed(file: Evidence, pull: Pull) -> bool:
    tasks = pull.dag.tasks
    if pull.key is None or pull.key == "skipmixin_key" or not pull.dag.certain:
        return False
    if pull.sources is None and not versions.PULL_SEARCHES_EVERY_TASK[file.airflow]:
        return False
    if any(name not in tasks or may_push(file, tasks[name], pull.key) for name in pull.sources or tasks):
        return False
    return not (pull.is_output and pull.key == RETURN_KEY and _only_sets_the_order(file, pull))


def _only_sets_the_order(file: Evidence, pull: Pull) -> bool:
    """Whether the output is passed to a function that never looks at it, just to make that task wait."""
    body = file.shared(Code).work_of(pull.task)
    args, kwargs = (pull.task.arguments.get(name) for name in ("op_args", "op_kwargs"))
    if body is None or not isinstance(args, list) or not isinstance(kwargs, dict):
        return False
    holders = parameters_holding(pull, body)
    return not any(read.id in holders for read in body.reads)


def _advice(file: Evidence, pull: Pull, source: Task) -> str:
    keys = pushed_keys(file, source) or set()
    own = sorted(keys - {RETURN_KEY})
    if pull.key == RETURN_KEY:
        if withholds_result(file, source):
            return f"set do_xcom_push=True on {source.task_id!r}"
        return f"pass key={own[0]!r}" if own else f"make {source.task_id!r} return the value"
    if own:
        return f"it pushes {listed(own)}"
    if keys:
        return "it pushes only its return value; multiple_outputs=True would push each key of a dict"
    return f"push it in {source.task_id!r}, with ti.xcom_push()"
