import ast
from collections.abc import Hashable, Iterator

from dagcheck.rules import Evidence, Finding, clues, finding, rule
from dagcheck.rules.analysis.code import Code, Use, using_outer_names
from dagcheck.rules.analysis.idioms import ADDS_ITEMS
from dagcheck.source.body import Body, argument, text_of
from dagcheck.source.module import Source
from dagcheck.source.syntax import walk

CONTAINERS = frozenset(
    {"dict", "list", "set", "collections.defaultdict", "collections.deque", "collections.Counter"}
)
ENVIRONMENT_READS = ("os.getenv", "os.environ.get")

Access = tuple[Hashable, str, ast.AST]  # the variable's identity, its name and the place


@rule(
    "shared-state",
    needs=clues.found_by(using_outer_names) | clues.syntax(ast.AugAssign),
    explains=("task-failure",),
)
def shared_state(file: Evidence) -> Iterator[Finding]:
    """One task writes a global or an environment variable, and another reads it.

    Each task runs in a process of its own, so the reader sees the value from before the write. A test that
    runs all tasks in one process passes. A sensor in `reschedule` mode starts afresh for each poke, so a
    count that it keeps in `self` or in a global is lost too.

    Bad:
        ROWS = []

        @task
        def extract():
            ROWS.append("order 1")

        @task
        def load():
            print(len(ROWS))

        extract() >> load()

    Good:
        @task
        def extract():
            return ["order 1"]

        @task
        def load(rows):
            print(len(rows))

        load(extract())
    """
    code = file.shared(Code)
    writers: dict[Hashable, list[Use]] = {}
    for use in file.shared(using_outer_names):
        if use.task:
            for variable, _, _ in _writes(use.body):
                writers.setdefault(variable, []).append(use)
    if writers:
        yield from _read_at_parse_time(writers)
        yield from _read_by_other_tasks(code, writers)
    yield from _kept_between_pokes(code)


def _read_by_other_tasks(code: Code, writers: dict[Hashable, list[Use]]) -> Iterator[Finding]:
    for use in code.uses:
        if not (use.task and use.is_work):
            continue
        bodies = code.reach(use.body)
        own = {variable for body in bodies for variable, _, _ in _writes(body)}
        for body in bodies:
            for variable, name, node in _reads(body):
                if variable in writers and variable not in own:
                    own.add(variable)
                    message = (
                        f"{use.owner} reads {name}, which {writers[variable][0].owner} sets, "
                        "but tasks run in separate processes and share no globals"
                    )
                    hint = "return the value from the one task and pass it to the other, as an XCom"
                    yield finding(use.dag, use.task, message, hint, at=body.source.at(node))


def _kept_between_pokes(code: Code) -> Iterator[Finding]:
    for use in code.uses:
        if use.task and use.is_work and use.task.arguments.get("mode") == "reschedule":
            for target in _counters(use.body):
                message = (
                    f"{use.owner} counts in {ast.unparse(target)}, "
                    "but in reschedule mode each poke runs in a new process and starts from the first value"
                )
                hint = 'use mode="poke", or keep the count outside the task'
                yield use.finding(message, hint, at=target)


def _counters(body: Body) -> Iterator[ast.expr]:
    """What the function adds to and reads without having set it, and that outlives the call."""
    assigned = {ast.unparse(node.targets[0]) for node in body.all(ast.Assign)}
    targets = [node.target for node in body.all(ast.AugAssign)]
    read = {ast.unparse(node) for node in (*body.reads, *body.all(ast.Attribute)) if node not in targets}
    for node in body.all(ast.AugAssign):
        name = ast.unparse(node.target)
        outlives_the_call = name.startswith("self.") or node.target in body.globals
        if outlives_the_call and name not in assigned and name in read:
            yield node.target


def _read_at_parse_time(writers: dict[Hashable, list[Use]]) -> Iterator[Finding]:
    """The loops that make tasks from a global which only a task will fill."""
    for variable, (use, *_) in writers.items():
        source = use.body.source
        for loop in source.all(ast.For):
            if not isinstance(loop.iter, ast.Name) or source.bindings(loop.iter)[:1] != [variable]:
                continue
            lines = range(loop.lineno, (loop.end_lineno or 0) + 1)
            made_none = not any(task.location.line in lines for task in use.dag.tasks.values())
            if made_none and any(
                isinstance(node, ast.Call) and argument(node, "task_id") for node in walk(loop)
            ):
                message = (
                    f"this loop reads the global {ast.unparse(loop.iter)!r} while the file is parsed, "
                    f"before {use.owner} has filled it"
                )
                yield finding(
                    use.dag, None, message, "return the list, and expand() over it", at=source.at(loop)
                )


def _writes(body: Body) -> Iterator[Access]:
    source = body.source
    for name in body.globals:
        yield source.bindings(name)[0], repr(name.id), name
    for name in body.free:
        parent = source.parent(name)
        is_stored_into = isinstance(parent, ast.Subscript | ast.Attribute) and type(parent.ctx) is ast.Store
        is_mutated = isinstance(parent, ast.Attribute) and parent.attr in ADDS_ITEMS
        if (is_stored_into and source.values(name)) or (is_mutated and _is_container(source, name)):
            yield source.bindings(name)[0], repr(name.id), name
        # It sets an attribute of a class or a module.
        elif is_stored_into and isinstance(parent, ast.Attribute):
            yield source.dotted(parent), repr(ast.unparse(parent)), parent
    yield from _environment(body, ast.Store)


def _reads(body: Body) -> Iterator[Access]:
    for name in body.free:
        if bindings := body.source.bindings(name):
            yield bindings[0], repr(name.id), name
            if isinstance(parent := body.source.parent(name), ast.Attribute):
                yield body.source.dotted(parent), repr(ast.unparse(parent)), parent
    yield from _environment(body, ast.Load)


def _environment(body: Body, access: type) -> Iterator[Access]:
    if not body.source.uses("environ", "getenv"):
        return
    for node in (*body.all(ast.Subscript), *body.calls):
        if key := _environment_key(body.source, node, access):
            yield key, f"the environment variable {key!r}", node


def _environment_key(source: Source, node: ast.AST, access: type) -> str | None:
    match node:
        case ast.Subscript(owner, key, context) if isinstance(context, access):
            return text_of(key) if source.dotted(owner) == "os.environ" else None
        case ast.Call(target, [key, *_]) if access is ast.Load:
            return text_of(key) if source.dotted(target) in ENVIRONMENT_READS else None
    return None


def _is_container(source: Source, name: ast.Name) -> bool:
    value = source.resolved(name)
    return isinstance(value, ast.List | ast.Dict | ast.Set) or source.dotted(value) in CONTAINERS
