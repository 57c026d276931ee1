from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, finding, rule
from dagcheck.rules.analysis.code import CALLABLE, Code, is_isolated
from dagcheck.source.body import BUILTINS

# The script that Airflow wraps around the function has these.
PREDEFINED = BUILTINS | {"sys", "pickle", "dill", "cloudpickle", "virtualenv_string_args", "__file__"}


@rule("isolated-function", "error")
def isolated_function(file: Evidence) -> Iterator[Finding]:
    """A function that runs in a virtualenv or a container uses a name from the file around it.

    Only the function's own source is sent there, so the task fails with a `NameError`.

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
    for use in file.shared(Code).uses:
        if use.role == CALLABLE and use.task and is_isolated(use.task):
            names = [name for name in use.body.free if name.id not in PREDEFINED | {use.body.name}]
            for name in sorted(names, key=lambda name: name.lineno)[:1]:
                message = (
                    f"{use.owner} runs {use.body.name}() in another interpreter, "
                    f"where the name {name.id!r} is not defined"
                )
                hint = "import or define it inside the function, or pass it as an argument"
                yield finding(use.dag, use.task, message, hint, at=use.body.source.at(name))
