from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, clues, finding, rule
from dagcheck.rules.analysis.paths import as_world, paths_to_explore
from dagcheck.rules.analysis.wording import listed

MORE_SPECIFIC = ("join-after-branch", "join-after-skip", "child-never-chosen", "trigger-rule-overridden")


@rule("task-never-runs", needs=clues.found_by(paths_to_explore), explained_by=MORE_SPECIFIC)
def task_never_runs(file: Evidence) -> Iterator[Finding]:
    """No mix of choices, skips and failures meets a task's trigger rule.

    The task is skipped in every run.

    Bad:
        load = BashOperator(task_id="load", bash_command="echo load")
        check = BashOperator(task_id="check", bash_command="echo check")
        retry = BashOperator(task_id="retry", bash_command="echo retry", trigger_rule="all_failed")
        load >> [check, retry]
        [check, retry] >> EmptyOperator(task_id="publish")

    Good:
        load = BashOperator(task_id="load", bash_command="echo load")
        check = BashOperator(task_id="check", bash_command="echo check")
        retry = BashOperator(task_id="retry", bash_command="echo retry", trigger_rule="all_failed")
        load >> [check, retry]
        [check, retry] >> EmptyOperator(task_id="publish", trigger_rule="one_success")

    False alarms: an upstream task that skips itself in a way that its source does not show, such as a script
    that exits with 99.
    """
    for paths in file.shared(paths_to_explore):
        idle = paths.exploration.never_run()
        for task in (paths.dag.tasks[task_id] for task_id in idle):
            skip = paths.exploration.skip(task.task_id)
            is_a_consequence = not set(idle).isdisjoint(task.upstream) or (skip and skip.directly)
            if not is_a_consequence:
                message = (
                    f"task {task.task_id!r} can never run: {listed(task.upstream)} cannot end in a way "
                    f"that meets its trigger rule {task.trigger_rule!r}"
                )
                hint = (
                    "choose a trigger rule that fits the paths above it, such as one_success or none_failed"
                )
                witness = as_world(skip.witness) if skip else None
                yield finding(paths.dag, task, message, hint, at="trigger_rule", witness=witness)
