from collections.abc import Iterator
from pathlib import PurePath

from dagcheck.rules import Finding, Severity, clues, finding, rule
from dagcheck.rules.analysis.links import Link, links
from dagcheck.rules.analysis.misspellings import Names
from dagcheck.rules.analysis.project import ProjectEvidence
from dagcheck.rules.analysis.values import is_fixed


@rule("unknown-dag", needs=clues.found_by(links))
def unknown_dag(project: ProjectEvidence) -> Iterator[Finding]:
    """A trigger, an external sensor or a marker names a DAG that the project does not have.

    The trigger fails, and the sensor waits until it times out. The DAG may live in another repository, so
    this is a warning only if the name misspells one of the project's DAGs, or the name of one's file,
    or part of the id of the only DAG that has the task in question. Otherwise it is a note.

    Bad:
        # dags/mailing.py
        with DAG("newsletter_mailing", start_date=START, schedule=None):
            EmptyOperator(task_id="send")

        # dags/example.py
        TriggerDagRunOperator(task_id="start_mailing", trigger_dag_id="newsletter_mailng")

    Good:
        # dags/mailing.py
        with DAG("newsletter_mailing", start_date=START, schedule=None):
            EmptyOperator(task_id="send")

        # dags/example.py
        TriggerDagRunOperator(task_id="start_mailing", trigger_dag_id="newsletter_mailing")
    """
    lost = [link for link in project.shared(links) if link.target is None]
    if not lost:
        return
    names = Names(dag.dag_id for dag in project.dags)
    by_file = {
        name: dag.dag_id
        for dag in project.dags
        for name in (PurePath(dag.file).stem, PurePath(dag.file).name)
    }
    by_core = {_core(dag.dag_id): dag.dag_id for dag in project.dags}
    for link in lost:
        if project.may_be_in_a_broken_file(link.dag_id):
            continue
        meant = by_file.get(link.dag_id) or names.meant_by(link.dag_id) or by_core.get(_core(link.dag_id))
        meant = meant or _owner_of_its_tasks(project, link)
        meant = None if meant in (link.dag.dag_id, link.dag_id) else meant
        message = (
            f"task {link.task.task_id!r} {link.verb} the DAG {link.dag_id!r}, which is not in this project"
        )
        if meant:
            is_a_file = link.dag_id in by_file
            hint = f"that is a file's name; its DAG is {meant!r}" if is_a_file else f"did you mean {meant!r}?"
            yield finding(link.dag, link.task, message, hint, at=link.argument, related=(meant,))
        else:
            yield finding(link.dag, link.task, message, at=link.argument, severity=Severity.NOTE)


def _owner_of_its_tasks(project: ProjectEvidence, link: Link) -> str | None:
    """Return the only DAG that has the tasks or the group that the link names, if their ids overlap."""
    named = {*link.task_ids, *filter(is_fixed, [link.task.arguments.get("external_task_group_id")])}
    owners = {dag.dag_id for dag in project.dags if named and named <= {*dag.tasks, *dag.groups}}
    if len(owners) != 1:
        return None
    shorter, longer = sorted((f"_{name}_".replace("-", "_") for name in (*owners, link.dag_id)), key=len)
    return owners.pop() if shorter in longer else None


def _core(dag_id: str) -> str:
    return dag_id.removeprefix("dag_").removesuffix("_dag")
