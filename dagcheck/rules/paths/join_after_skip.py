from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.model.dag import Role, Task
from dagcheck.model.regex import regex
from dagcheck.rules import Dag, Evidence, Finding, Severity, clues, finding, rule
from dagcheck.rules.analysis.paths import Paths, as_world, paths_to_explore
from dagcheck.rules.analysis.templates import is_handed_the_output
from dagcheck.rules.analysis.wording import join_advice, listed
from dagcheck.rules.analysis.xcom_pulls import pulls

if TYPE_CHECKING:
    from dagcheck.engine.explorer.skips import Skip

GATES = (Role.SENSOR, Role.SHORT_CIRCUIT)
NAME_OF_A_GATE = regex(r"(^|[._])(skip|gate|guard)($|_)|(^|\.)(check|should|is|has)($|_)")


@rule("join-after-skip", needs=clues.found_by(paths_to_explore))
def join_after_skip(file: Evidence) -> Iterator[Finding]:
    """A task that joins parallel paths is skipped when one of them has nothing to do.

    A sensor with `soft_fail`, a short circuit, an `AirflowSkipException` or a mapping over `[]` on one path
    then throws away the work of the others, and the run still succeeds. A gate directly above the join is
    meant to stop it: a sensor, a short circuit, or a task with a name such as `check_day` or `skip_holidays`.
    A latest-only task on one path does the same to past runs, which is a note unless the DAG catches up.

    Bad:
        report = EmptyOperator(task_id="report")
        for shop in ["north", "south"]:
            ready = PythonSensor(task_id=f"wait_{shop}", python_callable=lambda: True, soft_fail=True)
            ready >> BashOperator(task_id=f"load_{shop}", bash_command="load") >> report

    Good:
        report = EmptyOperator(task_id="report", trigger_rule="none_failed_min_one_success")
        for shop in ["north", "south"]:
            ready = PythonSensor(task_id=f"wait_{shop}", python_callable=lambda: True, soft_fail=True)
            ready >> BashOperator(task_id=f"load_{shop}", bash_command="load") >> report

    False alarms: a task that is of no use without every path. Say so with `trigger_rule="all_success"`.
    """
    for paths in file.shared(paths_to_explore):
        for join, skip in paths.join_skips():
            if "trigger_rule" in join.arguments:
                continue
            if _is_one_of_several(paths, join, skip) and not _needs_the_result(file, paths, join, skip):
                yield _report(paths.dag, join, skip)
            elif _loses_past_runs(paths, join, skip):
                yield _report_past_runs(paths.dag, join, skip)


def _loses_past_runs(paths: Paths, join: Task, skip: Skip) -> bool:
    """Whether a latest-only task on one path skips work that follows another, which every run does."""
    tasks = paths.dag.tasks
    if tasks[skip.origin].role is not Role.LATEST_ONLY or skip.origin in join.upstream:
        return False
    does_work = any(tasks[name].role is Role.PLAIN for name in (join.task_id, *paths.below(join.task_id)))
    return does_work and _has_work_beside(paths, skip)


def _report_past_runs(dag: Dag, join: Task, skip: Skip) -> Finding:
    message = (
        f"task {join.task_id!r} is skipped in every run but the latest, because of {skip.origin!r}, "
        f"although {listed(skip.beside)} ran"
    )
    severity = Severity.WARNING if dag.schedule.catchup else Severity.NOTE
    return finding(dag, join, message, join_advice(dag), severity=severity, witness=as_world(skip.witness))


def _report(dag: Dag, join: Task, skip: Skip) -> Finding:
    origin = dag.tasks[skip.origin]
    stops = origin.role is Role.SHORT_CIRCUIT
    skips = "has nothing to map over" if origin.expansion else "skips itself"
    cause = f"{skip.origin!r} {'short-circuits' if stops else skips}"
    message = f"task {join.task_id!r} is skipped whenever {cause}, although {listed(skip.beside)} ran"
    hint = join_advice(dag)
    if stops and skip.directly:
        hint += f", and ignore_downstream_trigger_rules=False on {skip.origin!r}"
    return finding(dag, join, message, hint, witness=as_world(skip.witness))


def _needs_the_result(file: Evidence, paths: Paths, join: Task, skip: Skip) -> bool:
    """Whether it pulls what a short circuit held back. After a mere skip it may allow for a None."""
    pulled = {name for pull in file.shared(pulls) if pull.task is join for name in pull.sources or ()}
    return paths.dag.tasks[skip.origin].role is Role.SHORT_CIRCUIT and not pulled.isdisjoint(skip.through)


def _is_one_of_several(paths: Paths, join: Task, skip: Skip) -> bool:
    role = paths.dag.tasks[skip.origin].role
    is_its_gate = (role in GATES or NAME_OF_A_GATE.search(skip.origin)) and skip.origin in join.upstream
    skips_itself = skip.origin in paths.self_skipping and not skip.directly
    if not (role is Role.SHORT_CIRCUIT or skips_itself) or is_its_gate or skip.origin == join.task_id:
        return False
    # A task that is handed the skipped one's result cannot do without it.
    needs_the_output = any(is_handed_the_output(join, parent) for parent in skip.through)
    return not needs_the_output and _has_work_beside(paths, skip)


def _has_work_beside(paths: Paths, skip: Skip) -> bool:
    """Whether another parent of the join does work, on a path that does not lead to the skip."""
    working = (parent for parent in skip.beside if paths.dag.tasks[parent].role is Role.PLAIN)
    return any(not paths.leads_to(parent, skip.origin) for parent in working)
