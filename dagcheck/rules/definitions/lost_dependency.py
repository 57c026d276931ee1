import ast
from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, rule
from dagcheck.source.body import last_name
from dagcheck.source.module import Source
from dagcheck.source.syntax import walk

Fault = tuple[str, str]

SHIFTS = (ast.RShift, ast.LShift)


@rule("lost-dependency")
def lost_dependency(file: Evidence) -> Iterator[Finding]:
    """A line that looks like a dependency sets only part of it.

    Python reads `a >> b, c` as two things, `a >> (b and c)` as `a >> c`, and `a >> [b >> c]` as `a >> [c]`.
    `chain` with one list has nothing to chain it to.

    Bad:
        start, users, orders = (EmptyOperator(task_id=name) for name in ["start", "users", "orders"])
        start >> users, orders

    Good:
        start, users, orders = (EmptyOperator(task_id=name) for name in ["start", "users", "orders"])
        start >> [users, orders]
    """
    for source in file.sources() if file.dags else ():
        for statement in source.statements:
            if isinstance(statement, ast.Expr) and (fault := _fault(file, source, statement.value)):
                yield Finding(source.at(statement), *fault)


def _fault(file: Evidence, source: Source, node: ast.expr) -> Fault | None:
    if isinstance(node, ast.Name):
        return None
    if isinstance(node, ast.BinOp) and isinstance(node.op, SHIFTS):
        left, right = node.left, node.right
        return _fault(file, source, left) or _in_operand(file, node, left) or _in_operand(file, node, right)
    match node:
        case ast.Tuple(parts) | ast.BoolOp(_, parts) if any(map(_is_shift, parts)):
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


def _in_operand(file: Evidence, shift: ast.BinOp, operand: ast.expr) -> Fault | None:
    if isinstance(operand, ast.Name):
        return None
    if isinstance(operand, ast.BoolOp) and _all_are_tasks(file, operand):
        return (
            f"`{ast.unparse(operand)}` is just one of those tasks, so the others get no dependency",
            "write [a, b]",
        )
    is_below = (operand is shift.right) == isinstance(shift.op, ast.RShift)
    for item in operand.elts if is_below and isinstance(operand, ast.List) else ():
        if isinstance(item, ast.BinOp) and isinstance(item.op, ast.RShift):
            first = next(node for node in reversed(walk(item)) if isinstance(node, ast.BinOp)).left
            message = (
                f"`{ast.unparse(item)}` in a list stands for its last task, "
                f"so {ast.unparse(first)} gets no upstream dependency"
            )
            return message, "write each chain on a line of its own"
    return None


def _all_are_tasks(file: Evidence, operand: ast.BoolOp) -> bool:
    """`optional or fallback` is a fair way to pick one."""
    source, places = file.source(file.loaded.file), {task.location for _, task in file.tasks}
    return isinstance(operand.op, ast.And) or all(
        source.at(source.resolved(v)) in places for v in operand.values
    )


def _is_shift(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, SHIFTS)
