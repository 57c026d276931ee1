"""Finds the lines at which a file draws a random value as it loads. Each parse gets another value."""

import ast
from collections.abc import Iterable, Iterator

from dagcheck.model.location import Location
from dagcheck.model.regex import regex
from dagcheck.source.body import last_name
from dagcheck.source.module import Source

CLUES = ("uuid", "urandom", "secrets", "random", "tempfile")
UNSEEDED = regex(r"uuid\.uuid[147]|os\.urandom|secrets\.(token_\w+|choice|rand\w+)|tempfile\.mk[ds]?temp")
SEEDABLE = regex(r"random\.(choices?|sample|rand\w*|getrandbits|uniform)")


def draws_while_loading(sources: list[Source], definitions: Iterable[Location]) -> Iterator[Location]:
    """A function runs then if it has one of the `definitions` of DAGs and tasks, or if such code calls it."""
    draws = [(source, call) for source in sources for call in source.search(_draws)]
    if not draws:
        return
    by_file = {source.file: source for source in sources}
    running: set[ast.AST | None] = {None}  # This stands for the code outside any function.
    for place in set(definitions):
        if source := by_file.get(place.file):
            running.update(map(source.function_around, source.calls_at(place.line)))
    called: dict[ast.AST | None, set[str | None]] = {}
    for source in sources:
        for call in source.all(ast.Call):
            called.setdefault(source.function_around(call), set()).add(last_name(call.func))
    # To call a decorated function is mostly to make a task of it.
    plain = [node for source in sources for node in source.all(ast.FunctionDef) if not node.decorator_list]
    new = running.copy()
    while new:
        names = {name for function in new for name in called.get(function, ())}
        new = {function for function in plain if function.name in names and function not in running}
        running |= new
    yield from (source.at(call) for source, call in draws if source.function_around(call) in running)


def _draws(source: Source) -> Iterator[ast.Call]:
    for call in source.all(ast.Call) if source.uses(*CLUES) else ():
        path = source.dotted(call)
        if UNSEEDED.fullmatch(path) or (SEEDABLE.fullmatch(path) and not source.uses("seed")):
            yield call
