"""What a task's code reads from its context and from `params`."""

import ast
import re
from collections.abc import Set

from dagcheck.model.dag import CALLABLE, METHODS, Dag, Task
from dagcheck.rules.analysis.code import Use
from dagcheck.rules.analysis.made_up import has_known_keys
from dagcheck.source.body import Body, Lookup, last_name
from dagcheck.source.version_checks import depends_on_version

# The keys of the context that hold a date with a time.
MOMENTS = frozenset({"logical_date", "execution_date", "data_interval_start", "data_interval_end"})


def context_reads(use: Use) -> list[Lookup]:
    """The function's reads of its context, where the source spells out the key."""
    if not use.body.lookups:
        return []
    holders = _holders(use)
    return [read for read in use.body.lookups if _is_context(read.owner, holders)]


def context_values(use: Use, keys: Set[str]) -> dict[ast.expr, str]:
    """The expressions that stand for one of these values of the context, each with its key."""
    body = use.body
    keys = keys - given_to(use)
    found = {read.node: read.key for read in context_reads(use) if read.key in keys}
    if found:
        found |= {name: key for name in body.reads if (key := found.get(body.source.resolved(name)))}
    if use.slot == CALLABLE and not use.wrapped:
        found |= {name: key for key in keys & body.parameters.keys() for name in body.reads_of(key)}
    return found


def param_reads(use: Use) -> list[Lookup]:
    body = use.body
    if not body.lookups or "params" in given_to(use):  # an argument of that name replaces the context's
        return []
    own = {read.node for read in context_reads(use) if read.key == "params"}
    names = {name for name, value in _assignments(body) if value in own}
    if use.slot == CALLABLE and "params" in body.parameters:
        names.add("params")
    return [read for read in body.lookups if read.owner in own or getattr(read.owner, "id", None) in names]


def given_to(use: Use) -> set[str]:
    """The names that the task's own arguments fill in."""
    return set(given_by_name(use.task, use.body)) if use.task else set()


def given_by_name(task: Task, body: Body) -> dict[str, object]:
    """The task's `op_args` and `op_kwargs`, by the parameter that gets each."""
    args, kwargs = task.arguments.get("op_args"), task.arguments.get("op_kwargs")
    by_position = dict(zip(body.positional, args, strict=False)) if isinstance(args, list) else {}
    return by_position | kwargs if isinstance(kwargs, dict) else by_position


def passed_arguments(dag: Dag, task: Task) -> tuple[int, set[str]] | None:
    """How many `op_args` a task has, and the keys of its `op_kwargs`. None if those are not certain."""
    args, kwargs = task.arguments.get("op_args") or [], task.arguments.get("op_kwargs") or {}
    is_plain_text = isinstance(args, str) and not re.search(r"\{\{|^<", args)
    if task.expansion or not isinstance(kwargs, dict) or not (isinstance(args, list) or is_plain_text):
        return None
    return (len(args), set(kwargs)) if has_known_keys(dag, task, "op_args", "op_kwargs") else None


def is_provided_for(body: Body, read: Lookup) -> bool:
    """Whether the function sets the key, asks for it first, or catches the error."""
    for node in body.nodes:
        match node:
            case ast.Compare(ast.Constant(read.key), [ast.In() | ast.NotIn()]):
                return True
            case ast.Subscript(_, ast.Constant(read.key), ast.Store()):
                return True
            case ast.Call(ast.Attribute(_, "setdefault"), [ast.Constant(read.key), *_]):
                return True
            case ast.Call(ast.Name("hasattr"), [_, ast.Constant(read.key)]):
                return True
            case ast.Call(ast.Attribute(_, "get"), [ast.Constant(read.key), *_]):
                if read.raises and is_tested(body, node):
                    return True
            case ast.Call(ast.Attribute(owner, "update")) | ast.AugAssign(owner, ast.BitOr()):
                if ast.unparse(read.node).startswith((f"{ast.unparse(owner)}[", f"{ast.unparse(owner)}.")):
                    return True
    return body.is_guarded(read.node) or depends_on_version(body.source, read.node)


def is_tested(body: Body, node: ast.AST) -> bool:
    """Whether a value's absence is noticed where it is read."""
    parent = body.source.parent(node)
    if isinstance(parent, ast.Assign):
        later = (read for read in body.reads if parent.value in body.source.values(read))
        return isinstance(node, ast.Call) and any(is_tested(body, read) for read in later)
    if isinstance(parent, ast.If | ast.IfExp | ast.Assert):
        return node is parent.test
    is_default = isinstance(parent, ast.Call) and last_name(parent.func) == "get"
    is_identity = isinstance(parent, ast.Compare) and isinstance(parent.ops[0], ast.Is | ast.IsNot)
    return is_default or is_identity or isinstance(parent, ast.BoolOp | ast.UnaryOp)


def _holders(use: Use) -> set[str]:
    """The variables that hold the context."""
    body = use.body
    assignments = _assignments(body)
    names = {name for name, value in assignments if _is_context(value, set())}
    if use.wrapped:
        return names
    if use.slot == CALLABLE and body.node.args.kwarg:
        names |= {body.node.args.kwarg.arg} - {name for name, _ in assignments}
    elif use.slot in METHODS:
        names.update(body.positional[1:2])
    elif use.slot.startswith("on_") and use.slot.endswith("_callback"):
        names.update(body.positional[:1])
    return names


def _is_context(node: ast.expr, holders: set[str]) -> bool:
    if isinstance(node, ast.Name):
        return node.id in holders
    return isinstance(node, ast.Call) and last_name(node.func) == "get_current_context"


def _assignments(body: Body) -> list[tuple[str, ast.expr]]:
    pairs = [(node.targets[0], node.value) for node in body.all(ast.Assign)]
    return [(target.id, value) for target, value in pairs if isinstance(target, ast.Name)]
