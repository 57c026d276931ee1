import ast
from collections.abc import Iterator

from dagcheck.model.location import Location
from dagcheck.rules import Dag, Evidence, Finding, Task, clues, finding, rule
from dagcheck.rules.analysis.wording import listed
from dagcheck.source.module import Source
from dagcheck.source.syntax import walk

COPIED = ("params", "default_args")


@rule("shared-argument", needs=clues.syntax(ast.For))
def shared_argument(file: Evidence) -> Iterator[Finding]:
    """A loop changes one dict and gives it to each of its tasks.

    They all hold the same dict, so they all run with the last turn's values.

    Bad:
        settings = {"FORMAT": "csv"}
        for table in ["orders", "refunds"]:
            settings["TABLE"] = table
            BashOperator(task_id=f"export_{table}", bash_command="export", env=settings)

    Good:
        settings = {"FORMAT": "csv"}
        for table in ["orders", "refunds"]:
            BashOperator(task_id=f"export_{table}", bash_command="export", env={**settings, "TABLE": table})
    """
    for dag in file.dags:
        by_line: dict[Location, list[Task]] = {}
        for task in dag.tasks.values():
            by_line.setdefault(task.location, []).append(task)
        for location, tasks in by_line.items():
            if len(tasks) > 1:
                yield from _shared(file.source(location.file), dag, tasks)


def _shared(source: Source, dag: Dag, tasks: list[Task]) -> Iterator[Finding]:
    first = tasks[0]
    keywords = [each for call in source.calls_at(first.location.line)[:1] for each in call.keywords]
    for keyword in keywords:
        name, value = str(keyword.arg), keyword.value
        is_kept = name in first.arguments and name not in COPIED
        is_equal = is_kept and all(task.arguments.get(name) == first.arguments[name] for task in tasks)
        if is_equal and isinstance(value, ast.Name) and _is_changed_in_the_loop(source, value):
            message = (
                f"tasks {listed(task.task_id for task in tasks)} share one {name}, {value.id!r}, "
                "and all get what the loop's last turn put in it"
            )
            hint = f"give each task a copy: {{**{value.id}, ...}}"
            yield finding(dag, first, message, hint, at=source.at(value))


def _is_changed_in_the_loop(source: Source, name: ast.Name) -> bool:
    loop = next((node for node in source.ancestors(name) if isinstance(node, ast.For)), None)
    inside = walk(*loop.body) if loop else []
    values = source.values(name)
    # Each turn of the loop makes its own dict.
    if any(value in inside and not isinstance(value, ast.Name) for value in values):
        return False
    aliases = {name.id, *(value.id for value in values if isinstance(value, ast.Name))}
    return any(isinstance(owner, ast.Name) and owner.id in aliases for owner in map(_changed_by, inside))


def _changed_by(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Subscript(owner, _, ast.Store()) | ast.Attribute(owner, "update"):
            return owner
    return None
