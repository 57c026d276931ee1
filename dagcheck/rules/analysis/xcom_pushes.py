"""The XCom keys that each task can push."""

from __future__ import annotations

import ast

from dagcheck.model.dag import CALLABLE, Dag, Role, Task
from dagcheck.model.run import RETURN_KEY
from dagcheck.rules import versions
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.idioms import PRINTS_OR_LOGS
from dagcheck.rules.analysis.xcom_pulls import takes_context
from dagcheck.rules.evidence import Evidence
from dagcheck.source.body import Body, argument, arguments_of, last_name, text_of
from dagcheck.source.module import Source

HOLDS_THE_INSTANCE = frozenset({"ti", "task_instance", "context", "ctx", "kwargs"})
HARMLESS_CALLS = PRINTS_OR_LOGS | {"format", "str", "xcom_pull"}
PLAIN_OPERATORS = frozenset(
    {"PythonOperator", "PythonSensor", "BashOperator", "EmptyOperator", "DummyOperator"}
)


def may_push(file: Evidence, task: Task, key: str) -> bool:
    keys = pushed_keys(file, task)
    if key == RETURN_KEY and withholds_result(file, task):
        return bool(keys and key in keys)
    return keys is None or key in keys


def pusher_of(file: Evidence, dag: Dag, key: str) -> str | None:
    """The first task that is known to push the key."""
    return next((task.task_id for task in dag.tasks.values() if key in (pushed_keys(file, task) or ())), None)


def withholds_result(file: Evidence, task: Task) -> bool:
    asked = task.arguments.get("do_xcom_push", task.arguments.get("xcom_push"))
    must_be_asked = task.attributes is None and task.operator in versions.PUSHES_ONLY_IF_ASKED[file.airflow]
    return asked is False or (must_be_asked and not asked)


def pushed_keys(file: Evidence, task: Task) -> set[str] | None:
    """The XCom keys that a task can push, or None if the source does not show them all."""
    known = file.shared(_keys_by_task)
    if id(task) not in known:
        known[id(task)] = _pushed_keys(file, task)
    return known[id(task)]


def _keys_by_task(file: Evidence) -> dict[int, set[str] | None]:
    return {}


def _pushed_keys(file: Evidence, task: Task) -> set[str] | None:
    code = file.shared(Code)
    work = code.work_of(task)
    is_users_alone = task.attributes is not None and work and not work.calls_of("super", "defer")
    is_plain = task.attributes is None and not PLAIN_OPERATORS.isdisjoint(task.ancestry)
    if not (is_users_alone or is_plain) or "xcom_push" in str(list(task.arguments.values())):
        return None
    keys = _result_keys(task, work)
    for body in code.all_of(task):
        keys += [_pushed_key(body, call) for call in body.calls_of("xcom_push")]
        if _may_push_unseen(file, body):
            return None
    if None in keys:
        return None
    return set(filter(None, keys)) - ({RETURN_KEY} if withholds_result(file, task) and not work else set())


def _result_keys(task: Task, work: Body | None) -> list[str | None]:
    has_many = task.arguments.get("multiple_outputs")
    if work is None:
        is_known = CALLABLE not in task.arguments and not has_many
        return [] if task.role is Role.EMPTY else [RETURN_KEY if is_known else None]
    results = [each for each in work.results if not (isinstance(each, ast.Constant) and each.value is None)]
    keys: list[str | None] = []
    if results and task.arguments.get("do_xcom_push") is not False:
        keys.append(RETURN_KEY)
    if has_many:
        for result in results:
            keys += map(text_of, result.keys) if isinstance(result, ast.Dict) else [None]
    return keys


def _pushed_key(body: Body, call: ast.Call) -> str | None:
    key = argument(call, "key", int(takes_context(call)))
    return text_of(body.source.resolved(key)) if key else None


def _may_push_unseen(file: Evidence, body: Body) -> bool:
    """Whether an alias, a class of the project's, or code that is handed the task instance may push."""
    named = [node for node in body.all(ast.Attribute) if node.attr == "xcom_push"]
    if len(named) > len(body.calls_of("xcom_push")) or body.calls_of(*file.shared(_classes_that_push)):
        return True
    code = file.shared(Code)
    return any(
        _hands_on_the_instance(body, call) and not code.callee(body.source, call) for call in body.calls
    )


def _classes_that_push(file: Evidence) -> set[str]:
    return {name for source in file.sources() for name in source.search(_classes_around_a_push)}


def _classes_around_a_push(source: Source) -> list[str]:
    if not (source.all(ast.ClassDef) and source.has_word("xcom_push")):
        return []
    mentions: list[ast.AST] = [*source.all(ast.Attribute), *source.all(ast.Name), *source.all(ast.Constant)]
    pushes = (node for node in mentions if (last_name(node) or text_of(node)) == "xcom_push")
    return [
        outer.name for node in pushes for outer in source.ancestors(node) if isinstance(outer, ast.ClassDef)
    ]


def _hands_on_the_instance(body: Body, call: ast.Call) -> bool:
    if last_name(call.func) in (*HARMLESS_CALLS, "xcom_push"):
        return False
    given = [*arguments_of(call), *map(body.source.resolved, arguments_of(call))]
    names = (text_of(each.slice) if isinstance(each, ast.Subscript) else last_name(each) for each in given)
    return not HOLDS_THE_INSTANCE.isdisjoint(names) or "XCom" in body.source.dotted(call.func)
