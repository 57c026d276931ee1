import ast
from collections.abc import Iterable, Iterator

from dagcheck.model.cause import Cause
from dagcheck.model.run import TaskResult
from dagcheck.model.versions import FORGIVES_ONE_TEMPLATE_FIELD
from dagcheck.rules import Dag, Evidence, Finding, Severity, Task, clues, finding, rule
from dagcheck.rules.analysis.classes import class_of, methods_of
from dagcheck.rules.analysis.failures import failures
from dagcheck.rules.analysis.templates import markup_in
from dagcheck.rules.analysis.traits import own_operators
from dagcheck.source.body import last_name, text_of
from dagcheck.source.module import Source
from dagcheck.source.syntax import walk

CONDITIONAL = (ast.If, ast.For, ast.While, ast.Try, ast.Match)


@rule(
    "template-fields",
    "error",
    needs=clues.found_by(own_operators),
    explains=("task-failure", "template-error"),
)
def template_fields(file: Evidence) -> Iterable[Finding]:
    """The `template_fields` of the team's own operator do not work.

    A name that is no attribute fails the task. `("sql")` without its comma is a string, not a tuple. A value
    that `__init__` derives from a template field is made before rendering, and keeps the braces.

    Bad:
        class Export(BaseOperator):
            template_fields = ("day",)

            def __init__(self, day, **kwargs):
                super().__init__(**kwargs)
                self.day = day
                self.path = f"exports/{day}.csv"

            def execute(self, context):
                print(self.path)

        Export(task_id="export", day="{{ ds }}")

    Good:
        class Export(BaseOperator):
            template_fields = ("day",)

            def __init__(self, day, **kwargs):
                super().__init__(**kwargs)
                self.day = day

            def execute(self, context):
                print(f"exports/{self.day}.csv")

        Export(task_id="export", day="{{ ds }}")
    """
    undecided = {(dag.dag_id, task.task_id) for dag, task, each in file.rendered if _may_be_set(file, each)}
    found = failures(file, "template-fields", _predicted(file))
    return (each for each in found if (each.dag_id, each.task_id) not in undecided)


def _missing_field(preview: TaskResult) -> str | None:
    failure = preview.failure
    return failure.subject if failure and failure.cause is Cause.TEMPLATE_FIELDS else None


def _may_be_set(file: Evidence, preview: TaskResult) -> bool:
    """Whether a missing field is assigned under a condition, which a made-up value may have decided."""
    if not file.loaded.unknowns or not (field := _missing_field(preview)):
        return False
    return any(
        isinstance(outer, CONDITIONAL)
        for source in file.sources(field)
        for node in (*source.all(ast.Attribute), *source.all(ast.Call))
        if _assigns(node, field)
        for outer in source.ancestors(node)
    )


def _assigns(node: ast.AST, field: str) -> bool:
    match node:
        case ast.Attribute(_, name, ast.Store()):
            return name == field
        case ast.Call(ast.Name("setattr"), [_, key, _]):
            return text_of(key) in (field, None)
    return False


def _predicted(file: Evidence) -> Iterator[Finding]:
    for dag, task, preview in file.rendered:
        if task.attributes is not None and (found := class_of(file, task)):
            yield from _declarations(file, dag, task, *found, _missing_field(preview))
            yield from _derived(dag, task, *found)


def _declarations(
    file: Evidence, dag: Dag, task: Task, source: Source, node: ast.ClassDef, missing: str | None
) -> Iterator[Finding]:
    assignments = [each for each in node.body if isinstance(each, ast.Assign | ast.AnnAssign)]
    for statement in assignments:
        name = last_name(statement.targets[0] if isinstance(statement, ast.Assign) else statement.target)
        subject, place = f"{name} of {task.operator}, which task {task.task_id!r} uses,", source.at(statement)
        if name in ("template_fields", "template_ext") and (text := text_of(statement.value)):
            is_forgiven = name == "template_fields" and FORGIVES_ONE_TEMPLATE_FIELD[file.airflow]
            severity = Severity.WARNING if is_forgiven or name == "template_ext" else Severity.ERROR
            message = f"{subject} is the string {text!r}, not a tuple"
            yield finding(dag, task, message, f"add a comma: ({text!r},)", at=place, severity=severity)
        elif name == "template_fields" and missing:
            message = f"{subject} lists {missing!r}, but the operator has no such attribute"
            yield finding(
                dag, task, message, "list attributes, under the names that __init__ gives them", at=place
            )


def _derived(dag: Dag, task: Task, source: Source, node: ast.ClassDef) -> Iterator[Finding]:
    templated = {name for name in task.template_fields if markup_in(task.arguments.get(name))}
    plain = [value for name, value in (task.attributes or {}).items() if name not in task.template_fields]
    if not (templated and markup_in(plain)):
        return
    accesses = [each for each in walk(*methods_of(node)) if isinstance(each, ast.Attribute)]
    replaced = {each.attr for each in accesses if isinstance(each.ctx, ast.Store)}
    stale = {each.attr for each in accesses} - replaced - set(task.template_fields)
    assignments = [each for each in walk(node) if isinstance(each, ast.Assign)]
    for assignment in assignments:
        name = last_name(assignment.targets[0]) or ""
        origins = sorted(templated.intersection(map(last_name, walk(assignment.value))))
        if name in stale and origins and (markup := markup_in((task.attributes or {}).get(name))):
            message = (
                f"{name} of task {task.task_id!r} keeps {markup} unrendered, "
                f"since __init__ derives it from the template field {origins[0]!r}"
            )
            hint = f"derive it in execute(), or add {name!r} to template_fields"
            yield finding(dag, task, message, hint, at=source.at(assignment), severity=Severity.WARNING)
