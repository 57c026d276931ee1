"""Adapts the calls of a class to the class of another name that replaces it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dagcheck.catalog import ClassFacts
from dagcheck.catalog.records import Argument as Passed
from dagcheck.fixes.editor import CannotEdit, Editor
from dagcheck.fixes.outdated.arguments import successor_of_argument
from dagcheck.fixes.outdated.codebase import Argument, Callee
from dagcheck.fixes.outdated.successors import as_asset, former
from dagcheck.fixes.outdated.target import Target
from dagcheck.model.fix import Edit
from dagcheck.source.module import Source

# What the old SQL operators gave to their hooks. The common operator takes these in `hook_params`.
HOOK_PARAMETERS = frozenset(
    {"warehouse", "database", "role", "schema", "authenticator", "session_parameters"}
)
# The arguments of BigQueryExecuteQueryOperator, by their names in the job's `query` configuration.
QUERY_KEYS = {
    "sql": "query",
    "use_legacy_sql": "useLegacySql",
    "write_disposition": "writeDisposition",
    "create_disposition": "createDisposition",
    "allow_large_results": "allowLargeResults",
    "flatten_results": "flattenResults",
    "maximum_bytes_billed": "maximumBytesBilled",
    "priority": "priority",
    "query_params": "queryParameters",
    "schema_update_options": "schemaUpdateOptions",
}


def adapted_calls(
    target: Target, old_path: str, new_path: str, source: Source, name: str, only: ast.AST | None = None
) -> Iterator[Edit]:
    """The edits to each call that reaches the class through `source`. It raises if one cannot be adapted."""
    older_catalog = former(target.catalog, old_path)
    old, new = older_catalog and older_catalog.find_class(old_path), target.catalog.find_class(new_path)
    if not (old and new):
        return
    code = target.code
    for user in [source] if only else [source, *code.importers_of(source)]:
        for call in user.all(ast.Call):
            is_own = user is source or not _imports_itself(user, name)
            is_chosen = only is None or call.func is only or getattr(call.func, "value", None) is only
            callee = code.callee(user, call) if is_own and is_chosen else None
            if callee and callee.path == old_path:
                yield from _adapted(target, user, call, callee, old, new)


def _imports_itself(source: Source, name: str) -> bool:
    """Whether a file imports the name from Airflow. It then has its own fix, which adapts its calls."""
    return source.imports.get(name, "").startswith("airflow.")


def _adapted(
    target: Target, source: Source, call: ast.Call, callee: Callee, old: ClassFacts, new: ClassFacts
) -> Iterator[Edit]:
    editor = target.code.editor(source)
    found, open_spreads = target.code.arguments(source, call)
    given = {each.name: each for each in found if each.name not in callee.own}
    renamed = _handed_over(old, new)
    name = new.path.rpartition(".")[2]
    if name == "BigQueryInsertJobOperator" and callee.is_direct and not open_spreads:
        yield from _as_query_job(editor, call, given)
    elif name == "SQLExecuteQueryOperator":
        yield from _as_hook_params(editor, call, given, new)
    elif "Async" in old.path.rpartition(".")[2] and "deferrable" in new.parameters.keys() - given.keys():
        yield from editor.add_argument(call, "deferrable=True") if callee.is_direct else ()
    for old_name, new_name in renamed.items():
        if argument := given.pop(old_name, None):
            yield target.code.editor(argument.source).rename(argument.key, new_name)
        elif new_name not in given and callee.is_direct:
            yield from _former_default(target, source, call, old, old_name, new_name, open_spreads)
    # The next scan renames or removes the arguments that have a successor.
    unknown = [
        each
        for each in given.keys() & old.parameters.keys() - new.parameters.keys()
        if successor_of_argument(old, new, each) is None
    ]
    needed = {each for each, facts in new.parameters.items() if facts.required}
    needed -= {*map(as_asset, old.parameters), *old.parameters, *renamed.values(), *given}
    if unknown or needed:
        problem = f"has no argument {min(unknown)!r}" if unknown else f"needs the argument {min(needed)!r}"
        raise CannotEdit(f"use {new.path}, and adapt the call on line {call.lineno}: it {problem}")


def _handed_over(old: ClassFacts, new: ClassFacts) -> dict[str, str]:
    """The old class's arguments that its constructor passed to its base under another name."""
    handovers = old.constructor.handovers if old.constructor else ()
    pairs = (
        (value.name, name) for each in handovers for name, value in each.keywords if isinstance(value, Passed)
    )
    return {was: now for was, now in pairs if was not in new.parameters and now in new.parameters}


def _former_default(
    target: Target,
    source: Source,
    call: ast.Call,
    old: ClassFacts,
    old_name: str,
    new_name: str,
    open_spreads: list[ast.keyword],
) -> Iterator[Edit]:
    """Spell out what the old class took from `default_args`, or else from its own default."""
    editor, default = target.code.editor(source), old.parameters[old_name].default
    passed = (each.value for each in source.all(ast.keyword) if each.arg == "default_args")
    inherited = [
        each for node in passed for each in target.code.entries(source, node)[0] if each.name == old_name
    ]
    values = {ast.unparse(each.value) for each in inherited}
    if len(values) > 1 or any(
        each.source is not source and not isinstance(each.value, ast.Constant) for each in inherited
    ):
        raise CannotEdit(
            f"use SQLExecuteQueryOperator, and pass the {old_name} of default_args as {new_name}"
        )
    if inherited:
        text = target.code.editor(inherited[0].source).text_of(inherited[0].value)
    elif isinstance(default, str):
        text = editor.quoted(default, call)
    else:
        return
    if open_spreads:
        yield from editor.wrap(open_spreads[0].value, f"{{{editor.quoted(new_name, call)}: {text}, **", "}")
    else:
        yield from editor.add_argument(call, f"{new_name}={text}")


def _as_hook_params(
    editor: Editor, call: ast.Call, given: dict[str, Argument], new: ClassFacts
) -> Iterator[Edit]:
    is_snowflake = "snowflake_conn_id" in given or "warehouse" in given or "role" in given
    names = [n for n in given if n in HOOK_PARAMETERS and (is_snowflake or n not in new.parameters)]
    if names and "hook_params" not in given:
        yield from _gathered(editor, call, [given.pop(name) for name in names], "hook_params={%s}", {})


def _as_query_job(editor: Editor, call: ast.Call, given: dict[str, Argument]) -> Iterator[Edit]:
    """Gather the arguments into `configuration`. Both operators take legacy SQL by default."""
    if "sql" not in given or isinstance(given["sql"].value, ast.List | ast.Tuple):
        return
    arguments = [given.pop(name) for name in list(given) if name in QUERY_KEYS]
    given["configuration"] = arguments[0]
    shape = f"configuration={{{editor.quoted('query', call)}: {{%s}}}}"
    yield from _gathered(editor, call, arguments, shape, QUERY_KEYS)


def _gathered(
    editor: Editor, call: ast.Call, arguments: list[Argument], shape: str, keys: dict[str, str]
) -> Iterator[Edit]:
    """Replace several keywords by one dict, which stands in the place of the first."""
    keywords = [each for each in call.keywords if any(each is argument.key for argument in arguments)]
    if len(keywords) < len(arguments):
        raise CannotEdit
    names = [keys.get(str(each.arg), str(each.arg)) for each in keywords]
    values = [editor.text_of(each).partition("=")[2].strip() for each in keywords]
    entries = ", ".join(
        f"{editor.quoted(name, call)}: {value}" for name, value in zip(names, values, strict=True)
    )
    yield editor.replace(keywords[0], shape % entries)
    yield from map(editor.remove_item, keywords[1:])
