import ast
from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, Severity, clues, rule
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.defects import Defect, crash, has_unbound_names, report, search
from dagcheck.rules.analysis.idioms import only_reports
from dagcheck.source.body import Body, last_name
from dagcheck.source.flakes import unbound_names
from dagcheck.source.module import Source, bound_name
from dagcheck.source.syntax import walk

# What stands in one of these is not always evaluated.
CONDITIONAL = (ast.IfExp, ast.BoolOp, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@rule(
    "unassigned-name",
    "error",
    needs=clues.found_by(has_unbound_names) | clues.syntax(ast.If, ast.Try),
    explains=("task-failure",),
    same_line=True,
)
def unassigned_name(file: Evidence) -> Iterator[Finding]:
    """A task's code reads a variable that is not assigned on every path to it.

    The task fails with an `UnboundLocalError`. Reported is a variable that is read above its first
    assignment, or after the `except` that names it. One that is set only under one `if`, or only in a `try`
    whose handler just logs, and then read on every path, is a warning. A chain of `elif` is taken to cover
    every case.

    Bad:
        @task
        def export(logical_date=None):
            if logical_date.day < 28:
                mode = "delta"
            print(mode)

        export()

    Good:
        @task
        def export(logical_date=None):
            mode = "delta" if logical_date.day < 28 else "full"
            print(mode)

        export()

    False alarms: a condition that always holds.
    """
    yield from _on_one_path(file)
    yield from report(file, search(file, _on_no_path))


def _on_no_path(source: Source) -> Iterator[Defect]:
    for name in source.search(unbound_names):
        bindings = source.bindings(name)
        if bindings and not source.uses("locals") and not _share_a_loop(source, name, bindings):
            problem = f"reads the variable {name.id!r} where it has no value, and so is undefined"
            hint = "assign it first; an assignment anywhere in a function hides a global of the same name"
            yield crash(name, NameError, problem, hint)


def _share_a_loop(source: Source, read: ast.Name, bindings: list[ast.AST]) -> bool:
    """Whether an earlier turn of a loop may have assigned the variable, which pyflakes does not consider."""
    value, outers = source.resolved(read), list(source.ancestors(read))
    if value in outers and not any(isinstance(each, CONDITIONAL) for each in outers):
        return False  # Its only assignment needs it.
    loops = {outer for outer in outers if isinstance(outer, ast.For | ast.While)}
    others = (each for each in bindings if each is not read and not isinstance(each, ast.ExceptHandler))
    return any(not loops.isdisjoint(source.ancestors(each)) for each in others)


def _on_one_path(file: Evidence) -> Iterator[Finding]:
    """The reads of a variable that only one path assigns.

    pyflakes does not follow paths: to it, one assignment above a read is enough.
    """
    for use in file.shared(Code).running:
        body = use.body
        block = body.node.body if isinstance(body.node, ast.FunctionDef) else []
        for position, statement in enumerate(block):
            for name in sorted(_assigned_on_one_path(body, statement)):
                read = _certain_read(name, block[position + 1 :])
                if read and not _is_checked_before(statement, block[:position]):
                    kind = "try" if isinstance(statement, ast.Try) else "if"
                    message = (
                        f"{use.owner} reads {name!r}, which is assigned on only one path "
                        f"of the `{kind}` on line {statement.lineno}, and undefined on the other"
                    )
                    hint = "give it a value on the other path too, or raise there"
                    yield use.finding(message, hint, at=read, severity=Severity.WARNING)


def _is_checked_before(statement: ast.stmt, earlier: list[ast.stmt]) -> bool:
    """Whether an earlier way out, on the same variables, may have left just the one path."""
    if not isinstance(statement, ast.If):
        return False
    tested = {node.id for node in walk(statement.test) if isinstance(node, ast.Name)}
    checks = [each.test for each in earlier if isinstance(each, ast.If | ast.Assert) and _may_leave(each)]
    return not tested.isdisjoint(map(last_name, walk(*checks)))


def _may_leave(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Return | ast.Raise | ast.Assert) for node in walk(statement))


def _assigned_on_one_path(body: Body, statement: ast.stmt) -> set[str]:
    match statement:
        case ast.If(_, path, other) if all(map(only_reports, other)):
            pass
        case ast.Try(path, handlers) if any(all(map(only_reports, each.body)) for each in handlers):
            pass
        case _:
            return set()
    targets = [target for node in path if isinstance(node, ast.Assign) for target in walk(*node.targets)]
    if not targets:
        return set()
    inside = set(walk(*path))
    elsewhere = {bound_name(node) for node in walk(body.node) if node not in inside}
    return set(filter(None, map(bound_name, targets))) - elsewhere - {name.id for name in body.globals}


def _certain_read(name: str, statements: list[ast.stmt]) -> ast.Name | None:
    """The first read of a name that every path through these statements reaches."""
    for statement in statements:
        nodes = walk(statement)
        if not hasattr(statement, "body"):
            spared = set(walk(*(node for node in nodes if isinstance(node, CONDITIONAL))))
            for node in nodes:
                if isinstance(node, ast.Name) and node.id == name and node not in spared:
                    return node
        if _may_leave(statement):
            break
    return None
