import ast
import re
from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, Severity, finding, rule
from dagcheck.rules.analysis.code import Code
from dagcheck.source.body import Body

NAME = "get_current_context"
A_DATE = re.compile(r"(logical_date|execution_date|data_interval_(start|end)|\.(now|today|utcnow)\(.*)\W*$")


@rule("uncalled-function", "error")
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
    for use in file.shared(Code).running if file.mentions(NAME) else ():
        for name in (read for read in use.body.reads if read.id == NAME and _is_looked_into(use.body, read)):
            message = f"{use.owner} does not call {NAME}, and a function is not subscriptable"
            yield finding(use.dag, use.task, message, f"write {NAME}()", at=use.body.source.at(name))
    for use in file.shared(Code).running if file.mentions("weekday") else ():
        for node in (node.left for node in use.body.all(ast.Compare)):
            if isinstance(node, ast.Attribute) and node.attr in ("weekday", "isoweekday"):
                owner = ast.unparse(use.body.source.resolved(node.value))
                if A_DATE.search(owner):
                    message = f"{use.owner} compares the method {ast.unparse(node)} itself, not its result"
                    hint, place = f"write {node.attr}()", use.body.source.at(node)
                    yield finding(use.dag, use.task, message, hint, at=place, severity=Severity.WARNING)


def _is_looked_into(body: Body, function: ast.Name) -> bool:
    uses = [function, *(read for read in body.reads if body.source.resolved(read) is function)]
    return any(isinstance(body.source.parent(each), ast.Subscript | ast.Attribute) for each in uses)
