"""Decorated functions that nothing uses."""

import ast

from dagcheck.rules.analysis.code import decorators_of
from dagcheck.rules.evidence import Evidence
from dagcheck.source.module import Source

MAKES_TASKS = frozenset({"task", "task_group", "setup", "teardown"})


def makes_tasks(source: Source, node: ast.AST) -> bool:
    """Whether calling this function adds tasks to a DAG, instead of running its body as usual."""
    return not MAKES_TASKS.isdisjoint(decorators_of(source, node))


def uncalled_tasks(file: Evidence) -> list[ast.FunctionDef]:
    """The DAG file's task functions that nothing calls. A file without a DAG is there to be imported."""
    source = file.source(file.loaded.file)
    if not file.dags or not source.uses(*MAKES_TASKS) or source.uses("locals"):
        return []
    mentions = [name for name in source.all(ast.Name) if not isinstance(source.parent(name), ast.Expr)]
    used = {name.id for name in mentions} | {node.attr for node in source.all(ast.Attribute)}
    functions = (node for node in source.all(ast.FunctionDef) if node.name not in used)
    return [node for node in functions if makes_tasks(source, node)]
