from collections.abc import Iterator

from dagcheck.model.dag import Role
from dagcheck.model.spelling import did_you_mean
from dagcheck.model.timeline import DEFAULT_POOL
from dagcheck.rules import Finding, Severity, clues, finding, rule
from dagcheck.rules.analysis.capacity import pool_of
from dagcheck.rules.analysis.misspellings import Names
from dagcheck.rules.analysis.project import ProjectEvidence, knows_pools


@rule("unknown-pool", "error", needs=clues.found_by(knows_pools))
def unknown_pool(project: ProjectEvidence) -> Iterator[Finding]:
    """A task names a pool that does not exist.

    Nothing fails: the task stays `scheduled` for ever, and its run stays open. This is an error if the world
    lists pools and says `complete: true`. It is a warning if a complete world lists no pool at all, or if the
    name is a misspelling of one that the world lists.

    Bad:
        # dagcheck.yml
        pools: {warehouse: {slots: 4}}

        # dags/example.py
        BashOperator(task_id="load", bash_command="load", pool="warehuose")

    Good:
        # dagcheck.yml
        pools: {warehouse: {slots: 4}}

        # dags/example.py
        BashOperator(task_id="load", bash_command="load", pool="warehouse")
    """
    world = project.world
    known = {*world.pools, DEFAULT_POOL}
    names, reported = Names(known), set()
    for dag, task in project.tasks:
        pool = pool_of(task)
        if pool is None or pool in known or (dag.file, pool) in reported or task.role is Role.EMPTY:
            continue
        if world.is_closed or names.meant_by(pool):
            reported.add((dag.file, pool))
            message = (
                f"task {task.task_id!r} waits for ever for the pool {pool!r}, which the world does not have"
            )
            hint = did_you_mean(pool, known) or f"if it exists, add it to the world: pools: {{{pool}: SLOTS}}"
            severity = Severity.ERROR if world.is_closed and world.pools else Severity.WARNING
            yield finding(dag, task, message, hint, at="pool", severity=severity)
