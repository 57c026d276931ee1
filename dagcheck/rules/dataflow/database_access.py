import ast
import re
from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, finding, rule, versions
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.context import depends_on_version

OPENS_A_SESSION = re.compile(
    r"airflow\.(utils\.(session|db)\.(create_session|provide_session)|settings\.(Session|engine\.\w+)"
    r"|models\.(\w+\.)?(DagRun\.(find|get_\w+)|DagModel\.get_\w+|XCom(Model)?\.(get_many|set|clear)|Pool\.\w+))$"
)


@rule("database-access", "error")
def database_access(file: Evidence) -> Iterator[Finding]:
    """A task reads or writes Airflow's own database, which Airflow 3 forbids.

    The task fails with "Direct database access via the ORM is not allowed".

    Bad, on Airflow 3.3:
        from airflow.models import DagRun

        @task
        def count_runs():
            return len(DagRun.find(dag_id="orders"))

        count_runs()

    Good, on Airflow 3.3:
        @task
        def count_runs(ti=None):
            return ti.get_dr_count(dag_id="orders")

        count_runs()
    """
    for use in () if versions.TASKS_REACH_THE_DATABASE[file.airflow] else file.shared(Code).running:
        body = use.body
        if not (body.free or body.calls) or not re.search(
            r"[Ss]ession|airflow\.models|settings", body.source.text
        ):
            continue
        uses: list[ast.expr] = [*getattr(body.node, "decorator_list", ()), *body.calls]
        found = (node for node in uses if OPENS_A_SESSION.match(body.source.dotted(node)))
        for node in sorted(found, key=lambda node: node.lineno)[:1]:
            if not depends_on_version(body, node):
                name = ast.unparse(getattr(node, "func", node)).partition("(")[0]
                message = (
                    f"{use.owner} opens a session on Airflow's metadata database with {name}, "
                    f"which Airflow {file.airflow} does not allow"
                )
                hint = "use the task's context, such as ti.get_dr_count(), or the REST API"
                yield finding(use.dag, use.task, message, hint, at=body.source.at(node))
