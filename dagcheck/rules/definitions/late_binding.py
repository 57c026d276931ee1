import ast
from collections import Counter
from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.rules.analysis.code import Code, Use
from dagcheck.source.body import Body
from dagcheck.source.module import COMPREHENSIONS, Source
from dagcheck.source.syntax import FunctionNode, walk


@rule("late-binding", needs=clues.syntax(ast.For, ast.While, ast.comprehension))
def late_binding(file: Evidence) -> Iterator[Finding]:
    """A function that is made into tasks in a loop reads the loop's variable.

    It reads it when the task runs, long after the loop has ended, so every task sees the last value. They all
    succeed.

    Bad:
        for country in ["de", "fr"]:
            PythonOperator(task_id=f"feed_{country}", python_callable=lambda: print(country))

    Good:
        for country in ["de", "fr"]:
            PythonOperator(
                task_id=f"feed_{country}", python_callable=lambda name: print(name), op_args=[country]
            )
    """
    by_function: dict[ast.AST, list[Use]] = {}
    for use in file.shared(Code).uses:
        if use.body.free and use.slot not in ("execute", "poke"):
            by_function.setdefault(use.body.node, []).append(use)
    for first, *others in by_function.values():
        body = first.body
        places = Counter((use.task or use.dag).location for use in (first, *others))
        repeated = {
            place.line for place, count in places.items() if count > 1 and place.file == body.source.file
        }
        if repeated and (name := _loop_variable(body, repeated)):
            message = (
                f"{first.owner} sees only the last value of the loop variable {name.id!r}, "
                "since its function reads it after the loop has ended"
            )
            hint = f"pass {name.id} to the task, or bind it with a default: {name.id}={name.id}"
            yield first.finding(message, hint, at=name)


def _loop_variable(body: Body, lines: set[int]) -> ast.Name | None:
    for name in body.free:
        targets = (each for each in body.source.bindings(name) if isinstance(each, ast.Name))
        if any(_changes_in_a_loop(body.source, target, lines) for target in targets):
            return name
    return None


def _changes_in_a_loop(source: Source, binding: ast.AST, lines: set[int]) -> bool:
    """Whether a loop that makes the tasks on these lines gives the name another value on each turn."""
    for outer in source.ancestors(binding):
        if isinstance(outer, FunctionNode):
            return False
        if isinstance(outer, (ast.For, ast.While, *COMPREHENSIONS)):
            makes_them = any(outer.lineno <= line <= (outer.end_lineno or 0) for line in lines)
            if makes_them and _varies(source, binding, outer):
                return True
    return False


def _varies(source: Source, binding: ast.AST, loop: ast.AST) -> bool:
    assignment = source.parent(binding)
    if not isinstance(assignment, ast.Assign):
        return not isinstance(assignment, ast.withitem)
    changing = {
        node.id for node in walk(loop) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    return any(isinstance(node, ast.Name) and node.id in changing for node in walk(assignment.value))
