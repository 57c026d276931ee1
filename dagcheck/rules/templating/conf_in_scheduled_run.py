import ast
import re
from collections.abc import Iterator

from dagcheck.model.location import Location
from dagcheck.rules import Dag, Evidence, Finding, Task, finding, rule, versions
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.schedules import is_periodic
from dagcheck.rules.analysis.templates import templates
from dagcheck.source.body import Body, text_of

IN_TEMPLATE = re.compile(r"""dag_run\.conf(?:\[['"](\w+)['"]]|\.(\w+)\b(?!\())""")
ALLOWS_FOR_ABSENCE = re.compile(r"\b(if|or|default|defined)\b|\|\s*d\(")


@rule("conf-in-scheduled-run")
def conf_in_scheduled_run(file: Evidence) -> Iterator[Finding]:
    """A scheduled DAG requires a key of `dag_run.conf`.

    Only a triggered run has a `conf`, so the task fails in every scheduled run. On Airflow 1.10 it is
    None in the others, so even `get` fails.

    Bad:
        BashOperator(task_id="export", bash_command="export {{ dag_run.conf['table'] }}")

    Good:
        BashOperator(task_id="export", bash_command="export {{ dag_run.conf.get('table', 'orders') }}")

    False alarms: a task that only triggered runs reach.
    """
    if not any(map(is_periodic, file.dags)):
        return
    for template in file.shared(templates):
        found = (
            IN_TEMPLATE.search(text := " ".join(template.expressions())) if ".conf" in template.text else None
        )
        if found and template.is_strict and not ALLOWS_FOR_ABSENCE.search(text):
            yield from _report(
                template.dag, template.task, found[1] or found[2], template.place("dag_run.conf")
            )
    for use in file.shared(Code).uses if file.mentions(".conf") else ():
        for node in use.body.nodes if use.task and use.is_work else ():
            if use.task and (key := _required_key(file, use.body, node)):
                yield from _report(use.dag, use.task, key, use.body.source.at(node))


def _required_key(file: Evidence, body: Body, node: ast.AST) -> str | None:
    match node:
        case ast.Subscript(owner, key, ast.Load()):
            pass
        case ast.Call(ast.Attribute(owner, "get"), [key, *_]) if versions.ABSENT_CONF_IS_NONE[file.airflow]:
            pass
        case _:
            return None
    conf = body.source.resolved(owner)
    if not (isinstance(conf, ast.Attribute) and conf.attr == "conf" and "dag_run" in ast.unparse(conf)):
        return None
    conditions = (ast.If, ast.IfExp, ast.BoolOp, ast.Try)
    is_unconditional = not any(
        isinstance(each, conditions) and each.lineno <= node.lineno for each in body.nodes
    )
    return text_of(key) if is_unconditional else None


def _report(dag: Dag, task: Task, key: str, place: Location) -> Iterator[Finding]:
    is_steered = any(
        each.role in ("branch", "short_circuit") for each in dag.tasks.values() if each is not task
    )
    if is_periodic(dag) and not is_steered:
        message = f"task {task.task_id!r} requires dag_run.conf[{key!r}], but a scheduled run has no conf"
        yield finding(
            dag,
            task,
            message,
            f"declare it with a default in the DAG's params, and read params.{key}",
            at=place,
        )
