"""What each branch can choose, on every path through its code."""

import ast
from collections.abc import Iterator

from msgspec import Struct

from dagcheck.model.dag import Dag, Role, Task
from dagcheck.model.location import Location
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.evidence import Evidence
from dagcheck.source.body import Body, alternatives_of, arguments_of, last_name, text_of
from dagcheck.source.module import Source
from dagcheck.source.reaching import reaching_values
from dagcheck.templates.keys import KEYS
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT

FOLLOW_ARGUMENTS = ("follow_task_ids_if_true", "follow_task_ids_if_false")


class TaskObject(Struct, frozen=True):
    variable: str

    def __repr__(self) -> str:
        return f"the operator {self.variable!r} itself"


class Choice(Struct, frozen=True):
    value: object  # a task id, a list of them, None, or whatever else is returned
    origin: Location | str  # the `return`, or the argument

    @property
    def names(self) -> list[object]:
        if isinstance(self.value, list):
            return list(self.value)
        return [] if self.value is None else [self.value]


class Branch(Struct, frozen=True):
    dag: Dag
    task: Task
    choices: list[Choice]
    complete: bool  # false if it can also choose something computed

    @property
    def is_sound(self) -> bool:
        """Whether its choices are known, and name only what exists."""
        names = (name for choice in self.choices for name in choice.names)
        return self.complete and all(isinstance(name, str) and targets(self.dag, name) for name in names)


def branches(file: Evidence) -> list[Branch]:
    return [_branch(file, dag, task) for dag, task in file.tasks if task.role is Role.BRANCH]


def targets(dag: Dag, name: object) -> list[str]:
    """The tasks that a branch follows when it names a task or a group."""
    name = str(name)
    return [name] if name in dag.tasks else dag.groups[name].roots if name in dag.groups else []


def _branch(file: Evidence, dag: Dag, task: Task) -> Branch:
    if task.attributes is None and all(name in task.arguments for name in FOLLOW_ARGUMENTS):
        given = [Choice(task.arguments[name], name) for name in FOLLOW_ARGUMENTS]
        fixed = [
            each for each in given if not UNKNOWN_TEXT.search(text := str(each.value)) and "{{" not in text
        ]
        return Branch(dag, task, fixed, fixed == given)
    code = file.shared(Code)
    body = code.work_of(task)
    if body is None or ("execute" in task.functions and "choose_branch" not in task.functions):
        return Branch(dag, task, [], False)
    found = list(_choices(code, body))
    choices = [choice for choice in found if choice.value is not Ellipsis]
    return Branch(dag, task, choices, bool(choices) and len(choices) == len(found))


def _choices(code: Code, body: Body, callers: tuple[Body, ...] = ()) -> Iterator[Choice]:
    for result in body.results:
        helper = _choosing_helper(code, body, result)
        if helper and helper not in callers:
            yield from _choices(code, helper, (*callers, body))
        else:
            yield from (Choice(value, body.source.at(result)) for value in _values(body, result))


def _choosing_helper(code: Code, body: Body, result: ast.expr) -> Body | None:
    """The helper whose result a branch returns as it is, unless a fixed argument steers that helper."""
    if not isinstance(result, ast.Call) or not all(map(_varies, arguments_of(result))):
        return None
    helper = code.callee(body.source, result)
    is_own = helper and helper.source is body.source and not getattr(helper.node, "decorator_list", None)
    return helper if is_own else None


def _varies(expression: ast.expr) -> bool:
    """Whether an argument can differ from one run to the next.

    A constant, or a parameter that the context does not fill, may be the same in every run.
    """
    if isinstance(expression, ast.Name):
        return expression.id in KEYS
    return not isinstance(expression, ast.Constant)


def _values(body: Body, expression: ast.expr) -> Iterator[object]:
    """The values that an expression can have, with Ellipsis for any that is computed."""
    if isinstance(expression, ast.Name):
        yield from _values_of_variable(body, expression)
        return
    value = _literal(body.source, expression)
    if value is Ellipsis:
        yield from _entries(body.source, expression)
    yield value


def _literal(source: Source, expression: ast.expr) -> object:
    match expression:
        case ast.Constant(value):
            return value
        case ast.Compare():
            return True
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            values = [_literal(source, item) for item in items]
            return Ellipsis if Ellipsis in values else values
    constant = _constant(source, expression)
    return Ellipsis if constant is None else constant


def _values_of_variable(body: Body, name: ast.Name) -> Iterator[object]:
    """The values that a returned variable can have.

    A value that the function looks for may be a marker, which it does not return.
    """
    compared = [test for test in body.all(ast.Compare) if last_name(test.left) == name.id]
    markers = [None, "", *(text_of(test.comparators[0]) for test in compared)]
    options = [each for value in reaching_values(body.source, name) for each in alternatives_of(value)]
    values = [_assigned(body, name, option) for option in options]
    yield from [value for value in values if value not in markers] or [Ellipsis]
    if any(value and value in markers for value in values):
        yield Ellipsis
    if gathered := _gathered(body, name):
        yield gathered


def _gathered(body: Body, name: ast.Name) -> list[str]:
    """The ids that are written into a list, at first or by `append`."""
    start = body.source.resolved(name)
    uses = [call for call in body.calls if last_name(getattr(call.func, "value", call)) == name.id]
    if not isinstance(start, ast.List) or any(last_name(call.func) != "append" for call in uses):
        return []
    return list(filter(None, map(text_of, [*start.elts, *(item for call in uses for item in call.args)])))


def _constant(source: Source, expression: ast.expr) -> str | None:
    """The text of a module's constant, or of one in a plain class."""
    match expression:
        case ast.Name():
            return text_of(source.resolved(expression))
        case ast.Attribute(ast.Name() as owner, name):
            match source.bindings(owner):
                case [ast.ClassDef(bases=[], body=statements)]:
                    assignments = (each for each in statements if isinstance(each, ast.Assign))
                    return next(
                        (text_of(a.value) for a in assignments if last_name(a.targets[0]) == name), None
                    )
    return None


def _entries(source: Source, expression: ast.expr) -> Iterator[str]:
    """The ids in a table that the function looks its choice up in, by a key that it computes."""
    match expression:
        case ast.Subscript(table, key) | ast.Call(ast.Attribute(table, "get"), [key, *_]):
            if isinstance(found := source.resolved(table), ast.Dict) and _varies(source.resolved(key)):
                yield from filter(None, map(text_of, [*found.values, *getattr(expression, "args", ())[1:]]))


def _assigned(body: Body, name: ast.Name, value: ast.expr) -> object:
    """The value that an assignment gives a variable, or Ellipsis if it is computed.

    A list counts as computed, since it may have been added to.
    """
    if isinstance(value, ast.Call) and body.source.dotted(value).endswith(("Operator", "Sensor")):
        return TaskObject(name.id)
    return value.value if isinstance(value, ast.Constant) else Ellipsis
