"""The attributes that code asks of Airflow's own objects, such as hooks and the task instance."""

import ast
from collections.abc import Iterator

from dagcheck.model.versions import BASE_OPERATOR_PATH, DAG_RUN_PATH, TASK_INSTANCE_PATH
from dagcheck.rules import versions
from dagcheck.rules.analysis.idioms import is_a_parameter
from dagcheck.rules.analysis.modules import Modules, class_of_self
from dagcheck.rules.evidence import Evidence
from dagcheck.source.body import argument, last_name
from dagcheck.source.inference import imported_path
from dagcheck.source.module import Source

# The class of each object, by its key in the context or by the method or role that identifies it.
CLASS_PATHS = {
    "ti": TASK_INSTANCE_PATH,
    "task_instance": TASK_INSTANCE_PATH,
    "dag_run": DAG_RUN_PATH,
    "get_connection": versions.CONNECTION_PATH,
    "operator": BASE_OPERATOR_PATH,
}
CONTEXT_KEYS = ("ti", "task_instance", "dag_run")


def airflow_attributes(file: Evidence) -> list[tuple[Source, ast.Attribute, str]]:
    """Each attribute that the code asks of one of these objects, with the dotted path of its class."""
    return [
        (source, node, CLASS_PATHS[path][file.airflow] if path in CLASS_PATHS else path)
        for source in file.shared(Modules).sources
        for node, path in source.search(_attributes)
    ]


def _attributes(source: Source) -> Iterator[tuple[ast.Attribute, str]]:
    for node in source.all(ast.Attribute):
        path = _class_of(source, node.value) or _class_by_method(source, node)
        if path and node.attr not in source.assigned_attributes:
            yield node, path


def _class_by_method(source: Source, method: ast.Attribute) -> str | None:
    """Only operators and task instances have the methods for XComs, and an operator's take the context."""
    call = source.parent(method) if method.attr in ("xcom_pull", "xcom_push") else None
    if not isinstance(call, ast.Call) or method.attr in (each.name for each in source.all(ast.FunctionDef)):
        return None
    if last_name(method.value) == "self" or argument(call, "context"):
        return "operator"
    return None if call.args else "ti"


def value_of(source: Source, node: ast.expr) -> ast.expr:
    """What a variable or an attribute of `self` stands for, if the file assigns it just once."""
    if isinstance(node, ast.Attribute) and (owner := class_of_self(source, node.value)):
        match source.shared(_stores).get(node.attr):
            case [target] if class_of_self(source, target.value) is owner:
                match source.parent(target):
                    case ast.Assign(value=ast.Call() as call) | ast.AnnAssign(value=ast.Call() as call):
                        return call
    return source.resolved(node)


def _stores(source: Source) -> dict[str, list[ast.Attribute]]:
    by_name: dict[str, list[ast.Attribute]] = {}
    for node in source.all(ast.Attribute):
        if type(node.ctx) is not ast.Load:
            by_name.setdefault(node.attr, []).append(node)
    return by_name


def _is_a_hook_class(source: Source, node: ast.expr) -> bool:
    path = imported_path(source, node) or ""
    return path.startswith("airflow.") and path.endswith("Hook")


def _class_of(source: Source, owner: ast.expr) -> str | None:
    """The dotted path of an object's class, or its key in `CLASS_PATHS`."""
    match value := value_of(source, owner):
        case ast.Subscript(_, ast.Constant(key)) | ast.Call(ast.Attribute(_, "get"), [ast.Constant(key)]):
            return str(key) if key in CONTEXT_KEYS else None
        case ast.Name(name) if name in CONTEXT_KEYS:
            return name if is_a_parameter(source, value) else None
        case ast.Call(ast.Attribute(hook, "get_connection")) if _is_a_hook_class(source, hook):
            return "get_connection"
        case ast.Call(function):
            path, endings = imported_path(source, function), ("Hook",)
        case _:
            path, endings = imported_path(source, value), ("Variable",)
    return path if path and path.startswith("airflow.") and path.endswith(endings) else None
