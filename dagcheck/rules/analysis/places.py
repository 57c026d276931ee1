"""The line on which something is written. Only findings ask, so nothing here needs to be fast."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from dagcheck.model.dag import CALLABLE, Dag, Task
from dagcheck.model.location import Location
from dagcheck.source.body import argument, text_of
from dagcheck.source.module import Source
from dagcheck.source.syntax import walk


class Written(NamedTuple):
    """The expression that is given for an argument."""

    source: Source
    node: ast.expr

    @property
    def value(self) -> ast.expr:
        """The expression, or what it stands for if it is a variable that is assigned once."""
        return self.source.resolved(self.node)

    @property
    def location(self) -> Location:
        return self.source.at(self.node)

    @property
    def keyword_location(self) -> Location:
        """The line of the keyword, which may lie above that of its value."""
        return self.source.at(self.source.parent(self.node) or self.node)


def place_of(dag: Dag, task: Task | None, name: str | None = None) -> Location:
    """The line of an argument, or else of the task or DAG itself."""
    if name and (found := written(dag, task, name)):
        return found.keyword_location
    if task and is_decorated(task) and CALLABLE in task.functions:
        return task.functions[CALLABLE][0].location
    return (task or dag).location


def is_decorated(task: Task) -> bool:
    return "DecoratedOperator" in task.ancestry


def written(dag: Dag, task: Task | None, name: str) -> Written | None:
    """The expression that is passed for an argument, where the task or DAG is made."""
    places = [(task or dag).location]
    if task and is_decorated(task):
        places += [function.location for function in task.functions.get(CALLABLE, ())]
    return next(filter(None, (passed_at(place, name) for place in places)), None)


def written_or_default(dag: Dag, task: Task | None, name: str) -> Written | None:
    """Like `written`, but a task may also get the argument from `default_args`."""
    return written(dag, task, name) or (default_arg(dag, name) if task else None)


def passed_at(location: Location, name: str) -> Written | None:
    source = Source.of(location.file)
    values = (argument(call, name) for call in source.calls_at(location.line))
    return next((Written(source, value) for value in values if value), None)


def argument_place(location: Location, name: str | None) -> Location:
    """The line of a keyword in the call that starts at `location`."""
    found = passed_at(location, name) if name else None
    return found.keyword_location if found else location


def default_arg(dag: Dag, key: str) -> Written | None:
    """The expression of one of the DAG's `default_args`."""
    found = written(dag, None, "default_args")
    return next(entries(*found, key), None) if found else None


def entries(source: Source, mapping: ast.expr, key: str) -> Iterator[Written]:
    """The values that a dict display or a `dict(...)` call has for a key."""
    mapping = source.resolved(mapping)
    if isinstance(mapping, ast.Call) and (value := argument(mapping, key)):
        yield Written(source, value)
    elif isinstance(mapping, ast.Dict):
        for name, value in zip(mapping.keys, mapping.values, strict=True):
            if text_of(name) == key:
                yield Written(source, value)
            elif name is None and isinstance(value, ast.Name) and source.resolved(value) is not mapping:
                yield from entries(source, value, key)


def default_arg_place(dag: Dag, key: str) -> Location:
    found = default_arg(dag, key)
    return found.location if found else place_of(dag, None, "default_args")


def default_entry(file: str, key: str) -> Location | None:
    """Where a key of `default_args` is written, in a file that has given no DAG to ask."""
    source = Source.of(file)
    passed = (each.value for each in source.all(ast.keyword) if each.arg == "default_args")
    found = [entry for mapping in passed for entry in entries(source, mapping, key)]
    return found[0].location if len(found) == 1 else None


def text_place(dag: Dag, task: Task, name: str, fragment: str) -> Location:
    """The line, within an argument that spans several, that holds a piece of its text."""
    found = written(dag, task, name)
    if not found:
        return task.location if is_decorated(task) else place_of(dag, task, name)
    source, value = found
    lines = source.content.splitlines()
    for part in walk(value):
        if isinstance(part, ast.Constant) and fragment in (text_of(part) or ""):
            for line in range(part.lineno, (part.end_lineno or 0) + 1):
                if fragment.encode() in lines[line - 1]:
                    return Location(source.file, line)
    return place_of(dag, task, name)
