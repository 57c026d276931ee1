import ast
from collections.abc import Iterator

from dagcheck.model.regex import regex
from dagcheck.rules import Evidence, Finding, Severity, clues, rule
from dagcheck.rules.analysis.code import Code, Use
from dagcheck.source.body import Body

NAME = "get_current_context"
A_DATE = regex(r"(logical_date|execution_date|data_interval_(start|end)|\.(now|today|utcnow)\(.*)\W*$")


@rule(
    "uncalled-function",
    "error",
    needs=clues.word(NAME, "weekday", "isoweekday"),
    explains=("task-failure", "callback-failure"),
)
def uncalled_function(file: Evidence) -> Iterator[Finding]:
    """`get_current_context` is used as the context, or a date's method is compared, without being called.

    The task fails at the first look-up. `logical_date.weekday == 0` is never true, which is a warning.

    Bad:
        @task
        def partition():
            context = get_current_context
            return f"day={context['ds']}"

        partition()

    Good:
        @task
        def partition():
            context = get_current_context()
            return f"day={context['ds']}"

        partition()
    """
    for use in file.shared(Code).running:
        yield from _context_function(use)
        yield from _weekday_method(use)


def _context_function(use: Use) -> Iterator[Finding]:
    for name in use.body.reads:
        if name.id == NAME and _is_looked_into(use.body, name):
            message = f"{use.owner} does not call {NAME}, and a function is not subscriptable"
            yield use.finding(message, f"write {NAME}()", at=name)


def _weekday_method(use: Use) -> Iterator[Finding]:
    source = use.body.source
    for test in use.body.all(ast.Compare):
        match test.left:
            case ast.Attribute(owner, "weekday" | "isoweekday" as name) as method:
                if A_DATE.search(ast.unparse(source.resolved(owner))):
                    message = f"{use.owner} compares the method {ast.unparse(method)} itself, not its result"
                    yield use.finding(message, f"write {name}()", at=method, severity=Severity.WARNING)


def _is_looked_into(body: Body, function: ast.Name) -> bool:
    uses = [function, *(read for read in body.reads if body.source.resolved(read) is function)]
    return any(isinstance(body.source.parent(each), ast.Subscript | ast.Attribute) for each in uses)
