"""Python code that reads a key which the context has lost."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from dagcheck.fixes.editor import CannotEdit, Editor
from dagcheck.fixes.outdated.codebase import parameter_names
from dagcheck.fixes.outdated.keys import (
    DATE_FORMATS,
    EVERYDAY,
    FORMULAS,
    OF_OTHER_RUNS,
    Formula,
    advice_on,
    formula_for,
    is_safe,
    lost_keys,
)
from dagcheck.fixes.outdated.receivers import is_context, is_supplied, is_task_function, lookup_in
from dagcheck.fixes.outdated.report import Consequence, Outdated, outdated
from dagcheck.fixes.outdated.target import Target
from dagcheck.model.fix import Edit
from dagcheck.source.body import Body, last_name, text_of
from dagcheck.source.module import Source
from dagcheck.source.syntax import FunctionNode

RULE = "context-key"
INSTANCES = frozenset({"ti", "task_instance"})
# The attributes that a task's run has lost. None has a successor but the first.
RUN_ATTRIBUTES = {
    "execution_date": "use logical_date",
    "external_trigger": 'compare run_type with "manual"',
    "is_backfill": 'compare run_type with "backfill"',
}


def outdated_context(target: Target, source: Source) -> Iterator[Outdated]:
    """A read that allows for the key's absence does not fail, so `check` leaves it out."""
    for node, found in _reads(target, source):
        if not _has_fallback(source, node):
            yield replace(found, effect=Consequence.DIFFERS, rule=None) if _is_caught(source, node) else found


def _has_fallback(source: Source, node: ast.AST) -> bool:
    """Whether a condition around it tests for the key, or the same expression reads the key's successor."""
    key = getattr(node, "attr", None) or text_of(node)
    successor = FORMULAS[key].key if key in FORMULAS else None
    for outer in source.ancestors(node):
        if isinstance(outer, ast.If | ast.IfExp):
            others = (each for each in ast.walk(outer.test) if each is not node)
            tests = (each for each in others if lookup_in(source.parent(each)) is None)
            if key and key in map(text_of, tests):
                return True
        if isinstance(outer, ast.BoolOp) and successor and successor in map(text_of, ast.walk(outer)):
            return True
    return False


def _is_caught(source: Source, node: ast.AST) -> bool:
    for outer in source.ancestors(node):
        catchers: list[ast.AST] = [*getattr(outer, "items", ())]
        catchers += [each.type for each in getattr(outer, "handlers", ()) if each.type]
        if {"KeyError", "AttributeError"} & {last_name(each) for top in catchers for each in ast.walk(top)}:
            return True
    return False


def _reads(target: Target, source: Source) -> Iterator[tuple[ast.AST, Outdated]]:
    lost = lost_keys(target)
    if not lost.isdisjoint(source.strings):
        for constant in source.all(ast.Constant):
            if isinstance(constant.value, str) and constant.value in lost:
                yield from ((constant, each) for each in _of_lookup(target, source, constant, constant.value))
    for parameter in source.all(ast.arg):
        if parameter.arg in lost:
            yield from ((parameter, each) for each in _of_parameter(target, source, parameter))
    if "execution_date" in lost:
        for node in source.all(ast.Attribute):
            if node.attr in RUN_ATTRIBUTES:
                yield from ((node, each) for each in _of_attribute(target, source, node))


def _of_lookup(target: Target, source: Source, constant: ast.Constant, key: str) -> Iterator[Outdated]:
    read = source.parent(constant)
    lookup = lookup_in(read)
    if not (read and lookup and lookup[1] == key and is_context(target, source, lookup[0], key)):
        return

    def edits() -> Iterator[Edit]:
        editor, formula = target.code.editor(source), formula_for(target, source.file, key)
        # `**kwargs` lacks a key that a parameter takes.
        functions = (each for each in source.ancestors(read) if isinstance(each, FunctionNode))
        is_parameter = any(each.args.kwarg and formula.key in parameter_names(each) for each in functions)
        if formula.is_rename and not is_parameter:
            yield editor.rename(constant, formula.key)
        else:
            item = f"{editor.text_of(lookup[0])}[{editor.quoted(formula.key, constant)}]"
            text, imports = _computed(editor, formula, formula.key if is_parameter else item, read)
            yield from [*imports, editor.replace(read, text)]

    message = f"the context has no key {key!r} in Airflow {target.airflow}"
    effect = Consequence.FAILS if isinstance(read, ast.Subscript) else Consequence.DIFFERS
    yield outdated(
        source, constant, effect, RULE, message, advice_on(key), edits, is_safe=is_safe(target, key), key=key
    )


