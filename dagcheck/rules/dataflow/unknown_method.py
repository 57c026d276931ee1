import ast
from collections.abc import Iterator
from datetime import datetime

from pendulum import DateTime

from dagcheck.model.old_python import may_still_exist
from dagcheck.rules import Evidence, Finding, rule, versions
from dagcheck.rules.analysis import attributes, data_frames
from dagcheck.rules.analysis.code import Code, Use
from dagcheck.rules.analysis.context import MOMENTS, context_values
from dagcheck.rules.analysis.defects import Defect, crash, report, search
from dagcheck.rules.analysis.misspellings import meant_by
from dagcheck.source.body import last_name
from dagcheck.source.module import Source

DATES_AS_TEXT = frozenset({"ds", "ds_nodash", "ts", "ts_nodash"})
DATES = DATES_AS_TEXT | MOMENTS
ONLY_DATES_HAVE = frozenset({*dir(datetime), "add", "subtract", "in_timezone", "start_of"} - {*dir(str)})


@rule(
    "unknown-method",
    "error",
    explains=("task-failure", "callback-failure"),
    same_line=True,
    explained_by=("context-key", "database-access"),
)
def unknown_method(file: Evidence) -> Iterator[Finding]:
    """The code asks an object for a method or an attribute that it does not have.

    The task fails when it gets there. Every path is read, whether or not the dry run got that far. Checked
    are hooks, boto3's clients, connections, `Variable`, the task instance and the run; text, dates and
    collections, those of the context included; the common standard modules; and the project's own modules
    and classes. pandas and its data frames are read for misspellings. Outside a task this is a warning.

    Bad:
        @task
        def label(ds=None):
            if ds.endswith("-28"):
                return ds.strftime("%Y-%m")

        label()

    Good:
        @task
        def label(ds=None, logical_date=None):
            if ds.endswith("-28"):
                return logical_date.strftime("%Y-%m")

        label()
    """
    # A date is misused through one of its attributes, or in a sum.
    suspects = [use for use in file.shared(Code).uses if use.body.has(ast.Attribute, ast.BinOp)]
    dates = [
        (use, node, key)
        for use in suspects
        if use.task and not use.task.expansion
        for node, key in context_values(use, DATES).items()
    ]
    for use, node, key in dates:
        if key in DATES_AS_TEXT:
            yield from _text_as_date(use, node, key)
    defects = [
        *[each for use, node, key in dates for each in _misspelt_on_a_date(use.body.source, node, key)],
        *search(file, attributes.of_standard_types, attributes.of_boto3_clients, data_frames.misspelt_names),
        *attributes.of_airflows_objects(file),
        *attributes.of_project_modules(file),
        *attributes.of_own_classes(file),
    ]
    yield from report(file, [each for each in defects if not _is_of_an_older_python(file, *each)])


def _is_of_an_older_python(file: Evidence, source: Source, defect: Defect) -> bool:
    is_of_python_2 = last_name(defect.node) in versions.PYTHON_2_NAMES[file.airflow]
    return is_of_python_2 or may_still_exist(source.dotted(defect.node), file.airflow)


def _text_as_date(use: Use, node: ast.expr, key: str) -> Iterator[Finding]:
    body = use.body
    outer = body.source.parent(node)
    if outer and _needs_a_date(outer) and not (body.is_guarded(node) or body.asks_the_type_of(node)):
        message = f"{use.owner} evaluates {ast.unparse(outer)}, but {key} is a str, not a date"
        yield use.finding(message, "use logical_date", at=node)


def _misspelt_on_a_date(source: Source, node: ast.expr, key: str) -> Iterator[tuple[Source, Defect]]:
    """An attribute of one of the context's dates that is a misspelling of a real one."""
    kind, outer = str if key in DATES_AS_TEXT else DateTime, source.parent(node)
    if not isinstance(outer, ast.Attribute) or hasattr(kind, outer.attr) or _needs_a_date(outer):
        return
    if meant := meant_by(outer.attr, (name for name in dir(kind) if not name.startswith("_"))):
        problem = f"uses {ast.unparse(outer)}, but {key} has no attribute {outer.attr!r}"
        yield source, crash(outer, AttributeError, problem, f"did you mean {meant!r}?")


def _needs_a_date(node: ast.AST | None) -> bool:
    match node:
        case ast.Attribute(_, name):
            return name in ONLY_DATES_HAVE
        case ast.BinOp(_, ast.Add() | ast.Sub(), ast.Call(target)):
            return last_name(target) == "timedelta"
    return False
