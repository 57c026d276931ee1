from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from dagcheck.model.regex import regex
from dagcheck.rules import Dag, Finding, Task, clues, finding, rule
from dagcheck.rules.analysis.misspellings import Names
from dagcheck.rules.analysis.project import ProjectEvidence, awaited_assets
from dagcheck.rules.analysis.schedules import schedule_argument
from dagcheck.rules.analysis.values import is_fixed, texts_in

URI = regex(r"\(uri=\W+([^']+)'")  # how an asset reads as text


@rule("asset-without-producer", needs=clues.found_by(awaited_assets))
def asset_without_producer(project: ProjectEvidence) -> Iterator[Finding]:
    """A DAG is scheduled on an asset that no task updates, while one with nearly that name is updated.

    The DAG never runs. The same goes for an asset that is listed as plain text in `outlets`, or in `inlets`
    instead, and for a wildcard in a URI, which Airflow takes literally. An asset with no such near miss is
    taken to be updated from another repository, or through the API.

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
    awaited = [(dag, asset) for dag in project.dags for asset in dag.schedule.assets if is_fixed(asset)]
    if not awaited:
        return
    producers = {name: dag for dag, task in project.tasks for name in task.outlets}
    names, mentions = Names(producers), dict(_mere_mentions(project.tasks))
    for dag, asset in awaited:
        if asset in producers:
            continue
        meant = names.meant_by(asset)
        message = f"DAG {dag.dag_id!r} is scheduled on the asset {asset!r}, which no task updates"
        if mention := mentions.get(asset):
            other, task, name = mention
            fix = "write outlets=" if name == "inlets" else "wrap the text in Asset() or Dataset()"
            message += f": task {task.task_id!r} only names it in {name}"
            yield finding(other, task, message, fix, at=name, related=(dag.dag_id,))
        elif "*" in asset and (matches := _matched_by(asset, producers)):
            hint = f"Airflow has no wildcards in assets: list each one, such as {matches[0]!r}"
            related = tuple(dict.fromkeys(producers[name].dag_id for name in matches))
            yield finding(dag, None, message, hint, at=schedule_argument(dag), related=related)
        elif meant and producers[meant] is not dag and not _may_be_meant(project, dag, asset, meant):
            hint = f"did you mean {meant!r}, which DAG {producers[meant].dag_id!r} updates?"
            yield finding(
                dag, None, message, hint, at=schedule_argument(dag), related=(producers[meant].dag_id,)
            )


def _matched_by(pattern: str, names: Iterable[str]) -> list[str]:
    """Return the names that a glob matches, or a regular expression with `.*`."""
    return sorted(name for name in names if fnmatchcase(name, pattern.replace(".*", "*")))


def _may_be_meant(project: ProjectEvidence, dag: Dag, asset: str, similar: str) -> bool:
    return similar in dag.schedule.assets or project.may_be_in_a_broken_file(asset)


def _mere_mentions(tasks: list[tuple[Dag, Task]]) -> Iterator[tuple[str, tuple[Dag, Task, str]]]:
    """The tasks that name an asset in a way that does not update it: as plain text, or as an inlet."""
    for dag, task in tasks:
        yield from ((text, (dag, task, "outlets")) for text in texts_in(task.arguments.get("outlets")))
        if "inlets" in task.arguments and not task.outlets and not dag.schedule.assets:
            yield from ((uri, (dag, task, "inlets")) for uri in URI.findall(str(task.arguments["inlets"])))
