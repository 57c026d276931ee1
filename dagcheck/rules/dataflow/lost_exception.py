import ast
from collections.abc import Iterator, Set

from dagcheck.rules import Evidence, Finding, clues, finding, rule
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.idioms import only_reports
from dagcheck.rules.analysis.traits import names_an_exception
from dagcheck.source.body import BUILTINS, Body, last_name, raised_name
from dagcheck.source.syntax import walk

SIGNALS = frozenset({"AirflowSkipException", "AirflowFailException"})
CATCH_ALL = frozenset({"Exception", "BaseException", "AirflowException"})
CHECK = "raise_for_status"


@rule("lost-exception", needs=clues.found_by(names_an_exception) | clues.word(CHECK))
def lost_exception(file: Evidence) -> Iterator[Finding]:
    """An exception that should skip or fail a task never leaves the task's function.

    It is made but not raised, or the function's own `except Exception` swallows it. The task succeeds. For
    Airflow's own exceptions any such handler counts. For another `raise`, or `raise_for_status()`, it must be
    one that only logs, at the end of the task.

    Bad:
        @task
        def load(logical_date=None):
            if logical_date.day == 15:
                AirflowSkipException("no file on the 15th")

        load()

    Good:
        @task
        def load(logical_date=None):
            if logical_date.day == 15:
                raise AirflowSkipException("no file on the 15th")

        load()
    """
    code = file.shared(Code)
    work = {body for use in code.uses if use.is_work for body in code.reach(use.body)}
    for use in (each for each in code.running if each.body in work):  # No callback fails its task.
        for node in (*use.body.all(ast.Expr), *use.body.all(ast.Return), *use.body.raises):
            if fault := _unraised(node, use.is_work) or _swallowed(code, use.body, node):
                message = f"{use.owner} succeeds all the same, since {fault[0]}"
                yield use.finding(message, fault[1], at=node)
    for dag, task, body in code.callables:
        if not task.role.steers and (handler := _last_handler(body)):
            message = f"task {task.task_id!r} succeeds when its own check fails, since this except only logs"
            yield finding(dag, task, message, "end it with `raise`", at=body.source.at(handler))


def _last_handler(body: Body) -> ast.ExceptHandler | None:
    """Find the handler that ends a function by logging a failure that the function has raised itself."""
    match body.node:
        case ast.FunctionDef(body=[*_, ast.Try(block, handlers, _, last)]):
            pass
        case _:
            return None
    inner = set(walk(*(each for each in walk(*block) if isinstance(each, ast.Try | ast.FunctionDef))))
    checks = {*(each for each in body.raises if raised_name(each) not in SIGNALS), *body.calls_of(CHECK)}
    is_raised = not (checks - inner).isdisjoint(walk(*block))
    statements = [each for handler in handlers for each in handler.body]
    if is_raised and all(map(only_reports, statements)) and ast.Raise not in map(type, walk(*last)):
        return next((each for each in handlers if not CATCH_ALL.isdisjoint(_caught_by(each))), None)
    return None


def _caught_by(handler: ast.ExceptHandler) -> Set[str | None]:
    return set(map(last_name, walk(handler.type))) if handler.type else CATCH_ALL


def _unraised(node: ast.AST, is_work: bool) -> tuple[str, str] | None:
    """The problem and the hint for an exception that is made but not raised.

    A helper may well return an exception for its caller to raise.
    """
    if isinstance(node, ast.Expr) or (isinstance(node, ast.Return) and is_work):
        name = last_name(getattr(node.value, "func", node.value or node)) or ""
        is_built_in = name in BUILTINS and name.endswith(("Exception", "Error")) and type(node) is ast.Expr
        if is_built_in or (name.startswith("Airflow") and name.endswith("Exception")):
            return f"its {name} is never raised", f"write raise {name}(...)"
    return None


def _swallowed(code: Code, body: Body, node: ast.AST) -> tuple[str, str] | None:
    name = raised_name(node) if isinstance(node, ast.Raise) else None
    if name not in SIGNALS:
        return None
    attempts = [each for each in body.all(ast.Try) if node in walk(*each.body)]
    for attempt in attempts:
        for handler in attempt.handlers:
            caught = _caught_by(handler)
            if name in caught:
                break
            if not CATCH_ALL.isdisjoint(caught) and not _may_hand_on(code, body, handler):
                hint = f"add `except {name}: raise` above it, or raise outside the try"
                return f"the except on line {handler.lineno} swallows its {name}", hint
    return None


def _may_hand_on(code: Code, body: Body, handler: ast.ExceptHandler) -> bool:
    """Whether it exits, or a `raise` follows: in the handler, in what that calls, or further down."""
    calls = [node for node in walk(handler) if isinstance(node, ast.Call)]
    helpers = filter(None, (code.callee(body.source, call) for call in calls))
    return (
        any(each.lineno >= handler.lineno for each in body.raises)
        or any(last_name(call.func) == "exit" for call in calls)
        or any(each.raises for helper in helpers for each in code.reach(helper))
    )
