"""Whether the arguments of a task or a DAG may rest on a value that dagcheck made up.

A rule that judges a value asks `may_be_made_up`. A rule that reports something as missing asks
`has_known_keys`, since `{"table": Variable.get("table")}` has a made-up value but a certain key.
"""

import ast
from collections.abc import Collection

from dagcheck.model.dag import Dag, Task
from dagcheck.rules.analysis.idioms import unpacks_arguments
from dagcheck.rules.analysis.places import written
from dagcheck.rules.evidence import Evidence
from dagcheck.source.module import Source
from dagcheck.unknowns.influence import Influence
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT


def may_be_made_up(file: Evidence, dag: Dag, task: Task | None, *names: str) -> bool:
    """Whether an unknown may have given or changed the value of one of these arguments.

    The value itself cannot tell: `int()` of a placeholder is a number like any other.
    """
    if not file.loaded.unknowns:
        return False
    influence = file.shared(_influence)
    if task and influence.reaches(task.location, {*task.arguments, "dag", "task_group"} - {*names}):
        return True
    defaults = dag.arguments.get("default_args") or {}
    if not any(name in dag.arguments or name in defaults for name in names):
        return False
    return influence.reaches(dag.location, dag.arguments.keys() - {*names, "default_args"})


def has_known_keys(dag: Dag, task: Task, *names: str) -> bool:
    """Whether it is certain which of these arguments are given, and which keys or how many items they have.

    If they hold an unknown, or the DAG's shape rests on one, they must be written out or absent.
    """
    defaults = dag.arguments.get("default_args") or {}
    given = [defaults, *map(task.arguments.get, names), *map(dag.arguments.get, names)]
    if dag.certain and not any(map(_lists_an_unknown, filter(None, given))):
        return True
    if not isinstance(defaults, dict) or _lists_an_unknown(defaults) or not defaults.keys().isdisjoint(names):
        return False
    found = written(dag, None, "default_args")
    if found and isinstance(found.value, ast.Dict) and None in found.value.keys:
        return False
    return _writes_out(dag, names) and _writes_out(task, names)


def has_known_params(dag: Dag, task: Task) -> bool:
    """Whether `task.params` lists every param that the task has."""
    return not (task.expansion or _lists_an_unknown(task.params)) and has_known_keys(dag, task, "params")


def _influence(file: Evidence) -> Influence:
    return Influence(file.modules, [each.location for each in file.loaded.unknowns if each.location])


def _lists_an_unknown(value: object) -> bool:
    """Whether it is an unknown, or has one as a key or as an item of a list."""
    entries = value if isinstance(value, dict | list) else [value]
    return bool(UNKNOWN_TEXT.search(" ".join([each for each in entries if isinstance(each, str)])))


def _writes_out(owner: Dag | Task, names: Collection[str]) -> bool:
    calls = Source.of(owner.location.file).calls_at(owner.location.line)
    if not calls or any(map(unpacks_arguments, calls)):
        return False
    given = {keyword.arg: keyword.value for call in calls for keyword in call.keywords}
    return all(_is_display(given[name]) if name in given else not owner.arguments.get(name) for name in names)


def _is_display(value: ast.expr) -> bool:
    if isinstance(value, ast.Dict):
        return all(type(key) is ast.Constant for key in value.keys)
    return isinstance(value, ast.List | ast.Tuple) and ast.Starred not in map(type, value.elts)
