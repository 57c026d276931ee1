"""Settings that decide both whether a task is made and whether a function asks for it."""

import ast
from collections.abc import Sequence

from dagcheck.model.location import Location
from dagcheck.source.body import last_name, text_of
from dagcheck.source.module import Source
from dagcheck.source.syntax import statements_at, walk


def is_switched_off(task_id: str, asked_at: object) -> bool:
    """Whether the file makes the task under an `if`, on a name that also guards the line that asks for it."""
    if not isinstance(asked_at, Location):
        return False
    source = Source.of(asked_at.file)
    asking = statements_at(source.tree, asked_at.line)
    making = [each for each in source.all(ast.If) if each not in asking and _makes(each, task_id)]
    return not _tested_names(asking).isdisjoint(_tested_names(making))


def _makes(statement: ast.If, task_id: str) -> bool:
    nodes = walk(statement)
    ids = [text_of(node.value) for node in nodes if isinstance(node, ast.keyword) and node.arg == "task_id"]
    calls = [last_name(node.func) for node in nodes if isinstance(node, ast.Call)]
    return task_id.rpartition(".")[2] in (*ids, *calls)


def _tested_names(statements: Sequence[ast.stmt]) -> set[str]:
    tests = (each.test for each in statements if isinstance(each, ast.If))
    return {node.id for node in walk(*tests) if isinstance(node, ast.Name)}
