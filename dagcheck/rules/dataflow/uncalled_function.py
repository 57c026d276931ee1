import ast
from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, finding, rule
from dagcheck.rules.analysis.code import Code
from dagcheck.source.body import Body

NAME = "get_current_context"


@rule("uncalled-function", "error")
def uncalled_function(file: Evidence) -> Iterator[Finding]:
    """`get_current_context` is used as the context, without being called.

    The task fails at the first look-up.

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
    for use in file.shared(Code).running if any(file.sources(NAME)) else ():
        for name in (read for read in use.body.reads if read.id == NAME and _is_looked_into(use.body, read)):
            message = f"{use.owner} does not call {NAME}, and a function is not subscriptable"
            yield finding(use.dag, use.task, message, f"write {NAME}()", at=use.body.source.at(name))


def _is_looked_into(body: Body, function: ast.Name) -> bool:
    uses = [function, *(read for read in body.reads if body.source.resolved(read) is function)]
    return any(isinstance(body.source.parent(each), ast.Subscript | ast.Attribute) for each in uses)
