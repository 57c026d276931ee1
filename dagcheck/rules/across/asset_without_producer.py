from collections.abc import Iterator

from dagcheck.rules import Finding, finding, rule
from dagcheck.rules.analysis.links import is_fixed
from dagcheck.rules.analysis.project import Project
from dagcheck.rules.analysis.schedules import schedule_argument
from dagcheck.rules.analysis.slips import Names


@rule("asset-without-producer")
def asset_without_producer(project: Project) -> Iterator[Finding]:
    """A DAG is scheduled on an asset that no task updates, while a task updates one with nearly the same name.

    The DAG never runs. An asset with no such near miss is taken to be updated from another repository, or through the API.

    Bad:
        # dags/cleaning.py
        BashOperator(task_id="clean", bash_command="clean", outlets=[Dataset("clean_orders")])

        # dags/dashboard.py
        with DAG("dashboard", start_date=START, schedule=[Dataset("clean_order")], catchup=False):
            EmptyOperator(task_id="refresh")

    Good:
        # dags/cleaning.py
        BashOperator(task_id="clean", bash_command="clean", outlets=[Dataset("clean_orders")])

        # dags/dashboard.py
        with DAG("dashboard", start_date=START, schedule=[Dataset("clean_orders")], catchup=False):
            EmptyOperator(task_id="refresh")
    """
    consumers = [dag for dag in project.dags if dag.schedule.assets]
    tasks = [(dag, task) for dag in project.dags for task in dag.tasks.values()] if consumers else []
    producers = {name: dag for dag, task in tasks for name in task.outlets}
    names = Names(producers)
    broken = [loaded.file for loaded in project.files if loaded.failure]
    for dag in consumers:
        for asset in (name for name in dag.schedule.assets if name not in producers and is_fixed(name)):
            meant = names.meant_by(asset)
            is_elsewhere = meant in dag.schedule.assets or any(
                project.mentions(file, asset) for file in broken
            )
            if meant and producers[meant] is not dag and not is_elsewhere:
                message = f"DAG {dag.dag_id!r} is scheduled on the asset {asset!r}, which no task updates"
                hint = f"did you mean {meant!r}, which DAG {producers[meant].dag_id!r} updates?"
                yield finding(dag, None, message, hint, at=schedule_argument(dag))
