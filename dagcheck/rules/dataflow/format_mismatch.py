import ast
from collections.abc import Iterator

from dagcheck.model.regex import regex
from dagcheck.rules import Evidence, Finding, Severity, rule
from dagcheck.rules.analysis.defects import Defect, crash, report, search
from dagcheck.rules.analysis.idioms import LOG_LEVELS, PRINTS_OR_LOGS
from dagcheck.source.body import Body, argument, last_name, text_of
from dagcheck.source.flakes import format_messages
from dagcheck.source.module import Source

FIELD = regex(r"(?<![$%@{\\])\{([A-Za-z_]\w+)(?:[.\[][^{}\s]*)?\}(?!\})")
FILLS_IN_LATER = ("format", "format_map", "replace", "sub", "bind", "SQL", "Template")
LOGGERS = ("logging", "log", "logger")


@rule("format-mismatch", "error", explains=("task-failure",), same_line=True, explained_by=("single-braces",))
def format_mismatch(file: Evidence) -> Iterator[Finding]:
    """A string is built from values that do not fit it.

    `%` or `format()` with too few values fails the task. A string that names a variable in braces but lacks
    its `f` keeps the braces, which is a warning. Where only a message is spoilt, or a value is left unused,
    it is a note.

    Bad:
        @task
        def path(ds=None):
            if ds.endswith("-28"):
                return "{}/{}.csv".format(ds)

        path()

    Good:
        @task
        def path(ds=None):
            if ds.endswith("-28"):
                return "{}/{}.csv".format(ds, "closing")

        path()
    """
    return report(file, search(file, _formats, _missing_prefixes, _log_calls))


def _formats(source: Source) -> Iterator[Defect]:
    for node, message in format_messages(source):
        problem = f"formats a string wrongly: {message.message % message.message_args}"
        if "Extra" in type(message).__name__:  # A value is merely left unused.
            yield Defect(node, problem, severity=Severity.NOTE)
        else:
            yield crash(node, TypeError, problem)


def _missing_prefixes(source: Source) -> Iterator[Defect]:
    fields = {text: names for text in source.strings if "{" in text and (names := FIELD.findall(text))}
    for node in source.all(ast.Constant) if fields else ():
        function = source.function_around(node) if node.value in fields else None
        if function is None or not _is_used_as_it_is(source, node):
            continue
        names = fields[str(node.value)]
        is_local = all(source.bindings_in(function, name) for name in names)
        if is_local and not Body.of(source, function).calls_of(*FILLS_IN_LATER):
            field = next(FIELD.finditer(str(node.value)))[0]
            problem = f"has {field} in a string that is not an f-string, so it is not filled in"
            severity = Severity.NOTE if _is_a_message(source, node) else Severity.WARNING
            yield Defect(node, problem, "put an f before the quote", severity)


def _is_used_as_it_is(source: Source, text: ast.Constant) -> bool:
    """Whether a string is final: no docstring, no operator's argument, and not passed beside its values."""
    parent = source.parent(text)
    calls = [outer for outer in source.ancestors(text) if isinstance(outer, ast.Call)]
    names = set(FIELD.findall(str(text.value)))
    keywords = {each.arg for call in calls for each in call.keywords}
    is_for_a_task = any(argument(call, "task_id") for call in calls)
    is_plain = not isinstance(parent, ast.Expr | ast.JoinedStr | ast.Compare)
    return is_plain and not is_for_a_task and names.isdisjoint(keywords | source.strings)


def _is_a_message(source: Source, node: ast.AST) -> bool:
    return any(
        isinstance(outer, ast.Raise)
        or (isinstance(outer, ast.Assign) and last_name(outer.targets[0]) in ("msg", "message"))
        or last_name(getattr(outer, "func", outer)) in PRINTS_OR_LOGS
        for outer in source.ancestors(node)
    )


def _log_calls(source: Source) -> Iterator[Defect]:
    if not source.uses(*LOG_LEVELS) or source.uses("loguru"):  # loguru fills in braces, not %s.
        return
    for call in source.all(ast.Call):
        match call:
            case ast.Call(ast.Attribute(logger, level), [form, _, *_]) if level in LOG_LEVELS:
                text = text_of(form)
                if text and "%" not in text and (last_name(logger) or "").lower() in LOGGERS:
                    problem = f"passes values to {level}() for a message that has no %s, so it is not logged"
                    yield Defect(call, problem, "add a %s for each value", Severity.NOTE)
