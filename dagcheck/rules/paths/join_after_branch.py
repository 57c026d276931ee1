from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.model.dag import Role
from dagcheck.rules import Evidence, Finding, clues, finding, rule
from dagcheck.rules.analysis.paths import Paths, as_world, paths_to_explore
from dagcheck.rules.analysis.wording import join_advice, listed

if TYPE_CHECKING:
    from dagcheck.engine.explorer.skips import Skip


@rule("join-after-branch", needs=clues.found_by(paths_to_explore))
def join_after_branch(file: Evidence) -> Iterator[Finding]:
    """A task that joins the paths of a branch is skipped along with the path not taken.

    Under the default trigger rule one skipped parent skips the join and everything after it, and the run
    still succeeds.

    Bad:
        @task.branch
        def choose(logical_date=None):
            return "full_load" if logical_date.day == 1 else "delta_load"

        publish = EmptyOperator(task_id="publish")
        choose() >> [EmptyOperator(task_id="full_load"), EmptyOperator(task_id="delta_load")] >> publish

    Good:
        @task.branch
        def choose(logical_date=None):
            return "full_load" if logical_date.day == 1 else "delta_load"

        publish = EmptyOperator(task_id="publish", trigger_rule="none_failed_min_one_success")
        choose() >> [EmptyOperator(task_id="full_load"), EmptyOperator(task_id="delta_load")] >> publish

    False alarms: a task that is meant to run only when a branch chooses all its paths at once.
    """
    for paths in file.shared(paths_to_explore):
        for join, skip in paths.join_skips():
            if _rejoins(paths, skip):
                when = "is always skipped, since" if skip.always else "is skipped whenever"
                message = (
                    f"task {join.task_id!r} {when} branch {skip.origin!r} leaves out {listed(skip.through)}"
                )
                hint, witness = join_advice(paths.dag), as_world(skip.witness)
                yield finding(paths.dag, join, message, hint, at="trigger_rule", witness=witness)


def _rejoins(paths: Paths, skip: Skip) -> bool:
    """Whether the branch took another path to the same task. Waiting for a task from elsewhere is no join."""
    if skip.directly or paths.dag.tasks[skip.origin].role is not Role.BRANCH:
        return False
    return any(parent == skip.origin or paths.leads_to(skip.origin, parent) for parent in skip.beside)
