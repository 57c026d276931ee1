import ast
import re
from collections.abc import Callable, Iterator
from datetime import datetime

from msgspec import Struct

from dagcheck.model.regex import regex
from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.rules.analysis.code import Code, Use
from dagcheck.rules.analysis.conditions import constant_conditions
from dagcheck.rules.analysis.context import MOMENTS, context_values
from dagcheck.rules.analysis.defects import report, search
from dagcheck.rules.analysis.idioms import added_to, is_a_column
from dagcheck.source.body import argument, arguments_of, text_of
from dagcheck.source.module import Source

TEXT_FORMATS = {"ds": "%Y-%m-%d", "ds_nodash": "%Y%m%d"}
NUMBERS = {"weekday": range(7), "isoweekday": range(1, 8)}
DIRECTIVES = {
    **dict.fromkeys(("%m", "%d", "%H", "%M"), r"\d\d"),
    "%Y": r"\d{4}",
    "%w": "[0-6]",
    "%A": "(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day",
    "%a": "(Mon|Tue|Wed|Thu|Fri|Sat|Sun)",
}
SETTING = regex(r"airflow\..*Variable\.get|os\.getenv|os\.environ\.get")
EQUALITIES = (ast.Eq, ast.NotEq, ast.Is, ast.IsNot)
MEMBERSHIPS = (ast.In, ast.NotIn)
A_DATE = object()  # stands for any `date(...)`


class Domain(Struct):
    """The values that an expression can have."""

    description: str
    contains: Callable[[object], object]
    hint: str


@rule(
    "constant-comparison", needs=clues.syntax(ast.Compare, ast.If, ast.IfExp, ast.Assert, ast.comprehension)
)
def constant_comparison(file: Evidence) -> Iterator[Finding]:
    """A comparison or a condition has the same answer in every run.

    `ds` is text and `logical_date` is not, `weekday()` ends at 6, and a variable is always text. Python
    raises no error, so the holiday is never found and the flag is never on.

    The way that a condition is written may also fix its answer. `day == "Sat" or "Sun"` is always true, and
    so are `x != 1 or x != 2` and a tuple after `assert`. `is` does not compare text, and a test for None
    comes too late once the value has been used.

    Bad:
        def is_workday(logical_date):
            return logical_date.date() not in ["2027-01-01", "2027-12-25"]

        ShortCircuitOperator(task_id="is_workday", python_callable=is_workday) >> EmptyOperator(task_id="pay")

    Good:
        def is_workday(ds):
            return ds not in ["2027-01-01", "2027-12-25"]

        ShortCircuitOperator(task_id="is_workday", python_callable=is_workday) >> EmptyOperator(task_id="pay")
    """
    yield from report(file, search(file, constant_conditions))
    for use in file.shared(Code).running:
        for test in use.body.all(ast.Compare):
            others = _compared_with(use.body.source, test)
            domain = _domain(use, test.left) if others else None
            if domain and not any(map(domain.contains, others)):
                message = (
                    f"`{ast.unparse(test)}` in {use.owner} has the same answer in every run, "
                    f"since {ast.unparse(test.left)} is {domain.description}"
                )
                yield use.finding(message, domain.hint, at=test)


def _compared_with(source: Source, test: ast.Compare) -> list[object]:
    """The values that a test compares with. The list is empty unless they are all literals."""
    if len(test.ops) > 1 or not isinstance(test.ops[0], EQUALITIES + MEMBERSHIPS):
        return []
    other = source.resolved(test.comparators[0])
    items = [other]
    if isinstance(test.ops[0], MEMBERSHIPS):
        items = [] if _may_grow(source, other) else getattr(other, "elts", getattr(other, "keys", []))
    values = [_literal(source, item) for item in items]
    return [] if None in values else values


def _may_grow(source: Source, collection: ast.expr) -> bool:
    """Whether the file adds to the variable that holds a collection."""
    return any(added_to(source.parent(read)) is read for read in source.reads_of(collection))


def _literal(source: Source, node: ast.expr | None) -> object:
    if isinstance(node, ast.Call):
        return A_DATE if source.dotted(node) in ("datetime.date", "pendulum.date") else None
    return node.value if isinstance(node, ast.Constant) else None


def _domain(use: Use, node: ast.expr) -> Domain | None:
    source = use.body.source
    is_mapped = use.task and use.task.expansion
    from_context = {} if is_mapped else context_values(use, MOMENTS | TEXT_FORMATS.keys())
    key = from_context.get(node)
    if key in MOMENTS:
        return Domain("a datetime", lambda _: False, "compare ds with text, or its date() with a date")
    if key:
        return _text_in(TEXT_FORMATS[key])
    match source.resolved(node):
        case ast.Call(ast.Attribute(owner)) if is_a_column(owner):
            return None
        case ast.Attribute(owner, "year" | "month" | "day" | "hour") if from_context.get(owner) in MOMENTS:
            return Domain(
                "a number", lambda value: isinstance(value, int | float), "compare it with a number"
            )
        case ast.Call(ast.Attribute(_, "date"), [], []):
            return Domain("a date", lambda value: value is A_DATE, "compare its isoformat(), or with a date")
        case ast.Call(ast.Attribute(_, name), []) if numbers := NUMBERS.get(name):
            hint = f"Monday is {numbers[0]} and Sunday is {numbers[-1]}"
            return Domain(f"a number from {numbers[0]} to {numbers[-1]}", numbers.__contains__, hint)
        case ast.Call(ast.Attribute(_, "strftime"), [ast.Constant(str(form))]) if not source.uses("locale"):
            return _text_in(form)
        case ast.Call() as call if _is_a_setting(source, call):
            return Domain("text", lambda value: isinstance(value, str), "compare it with text, or convert it")
    return None


def _text_in(form: str) -> Domain:
    parts = re.findall(r"%[-_^#]?.|.", form)
    pattern = "".join(DIRECTIVES.get(part, ".*" if part[0] == "%" else re.escape(part)) for part in parts)
    example = datetime(2027, 1, 4).strftime(form)
    return Domain(
        f"text such as {example!r}",
        lambda value: isinstance(value, str) and re.fullmatch(pattern, value),
        "compare it with text of that form",
    )


def _is_a_setting(source: Source, call: ast.Call) -> bool:
    """Whether a call reads a setting as text. A default of another type, or `deserialize_json`, does not."""
    key = argument(call, "key", 0)
    others = (each for each in arguments_of(call) if each is not key)
    return bool(SETTING.fullmatch(source.dotted(call))) and all(text_of(each) is not None for each in others)
