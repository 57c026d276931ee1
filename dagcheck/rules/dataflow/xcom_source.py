from collections.abc import Iterator

from dagcheck.model.observation import Observed
from dagcheck.rules import Dag, Evidence, Finding, Task, clues, finding, rule, versions
from dagcheck.rules.analysis.optional_tasks import is_switched_off
from dagcheck.rules.analysis.paths import paths_of
from dagcheck.rules.analysis.wording import task_advice
from dagcheck.rules.analysis.xcom_pulls import A_PULL, Pull, wrong_pulls
from dagcheck.rules.analysis.xcom_pushes import may_push, pusher_of
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT


@rule(
    "xcom-source",
    needs=A_PULL | clues.observed(Observed.XCOM_PULL),
    explains=("task-failure", "template-error"),
    explained_by=("unrendered-template",),
)
def xcom_source(file: Evidence) -> Iterator[Finding]:
    """A task pulls an XCom from a task that does not exist, or that is not upstream of it.

    The pull gives None and the task goes on. If the other task merely runs beside this one, it gives None
    only sometimes.

    Bad:
        token = PythonOperator(task_id="make_token", python_callable=lambda: "batch-42")
        token >> BashOperator(task_id="upload", bash_command="upload {{ ti.xcom_pull('make_tokn') }}")

    Good:
        token = PythonOperator(task_id="make_token", python_callable=lambda: "batch-42")
        token >> BashOperator(task_id="upload", bash_command="upload {{ ti.xcom_pull('make_token') }}")

    False alarms: a sensor that polls for the XCom of a task beside it.
    """
    reported = set()
    for pull in wrong_pulls(file, lambda pull: _fault(file, pull)):
        if fault := _fault(file, pull):
            reported.add((pull.dag.dag_id, pull.task.task_id))
            yield finding(pull.dag, pull.task, *fault, at=pull.location)
    for dag, task, result in file.ran:  # Only a run shows the ids that are computed.
        pulled = [seen for seen in result.observations if seen.kind == Observed.XCOM_PULL and seen.subject]
        if pulled and dag.certain and not result.unknowns and (dag.dag_id, task.task_id) not in reported:
            for seen in pulled:
                # Code that tries several ids on one line may expect some to be missing.
                is_alone = all(
                    other.subject not in dag.tasks for other in pulled if other.location == seen.location
                )
                if is_alone and not UNKNOWN_TEXT.search(seen.subject) and task_advice(dag, seen.subject):
                    yield finding(dag, task, *_absent(file, dag, task, seen.subject), at=seen.location)


def _fault(file: Evidence, pull: Pull) -> tuple[str, str | None] | None:
    dag, task = pull.dag, pull.task
    if not dag.certain:
        return None
    for source in pull.sources or _only_pusher(file, pull):
        if source not in dag.tasks:
            return None if is_switched_off(source, pull.origin) else _absent(file, dag, task, source)
        graph = paths_of(file, dag)
        if source != task.task_id and not graph.leads_to(source, task.task_id):
            is_later = graph.leads_to(task.task_id, source)
            where = "runs only after it" if is_later else "is not upstream of it, and so may not have run yet"
            message = f"task {task.task_id!r} pulls an XCom from {source!r}, which {where}"
            return message, f"put {source!r} before {task.task_id!r}"
    return None


def _only_pusher(file: Evidence, pull: Pull) -> list[str]:
    """A pull that names no task still has its source, if just one task can push the key."""
    if pull.key is None or not versions.PULL_SEARCHES_EVERY_TASK[file.airflow]:
        return []
    able = [name for name, task in pull.dag.tasks.items() if may_push(file, task, pull.key)]
    return able if able == [pusher_of(file, pull.dag, pull.key)] else []


def _absent(file: Evidence, dag: Dag, task: Task, name: str) -> tuple[str, str | None]:
    message = (
        f"task {task.task_id!r} pulls an XCom from {name!r}, but its DAG has no such task, so it gets None"
    )
    if pusher := pusher_of(file, dag, name):
        return message, f"the first argument names the task: write task_ids={pusher!r}, key={name!r}"
    return message, task_advice(dag, name)
