from collections.abc import Iterator

from msgspec.structs import replace

from dagcheck.model.regex import regex
from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.rules.analysis.commas import with_stray_commas
from dagcheck.rules.analysis.failures import raised

# The interpreter's own TypeError holds the types of the operands only as text.
OPERANDS = regex(r"for (>>|<<): '(\w+)' and '(\w+)'")
ADVICE = {
    "NoneType": "a function that builds a task must return it",
    "TaskDecorator": "call the decorated function, as in `name()`, to make the task",
    "function": "name the task, not its function",
    "str": "name the task itself, not its id",
    "tuple": "a stray comma makes a tuple; to connect two collections, use cross_downstream() or chain()",
    "list": "use cross_downstream(a, b) to connect each with each, or chain(a, b) to pair them",
}


@rule("invalid-dependency", "error", needs=clues.ITS_EXCEPTION)
def invalid_dependency(file: Evidence) -> Iterator[Finding]:
    """One side of `>>` or `<<` is not a task, or both sides are lists.

    The file does not import.

    Bad:
        extracts = [EmptyOperator(task_id="users"), EmptyOperator(task_id="orders")]
        reports = [EmptyOperator(task_id="churn"), EmptyOperator(task_id="revenue")]
        extracts >> reports

    Good:
        extracts = [EmptyOperator(task_id="users"), EmptyOperator(task_id="orders")]
        reports = [EmptyOperator(task_id="churn"), EmptyOperator(task_id="revenue")]
        cross_downstream(extracts, reports)
    """
    for failure, found in raised(file, "invalid-dependency"):
        if operands := OPERANDS.search(failure.message):
            sign, *kinds = operands.groups()
            left, right = (
                kind.replace("TaskDecorator", "@task function that was not called") for kind in kinds
            )
            message = f"the dependency operator {sign} is unsupported between a {left} and a {right}"
            hint = next((advice for kind, advice in ADVICE.items() if kind in kinds), None)
            found = replace(found, message=with_stray_commas(message, failure.location), hint=hint)
        yield found
