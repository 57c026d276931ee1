import ast
from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, finding, rule
from dagcheck.rules.analysis.wording import listed
from dagcheck.source.module import Source
from dagcheck.source.syntax import walk


@rule("shared-argument")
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
        if len({task.location for task in dag.tasks.values()}) == len(dag.tasks):
            continue
        for location in dict.fromkeys(task.location for task in dag.tasks.values()):
            first, *others = (task for task in dag.tasks.values() if task.location == location)
            source = file.source(location.file)
            for keyword in (
                each for call in source.calls_at(location.line)[:1] if others for each in call.keywords
            ):
                name, value = str(keyword.arg), keyword.value
                # Airflow copies these two.
                is_kept = name in first.arguments and name not in ("params", "default_args")
                if is_kept and isinstance(value, ast.Name) and _is_changed_in_the_loop(source, value):
                    if all(task.arguments.get(name) == first.arguments[name] for task in others):
                        message = (
                            f"tasks {listed(task.task_id for task in (first, *others))} share one {name}, "
                            f"{value.id!r}, and all get what the loop's last turn put in it"
                        )
                        hint = f"give each task a copy: {{**{value.id}, ...}}"
                        yield finding(dag, first, message, hint, at=source.at(value))


def _is_changed_in_the_loop(source: Source, name: ast.Name) -> bool:
    loop = next((node for node in source.ancestors(name) if isinstance(node, ast.For)), None)
    inside = walk(*loop.body) if loop else []
    original = source.resolved(name)
    names = {name.id, original.id if isinstance(original, ast.Name) else name.id}
    if original in inside and not isinstance(original, ast.Name):
        return False
    stores = (
        node.value for node in inside if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    )
    updates = (node.value for node in inside if isinstance(node, ast.Attribute) and node.attr == "update")
    return any(isinstance(owner, ast.Name) and owner.id in names for owner in (*stores, *updates))
