import ast
from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, Severity, rule
from dagcheck.rules.analysis.idioms import is_shift
from dagcheck.source.body import last_name
from dagcheck.source.module import Source

Fault = tuple[str, str]


@rule("lost-dependency")
def lost_dependency(file: Evidence) -> Iterator[Finding]:
    """A line that looks like a dependency sets only part of it, or nothing.

    Python reads `a >> b, c` as two things, `a >> (b and c)` as `a >> c`, and `a >> [b >> c]` as `a >> [c]`.
    `chain` with one list has nothing to chain it to. That is a note if the list itself makes the tasks.

    `>>` links the tasks that a group has at that moment, so a group that is still empty gets no dependency.
    Nor does a group whose variable has since been given to one of its tasks.

    Bad:
        start, users, orders = (EmptyOperator(task_id=name) for name in ["start", "users", "orders"])
        start >> users, orders

    Good:
        start, users, orders = (EmptyOperator(task_id=name) for name in ["start", "users", "orders"])
        start >> [users, orders]
    """
    if not file.dags:
        return
    if file.uses("TaskGroup"):
        from dagcheck.rules.analysis.group_links import lost_group_links  # Most files have no group.

        yield from lost_group_links(file)
    for source in file.sources():
        for statement in source.search(_suspects):
            if fault := _fault(file, source, statement.value):
                severity = Severity.NOTE if _makes_its_tasks(statement.value) else Severity.WARNING
                yield Finding(source.at(statement), *fault, severity=severity)


def _makes_its_tasks(node: ast.expr) -> bool:
    """Whether it is like `chain([a(), b()])`, which is also a way to put tasks side by side."""
    match node:
        case ast.Call(_, [ast.List(items)]):
            return all(isinstance(item, ast.Call) for item in items)
    return False


def _suspects(source: Source) -> list[ast.Expr]:
    """The file's expression statements, unless all that it has is plain shifts and lists of tasks."""
    displays: list[ast.Tuple | ast.List] = [*source.all(ast.Tuple), *source.all(ast.List)]
    items = [item for node in displays for item in node.elts]
    is_plain = not any(map(is_shift, items)) and not (source.all(ast.BoolOp) or source.uses("chain"))
    return [] if is_plain else source.all(ast.Expr)


def _fault(file: Evidence, source: Source, node: ast.expr) -> Fault | None:
    if is_shift(node):
        return (
            _fault(file, source, node.left)
            or _in_operand(file, source, node, node.left)
            or _in_operand(file, source, node, node.right)
        )
    match node:
        case ast.Tuple(parts) | ast.BoolOp(_, parts) if any(map(is_shift, parts)):
            joint = "comma" if isinstance(node, ast.Tuple) else "`and` or `or`"
            if lost := [ast.unparse(part) for part in parts if isinstance(part, ast.Name)]:
                return (
                    f"the {joint} splits this line, so {', '.join(lost)} gets no dependency",
                    "write a >> [b, c]",
                )
        case ast.Call(target, [ast.List() | ast.Name() as only], []) if last_name(target) == "chain":
            if source.dotted(target).startswith("airflow."):
                return (
                    f"chain({ast.unparse(only)}) has one argument, so it sets no dependency",
                    "write chain(*tasks)",
                )
    return None


def _in_operand(file: Evidence, source: Source, shift: ast.BinOp, operand: ast.expr) -> Fault | None:
    match operand:
        case ast.BoolOp() if _all_are_tasks(file, source, operand):
            message = f"`{ast.unparse(operand)}` is just one of those tasks, so the others get no dependency"
            return message, "write [a, b]"
        case ast.List(items) if (operand is shift.right) == isinstance(shift.op, ast.RShift):
            return _chain_in_a_list(file, source, items)
    return None


def _chain_in_a_list(file: Evidence, source: Source, items: list[ast.expr]) -> Fault | None:
    for item in items:
        first = item
        while isinstance(first, ast.BinOp) and isinstance(first.op, ast.RShift):
            first = first.left
        if first is not item and not _has_a_parent(file, source, first):
            message = (
                f"`{ast.unparse(item)}` in a list stands for its last task, "
                f"so {ast.unparse(first)} gets no upstream dependency"
            )
            return message, "write each chain on a line of its own"
    return None


def _has_a_parent(file: Evidence, source: Source, operand: ast.expr) -> bool:
    """Whether the task that an operand names has an upstream task, which another line may have given it."""
    name, place = last_name(operand), source.at(source.resolved(operand))
    made = [task for _, task in file.tasks if task.task_id == name or task.location == place]
    return bool(made) and all(task.upstream for task in made)


def _all_are_tasks(file: Evidence, source: Source, operand: ast.BoolOp) -> bool:
    """Whether every operand is a task. `optional or fallback` is a fair way to pick one."""
    places = {task.location for _, task in file.tasks}
    return isinstance(operand.op, ast.And) or all(
        source.at(source.resolved(v)) in places for v in operand.values
    )
