from collections.abc import Iterator

from dagcheck.model.run import RETURN_KEY
from dagcheck.rules import Evidence, Finding, finding, rule, versions
from dagcheck.rules.analysis.xcom_pulls import A_PULL, Pull, wrong_pulls
from dagcheck.rules.analysis.xcom_pushes import may_push, pusher_of


@rule("xcom-pull-without-task-ids", needs=A_PULL, explains=("task-failure",))
def xcom_pull_without_task_ids(file: Evidence) -> Iterator[Finding]:
    """`xcom_pull` names no task, which on Airflow 3 searches only the task that calls it.

    Earlier versions searched every task. Now the pull gives None and the task goes on.

    Bad, on Airflow 3.3:
        @task
        def count(ti=None):
            ti.xcom_push(key="rows", value=120)

        count() >> BashOperator(task_id="report", bash_command="echo {{ ti.xcom_pull(key='rows') }}")

    Good, on Airflow 3.3:
        @task
        def count(ti=None):
            ti.xcom_push(key="rows", value=120)

        count() >> BashOperator(task_id="report", bash_command="echo {{ ti.xcom_pull('count', key='rows') }}")
    """

    def finds_nothing(pull: Pull) -> bool:
        key = pull.key
        return (
            not pull.sources and key is not None and (key == RETURN_KEY or not may_push(file, pull.task, key))
        )

    if versions.PULL_SEARCHES_EVERY_TASK[file.airflow]:
        return
    for pull in wrong_pulls(file, finds_nothing):
        dag, task = pull.dag, pull.task
        message = (
            f"task {task.task_id!r} pulls the XCom key {pull.key!r} without task_ids, "
            f"so on Airflow {file.airflow} it searches only its own XComs and gets None"
        )
        hint = f"pass task_ids={pusher_of(file, dag, str(pull.key)) or '...'!r}"
        yield finding(dag, task, message, hint, at=pull.location)
