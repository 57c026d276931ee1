from collections.abc import Iterator

from dagcheck.model.dag import Role
from dagcheck.model.run import State
from dagcheck.rules import Evidence, Finding, Task, finding, rule, versions
from dagcheck.rules.analysis.paths import Paths, as_world, certain_paths


@rule("runs-on-skipped-path")
def runs_on_skipped_path(file: Evidence) -> Iterator[Finding]:
    """The join of an inner branch runs even when an outer branch skips the whole section.

    `none_failed` is met when every parent is skipped, so the rest of the section runs on a path that was not
    chosen.

    Bad:
        outer = BranchPythonOperator(
            task_id="outer", python_callable=lambda ds: "inner" if ds > "2025" else "idle"
        )
        inner = BranchPythonOperator(
            task_id="inner", python_callable=lambda ds: "full" if ds > "2026" else "delta"
        )
        publish = BashOperator(task_id="publish", bash_command="publish", trigger_rule="none_failed")
        outer >> [inner, EmptyOperator(task_id="idle")]
        inner >> [EmptyOperator(task_id="full"), EmptyOperator(task_id="delta")] >> publish

    Good:
        outer = BranchPythonOperator(
            task_id="outer", python_callable=lambda ds: "inner" if ds > "2025" else "idle"
        )
        inner = BranchPythonOperator(
            task_id="inner", python_callable=lambda ds: "full" if ds > "2026" else "delta"
        )
        publish = BashOperator(
            task_id="publish", bash_command="publish", trigger_rule="none_failed_min_one_success"
        )
        outer >> [inner, EmptyOperator(task_id="idle")]
        inner >> [EmptyOperator(task_id="full"), EmptyOperator(task_id="delta")] >> publish

    False alarms: a task that is meant to end every run, but hangs below only one path.
    """
    for paths in certain_paths(file):
        tasks = paths.dag.tasks.values()
        branches = [task.task_id for task in tasks if task.role is Role.BRANCH]
        for join in (
            task
            for task in tasks
            if branches[1:] and task.trigger_rule == "none_failed" and task.upstream[1:]
        ):
            yield from _on_a_skipped_path(file, paths, join, branches) if _does_work(paths, join) else ()


def _does_work(paths: Paths, join: Task) -> bool:
    """Whether it, or a task that waits for it alone, is more than a marker."""
    tasks = paths.dag.tasks
    own = (join, *(tasks[child] for child in join.downstream if tasks[child].upstream == [join.task_id]))
    return any(task.role is not Role.EMPTY for task in own)


def _on_a_skipped_path(file: Evidence, paths: Paths, join: Task, branches: list[str]) -> Iterator[Finding]:
    for inner in (name for name in branches if all(paths.leads_to(name, parent) for parent in join.upstream)):
        skip = paths.exploration.skip(inner)
        states = dict.fromkeys((inner, *join.upstream), State.SKIPPED) | {join.task_id: State.SUCCESS}
        if skip and skip.origin in branches and (witness := paths.exploration.witness(states)) is not None:
            message = (
                f"task {join.task_id!r} runs even when branch {skip.origin!r} skips its whole path, "
                "since the trigger rule 'none_failed' needs no parent to succeed"
            )
            hint = f'set trigger_rule="{versions.JOIN_RULE[file.airflow]}"'
            yield finding(paths.dag, join, message, hint, at="trigger_rule", witness=as_world(witness))
            return
