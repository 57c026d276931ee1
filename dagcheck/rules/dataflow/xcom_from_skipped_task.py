import ast
from collections.abc import Iterator, Sequence

from dagcheck.model.run import State
from dagcheck.rules import Evidence, Finding, finding, rule
from dagcheck.rules.analysis.branches import branches
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.idioms import raised_by_none
from dagcheck.rules.analysis.paths import Paths, as_world, paths_of
from dagcheck.rules.analysis.templates import Template
from dagcheck.rules.analysis.xcom_pulls import A_PULL, Pull, parameters_holding, pulls
from dagcheck.rules.analysis.xcom_pushes import pushed_keys
from dagcheck.source.body import Body, argument, text_of


@rule("xcom-from-skipped-task", needs=A_PULL, explains=("task-failure",), explained_by=("race",))
def xcom_from_skipped_task(file: Evidence) -> Iterator[Finding]:
    """A task that runs after either path of a branch counts on an XCom from just one of them.

    When that path is skipped the pull gives None. Reported is a value that is never tested, if it is used in
    a way that fails on None, or is put into text while the other path's result is not read.

    Bad:
        def report(ti):
            print(ti.xcom_pull("b") + 1)

        pick = BranchPythonOperator(task_id="pick", python_callable=lambda ds: "a" if ds > "2025" else "b")
        loads = [PythonOperator(task_id=name, python_callable=lambda: 10) for name in ["a", "b"]]
        join = PythonOperator(task_id="report", python_callable=report, trigger_rule="none_failed")
        pick >> loads >> join

    Good:
        def report(ti):
            print((ti.xcom_pull("b") or ti.xcom_pull("a")) + 1)

        pick = BranchPythonOperator(task_id="pick", python_callable=lambda ds: "a" if ds > "2025" else "b")
        loads = [PythonOperator(task_id=name, python_callable=lambda: 10) for name in ["a", "b"]]
        join = PythonOperator(task_id="report", python_callable=report, trigger_rule="none_failed")
        pick >> loads >> join
    """
    for pull in file.shared(pulls):
        dag, task, graph = pull.dag, pull.task, paths_of(file, pull.dag)
        if not (source := _skippable_source(file, graph, pull)):
            continue
        fails, is_text = _effect_of_none(file, pull)
        states = {source: State.SKIPPED, task.task_id: State.SUCCESS}
        witness = graph.exploration.witness(states) if fails or is_text else None
        if witness is not None and (fails or _ignores_the_other_path(file, graph, pull, source)):
            message = (
                f"task {task.task_id!r} also runs when {source!r} is skipped, "
                f"and then {'fails on' if fails else 'uses'} the None that it pulls from that task"
            )
            hint = "pull from every path, and take the value that is not None"
            yield finding(dag, task, message, hint, at=pull.location, witness=as_world(witness))


def _skippable_source(file: Evidence, graph: Paths, pull: Pull) -> str | None:
    """The one task that is pulled from, if all that the branches above it can choose is known."""
    if not (pull.dag.certain and pull.sources and len(pull.sources) == 1 and graph.has_skips):
        return None
    source = pull.dag.tasks.get(pull.sources[0])
    if source is None or source.expansion or not graph.leads_to(source.task_id, pull.task.task_id):
        return None
    above = graph.above(pull.task.task_id)
    choosers = (each for each in file.shared(branches) if each.dag is pull.dag and each.task.task_id in above)
    return source.task_id if all(branch.is_sound for branch in choosers) else None


def _effect_of_none(file: Evidence, pull: Pull) -> tuple[bool, bool]:
    """Whether a None would fail the task, and whether it would end up in text."""
    if pull.call and argument(pull.call, "default"):
        return False, False
    if isinstance(pull.origin, Template) and not pull.task.functions:
        return False, not pull.origin.allows_for_absence
    body = file.shared(Code).work_of(pull.task)
    if body is None:
        return False, False
    uses = {use: body.source.parent(use) for use in _uses(pull, body) if body.always_reaches(use)}
    fails = any(raised_by_none(parent, use) for use, parent in uses.items())
    return fails, any(isinstance(parent, ast.FormattedValue) for parent in uses.values())


def _uses(pull: Pull, body: Body) -> Sequence[ast.expr]:
    """The uses of the pulled value itself. A pull from a list of ids gives a list, whatever is skipped."""
    if pull.is_output:
        return [read for name in parameters_holding(pull, body) for read in body.reads_of(name)]
    if pull.call and pull.call in body.calls and text_of(argument(pull.call, "task_ids", 0)):
        return body.uses_of(pull.call)
    return []


def _ignores_the_other_path(file: Evidence, graph: Paths, pull: Pull, source: str) -> bool:
    """Whether a task of the same kind runs in place of the source, and pushes a value that is not read."""
    tasks = pull.dag.tasks
    if any(each.task is pull.task and each.sources != pull.sources for each in file.shared(pulls)):
        return False
    return any(
        tasks[rival].operator == tasks[source].operator
        and pull.key in (pushed_keys(file, tasks[rival]) or ())
        and not graph.can_both_succeed(source, rival)
        for rival in graph.above(pull.task.task_id)
    )
