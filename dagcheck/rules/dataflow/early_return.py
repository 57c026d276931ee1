import ast
from collections.abc import Iterator
from itertools import pairwise

from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.rules.analysis.defects import Defect, report, search
from dagcheck.rules.analysis.idioms import added_to
from dagcheck.source.body import last_name
from dagcheck.source.module import Source
from dagcheck.source.syntax import walk

MUST_HAPPEN = ("xcom_push", "commit")


@rule("early-return", needs=clues.syntax(ast.For) | clues.word(*MUST_HAPPEN))
def early_return(file: Evidence) -> Iterator[Finding]:
    """A `return` comes before the work is done.

    One that is indented into a loop ends it on the first turn, with one item collected. One above an
    `xcom_push` or a `commit` keeps that from ever running. The task succeeds.

    Bad:
        @task
        def paths():
            found = []
            for shop in ["north", "south"]:
                found.append(f"{shop}.csv")
                return found

        paths()

    Good:
        @task
        def paths():
            found = []
            for shop in ["north", "south"]:
                found.append(f"{shop}.csv")
            return found

        paths()
    """
    return report(file, search(file, _in_loops, _above_work))


def _in_loops(source: Source) -> Iterator[Defect]:
    for loop in source.all(ast.For):
        last = loop.body[-1]
        if isinstance(last, ast.Return) and last.value:
            inside = walk(*loop.body)
            returns_them = not _collections(inside).isdisjoint(map(last_name, walk(last.value)))
            if returns_them and ast.Continue not in map(type, inside):
                yield Defect(last, "returns on the first turn of its loop", "move the return out of the loop")


def _collections(loop: list[ast.AST]) -> set[str]:
    """The variables that a loop adds to, and does not start afresh on each turn."""
    grown = [node.target if isinstance(node, ast.AugAssign) else added_to(node) for node in loop]
    assigned = {last_name(each) for node in loop if isinstance(node, ast.Assign) for each in node.targets}
    return {each.id for each in grown if isinstance(each, ast.Name) and each.id not in assigned}


def _above_work(source: Source) -> Iterator[Defect]:
    for statement in source.all(ast.Return) if source.uses(*MUST_HAPPEN) else ():
        for first, second in pairwise(getattr(source.parent(statement), "body", ())):
            match second:
                case ast.Expr(ast.Call(ast.Attribute(_, name))) if first is statement and name in MUST_HAPPEN:
                    yield Defect(second, f"returns before this {name}(), which never runs", "move it up")
