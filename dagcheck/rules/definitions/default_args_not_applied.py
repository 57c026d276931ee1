import ast
from collections.abc import Iterator

from dagcheck.model.dag import Role
from dagcheck.rules import Dag, Evidence, Finding, finding, rule
from dagcheck.rules.analysis.idioms import word_of
from dagcheck.rules.analysis.places import written
from dagcheck.rules.analysis.wording import listed

# Those whose absence goes unnoticed until something fails.
SAFEGUARDS = (
    *("retries", "on_failure_callback", "email", "execution_timeout"),
    *("depends_on_past", "pool", "queue"),
)


@rule("default-args-not-applied")
def default_args_not_applied(file: Evidence) -> Iterator[Finding]:
    """`default_args` do not reach the tasks.

    Either the dict is never passed to the DAG, or a task is made without `dag=` and joins the DAG only
    through `>>`, when it is too late for defaults. Retries and alerts are then missing on the day that they
    are needed.

    Bad:
        default_args = {"retries": 3}
        with DAG("export", start_date=START, schedule=None):
            BashOperator(task_id="export", bash_command="export")

    Good:
        default_args = {"retries": 3}
        with DAG("export", start_date=START, schedule=None, default_args=default_args):
            BashOperator(task_id="export", bash_command="export")
    """
    for dag in file.dags:
        defaults = dag.arguments.get("default_args")
        if defaults is None:
            yield from _never_passed(file, dag)
            continue
        wanted = {name: None for name in SAFEGUARDS if isinstance(defaults, dict) and defaults.get(name)}
        for task in dag.tasks.values():
            if wanted.keys() <= task.arguments.keys() or task.role is Role.EMPTY:
                continue
            if task.attributes is None and not written(dag, task, "dag"):
                missing = [name for name in wanted if name not in task.arguments]
                message = (
                    f"task {task.task_id!r} does not get {listed(missing)} from default_args, "
                    "since it is made outside its DAG"
                )
                yield finding(dag, task, message, "pass dag=, or make it inside the `with DAG(...)` block")


def _never_passed(file: Evidence, dag: Dag) -> Iterator[Finding]:
    source = file.source(dag.file)
    if not source.uses("default_args", "DEFAULT_ARGS"):
        return
    nodes = (
        node for kind in (ast.Name, ast.Attribute, ast.keyword, ast.Constant) for node in source.all(kind)
    )
    match [node for node in nodes if word_of(node).lower() == "default_args"]:
        case [ast.Name(name, ast.Store()) as only]:
            message = f"{name} is never passed to DAG {dag.dag_id!r}, so none of its settings applies"
            yield finding(dag, None, message, f"pass default_args={name} to the DAG", at=source.at(only))
