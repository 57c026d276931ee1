import ast
from collections.abc import Iterator

from dagcheck.model.versions import REACHES_THE_DATABASE
from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.rules.analysis.code import Code
from dagcheck.source import database
from dagcheck.source.version_checks import depends_on_version


@rule(
    "database-access",
    "error",
    needs=clues.word(*database.CLUES),
    explains=("task-failure", "callback-failure"),
)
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
    if REACHES_THE_DATABASE[file.airflow]:
        return
    for use in file.shared(Code).running:
        source = use.body.source
        uses = (*getattr(use.body.node, "decorator_list", ()), *use.body.calls)
        node = database.first_query(source, uses, source.dotted)
        if node and not depends_on_version(source, node):
            message = (
                f"{use.owner} needs a session on Airflow's metadata database for "
                f"{ast.unparse(node)}, which Airflow {file.airflow} does not allow"
            )
            yield use.finding(message, database.ADVICE, at=node)
