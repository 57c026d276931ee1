import re
from collections.abc import Iterator

from dagcheck.rules import Finding, finding, rule
from dagcheck.rules.analysis.links import TRIGGER, links
from dagcheck.rules.analysis.project import Project
from dagcheck.rules.analysis.slips import meant_by
from dagcheck.source.module import Source

READ_FROM_CONF = re.compile(r"""\.conf(?:\[|\.get\()['"](\w+)""")


@rule("trigger-conf")
def trigger_conf(project: Project) -> Iterator[Finding]:
    """A trigger passes a `conf` key that is a slip for one that the other DAG declares or reads.

    The other DAG runs with its default, or fails.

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
        conf = link.task.arguments.get("conf")
        if link.argument == TRIGGER and link.target and isinstance(conf, dict):
            declared = {name for task in link.target.tasks.values() for name in task.params}
            declared.update(READ_FROM_CONF.findall(Source.of(link.target.file).text))
            for key in (key for key in conf if key not in declared):
                if (meant := meant_by(key, declared - conf.keys())) and not project.mentions(
                    link.target.file, key
                ):
                    message = (
                        f"task {link.task.task_id!r} passes the conf key {key!r}, "
                        f"which DAG {link.dag_id!r} never reads"
                    )
                    yield finding(link.dag, link.task, message, f"did you mean {meant!r}?", at="conf")
