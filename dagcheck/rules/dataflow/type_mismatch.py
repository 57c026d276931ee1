import ast
import base64
import json
import math
import operator
import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import partial
from io import BytesIO, StringIO
from itertools import takewhile
from types import MethodType
from typing import Any

from dagcheck.rules import Evidence, Finding, rule, versions
from dagcheck.rules.analysis import data_frames
from dagcheck.rules.analysis.defects import Defect, crash, report, search
from dagcheck.source.body import argument, text_of
from dagcheck.source.inference import imported_callees, imported_path, type_of
from dagcheck.source.module import Source
from dagcheck.source.outside import Response

# One value of each type. Python itself then says whether an operation takes these types.
SAMPLES: dict[type | None, Callable[[], object]] = {
    **{kind: kind for kind in (bool, dict, float, int, list, set, str, timedelta, tuple, Response)},
    **{kind: kind for kind in (bytes, BytesIO, StringIO, Exception)},
    date: lambda: date.min,
    datetime: lambda: datetime.min,
    MethodType: lambda: Response().json,
}
OPERATORS: dict[type, Callable[..., object]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    **dict.fromkeys((ast.Div, ast.FloorDiv), operator.truediv),
    **dict.fromkeys((ast.Lt, ast.LtE, ast.Gt, ast.GtE), operator.lt),
    **dict.fromkeys((ast.In, ast.NotIn), lambda item, container: item in container),
}
# These have no effect. The one for `sleep` stands in for it, and takes the same types.
FUNCTIONS: dict[str, Callable[..., object]] = {
    **{f"builtins.{each.__name__}": each for each in (float, int, len, range, round)},
    "datetime.datetime.strptime": datetime.strptime,
    "datetime.timedelta": timedelta,
    **dict.fromkeys(("base64.b64encode", "hashlib.md5", "hashlib.sha1", "hashlib.sha256"), base64.b64encode),
    "json.load": json.load,
    "json.loads": json.loads,
    "os.path.join": os.path.join,
    "time.sleep": math.isnan,
}
# Whatever these are to write, they need a file of one kind.
DUMPERS: dict[str, Callable[..., object]] = {
    "json.dump": lambda file: json.dump({}, file),
    "pickle.dump": lambda file: pickle.dump({}, file),
}
OPEN_A_FILE, ENCODE = "it needs an open file, whose mode has a b only for bytes", "encode() the text first"
OF_BYTES = (OPEN_A_FILE, ENCODE)
NAMES = {
    int: "an int",
    Exception: "an exception",
    bytes: "bytes",
    MethodType: "a method",
    StringIO: "a text file",
    BytesIO: "a binary file",
}


@rule(
    "type-mismatch",
    "error",
    explains=("task-failure", "callback-failure"),
    same_line=True,
    explained_by=("call-mismatch",),
)
def type_mismatch(file: Evidence) -> Iterator[Finding]:
    """A value whose type is certain, such as a variable, a file or a data frame, is used as another type.

    The line fails whatever the value is. A variable or an environment variable is text, even if it holds a
    number or JSON. Every path is read. Outside a task this is a warning.

    Bad:
        @task
        def host():
            return Variable.get("warehouse")["host"]

        host()

    Good:
        @task
        def host():
            return Variable.get("warehouse", deserialize_json=True)["host"]

        host()

    False alarms: a secrets backend that gives a variable as something other than text.
    """
    found = search(file, _refused_operations, data_frames.misuses)
    may_be_python_2 = bool(versions.PYTHON_2_NAMES[file.airflow])  # Its text is bytes.
    return report(file, [each for each in found if not (may_be_python_2 and each[1].hint in OF_BYTES)])


def _refused_operations(source: Source) -> Iterator[Defect]:
    for node, operation, operands, keywords in _operations(source):
        parts = [*operands, *(each.value for each in keywords)]
        kinds = list(takewhile(SAMPLES.__contains__, map(partial(_kind_of, source), parts)))
        if not kinds or len(kinds) < len(parts):
            continue
        values = [SAMPLES[kind]() for kind in kinds]
        named = {str(each.arg): value for each, value in zip(keywords, values[len(operands) :], strict=True)}
        if _is_refused(operation, values[: len(operands)], named):
            yield crash(node, TypeError, _problem(node, operation, kinds), _advice(operation, kinds))


Operation = tuple[ast.expr, Callable[..., object], Sequence[ast.expr], Sequence[ast.keyword]]


