from collections.abc import Iterator

from dagcheck.model.spelling import did_you_mean
from dagcheck.rules import Evidence, Finding, finding, rule
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.context import passed_arguments
from dagcheck.rules.analysis.wording import listed
from dagcheck.templates import context_keys


@rule("ignored-op-kwarg", explained_by=("call-mismatch",))
def ignored_op_kwarg(file: Evidence) -> Iterator[Finding]:
    """A key of `op_kwargs` matches no parameter, while a parameter keeps its default.

    Airflow drops the key without a word, so the function runs with the default.

    Bad:
        def purge(days=365):
            print(days)

        PythonOperator(task_id="purge", python_callable=purge, op_kwargs={"day": 30})

    Good:
        def purge(days=365):
            print(days)

        PythonOperator(task_id="purge", python_callable=purge, op_kwargs={"days": 30})

    False alarms: one dict that serves several functions, each of which takes a part of it.
    """
    for dag, task, body in file.shared(Code).callables:
        count, keywords = passed_arguments(task) or (0, set())
        strays = sorted(keywords - body.parameters.keys())
        if strays and not body.node.args.kwarg:
            unset = (
                body.parameters.keys() - keywords - set(body.positional[:count]) - context_keys(file.airflow)
            )
            if unset:
                message = (
                    f"op_kwargs of task {task.task_id!r} has {listed(strays)}, which {body.name}() does not take, "
                    f"so {listed(sorted(unset))} keeps its default"
                )
                yield finding(dag, task, message, did_you_mean(strays[0], unset), at="op_kwargs")
