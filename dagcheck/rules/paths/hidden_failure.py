from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.model.dag import Role
from dagcheck.model.regex import regex
from dagcheck.rules import Dag, Evidence, Finding, Severity, Task, clues, finding, rule, versions
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.paths import Paths, as_world, certain_paths
from dagcheck.rules.analysis.trigger_rules import NEEDS_A_FAILURE, RUNS_AFTER_A_FAILURE

if TYPE_CHECKING:
    from dagcheck.engine.explorer.options import Witness

FAILING_COMMAND = regex(r"\bexit\s+[1-9]|\bfalse\s*$")
NAME_OF_A_CLEAN_UP = regex(
    r"clean|stop|delete|drop|remove|terminate|tear|shut|notif|finish|(\b|_)(end|done)(\b|_)"
)
STATE_LOOKUPS = (
    *("get_task_instances", "get_task_instance"),
    *("get_task_states", "get_ti_count", "current_state"),
)


@rule(
    "hidden-failure",
    needs=clues.trigger_rule(*RUNS_AFTER_A_FAILURE) | clues.argument("fail_fast", "fail_stop"),
)
def hidden_failure(file: Evidence) -> Iterator[Finding]:
    """A task can fail while its run still ends as a success.

    Only the last tasks decide a run's state. If all of those run in spite of a failure, nobody is alerted and
    the DAGs that wait for this one go ahead.

    Bad:
        job = BashOperator(task_id="job", bash_command="spark-submit job.py")
        job >> BashOperator(task_id="stop_cluster", bash_command="stop", trigger_rule="all_done")

    Good:
        job = BashOperator(task_id="job", bash_command="spark-submit job.py")
        job >> BashOperator(task_id="stop_cluster", bash_command="stop").as_teardown()

    False alarms: a step whose failure is meant not to matter. It is a note if that step sends an alert of
    its own, and what follows it is more work rather than a clean-up. A DAG with `fail_fast` gets a note too:
    its last tasks are skipped after a failure, and so count as no failure.
    """
    for paths in certain_paths(file):
        suspects = [task for task in paths.unusual if task.trigger_rule in RUNS_AFTER_A_FAILURE]
        hidden = _hidden(file, paths) if suspects else {}
        for culprit in sorted(suspects, key=lambda task: bool(task.downstream)):
            above = [name for name in hidden if paths.leads_to(name, culprit.task_id)]
            if above and not _is_a_fallback(paths, culprit):
                yield _report(paths.dag, paths.dag.tasks[above[-1]], culprit, hidden[above[-1]])
                break
        if paths.dag.fail_fast:
            yield from _stopped_by_fail_fast(paths)


def _hidden(file: Evidence, paths: Paths) -> dict[str, Witness]:
    """The tasks whose failure leaves the run green, and that no watcher looks after."""
    found = paths.exploration.hidden_failures()
    watchers = [task.task_id for task in paths.unusual if found and _fails_the_run(file, paths, task)]
    return {
        name: witness
        for name, witness in found.items()
        if not paths.dag.tasks[name].role.steers and not any(paths.leads_to(name, each) for each in watchers)
    }


def _report(dag: Dag, failing: Task, culprit: Task, witness: Witness) -> Finding:
    message = (
        f"the run still succeeds when {failing.task_id!r} fails, since {culprit.task_id!r} "
        f"has the trigger rule {culprit.trigger_rule!r} and only the last tasks count"
    )
    hint = f"add a last task below {failing.task_id!r} that has the default trigger rule"
    is_a_clean_up = culprit.trigger_rule == "all_done" and NAME_OF_A_CLEAN_UP.search(culprit.task_id)
    if is_a_clean_up and versions.HAS_TEARDOWNS[dag.airflow]:
        hint = f"make {culprit.task_id!r} a teardown with .as_teardown(), or {hint}"
    severity = Severity.NOTE if _goes_on_by_design(failing, culprit) else Severity.WARNING
    return finding(
        dag, culprit, message, hint, at="trigger_rule", severity=severity, witness=as_world(witness)
    )


def _stopped_by_fail_fast(paths: Paths) -> Iterator[Finding]:
    """The note for a DAG that stops at its first failure and still succeeds, as every such DAG does."""
    dag = paths.dag
    leaves = {task.task_id for task in dag.tasks.values() if not task.downstream and not task.is_teardown}
    for task in dag.tasks.values():
        if task.role is Role.PLAIN and leaves and leaves <= paths.below(task.task_id):
            flag = "fail_fast" if "fail_fast" in dag.arguments else "fail_stop"
            message = f"the run still succeeds when {task.task_id!r} fails, since {flag} skips the last tasks"
            hint = "alert with the tasks' on_failure_callback, not the DAG's"
            yield finding(dag, None, message, hint, at=flag, severity=Severity.NOTE)
            return


def _goes_on_by_design(failing: Task, follower: Task) -> bool:
    given = failing.arguments
    alerts = given.get("on_failure_callback") or (given.get("email") and given.get("email_on_failure", True))
    is_more_work = follower.role is Role.PLAIN and not NAME_OF_A_CLEAN_UP.search(follower.task_id)
    return bool(alerts) and follower.trigger_rule == "all_done" and is_more_work


def _fails_the_run(file: Evidence, paths: Paths, task: Task) -> bool:
    """Whether the task, or one below it, is there to fail when something above it has."""
    code = file.shared(Code)
    for each in (task, *(paths.dag.tasks[name] for name in paths.below(task.task_id))):
        bodies = code.all_of(each)
        raises = any(body.raises or body.all(ast.Assert) or body.calls_of("exit") for body in bodies)
        inspects = any(body.calls_of(*STATE_LOOKUPS, "xcom_pull") for body in bodies)
        if raises and (inspects or task.trigger_rule != "all_done"):
            return True
        if FAILING_COMMAND.search(str(each.arguments.get("bash_command", ""))):
            return True
    return False


def _is_a_fallback(paths: Paths, task: Task) -> bool:
    """Whether the run goes on from it, in place of the task that failed."""
    rejoins = (paths.dag.tasks[name] for name in paths.below(task.task_id))
    return task.trigger_rule in NEEDS_A_FAILURE and any(len(each.upstream) > 1 for each in rejoins)
