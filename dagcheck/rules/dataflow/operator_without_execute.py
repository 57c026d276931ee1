import ast
from collections.abc import Iterable, Iterator

from dagcheck.rules import Evidence, Finding, clues, finding, rule
from dagcheck.rules.analysis.classes import class_of
from dagcheck.rules.analysis.failures import failures
from dagcheck.rules.analysis.traits import own_operators
from dagcheck.source.body import last_name
from dagcheck.source.module import Source

NEEDED = {"BaseOperator": ("execute",), "BaseSensorOperator": ("poke", "execute")}


@rule("operator-without-execute", "error", needs=clues.found_by(own_operators))
def operator_without_execute(file: Evidence) -> Iterable[Finding]:
    """The team's own operator has no `execute` method, or its sensor no `poke`.

    The task fails when it starts.

    Bad:
        class Export(BaseOperator):
            def exectue(self, context):
                print("exporting")

        Export(task_id="export")

    Good:
        class Export(BaseOperator):
            def execute(self, context):
                print("exporting")

        Export(task_id="export")
    """
    return failures(file, "operator-without-execute", _predicted(file))


def _predicted(file: Evidence) -> Iterator[Finding]:
    for dag, task in file.tasks:
        needed = NEEDED.get(task.ancestry[1]) if task.attributes is not None and task.ancestry[1:] else None
        if needed and task.functions.keys().isdisjoint(needed) and (found := class_of(file, task)):
            source, node = found
            if not _may_define(source, node, needed):
                message = f"task {task.task_id!r} fails, since {task.operator} has no {needed[0]}() method"
                yield finding(dag, task, message, f"add def {needed[0]}(self, context)", at=source.at(node))


def _may_define(source: Source, node: ast.ClassDef, methods: tuple[str, ...]) -> bool:
    """Whether the class may have one of these methods, also through a mixin, a decorator or an assignment."""
    is_defined = any(getattr(member, "name", None) in methods for member in node.body)
    assigned = (last_name(target) for each in source.all(ast.Assign) for target in each.targets)
    return is_defined or len(node.bases) != 1 or bool(node.decorator_list) or methods[0] in assigned