def _computed(editor: Editor, formula: Formula, value: str, user: ast.AST) -> tuple[str, list[Edit]]:
    name, edits = editor.imported("datetime.timedelta", user) if formula.shift else ("", [])
    text = formula.moved(value, name)
    if formula.form:
        text += f".strftime({editor.quoted(DATE_FORMATS[formula.form], user)})"
    return text, edits


def _of_parameter(target: Target, source: Source, parameter: ast.arg) -> Iterator[Outdated]:
    key = parameter.arg
    function = source.function_around(parameter)
    assert function
    if not is_task_function(target, source, function) or is_supplied(target, source, function, key):
        return
    default = Body.of(source, function).default_of(key)
    if key in EVERYDAY and default:
        return

    def edits() -> Iterator[Edit]:
        formula = formula_for(target, source.file, key)
        return _with_other_parameter(target.code.editor(source), function, parameter, formula)

    message = f"the context has no key {key!r} in Airflow {target.airflow}, so this parameter gets no value"
    effect = Consequence.DIFFERS if default else Consequence.FAILS
    yield outdated(
        source, parameter, effect, RULE, message, advice_on(key), edits, is_safe=is_safe(target, key), key=key
    )


def _with_other_parameter(
    editor: Editor, function: FunctionNode, old: ast.arg, formula: Formula
) -> Iterator[Edit]:
    source, inner = editor.source, list(ast.walk(function))
    is_taken_already = formula.key in parameter_names(function)
    names = [each for each in inner if isinstance(each, ast.Name)]
    spread = function.args.kwarg
    if not is_taken_already and any(each.id == formula.key for each in names):
        raise CannotEdit
    reads = {lookup[1] for lookup in filter(None, map(lookup_in, inner))}
    rivals = OF_OTHER_RUNS | {key for key, each in FORMULAS.items() if each.key == formula.key}
    if spread and not is_taken_already and reads & rivals:
        raise CannotEdit  # Those reads are rewritten first, and the next scan comes back to this.
    if is_taken_already:
        yield editor.remove_item(old, Body.of(source, function).default_of(old.arg) or old)
    else:
        yield editor.rename(old, formula.key)
        # `**kwargs` no longer holds the key, now that a parameter takes it.
        for node in inner:
            match lookup_in(node):
                case (ast.Name(name), formula.key) if spread and name == spread.arg:
                    yield editor.replace(node, formula.key)
    uses = [each for each in names if each.id == old.arg and old in source.bindings(each)]
    text, imports = _computed(editor, formula, formula.key, function)
    if isinstance(function, ast.Lambda) or (
        formula.is_rename and all(isinstance(u.ctx, ast.Load) for u in uses)
    ):
        yield from [*imports, *(editor.replace(use, text) for use in uses)]
    elif uses:
        yield from [*imports, editor.insert_first(function, f"{old.arg} = {text}")]


def _of_attribute(target: Target, source: Source, node: ast.Attribute) -> Iterator[Outdated]:
    """Find `dag_run.execution_date` and the like. The object is known by its name or by its context key."""
    lookup = lookup_in(source.resolved(node.value))
    owner = lookup[1] if lookup else last_name(node.value)
    bindings = source.bindings(node.value) if isinstance(node.value, ast.Name) else []
    is_from_context = lookup is not None or any(isinstance(each, ast.arg) for each in bindings)
    is_lost = owner == "dag_run" or (owner in INSTANCES and node.attr == "execution_date")
    if not (is_lost and is_from_context):
        return
    editor = target.code.editor(source)

    def edits() -> list[Edit]:
        if owner == "dag_run":
            return [editor.rename(node, "logical_date")]
        context = (
            editor.text_of(lookup[0]) if lookup else f"{editor.text_of(node.value)}.get_template_context()"
        )
        return [editor.replace(node, f"{context}[{editor.quoted('logical_date', node)}]")]

    message = f"{owner} has no attribute {node.attr!r} in Airflow {target.airflow}"
    report = partial(outdated, source, node, Consequence.FAILS, RULE, message, RUN_ATTRIBUTES[node.attr])
    yield report(edits if node.attr == "execution_date" else None)
