from collections.abc import Iterator

from dagcheck.model.regex import regex
from dagcheck.rules import Finding, clues, rule
from dagcheck.rules.analysis.links import links
from dagcheck.rules.analysis.project import ProjectEvidence
from dagcheck.rules.analysis.schedules import is_periodic

OWN_DATE = regex(r"\{\{\s*(?:ts|(?:logical|execution)_date(?:\.isoformat\(\))?)\s*\}\}")
ALLOWS_FOR_IT = ("reset_dag_run", "skip_when_already_exists")


@rule("run-collision", needs=clues.found_by(links))
def run_collision(project: ProjectEvidence) -> Iterator[Finding]:
    """A trigger passes on its own logical date, and the other DAG already gets a run with that date.

    A DAG can have only one run for each logical date, so the trigger fails. The other run comes from that
    DAG's own schedule, or from a trigger in another DAG with the same schedule.

    Bad:
        # dags/export.py
        with DAG("export", start_date=START, schedule="@daily", catchup=False):
            EmptyOperator(task_id="send")

        # dags/example.py
        TriggerDagRunOperator(task_id="go", trigger_dag_id="export", logical_date="{{ logical_date }}")

    Good:
        # dags/export.py
        with DAG("export", start_date=START, schedule=None):
            EmptyOperator(task_id="send")

        # dags/example.py
        TriggerDagRunOperator(task_id="go", trigger_dag_id="export", logical_date="{{ logical_date }}")
    """
    first_triggers: dict[object, str] = {}
    for link in project.shared(links):
        dag, given, target = link.dag, link.task.arguments, link.target
        name = "logical_date" if given.get("logical_date") else "execution_date"
        if not link.is_trigger or not target or not OWN_DATE.fullmatch(str(given.get(name))):
            continue
        if not is_periodic(dag) or any(map(given.get, ALLOWS_FOR_IT)) or project.world.pauses(dag.dag_id):
            continue
        if target.schedule.recurrence == dag.schedule.recurrence and not project.world.pauses(target.dag_id):
            source = "its own schedule"
        elif project.may_skip(dag):
            continue
        else:
            first = first_triggers.setdefault((id(target), dag.schedule.recurrence), dag.dag_id)
            if first == dag.dag_id:
                continue
            source = f"DAG {first!r}"
        message = (
            f"task {link.task.task_id!r} triggers DAG {link.dag_id!r} with a logical date "
            f"for which that DAG already gets a run from {source}"
        )
        hint = "leave the date out, or set reset_dag_run or skip_when_already_exists"
        yield link.finding(message, hint, at=name)
