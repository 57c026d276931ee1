"""The type of what a task's function returns, where its source shows that."""

import ast
from typing import NamedTuple

from dagcheck.model.dag import Dag, Role, Task
from dagcheck.model.location import Location
from dagcheck.rules.analysis.code import Code, Use
from dagcheck.rules.evidence import Evidence
from dagcheck.source.body import Body
from dagcheck.source.inference import TYPE_OF_SYNTAX
from dagcheck.source.module import Source

OF_SYNTAX: dict[type, str] = {
    **{syntax: kind.__name__ for syntax, kind in TYPE_OF_SYNTAX.items()},
    ast.GeneratorExp: "generator",
    ast.Lambda: "function",
    ast.Compare: "bool",
}
OF_FUNCTION = {
    **{
        name: name for name in ("dict", "list", "set", "tuple", "str", "int", "map", "filter", "zip", "range")
    },
    "enumerate": "enumerate",
    "sorted": "list",
    "len": "int",
    "open": "file",
    "json.dumps": "str",
    "pathlib.Path": "Path",
    "sqlite3.connect": "connection",
    "psycopg2.connect": "connection",
    "boto3.client": "client",
    **{f"requests.{verb}": "Response" for verb in ("get", "post", "put", "patch", "delete", "request")},
}
OF_METHOD = {"keys": "dict_keys", "values": "dict_values", "items": "dict_items", "get_conn": "connection"}


class Result(NamedTuple):
    dag: Dag
    task: Task
    kind: str
    location: Location


def results(file: Evidence) -> list[Result]:
    """The known return types of the tasks whose return value becomes an XCom."""
    kinds: dict[Body, list[tuple[str, Location]]] = {}
    found = []
    for use in file.shared(Code).uses:
        if use.task and _gives_the_xcom(use, use.task):
            if use.body not in kinds:
                kinds[use.body] = _kinds(use.body)
            found += [Result(use.dag, use.task, *each) for each in kinds[use.body]]
    return found


def _kinds(body: Body) -> list[tuple[str, Location]]:
    return [(kind, body.source.at(each)) for each in body.results if (kind := _kind(body.source, each))]


def _gives_the_xcom(use: Use, task: Task) -> bool:
    if task.role is not Role.PLAIN or use.wrapped or not use.is_work:
        return False
    is_pushed = task.arguments.get("do_xcom_push") is not False and "BuildsArgument" not in task.ancestry
    return is_pushed and (task.attributes is None or use.slot == "execute")


def _kind(source: Source, result: ast.expr) -> str | None:
    match value := source.resolved(result):
        case ast.Constant(constant):
            return type(constant).__name__
        case ast.Call(ast.Attribute(ast.Constant(str()), "join" | "format")):
            return "str"
        case ast.Call(ast.Attribute(owner, name), []) if name in OF_METHOD:
            is_certain = name == "get_conn" or OF_SYNTAX.get(type(source.resolved(owner))) == "dict"
            return OF_METHOD[name] if is_certain else None
        case ast.Call(target) if source.dotted(target) in OF_FUNCTION:
            return None if _is_redefined(source, target) else OF_FUNCTION[source.dotted(target)]
    return OF_SYNTAX.get(type(value))


def _is_redefined(source: Source, target: ast.expr) -> bool:
    return isinstance(target, ast.Name) and target.id not in source.imports and bool(source.bindings(target))
