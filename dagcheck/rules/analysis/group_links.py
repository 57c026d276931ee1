"""Dependencies that name a task group, but do not reach its tasks."""

import ast
from collections.abc import Iterator

from dagcheck.model.dag import Group
from dagcheck.model.groups import tasks_in_group
from dagcheck.rules import Dag, Evidence, Finding, Task, finding
from dagcheck.rules.analysis.idioms import is_shift
from dagcheck.source.module import Source
from dagcheck.source.syntax import walk


def lost_group_links(file: Evidence) -> Iterator[Finding]:
    for dag in file.dags:
        for group in dag.groups.values() if dag.certain else ():
            source = file.source(group.location.file)
            if group.roots and (target := _variable(source, group)):
                yield from _lost_links(source, dag, group, target)


def _variable(source: Source, group: Group) -> ast.Name | None:
    for call in source.calls_at(group.location.line):
        match source.parent(call):
            case ast.withitem(_, ast.Name() as target) | ast.Assign([ast.Name() as target]):
                return target if source.dotted(call).endswith(".TaskGroup") else None
    return None


def _lost_links(source: Source, dag: Dag, group: Group, target: ast.Name) -> Iterator[Finding]:
    members = [dag.tasks[task_id] for task_id in tasks_in_group(dag, group.group_id)]
    ids = {task.task_id for task in members}
    lacks_parents = not any(dag.tasks[name].upstream for name in group.roots)
    lacks_children = all(ids.issuperset(task.downstream) for task in members)
    for read in source.named(target.id) if lacks_parents or lacks_children else ():
        if target not in source.bindings(read) or _is_conditional(source, read, target):
            continue
        gets_parents, gets_children = _sides(source, read)
        is_lost = (gets_parents and lacks_parents) or (gets_children and lacks_children)
        if is_lost and (reason := _reason(source, read, target, members)):
            message = f"this dependency does not reach the group {group.group_id!r}, since {reason[0]}"
            yield finding(dag, dag.tasks[group.roots[0]], message, reason[1], at=source.at(read))
            return


def _is_conditional(source: Source, read: ast.Name, target: ast.Name) -> bool:
    own = set(source.ancestors(read)) - set(source.ancestors(target))
    return any(isinstance(node, ast.If | ast.FunctionDef) for node in own)


def _sides(source: Source, read: ast.Name) -> tuple[bool, bool]:
    """Whether the shifts around a name give it upstream tasks, and whether downstream ones."""
    sides = set()
    operand: ast.AST = read
    while is_shift(shift := source.parent(operand)):
        sides.add((operand is shift.right) == isinstance(shift.op, ast.RShift))
        if operand is shift.left:
            break
        operand = shift  # a shift gives its right side to the next one
    return True in sides, False in sides


def _reason(source: Source, read: ast.Name, target: ast.Name, members: list[Task]) -> tuple[str, str] | None:
    block = next((node for node in source.ancestors(target) if isinstance(node, ast.stmt)), target)
    inside = walk(*block.body) if isinstance(block, ast.With) else []
    if any(each in inside for each in source.bindings(read)) and read not in inside:
        return f"{read.id!r} now holds one of its tasks", "give that task's variable another name"
    if all(task.location.file == source.file and task.location.line > read.lineno for task in members):
        return "that has no tasks yet", "set the dependency after the group's tasks are made"
    return None
