import ast
from collections.abc import Iterable, Iterator

from dagcheck.model.dag import Role
from dagcheck.model.versions import BRANCH_ACCEPTS_GROUPS, BRANCH_ACCEPTS_NONE
from dagcheck.rules import Evidence, Finding, Severity, clues, finding, rule
from dagcheck.rules.analysis.branches import Branch, Choice, branches, targets
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.failures import failures
from dagcheck.rules.analysis.optional_tasks import is_switched_off
from dagcheck.rules.analysis.paths import paths_of
from dagcheck.rules.analysis.trigger_rules import NEEDS_ONE_SUCCESS, NO_SKIP_ALLOWED
from dagcheck.rules.analysis.wording import listed, prefixed_id, task_advice

NEEDS_A_SUCCESS = NO_SKIP_ALLOWED | NEEDS_ONE_SUCCESS


@rule("branch-target", "error", needs=clues.role(Role.BRANCH), explains=("task-failure",))
def branch_target(file: Evidence) -> Iterable[Finding]:
    """A branch can choose something that is not one of its children.

    An id that no task has fails the branch, on the day that this path is taken. A task that exists but is no
    child is accepted, and every real child is then skipped, which gives a warning. Every `return` is read,
    not only the one that the dry run reaches. One in a shared module may be meant for another DAG, and is a
    warning.

    Bad:
        @task.branch
        def choose(logical_date=None):
            return "full_lod" if logical_date.day == 15 else "delta_load"

        choose() >> [EmptyOperator(task_id="full_load"), EmptyOperator(task_id="delta_load")]

    Good:
        @task.branch
        def choose(logical_date=None):
            return "full_load" if logical_date.day == 15 else "delta_load"

        choose() >> [EmptyOperator(task_id="full_load"), EmptyOperator(task_id="delta_load")]
    """
    return failures(file, "branch-target", _predicted(file))


def _predicted(file: Evidence) -> Iterator[Finding]:
    checked = [
        (branch, choice, list(_faults(file, branch, choice)))
        for branch in file.shared(branches)
        for choice in branch.choices
        if branch.dag.certain
    ]
    # A function that several branches share may hold a `return` for each.
    right = [choice for _, choice, faults in checked if not faults and not isinstance(choice.origin, str)]
    prefixed = set()  # A forgotten prefix is one mistake, however many choices lack it.
    wrong = [
        (branch, choice, each) for branch, choice, faults in checked if choice not in right for each in faults
    ]
    for branch, choice, fault in wrong:
        if (fault.dag_id, fault.task_id) not in prefixed:
            yield fault
        if any(prefixed_id(branch.dag, str(name)) for name in choice.names if not targets(branch.dag, name)):
            prefixed.add((fault.dag_id, fault.task_id))
    if not BRANCH_ACCEPTS_NONE[file.airflow]:
        for branch in file.shared(branches):
            yield from _open_end(file, branch)


def _open_end(file: Evidence, branch: Branch) -> Iterator[Finding]:
    """The finding for a branch that can reach its end without a `return`.

    A function that ends in a chain of `elif` is taken to have covered every case.
    """
    body = file.shared(Code).work_of(branch.task)
    if body and branch.choices and isinstance(body.node, ast.FunctionDef):
        last = body.node.body[-1]
        is_lone_if = isinstance(last, ast.If) and not last.orelse and len(body.results) == 1
        if is_lone_if or isinstance(last, ast.Expr):
            message = (
                f"branch {branch.task.task_id!r} can reach its end and return None, "
                f"which fails it on Airflow {file.airflow}"
            )
            hint, place = "return [] to skip every child", body.source.at(last)
            yield finding(branch.dag, branch.task, message, hint, at=place, severity=Severity.WARNING)


def _faults(file: Evidence, branch: Branch, choice: Choice) -> Iterator[Finding]:
    dag, task = branch.dag, branch.task
    subject = f"branch {task.task_id!r} can choose"
    if choice.value is None and not BRANCH_ACCEPTS_NONE[file.airflow]:
        message = f"{subject} None, which fails it on Airflow {file.airflow}"
        yield finding(dag, task, message, "return [] to skip every child", at=choice.origin)
    for name in choice.names:
        if not isinstance(name, str):
            hint = "return a task's id" + ", or use a short circuit for a yes or no" * isinstance(name, bool)
            yield finding(dag, task, f"{subject} {name!r}, which is not a task id", hint, at=choice.origin)
        elif name in dag.groups and not BRANCH_ACCEPTS_GROUPS[file.airflow]:
            message = f"{subject} the group {name!r}, which Airflow {file.airflow} does not accept"
            yield finding(dag, task, message, f"return {dag.groups[name].roots}", at=choice.origin)
        elif name not in dag.tasks and name not in dag.groups and not is_switched_off(name, choice.origin):
            message = f"{subject} {name!r}, but its DAG has no such task"
            advice = task_advice(dag, name)
            severity = (
                Severity.WARNING if not advice and _may_serve_another_dag(branch, choice) else Severity.ERROR
            )
            hint = advice or f"its children are {listed(task.downstream)}"
            yield finding(dag, task, message, hint, at=choice.origin, severity=severity)
        elif task.downstream and (harm := _harm(file, branch, choice, name)):
            message = f"{subject} {name!r}, which is not directly below it: {harm}"
            hint = f"choose among {listed(task.downstream, 'or')}, or make {name!r} a child of the branch"
            yield finding(dag, task, message, hint, at=choice.origin, severity=Severity.WARNING)


def _may_serve_another_dag(branch: Branch, choice: Choice) -> bool:
    """A function in a shared module may hold a `return` for each of the DAGs that use it."""
    is_shared = not isinstance(choice.origin, str) and choice.origin.file != branch.task.location.file
    return is_shared and any(targets(branch.dag, name) for other in branch.choices for name in other.names)


def _harm(file: Evidence, branch: Branch, choice: Choice, name: str) -> str | None:
    dag, task = branch.dag, branch.task
    chosen = targets(dag, name)
    if not chosen or not set(chosen).isdisjoint(task.downstream):
        return None
    graph = paths_of(file, dag)
    if not graph.leads_to(task.task_id, chosen[0]):
        return "the choice has no effect on it"
    followed = (other for each in choice.names for other in targets(dag, each))
    is_reached = any(graph.leads_to(other, chosen[0]) for other in followed)
    parents = dag.tasks[chosen[0]].upstream
    has_other_way = any(not graph.leads_to(task.task_id, parent) for parent in parents)
    trigger_rule = dag.tasks[chosen[0]].trigger_rule
    survives = trigger_rule not in NEEDS_A_SUCCESS or (has_other_way and trigger_rule not in NO_SKIP_ALLOWED)
    return None if is_reached or survives else "it is skipped along with the tasks in between"
