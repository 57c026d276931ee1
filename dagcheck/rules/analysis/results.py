"""The type of what a task's function returns, where its source tells."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dagcheck.model.dag import Dag, Role, Task
from dagcheck.model.location import Location
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.evidence import Evidence
from dagcheck.source.body import Body

OF_SYNTAX: dict[type, str] = {
    ast.Dict: "dict",
    ast.DictComp: "dict",
    ast.List: "list",
    ast.ListComp: "list",
    ast.Set: "set",
    ast.SetComp: "set",
    ast.Tuple: "tuple",
    ast.GeneratorExp: "generator",
    ast.JoinedStr: "str",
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
    """Of the tasks whose return value becomes an XCom."""
    return [
        Result(dag, task, kind, use.body.source.at(result))
        for use in file.shared(Code).uses
        if (dag := use.dag)
        and (task := use.task)
        and task.role is Role.PLAIN
        and use.is_work
        and not use.wrapped
        if task.arguments.get("do_xcom_push") is not False and "BuildsArgument" not in task.ancestry
        if task.attributes is None or use.slot == "execute"
        for result in use.body.results
        for kind in _kinds(use.body, result)
    ]


def _kinds(body: Body, result: ast.expr) -> Iterator[str]:
    source = body.source
    value = source.resolved(result)
    if type(value) in OF_SYNTAX:
        yield OF_SYNTAX[type(value)]
    match value:
        case ast.Constant(constant):
            yield type(constant).__name__
        case ast.Call(ast.Attribute(ast.Constant(str()), "join" | "format")):
            yield "str"
        case ast.Call(ast.Attribute(owner, name), []) if name in OF_METHOD:
            if name == "get_conn" or OF_SYNTAX.get(type(source.resolved(owner))) == "dict":
                yield OF_METHOD[name]
        case ast.Call(target) if source.dotted(target) in OF_FUNCTION:
            is_redefined = (
                isinstance(target, ast.Name) and target.id not in source.imports and source.bindings(target)
            )
            yield from () if is_redefined else [OF_FUNCTION[source.dotted(target)]]
