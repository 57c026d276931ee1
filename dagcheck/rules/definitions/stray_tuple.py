import ast
from collections.abc import Iterator

from dagcheck.model.regex import regex
from dagcheck.rules import Dag, Evidence, Finding, Severity, Task, finding, rule
from dagcheck.rules.analysis.commas import stray_comma
from dagcheck.rules.analysis.defects import Defect, report, search
from dagcheck.rules.analysis.places import written, written_or_default
from dagcheck.source.body import text_of
from dagcheck.source.module import Source

TAKE_ONE_VALUE = frozenset(
    {
        "bash_command",
        "owner",
        "pool",
        "queue",
        "subject",
        "html_content",
        "endpoint",
        "filepath",
        "cwd",
        "image",
    }
    | {"trigger_dag_id", "external_dag_id", "external_task_id", "bucket", "bucket_name", "table", "conn_id"}
)
WORD = regex(r"[\w.@-]+")
# Two literals that meet without a space, in a list of words or before an option of a command.
JOINED_WORDS = regex(r"""[^\W_]['"]+(\s|#.*)*['"]+\w""")
JOINED_OPTION = regex(r"""[^\s'"]['"]+(\s|#.*)*['"]+--\w""")


@rule("stray-tuple", "error", explains=("task-failure",))
def stray_tuple(file: Evidence) -> Iterator[Finding]:
    """A comma too many makes a value a tuple, or one too few leaves `op_args` a string or joins two items.

    The file imports, and the task fails or gets the wrong arguments.

    Bad:
        command = "export orders",
        BashOperator(task_id="export", bash_command=command)

    Good:
        command = "export orders"
        BashOperator(task_id="export", bash_command=command)
    """
    source = file.source(file.loaded.file)
    if file.dags and any(len(node.elts) == 1 for node in source.all(ast.Tuple)):
        yield from _in_text(source)
    yield from report(file, search(file, _joined_items))
    names = (each for each in file.argument_names if each in TAKE_ONE_VALUE or each.endswith("_conn_id"))
    for name in sorted(names):
        for dag, task in file.tasks_with(name):
            if type(task.arguments[name]) is list:
                yield from _tuple(dag, task, name)
    for dag, task in file.tasks_with("op_args"):
        if _is_plain_text(dag, task, value := task.arguments["op_args"]):
            message = f"op_args of task {task.task_id!r} is the string {value!r}, not a tuple"
            message += ", so each character becomes an argument"
            yield finding(dag, task, message, f"write [{value!r}]", at="op_args")


def _is_plain_text(dag: Dag, task: Task, args: object) -> bool:
    """Whether `op_args` is a string that Airflow will not turn into a list.

    A template may render as a list. An object, or a made-up value, only reads as text.
    """
    if not isinstance(args, str) or "{{" in args or args.startswith(("<", "__")):
        return False
    found = written(dag, task, "op_args")
    return found is not None and isinstance(found.node, ast.Constant | ast.JoinedStr | ast.Name)


def _tuple(dag: Dag, task: Task, name: str) -> Iterator[Finding]:
    if task.attributes is None and (found := written_or_default(dag, task, name)):
        source, value = found.source, found.value
        if isinstance(value, ast.Tuple) or (name == "bash_command" and isinstance(value, ast.List)):
            kind = type(value).__name__.lower()
            message = f"{name} of task {task.task_id!r} is a {kind}, where a string is needed"
            hint = "remove the stray comma" if kind == "tuple" else "join the words into one command"
            yield finding(dag, task, message, hint, at=source.at(value))


def _in_text(source: Source) -> Iterator[Finding]:
    """The accidental tuples that are formatted into text or stored in a dict, where nothing fails."""
    formatted = (node.value for node in source.all(ast.FormattedValue))
    for name in (*formatted, *(value for node in source.all(ast.Dict) for value in node.values)):
        if isinstance(name, ast.Name) and (found := stray_comma(source, name)):
            message = (
                f"the trailing comma makes {name.id!r} a tuple, which line {name.lineno} uses as one value"
            )
            yield Finding(source.at(found), message, "remove the comma", severity=Severity.WARNING)


def _joined_items(source: Source) -> Iterator[Defect]:
    """The items of a list that Python has joined from two strings with no comma between them."""
    for node in source.all(ast.List):
        for item in node.elts if len(node.elts) > 1 else ():
            text, width = text_of(item), (item.end_col_offset or 0) - item.col_offset
            if not text or (item.lineno == item.end_lineno and width == len(text.encode()) + 2):
                continue
            is_of_words = all(WORD.fullmatch(text_of(each) or "") for each in node.elts)
            if not is_of_words and "--" not in text[1:]:
                continue
            written_as = ast.get_source_segment(source.text, item) or ""
            is_joined = JOINED_OPTION.search(written_as) or (is_of_words and JOINED_WORDS.search(written_as))
            if is_joined and "\n" not in text and not any(quote in text for quote in "'\""):
                yield Defect(item, f"lacks a comma in a list, which joins two items into {text!r}", "add it")
