import ast
from collections.abc import Iterator
from datetime import date, datetime

from msgspec.structs import replace

from dagcheck.rules import Evidence, Finding, rule
from dagcheck.rules.analysis.defects import Defect, crash, report, search
from dagcheck.rules.analysis.idioms import raised_by_none
from dagcheck.rules.analysis.modules import project_calls
from dagcheck.source.body import argument, results_of
from dagcheck.source.inference import RESULT_OF_METHOD, imported_path, type_of
from dagcheck.source.module import Source
from dagcheck.source.syntax import walk

ACTIONS = frozenset({"commit", "rollback", "close", "flush", "raise_for_status", "execute", "dispose"})
# Methods of pandas that return a changed copy, unless they are given `inplace=True`.
COPYING = frozenset({"dropna", "fillna", "drop_duplicates", "sort_values", "reset_index", "astype"})
IN_PLACE = frozenset({"append", "extend", "insert", "sort", "reverse", "update", "add", "remove", "clear"})


@rule("lost-result", "error", explains=("task-failure",), same_line=True, explained_by=("missing-return",))
def lost_result(file: Evidence) -> Iterator[Finding]:
    """A statement throws away the result that it is there for, or uses a result that is always None.

    `connection.commit` without brackets, `x == 1` for `x = 1`, and `name.strip()` or `frame.dropna()` on a
    line of their own do nothing. `rows.sort()`, a call with `inplace=True`, `raise_for_status()` and a
    function without a `return` give None. It is an error where that None fails the task.

    Bad:
        @task
        def shops():
            names = ["south", "north"]
            ordered = names.sort()
            return ordered

        shops()

    Good:
        @task
        def shops():
            names = ["south", "north"]
            ordered = sorted(names)
            return ordered

        shops()
    """
    return report(file, [*search(file, _idle_statements, _none_from_methods), *_none_from_functions(file)])


def _idle_statements(source: Source) -> Iterator[Defect]:
    for statement in source.all(ast.Expr):
        is_a_probe = isinstance(parent := source.parent(statement), ast.Try) and len(parent.body) == 1
        if not is_a_probe and (hint := _why_idle(source, statement.value)):
            yield Defect(statement, f"has the statement `{_short(statement)}`, which has no effect", hint)


def _why_idle(source: Source, value: ast.expr) -> str | None:
    match value:
        case ast.Attribute(_, name) if name in ACTIONS:
            return f"call it: {name}()"
        case ast.Name("exit" | "quit" as name) | ast.BinOp(ast.Name("exit" | "quit" as name), ast.Sub()):
            return f"call it: {name}(1)"
        case ast.Compare(_, [ast.Eq()]):
            return "write = to assign, or assert to check"
        case ast.Call(ast.Attribute(owner, name)) if not argument(value, "inplace"):
            is_pandas = name in COPYING or (name in ("rename", "drop") and argument(value, "columns"))
            kind = type_of(source, owner)
            if is_pandas or (kind in (str, date, datetime) and (kind, name) in RESULT_OF_METHOD):
                return f"{name}() returns a new value: assign it"
    return None


def _none_from_methods(source: Source) -> Iterator[Defect]:
    for call in source.all(ast.Call):
        if isinstance(call.func, ast.Attribute) and _returns_none(source, call, call.func):
            problem = f"uses the result of {call.func.attr}(), which is always None"
            hint = "call it on a line of its own"
            parent = source.parent(call)
            if defect := _crash_on_none(source, call, problem, hint):
                yield defect
            elif getattr(parent, "test", None) is call or _is_read_later(source, call):
                yield Defect(call, problem, hint)


def _returns_none(source: Source, call: ast.Call, method: ast.Attribute) -> bool:
    if method.attr == "raise_for_status":
        return not source.uses("httpx")  # In httpx it returns the response.
    if getattr(argument(call, "inplace"), "value", None) is True:
        return not imported_path(source, method)  # A library's function, such as PyTorch's, may give a value.
    if method.attr not in IN_PLACE:
        return False
    # In `rows = rows.sort()` the type comes from the variable's other assignments.
    values = source.values(method.value) if isinstance(method.value, ast.Name) else [method.value]
    types = {type_of(source, value) for value in values if value is not call}
    return bool(types) and types <= {list, dict, set}


def _none_from_functions(file: Evidence) -> Iterator[tuple[Source, Defect]]:
    for source, call, callee in file.shared(project_calls):
        function = callee.function
        if callee.is_bound or type(source.parent(call)) is ast.Expr or any(results_of(function)):
            continue
        is_a_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in walk(function))
        if is_a_generator or isinstance(function.body[-1], ast.Raise):
            continue
        problem = f"uses the result of {callee.name}(), which does not return anything and so gives None"
        if defect := _crash_on_none(source, call, problem, f"add a return to {callee.name}()"):
            yield source, defect


def _crash_on_none(source: Source, value: ast.expr, problem: str, hint: str) -> Defect | None:
    """The crash that comes of using a value that is None, directly or in the first read of its variable."""
    for use in [value, *sorted(source.reads_of(value), key=lambda name: name.lineno)[:1]]:
        if exception := raised_by_none(source.parent(use), use):
            return replace(crash(value, exception, problem, hint), fails_at=source.at(use))
    return None


def _is_read_later(source: Source, value: ast.expr) -> bool:
    match source.parent(value):
        case ast.Assign([ast.Name() as target]):
            later = (name for name in source.named(target.id) if name.lineno > (value.end_lineno or 0))
            same = [name for name in later if target in source.bindings(name)]
            return bool(same) and isinstance(min(same, key=lambda name: name.lineno).ctx, ast.Load)
    return False


def _short(node: ast.Expr) -> str:
    """The text of a statement, without a call's arguments, which may be long."""
    return f"{ast.unparse(node.value.func)}(...)" if isinstance(node.value, ast.Call) else ast.unparse(node)
