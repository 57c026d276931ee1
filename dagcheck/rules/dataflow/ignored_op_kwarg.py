import ast
from collections.abc import Iterator

from dagcheck.model.spelling import did_you_mean
from dagcheck.rules import Dag, Evidence, Finding, Task, clues, finding, rule
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.context import passed_arguments
from dagcheck.rules.analysis.places import is_decorated, written
from dagcheck.rules.analysis.wording import listed
from dagcheck.source.body import Body, arguments_of, last_name, text_of
from dagcheck.templates import context_keys

SETTINGS = frozenset(
    {"task_id", "retries", "retry_delay", "trigger_rule", "pool", "queue", "execution_timeout"}
)


@rule(
    "ignored-op-kwarg",
    needs=clues.argument("op_kwargs"),
    explains=("task-failure",),
    explained_by=("call-mismatch",),
)
def ignored_op_kwarg(file: Evidence) -> Iterator[Finding]:
    """A key of `op_kwargs` matches no parameter, while a parameter keeps its default.

    Airflow drops the key without a word, so the function runs with the default. A setting of the task, such
    as `retries`, is lost there too.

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
        count, keywords = passed_arguments(dag, task) or (0, set())
        extra = sorted(keywords - body.parameters.keys())
        if not extra:
            continue
        subject = f"op_kwargs of task {task.task_id!r} has"
        at = task.location if is_decorated(task) else "op_kwargs"
        unset = body.parameters.keys() - keywords - set(body.positional[:count]) - context_keys(file.airflow)
        if setting := next((name for name in extra if name in SETTINGS and _is_unread(body, name)), None):
            message = f"{subject} {setting!r}, which goes to {body.name}() and has no effect on the task"
            where = (
                f"{body.name}.override({setting}=...)" if is_decorated(task) else f"{setting}= beside task_id"
            )
            yield finding(dag, task, message, f"write {where}", at=at)
        elif unset and not body.node.args.kwarg and (_is_its_own(dag, task) or did_you_mean(extra[0], unset)):
            message = f"{subject} {listed(extra)}, which {body.name}() does not take"
            message += f", so {listed(sorted(unset))} keeps its default"
            yield finding(dag, task, message, did_you_mean(extra[0], unset), at=at)


def _is_unread(body: Body, key: str) -> bool:
    rest = body.node.args.kwarg
    handed_on = (each for call in body.calls for each in arguments_of(call))
    is_handed_on = rest is not None and rest.arg in map(last_name, handed_on)
    return not is_handed_on and key not in map(text_of, body.nodes)


def _is_its_own(dag: Dag, task: Task) -> bool:
    """Whether `op_kwargs` is written for this task alone. A shared dict holds more than each task takes."""
    _, given = written(dag, task, "op_kwargs") or (None, None)
    return not (isinstance(given, ast.Name) or (isinstance(given, ast.Dict) and None in given.keys))
