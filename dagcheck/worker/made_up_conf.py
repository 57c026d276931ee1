"""Failures of a triggered dry run that its real caller may prevent, with a `conf` or a run id of its own."""

import ast
from collections.abc import Iterable

from msgspec.structs import replace

from dagcheck.model.run import Failure, TaskResult
from dagcheck.source.body import last_name, text_of
from dagcheck.source.module import Source
from dagcheck.source.syntax import statements_at, walk

OF_PARSING = (ValueError.__name__, IndexError.__name__)


def doubt_the_trigger(results: Iterable[TaskResult]) -> None:
    """Give each such failure a condition, which makes its finding a warning."""
    for result in results:
        result.failure = result.failure and _doubted(result.failure)
        result.mistakes = list(map(_doubted, result.mistakes))


def _doubted(failure: Failure) -> Failure:
    place = failure.location
    if failure.excused_by or failure.condition or place is None or not place.file.endswith(".py"):
        return failure
    statements = statements_at(Source.of(place.file).tree, place.line)
    functions = [each for each in statements if isinstance(each, ast.FunctionDef)]
    if not functions:
        return failure
    if isinstance(statements[-1], ast.Raise | ast.Assert) and _mentions(functions[-1], "params"):
        return replace(failure, condition="the params that the run is triggered with")
    if failure.type in OF_PARSING and _mentions(statements[-1], "run_id"):
        return replace(failure, condition="the id that the run is triggered with")
    return failure


def _mentions(node: ast.AST, word: str) -> bool:
    return any(word in (last_name(each), text_of(each)) for each in walk(node))
