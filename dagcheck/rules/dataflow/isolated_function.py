import ast
from collections.abc import Iterable, Iterator
from itertools import takewhile

from dagcheck.model.dag import CALLABLE
from dagcheck.rules import Evidence, Finding, Severity, clues, rule
from dagcheck.rules.analysis.code import ISOLATING, Code, is_isolated
from dagcheck.rules.analysis.failures import failures
from dagcheck.source.body import BUILTINS, Body, last_name
from dagcheck.source.syntax import walk

# The script that Airflow wraps around the function has these.
PREDEFINED = BUILTINS | {"sys", "pickle", "dill", "cloudpickle", "virtualenv_string_args", "__file__"}


@rule("isolated-function", "error", needs=clues.operator(*ISOLATING))
def isolated_function(file: Evidence) -> Iterable[Finding]:
    """A function that runs in a virtualenv or a container uses a name from the file around it.

    Only the function's own source is sent there, so the task fails with a `NameError`. It is a warning if
    only some runs reach the name.

    Bad:
        @task.virtualenv(requirements=["pandas"])
        def export():
            print(json.dumps({"rows": 3}))

        export()

    Good:
        @task.virtualenv(requirements=["pandas"])
        def export():
            import json

            print(json.dumps({"rows": 3}))

        export()
    """
    return failures(file, "isolated-function", _predicted(file))


def _predicted(file: Evidence) -> Iterator[Finding]:
    for use in file.shared(Code).uses:
        if use.slot == CALLABLE and use.task and is_isolated(use.task):
            names = [name for name in use.body.free if name.id not in PREDEFINED | {use.body.name}]
            names = [name for name in names if not _is_for_an_output(use.body, name)]
            for name in sorted(names, key=lambda name: (_is_conditional(use.body, name), name.lineno))[:1]:
                message = (
                    f"{use.owner} runs {use.body.name}() in another interpreter, "
                    f"where the name {name.id!r} is not defined"
                )
                hint = "import or define it inside the function, or pass it as an argument"
                severity = Severity.WARNING if _is_conditional(use.body, name) else Severity.ERROR
                yield use.finding(message, hint, at=name, severity=severity)


def _is_for_an_output(body: Body, name: ast.Name) -> bool:
    """Whether a name is used only where an argument is still an `XComArg`.

    Airflow resolves every `XComArg` before the call, so code that is kept for one never runs.
    """
    for node in body.source.ancestors(name):
        match node:
            case ast.If(ast.Call(ast.Name("isinstance"), [_, kind]), block) if last_name(kind) == "XComArg":
                if name in walk(*block):
                    return True
    return False


def _is_conditional(body: Body, name: ast.Name) -> bool:
    inside = takewhile(lambda node: node is not body.node, body.source.ancestors(name))
    return any(isinstance(node, ast.If | ast.IfExp | ast.ExceptHandler) for node in inside)
