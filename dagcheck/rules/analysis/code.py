"""The user's functions that run inside tasks, and the helpers that they call."""

import ast
import os
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from dagcheck.model.dag import CALLABLE, WORK, Dag, Task
from dagcheck.model.finding import Finding, Severity
from dagcheck.model.location import Location
from dagcheck.rules.analysis.modules import Modules
from dagcheck.rules.analysis.wording import owner_of
from dagcheck.rules.evidence import Evidence
from dagcheck.source.body import Body
from dagcheck.source.module import Source

# Operators that call it with `op_args`, `op_kwargs` and the context.
CALLING = frozenset({"PythonOperator", "PythonSensor", "DecoratedOperator"})
# Operators that run the function's source text in another interpreter.
ISOLATING = frozenset(
    {"PythonVirtualenvOperator", "ExternalPythonOperator"}
    | {"_DockerDecoratedOperator", "_KubernetesDecoratedOperator"}
)
IMPORTS = (ast.Import, ast.ImportFrom)


class Use(Struct, frozen=True):
    """One function of the user's, with the task or DAG that uses it."""

    dag: Dag
    task: Task | None
    slot: str  # the argument or the method
    body: Body
    wrapped: bool

    @property
    def owner(self) -> str:
        return owner_of(self.dag, self.task)

    @property
    def is_work(self) -> bool:
        """Whether it is what the task does, and not a callback."""
        return self.slot in WORK

    def finding(
        self, message: str, hint: str | None = None, *, at: ast.AST, severity: Severity = Severity.ERROR
    ) -> Finding:
        """A finding about the task or DAG, on the line of one of the function's nodes."""
        task_id = self.task.task_id if self.task else None
        return Finding(self.body.source.at(at), message, hint, self.dag.dag_id, task_id, severity=severity)


class Code:
    def __init__(self, file: Evidence) -> None:
        self._file = file
        self._located: dict[Location, Body | None] = {}
        self._callees: dict[Body, list[Body]] = {}
        self._reach: dict[Body, list[Body]] = {}
        self._homes: dict[str, Source | None] = {}
        self.uses = [
            Use(dag, task, slot, body, function.wrapped)
            for dag, task in file.owners
            for slot, functions in (task or dag).functions.items()
            for function in functions
            if slot != "__init__" and (body := self.at(function.location))
        ]

    @cached_property
    def running(self) -> list[Use]:
        """Every function that runs in a task, helpers included, each with the first task that reaches it."""
        first: dict[Body, Use] = {}
        for use in self.uses:
            if use.body not in first:
                first[use.body] = use
                for body in self.reach(use.body):
                    if body not in first:
                        first[body] = Use(use.dag, use.task, "helper", body, use.wrapped)
        return list(first.values())

    @cached_property
    def callables(self) -> list[tuple[Dag, Task, Body]]:
        """Each task whose `python_callable` one of Airflow's Python operators calls as it is written."""
        return [
            (use.dag, use.task, use.body)
            for use in self.uses
            if use.slot == CALLABLE and use.task and use.task.attributes is None and not use.wrapped
            if not CALLING.isdisjoint(use.task.ancestry)
        ]

    def work_of(self, task: Task) -> Body | None:
        """The function whose result is the task's."""
        for slot in WORK:
            if slot in task.functions:
                function = task.functions[slot][0]
                return None if function.wrapped else self.at(function.location)
        return None

    def all_of(self, task: Task) -> list[Body]:
        """Every function that runs as part of the task."""
        own = (self.at(each.location) for functions in task.functions.values() for each in functions)
        return [body for start in own if start for body in self.reach(start)]

    def at(self, location: Location) -> Body | None:
        if location not in self._located:
            source = self._file.source(location.file)
            node = source.function_at(location.line)
            self._located[location] = Body.of(source, node) if node else None
        return self._located[location]

    def reach(self, body: Body) -> list[Body]:
        """A function, and all the project's functions that it calls, directly or not."""
        if body not in self._reach:
            found, seen = [body], {body}
            for caller in found:
                callees = [each for each in self._called_by(caller) if each not in seen]
                found += callees
                seen.update(callees)
            self._reach[body] = found
        return self._reach[body]

    def callee(self, source: Source, call: ast.Call) -> Body | None:
        """The project's function that a call runs, if its name alone identifies one."""
        return self.function_named(source, call.func)

    def function_named(self, source: Source, node: ast.expr) -> Body | None:
        match node:
            case ast.Attribute(ast.Name("self"), name):
                classes = (each.body for each in source.ancestors(node) if isinstance(each, ast.ClassDef))
                return self._defined(source, next(classes, []), name)
            case ast.Name(name) as target if name not in source.imports:
                return self._defined(source, source.bindings(target), name)
        module, _, name = source.dotted(node).rpartition(".")
        home = self._home(module)
        return self._defined(home, home.tree.body, name) if home else None

    def _home(self, module: str) -> Source | None:
        if module not in self._homes:
            stem = os.sep + module.replace(".", os.sep)
            endings = (f"{stem}.py", f"{stem}{os.sep}__init__.py")
            sources = self._file.shared(Modules).imported
            self._homes[module] = next((each for each in sources if each.file.endswith(endings)), None)
        return self._homes[module]

    def _called_by(self, body: Body) -> list[Body]:
        if body not in self._callees:
            callees = [self.callee(body.source, call) for call in _outward_calls(body)]
            self._callees[body] = list(dict.fromkeys(filter(None, callees)))
        return self._callees[body]

    def _defined(self, source: Source, nodes: list[ast.stmt] | list[ast.AST], name: str) -> Body | None:
        found = [node for node in nodes if isinstance(node, ast.FunctionDef) and node.name == name]
        return Body.of(source, found[0]) if len(found) == 1 else None


def _outward_calls(body: Body) -> Iterator[ast.Call]:
    """The calls that start from an import, from another name outside the function, or from `self`."""
    outer = {name.id for name in body.free} | {"self"} if body.calls else set()
    for call in body.calls:
        root = call.func
        while isinstance(root, ast.Attribute):
            root = root.value
        if isinstance(root, ast.Name) and (root.id in outer or _is_imported(body.source, root)):
            yield call


def _is_imported(source: Source, name: ast.Name) -> bool:
    return ast.alias in map(type, source.bindings(name))


def all_sources(file: Evidence) -> set[Source]:
    """The project's modules that the file uses, and any other file that holds a task's function."""
    return {*file.shared(Modules).sources, *[use.body.source for use in file.shared(Code).uses]}


def using_outer_names(file: Evidence) -> list[Use]:
    """The functions in tasks that read, write or import a name from outside themselves."""
    running = file.shared(Code).running
    return [use for use in running if use.body.free or use.body.globals or use.body.has(*IMPORTS)]


def is_isolated(task: Task) -> bool:
    return not ISOLATING.isdisjoint(task.ancestry)


def decorators_of(source: Source, node: ast.AST) -> set[str]:
    """The parts of a function's decorators' names: `task` and `branch` for `@task.branch(...)`."""
    names = (source.dotted(each) for each in getattr(node, "decorator_list", ()))
    return {part for name in names if name.startswith(("airflow.", "dag.")) for part in name.split(".")[1:]}
