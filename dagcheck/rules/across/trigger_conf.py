import ast
from collections.abc import Iterator

from dagcheck.model.dag import WORK
from dagcheck.model.regex import regex
from dagcheck.rules import Dag, Finding, Task, clues, rule
from dagcheck.rules.analysis.links import Link, links
from dagcheck.rules.analysis.misspellings import meant_by
from dagcheck.rules.analysis.project import ProjectEvidence
from dagcheck.rules.analysis.values import texts_in
from dagcheck.rules.analysis.wording import listed
from dagcheck.source.module import Source

READ_IN_TEMPLATE = regex(r"""\.conf\s*(?:\[|\.get\()\s*['"](\w+)""")


@rule("trigger-conf", needs=clues.found_by(links))
def trigger_conf(project: ProjectEvidence) -> Iterator[Finding]:
    """A trigger's `conf` does not fit what the other DAG declares or reads.

    A key misspells one of that DAG's, which then runs with its default. Or a key is left out that one of
    its tasks requires in every run, and that task fails.

    Bad:
        # dags/export.py
        with DAG("export", start_date=START, schedule=None, params={"table": "orders"}):
            BashOperator(task_id="export", bash_command="export {{ params.table }}")

        # dags/example.py
        TriggerDagRunOperator(task_id="export_refunds", trigger_dag_id="export", conf={"tabel": "refunds"})

    Good:
        TriggerDagRunOperator(task_id="export_refunds", trigger_dag_id="export", conf={"table": "refunds"})
    """
    for link in project.shared(links):
        conf = link.task.arguments.get("conf") or {}
        if link.is_trigger and link.target and isinstance(conf, dict):
            misspelt = list(_misspelt_keys(project, link, link.target, conf))
            yield from misspelt or _lacking(project, link, link.target, conf)


def _misspelt_keys(
    project: ProjectEvidence, link: Link, target: Dag, conf: dict[str, object]
) -> Iterator[Finding]:
    declared = {name for task in target.tasks.values() for name in task.params}
    declared.update(_keys_read(Source.of(target.file)))
    for key in conf:
        meant = None if key in declared else meant_by(key, declared - conf.keys())
        if meant and not project.spells_out(target.file, key):
            message = (
                f"task {link.task.task_id!r} passes the conf key {key!r}, "
                f"which DAG {link.dag_id!r} never reads"
            )
            yield link.finding(message, f"did you mean {meant!r}?", at="conf")


def _keys_read(source: Source) -> Iterator[str]:
    """The keys of `conf` that a file's templates and code spell out."""
    yield from (key for text in source.strings for key in READ_IN_TEMPLATE.findall(text))
    for node in (*source.all(ast.Subscript), *source.all(ast.Call)):
        match node:
            case ast.Subscript(ast.Attribute(_, "conf"), ast.Constant(str(key))):
                yield key
            case ast.Call(ast.Attribute(ast.Attribute(_, "conf"), "get"), [ast.Constant(str(key)), *_]):
                yield key


def _lacking(project: ProjectEvidence, link: Link, target: Dag, conf: dict[str, object]) -> Iterator[Finding]:
    """The team's own operator, or a function, may fill in `conf` as it runs."""
    is_as_given = link.task.attributes is None and not link.task.functions and not link.task.expansion
    if not (is_as_given and link.dag.certain and target.certain) or project.may_skip(target):
        return
    for task in target.tasks.values():
        for key in _required(project, target, task):
            if key not in conf and key not in task.params:
                passed = f"only {listed(conf)}" if conf else "no conf"
                message = (
                    f"task {link.task.task_id!r} passes {passed}, "
                    f"but task {task.task_id!r} of DAG {link.dag_id!r} requires the conf key {key!r}"
                )
                yield link.finding(message, f"add {key!r} to conf", at="conf")
                return


def _required(project: ProjectEvidence, dag: Dag, task: Task) -> Iterator[str]:
    from dagcheck.rules.analysis.conf import required_by_code, required_by_template
    from dagcheck.rules.analysis.templates import Template

    for field in task.template_fields:
        for text in texts_in(task.arguments.get(field)):
            yield from required_by_template(Template(dag, task, field, text))
    for body in project.bodies(task, *WORK):
        yield from (key for key, _ in required_by_code(body, is_none=False))
