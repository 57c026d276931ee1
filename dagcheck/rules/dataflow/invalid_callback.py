import ast
from collections.abc import Iterator

from dagcheck.rules import Dag, Evidence, Finding, Severity, Task, clues, finding, rule, versions
from dagcheck.rules.analysis.code import Code, Use
from dagcheck.rules.analysis.context import context_values
from dagcheck.rules.analysis.places import written_or_default
from dagcheck.rules.analysis.wording import owner_of
from dagcheck.source.body import text_of

# How many positional arguments Airflow passes, and which.
SLA_ARGUMENTS = (5, "dag, task_list, blocking_task_list, slas, blocking_tis")
CONTEXT = (1, "context")
GIVEN_A_RESPONSE = ("response_check", "response_filter")
CALLBACKS = frozenset(
    f"{event}_callback"
    for event in ("on_failure", "on_success", "on_retry", "on_execute", "on_skipped", "sla_miss")
)


@rule(
    "invalid-callback",
    "error",
    needs=clues.argument(*CALLBACKS, *GIVEN_A_RESPONSE),
    explains=("task-failure", "callback-failure"),
)
def invalid_callback(file: Evidence) -> Iterator[Finding]:
    """A callback is not a function, or does not take the one argument that it is called with.

    Airflow only logs the error, on the day that the task fails, so the alert never arrives.

    Before Airflow 3, the context of a DAG's own callback holds any one of the run's tasks. An alert that
    names that task as the one that failed is a warning.

    Bad:
        def page(**context):
            print(context["ti"].task_id)

        BashOperator(task_id="load", bash_command="load", on_failure_callback=page)

    Good:
        def page(context):
            print(context["ti"].task_id)

        BashOperator(task_id="load", bash_command="load", on_failure_callback=page)
    """
    for use in file.shared(Code).uses:
        if use.wrapped:
            continue
        if use.slot in CALLBACKS:
            yield from _mismatch(use)
            yield from _blames_any_task(use)
        elif use.slot in GIVEN_A_RESPONSE and not (use.body.positional or use.body.node.args.vararg):
            message = f"{use.slot} of {use.owner} fails: {use.body.name}() does not take the response"
            yield use.finding(message, "give it that parameter", at=use.body.node)
    if file.has_word(*CALLBACKS):
        yield from _other_than_functions(file)


def _other_than_functions(file: Evidence) -> Iterator[Finding]:
    checked = set()  # A value in `default_args` is checked for one task only.
    for dag, task in file.owners:
        for name, value in (task or dag).arguments.items():
            is_suspect = name in CALLBACKS and not str(value).startswith("<")
            if is_suspect and (setting := (name, str(value), task is None)) not in checked:
                checked.add(setting)
                yield from _not_callable(file, dag, task, name, value)


def _mismatch(use: Use) -> Iterator[Finding]:
    body = use.body
    count, expected = SLA_ARGUMENTS if use.slot == "sla_miss_callback" else CONTEXT
    unfilled = [
        name for name, required in body.parameters.items() if required and name not in body.positional[:count]
    ]
    if unfilled or (len(body.positional) < count and not body.node.args.vararg):
        problem = f"it also requires {unfilled[0]!r}" if unfilled else "it does not take that"
        message = f"{use.slot} of {use.owner} fails: Airflow calls {body.name}({expected}), but {problem}"
        yield use.finding(message, f"give it the parameters ({expected})", at=body.node)


def _blames_any_task(use: Use) -> Iterator[Finding]:
    is_of_the_dag = use.task is None and use.slot == "on_failure_callback" and len(use.dag.tasks) > 1
    if not (is_of_the_dag and versions.DAG_CALLBACK_GETS_ANY_TASK[use.dag.airflow]):
        return
    if use.body.calls_of("get_task_instances"):  # It looks for the tasks that failed.
        return
    source = use.body.source
    for outer in map(source.parent, context_values(use, {"ti", "task_instance"})):
        if isinstance(outer, ast.Attribute) and outer.attr == "task_id":
            message = f"{use.slot} of {use.owner} names a task that need not be the one that failed"
            hint = "a DAG's callback gets any one of its tasks: put the callback in default_args"
            yield finding(use.dag, None, message, hint, at=source.at(outer), severity=Severity.WARNING)
            return


def _not_callable(file: Evidence, dag: Dag, task: Task | None, name: str, value: object) -> Iterator[Finding]:
    if not (found := written_or_default(dag, task, name)):
        return
    subject = f"{name} of {owner_of(dag, task)}"
    callee = file.shared(Code).callee(found.source, found.node) if isinstance(found.node, ast.Call) else None
    if text_of(found.node):
        message = f"{subject} is the text {value!r}, which is not callable"
        yield finding(dag, task, message, "pass the function itself, without quotes", at=found.location)
    elif callee and value is None and not callee.results:
        message = f"{subject} is None, since {callee.name}() is called while the file is parsed"
        hint = f"pass {callee.name} without parentheses; functools.partial can add arguments"
        yield finding(dag, task, message, hint, at=found.location)
    elif value and isinstance(value, list) and not versions.CALLBACKS_MAY_BE_LISTS[file.airflow]:
        message = f"{subject} is a list, which Airflow {file.airflow} cannot call"
        yield finding(dag, task, message, "pass one function that calls the others", at=found.location)
