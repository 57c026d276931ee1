import ast
from collections.abc import Iterator

from dagcheck.model.dag import CALLABLE
from dagcheck.rules import Evidence, Finding, clues, finding, rule
from dagcheck.rules.analysis.code import Code, Use, using_outer_names
from dagcheck.rules.analysis.task_functions import makes_tasks
from dagcheck.source.body import Body, argument, last_name

RUNS_BY_HAND = ("execute", "poke", "run", "DAG", "render_template_fields", "get_hook", "get_db_hook")


@rule(
    "task-inside-task",
    needs=clues.found_by(using_outer_names) | clues.word("task"),
    explains=("task-failure",),
)
def task_inside_task(file: Evidence) -> Iterator[Finding]:
    """A running task makes an operator, calls a `@task` function, or sets a dependency.

    The DAG is fixed by then, so the new task is never scheduled. The outer task succeeds.

    Bad:
        @task
        def export_all():
            for table in ["orders", "refunds"]:
                BashOperator(task_id=f"export_{table}", bash_command=f"export {table}")

        export_all()

    Good:
        @task
        def commands():
            return [f"export {table}" for table in ["orders", "refunds"]]

        BashOperator.partial(task_id="export").expand(bash_command=commands())
    """
    if file.uses("task"):
        yield from _decorated_callables(file)
    code = file.shared(Code)
    for use in file.shared(using_outer_names):
        found = _made_task(code, use) or _set_dependencies(use)
        if found and not any(each.calls_of(*RUNS_BY_HAND) for each in _around(code, use.body)):
            yield from found


def _decorated_callables(file: Evidence) -> Iterator[Finding]:
    for dag, task in file.tasks_with(CALLABLE):
        if str(task.arguments.get(CALLABLE)).startswith("TaskDecorator("):
            message = f"{CALLABLE} of task {task.task_id!r} is a @task function, whose body then never runs"
            yield finding(dag, task, message, "remove @task, or call the function instead", at=CALLABLE)


def _made_task(code: Code, use: Use) -> list[Finding]:
    """The finding for the first task that a function makes while it runs, if there is one."""
    source = use.body.source
    for call in use.body.calls:
        name = last_name(call.func) or ""
        callee = code.callee(source, call) if isinstance(call.func, ast.Name) else None
        is_operator = name.endswith(("Operator", "Sensor")) and argument(call, "task_id")
        if is_operator or (callee and makes_tasks(callee.source, callee.node)):
            what = f"makes a {name}" if is_operator else f"calls the task function {name}()"
            message = f"{use.owner} {what} while it runs, and a task made then is never executed"
            hint = "make the task in the DAG, with expand() if need be, or call a plain function"
            return [use.finding(message, hint, at=call)]
    return []


def _set_dependencies(use: Use) -> list[Finding]:
    found = []
    for node in filter(_is_a_dependency, use.body.all(ast.Expr)):
        message = f"{use.owner} sets the dependency {ast.unparse(node)} while it runs, which is too late"
        hint = "set it where the DAG is defined; a branch can choose among tasks at run time"
        found.append(use.finding(message, hint, at=node))
    return found


def _is_a_dependency(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.BinOp(ast.Name() | ast.BinOp(), ast.RShift(), ast.Name() | ast.List())):
            return True
    return False


def _around(code: Code, body: Body) -> list[Body]:
    """The function, and those that share a task with it: any of them may run the operator by hand."""
    return [each for use in code.uses if body in code.reach(use.body) for each in code.reach(use.body)]
