"""Attributes and methods of Airflow's objects that are gone or changed."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from dagcheck.catalog.methods import check_call, has_member, members_of
from dagcheck.fixes.outdated.arguments import classes_of
from dagcheck.fixes.outdated.report import Consequence, Outdated, outdated
from dagcheck.fixes.outdated.successors import as_asset, earlier_classes
from dagcheck.fixes.outdated.target import Target
from dagcheck.source.module import Source

RENAMED = {
    "NONE_FAILED_OR_SKIPPED": "NONE_FAILED_MIN_ONE_SUCCESS",
    "DUMMY": "ALWAYS",
    "concurrency": "max_active_tasks",
    "get_conn_uri": "get_conn_value",
    "full_filepath": "fileloc",
}
ADVICE = {
    "schedule_interval": "read `timetable`, or keep the schedule in a constant",
    "get_connections": "call get_connection, which gives one connection and not a list",
    "create_dagrun": "use TriggerDagRunOperator or the REST API",
}


def outdated_members(target: Target, source: Source) -> Iterator[Outdated]:
    for node in source.all(ast.Attribute):
        if isinstance(node.ctx, ast.Load) and (owner := _class_of(target, source, node.value)):
            yield from _of_member(target, source, node, owner)


def _class_of(target: Target, source: Source, node: ast.expr) -> str | None:
    """The class of Airflow's that an expression is, or is an instance of."""
    if isinstance(node, ast.Name) and len(values := source.values(node)) > 1:
        classes = {_class_of(target, source, each) if isinstance(each, ast.Call) else None for each in values}
        return classes.pop() if len(classes) == 1 else None
    found = target.code.meaning(source, node)
    if not isinstance(found, str):
        found = target.code.path(found.source, found.node.func) if isinstance(found.node, ast.Call) else ""
    is_class = found.startswith("airflow.") and found.rpartition(".")[2][0].isupper()
    return found if is_class else None


def _of_member(target: Target, source: Source, node: ast.Attribute, path: str) -> Iterator[Outdated]:
    catalog, name, owner = target.catalog, node.attr, path.rpartition(".")[2]
    if not (classes := classes_of(catalog, path)):
        return
    new = classes[0].path
    earlier = [each for old in (path, new) for each in earlier_classes(catalog, old)]
    old_names = {name, name.replace("asset", "dataset")}
    having = [(older, old.path) for older, old in earlier if old_names & members_of(older, old.path).names]
    is_asset_name = as_asset(name) != name and as_asset(name) in members_of(catalog, new).names
    if not (having or is_asset_name):
        return
    is_listed = name in RENAMED or name in ADVICE or "dataset" in name.lower()
    if (is_listed and name not in classes[0].members) or has_member(catalog, new, name) is False:
        successor = RENAMED.get(name) or as_asset(name)
        message = f"{owner}.{name} is not in Airflow {target.airflow}"
        report = partial(outdated, source, node, Consequence.FAILS, "removed-name", message)
        if successor in members_of(catalog, new).names:
            yield report(f"use {successor}", lambda: [target.code.editor(source).rename(node, successor)])
        else:
            yield report(ADVICE.get(name))
        return
    call = source.parent(node)
    if isinstance(call, ast.Call) and call.func is node and (count := _positions(source, call)) is not None:
        shape = (name, count, [str(each.arg) for each in call.keywords])
        mismatch = check_call(catalog, new, *shape)
        worked = (check_call(older, old, *shape) is None for older, old in having)
        if mismatch and (len(old_names) > 1 or any(worked)):
            message = f"in Airflow {target.airflow}, {mismatch.message}"
            yield outdated(source, call, Consequence.FAILS, "unknown-argument", message, mismatch.hint)


def _positions(source: Source, call: ast.Call) -> int | None:
    """How many arguments a call passes by position. None if what it spreads is not known."""
    spreads = [_length(source, each.value) for each in call.args if isinstance(each, ast.Starred)]
    if None in spreads or not all(keyword.arg for keyword in call.keywords):
        return None
    return len(call.args) - len(spreads) + sum(filter(None, spreads))


def _length(source: Source, node: ast.expr) -> int | None:
    """Give the length of a literal list or tuple. Any use of its name other than with `*` may change it."""
    value = source.resolved(node)
    if not isinstance(value, ast.List | ast.Tuple) or any(
        isinstance(each, ast.Starred) for each in value.elts
    ):
        return None
    name = node.id if isinstance(node, ast.Name) else ""
    uses = (each for each in source.named(name) if isinstance(each.ctx, ast.Load))
    is_constant = value is node or (name and all(isinstance(source.parent(use), ast.Starred) for use in uses))
    return len(value.elts) if is_constant else None