def _operations(source: Source) -> Iterator[Operation]:
    for sum_ in source.all(ast.BinOp):
        if operation := OPERATORS.get(type(sum_.op)):
            yield sum_, operation, (sum_.left, sum_.right), ()
    for test in source.all(ast.Compare):
        if operation := OPERATORS.get(type(test.ops[0])):
            yield test, operation, (test.left, test.comparators[0]), ()
    for item in source.all(ast.Subscript):
        yield item, operator.getitem, (item.value, item.slice), ()
    loops: list[ast.For | ast.comprehension] = [*source.all(ast.For), *source.all(ast.comprehension)]
    for loop in loops:
        yield loop.iter, iter, (loop.iter,), ()
    yield from _calls(source)


def _calls(source: Source) -> Iterator[Operation]:
    for call, path in source.search(imported_callees):
        if path in DUMPERS and call.args[1:] and not any(type(each) is ast.Starred for each in call.args):
            yield call, DUMPERS[path], call.args[1:2], ()
        elif isinstance(call.func, ast.Attribute) and call.func.attr == "write" and len(call.args) == 1:
            yield call, _write, (call.func.value, *call.args), ()
        elif path not in FUNCTIONS:
            yield call, _call, (call.func,), ()
        elif all(each.arg for each in call.keywords) and not (call.keywords and path.startswith("hashlib.")):
            yield call, FUNCTIONS[path], call.args, call.keywords


def _call(function: Any) -> None:
    function()


def _write(file: Any, content: object) -> None:
    if isinstance(file, StringIO | BytesIO):
        file.write(content)  # type: ignore[arg-type]


def _kind_of(source: Source, node: ast.expr) -> type | None:
    """Like `type_of`, with more types. It cannot give these, since their samples lack some members."""
    if kind := type_of(source, node):
        return kind
    if isinstance(node, ast.Name) and isinstance(source.parent(node), ast.BinOp):
        # A library's exception may allow `in` or `[]`, but hardly arithmetic.
        return Exception if set(map(type, source.bindings(node))) == {ast.ExceptHandler} else None
    if isinstance(node, ast.Attribute) and node.attr == "content":
        return bytes if type_of(source, node.value) is Response else None
    node = _entered(source, node) or node
    if not (isinstance(node, ast.Call) and imported_path(source, node.func) == "builtins.open"):
        return None
    given = argument(node, "mode", 1)
    mode = text_of(given) if given else "r" if all(each.arg for each in node.keywords) else None
    return None if mode is None else BytesIO if "b" in mode else StringIO


def _entered(source: Source, node: ast.expr) -> ast.expr | None:
    """What the innermost `with` around a variable has given it, if nothing else assigns it."""
    holders = [source.parent(each) for each in source.bindings(node)] if isinstance(node, ast.Name) else []
    if not holders or not all(isinstance(each, ast.withitem) for each in holders):
        return None
    items = (
        each for block in source.ancestors(node) if type(block) is ast.With for each in block.items[::-1]
    )
    return next(
        (each.context_expr for each in items if each in holders and each.context_expr.lineno < node.lineno),
        None,
    )


def _is_refused(operation: Callable[..., object], values: list[object], named: dict[str, object]) -> bool:
    try:
        operation(*values, **named)
    except (ArithmeticError, LookupError, ValueError):
        return False  # These are about the sample's value, and the real one is another.
    except (AttributeError, TypeError):
        return True
    return False


def _problem(node: ast.expr, operation: Callable[..., object], kinds: list[type | None]) -> str:
    types = [NAMES.get(kind, f"a {kind.__name__}") for kind in kinds if kind]
    if isinstance(node, ast.BinOp) and operation is operator.add and str in kinds:
        # The text is not quoted, since it is often a URL with a password in it.
        other = 1 - kinds.index(str)
        return f"adds {ast.unparse((node.left, node.right)[other])}, which is {types[other]}, to a str"
    what = "loops over" if operation is iter else "evaluates"
    return f"{what} `{ast.unparse(node)}`, which Python refuses for {' and '.join(types)}"


def _advice(operation: Callable[..., object], kinds: list[type | None]) -> str | None:
    if MethodType in kinds:
        return "call the method"
    if Response in kinds:
        return "read its body, with .json() or .text"
    if operation is _write or operation in DUMPERS.values() or operation is json.load:
        return OPEN_A_FILE
    if operation is base64.b64encode:
        return ENCODE
    if operation is _call:
        return "leave out the parentheses"
    if operation is iter:
        return "loop over range(...)" if kinds == [int] else None
    if operation is operator.getitem:
        return "parse the text first, as deserialize_json=True does" if kinds == [str, str] else None
    if str not in kinds:
        return None
    convert = "convert the text first, for example with int()"
    return f"use an f-string, or {convert}" if operation is operator.add else convert
