import ast
import math
from collections.abc import Iterator

from dagcheck.model.dag import Role
from dagcheck.rules import Dag, Evidence, Finding, Task, clues, finding, rule
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.roles import DECIDERS
from dagcheck.rules.analysis.traits import loose_tasks
from dagcheck.rules.analysis.wording import listed
from dagcheck.source.body import arguments_of, last_name, results_of, text_of
from dagcheck.source.module import Source

MORE_SPECIFIC = (
    *("lost-dependency", "branch-without-children", "trigger-rule-without-upstream"),
    *("xcom-source", "branch-target"),
)
WIRED_FOR_EACH_LOOSE = 4  # With fewer, several tasks that stand alone are likely meant to.


@rule("unwired-task", needs=clues.found_by(loose_tasks), explained_by=MORE_SPECIFIC)
def unwired_task(file: Evidence) -> Iterator[Finding]:
    """A task is left out of the dependencies that tie the rest of its DAG together.

    It starts at once, and nothing waits for it. Reported are a sensor that guards nothing, a loop of which
    only the last task is wired, and a task whose variable is never used while nearly all the others
    are wired. That task may come from a function of the team's own.

    Bad:
        start = EmptyOperator(task_id="start")
        for table in ["orders", "refunds"]:
            export = BashOperator(task_id=f"export_{table}", bash_command="export")
        start >> export

    Good:
        start = EmptyOperator(task_id="start")
        for table in ["orders", "refunds"]:
            export = BashOperator(task_id=f"export_{table}", bash_command="export")
            start >> export

    False alarms: a task that is meant to run on its own. Assign it to `_`, or to no variable.
    """
    for dag in file.dags:
        loose = [task for task in dag.tasks.values() if not task.upstream and not task.downstream]
        is_steering_loose = any(task.role in DECIDERS for task in loose)
        if loose and not is_steering_loose and len(dag.tasks) > 1:
            left = _left_by_a_loop(file, dag, loose) if dag.certain else []
            yield from left or _forgotten(file, dag, loose)


def _left_by_a_loop(file: Evidence, dag: Dag, loose: list[Task]) -> list[Finding]:
    found = []
    for location in dict.fromkeys(task.location for task in loose):
        *earlier, last = (task for task in dag.tasks.values() if task.location == location)
        if not earlier or last in loose or not all(task in loose for task in earlier):
            continue
        source = file.source(location.file)
        if (target := _variable(source, last)) and (use := _use_after_the_loop(source, target)):
            message = (
                f"only the loop's last task, {last.task_id!r}, gets this dependency: "
                f"{target.id!r} no longer holds {listed(task.task_id for task in earlier)}"
            )
            hint = "set the dependency inside the loop, or collect the tasks in a list"
            found.append(finding(dag, earlier[0], message, hint, at=source.at(use)))
    return found


def _use_after_the_loop(source: Source, target: ast.Name) -> ast.Name | None:
    loop = next((node for node in source.ancestors(target) if isinstance(node, ast.For)), None)
    reads = (name for name in _reads(source, target) if loop and name.lineno > (loop.end_lineno or 0))
    return min(reads, key=lambda name: name.lineno, default=None)


def _forgotten(file: Evidence, dag: Dag, loose: list[Task]) -> Iterator[Finding]:
    """Find the tasks whose variable is never used. No unknown can be the reason for that."""
    wired = len(dag.tasks) - len(loose)
    are_few = wired >= 2 if len(loose) == 1 else wired >= WIRED_FOR_EACH_LOOSE * len(loose)
    suspects = loose if are_few else [task for task in loose if task.role is Role.SENSOR]
    if are_few or len(suspects) == 1:
        for task in suspects:
            yield from _never_used(file, dag, task)


def _never_used(file: Evidence, dag: Dag, task: Task) -> Iterator[Finding]:
    source = file.source(task.location.file)
    target, place = _variable(source, task), task.location
    if factory := _factory_of(source, task):
        source = file.source(dag.location.file)
        target = _unused_result(source, factory, task)
        place = source.at(target) if target else place
    if target and target.id != "_" and not _reads(source, target) and not _stands_alone(file, task):
        is_a_sensor = task.role is Role.SENSOR
        harm = (
            "nothing waits for this sensor" if is_a_sensor else "it starts at once, and nothing waits for it"
        )
        message = f"task {task.task_id!r} has no upstream or downstream task: {harm}"
        hint = f"{target.id!r} is never used; add it to the dependencies"
        yield finding(dag, task, message, hint, at=place)


def _factory_of(source: Source, task: Task) -> str | None:
    """The name of the team's function that makes the task and returns it."""
    for call in source.calls_at(task.location.line)[:1]:
        function = source.function_around(call)
        if isinstance(function, ast.FunctionDef) and call in map(source.resolved, results_of(function)):
            return function.name
    return None


def _unused_result(source: Source, factory: str, task: Task) -> ast.Name | None:
    """The variable that holds the task, if it is the only result of that function that nothing reads."""
    unused = []
    for call in source.all(ast.Call):
        match source.parent(call) if last_name(call.func) == factory else None:
            case ast.Assign([ast.Name() as target]) if not _reads(source, target):
                words = [target.id, *filter(None, map(text_of, arguments_of(call)))]
                unused += [target] if any(word in task.task_id for word in words) else []
    return unused[0] if len(unused) == 1 else None


def _stands_alone(file: Evidence, task: Task) -> bool:
    """Whether a task is likely meant to have no dependencies.

    A function that asks about the test mode is there to be run by hand, with `airflow tasks test`.
    """
    body = file.shared(Code).work_of(task)
    is_run_by_hand = body and any(
        "test_mode" in (last_name(n) or text_of(n) or "").lower() for n in body.nodes
    )
    return bool(task.group or task.is_teardown or task.outlets or is_run_by_hand)


def _variable(source: Source, task: Task) -> ast.Name | None:
    for call in source.calls_at(task.location.line)[:1]:
        match source.parent(call):
            case ast.Assign([ast.Name() as target]):
                return target
    return None


def _reads(source: Source, target: ast.Name) -> list[ast.Name]:
    """The reads of the value that this assignment gives a variable, as far as the order of lines tells."""
    assignment = source.parent(target)
    block = getattr(source.parent(assignment), "body", []) if assignment else []
    stores = (each for each in source.bindings(target) if source.parent(each) in block)
    end = min((line for each in stores if (line := source.at(each).line) > target.lineno), default=math.inf)
    names = (name for name in source.named(target.id) if isinstance(name.ctx, ast.Load))
    reads = [name for name in names if target in source.bindings(name)]
    return [name for name in reads if name.lineno <= end or _is_in_a_function(source, name, target)]


def _is_in_a_function(source: Source, read: ast.Name, target: ast.Name) -> bool:
    return source.scope_of(read) is not source.scope_of(target)
