from collections.abc import Iterator

from dagcheck.model.dag import Role
from dagcheck.rules import Evidence, Finding, finding, rule
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.places import is_decorated
from dagcheck.rules.analysis.wording import listed
from dagcheck.source.body import text_of


@rule("not-a-branch")
def not_a_branch(file: Evidence) -> Iterator[Finding]:
    """An ordinary task returns the ids of its children, as if it were a branch.

    The result is only stored, and every child runs.

    Bad:
        @task
        def choose(logical_date=None):
            return "full_load" if logical_date.day == 1 else "delta_load"

        choose() >> [EmptyOperator(task_id="full_load"), EmptyOperator(task_id="delta_load")]

    Good:
        @task.branch
        def choose(logical_date=None):
            return "full_load" if logical_date.day == 1 else "delta_load"

        choose() >> [EmptyOperator(task_id="full_load"), EmptyOperator(task_id="delta_load")]
    """
    for dag, task, body in file.shared(Code).callables:
        if (
            task.role in (Role.PLAIN, Role.SHORT_CIRCUIT)
            and len(task.downstream) > 1
            and len(body.results) > 1
        ):
            names = dict.fromkeys(map(text_of, body.results))
            is_read = any(
                f"task_ids='{task.task_id}'" in str(dag.tasks[child].arguments) for child in task.downstream
            )
            if len(names) > 1 and names.keys() <= set(task.downstream) and not is_read:
                message = f"task {task.task_id!r} returns {listed(names, 'or')}, but it is not a branch"
                hint = "use @task.branch" if is_decorated(task) else "use BranchPythonOperator"
                yield finding(dag, task, message, hint)
