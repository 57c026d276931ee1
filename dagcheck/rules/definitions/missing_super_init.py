import ast
from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.source.body import Body, last_name
from dagcheck.source.module import Source


@rule("missing-super-init", "error", needs=clues.word("__init__"))
def missing_super_init(file: Evidence) -> Iterator[Finding]:
    """The `__init__` of the team's own operator does not call that of its base class.

    The task gets no id and joins no DAG. It is silently absent, or fails the import where it is wired.

    Bad:
        class Export(BashOperator):
            def __init__(self, table, **kwargs):
                self.bash_command = f"export {table}"

        Export(task_id="export", table="orders")

    Good:
        class Export(BashOperator):
            def __init__(self, table, **kwargs):
                super().__init__(bash_command=f"export {table}", **kwargs)

        Export(task_id="export", table="orders")
    """
    for source in file.sources("__init__"):
        for node in source.all(ast.ClassDef):
            method = _init_without_super(source, node) if _is_an_operator(source, node) else None
            if method and _is_made(file, node.name):
                message = f"{node.name}.__init__ never calls super().__init__, so it makes no task"
                dag_id = next((dag.dag_id for dag in file.dags), None)
                yield Finding(source.at(method), message, "call super().__init__(**kwargs)", dag_id)


def _init_without_super(source: Source, node: ast.ClassDef) -> ast.FunctionDef | None:
    inits = (each for each in node.body if isinstance(each, ast.FunctionDef) and each.name == "__init__")
    return next((each for each in inits if not Body.of(source, each).calls_of("__init__")), None)


def _is_an_operator(source: Source, node: ast.ClassDef) -> bool:
    paths = map(source.dotted, node.bases)
    return any(path.startswith("airflow.") and path.endswith(("Operator", "Sensor")) for path in paths)


def _is_made(file: Evidence, name: str) -> bool:
    return any(last_name(call.func) == name for source in file.sources(name) for call in source.all(ast.Call))
