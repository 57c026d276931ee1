import ast
from collections.abc import Iterator

from dagcheck.model.regex import regex
from dagcheck.rules import Dag, Evidence, Finding, Severity, Task, clues, finding, rule
from dagcheck.rules.analysis.clock import CLUES, clock_reading, may_vary, random_draw
from dagcheck.rules.analysis.places import is_decorated
from dagcheck.rules.analysis.wording import owner_of
from dagcheck.source.body import arguments_of
from dagcheck.source.module import Source

IDS = ("dag_id", "task_id")
DISTANT_DAYS = 30
# Airflow 3 stores a new version of the DAG whenever one of these changes.
VERSIONED = (
    *("tags", "description", "doc", "doc_md", "owner", "params", "end_date", "dagrun_timeout"),
    *("execution_timeout", "retries", "retry_delay", "priority_weight", "pool", "queue"),
)
# Airflow parses the file again for each task, so the time in a notification is the time of sending.
READ_BY_PEOPLE = frozenset({"message", "text", "subject", "html_content"})
COMMIT_MESSAGE = regex(r"git commit -a?m [^&;|]*\{$")  # It matches up to the field of an f-string.


@rule("parse-time-clock", needs=clues.word(*CLUES, "time"))
def parse_time_clock(file: Evidence) -> Iterator[Finding]:
    """An id or an argument is computed from the clock, or at random, while the file is parsed.

    It differs from one parse to the next. An id that changes loses its history, and its tasks vanish in
    mid-run. An argument gets the moment of the last parse, so a retry or a backfill works on the wrong day.
    Airflow 3 also stores a new version of the DAG each time, even if only a tag or a description changes.

    Bad:
        BashOperator(task_id="export", bash_command=f"export {datetime.now():%F}")

    Good:
        BashOperator(task_id="export", bash_command="export {{ ds }}")

    False alarms: a value that only has to be roughly the present. A cut-off that lies 30 days or more
    back is taken for one, and is a note. So is the time in a notification.
    """
    varying = {source.file: source for source in file.sources() if may_vary(source)}
    if not varying:
        return
    also = VERSIONED if file.airflow.major >= 3 else ()
    first_by_line = {(task or dag).location: (dag, task) for dag, task in reversed(file.owners)}
    for location, (dag, task) in first_by_line.items():
        if source := varying.get(location.file):
            for name, value in _arguments(source, location.line, task, also):
                if call := clock_reading(source, value) or random_draw(source, value):
                    yield _report(dag, task, name, source, value, call)
                    break


def _arguments(
    source: Source, line: int, task: Task | None, also: tuple[str, ...]
) -> Iterator[tuple[str, ast.expr]]:
    for call in source.calls_at(line)[:1]:
        if task and is_decorated(task):
            values = arguments_of(call)
            yield from (("an argument", value) for value in values if not _is_output(task, source, value))
            continue
        if not task:
            yield from (("dag_id", value) for value in call.args[:1])
        watched = (*IDS, *_of_the_run(task), *also)
        yield from (
            (keyword.arg, keyword.value)
            for keyword in call.keywords
            if keyword.arg in watched and keyword.arg
        )


def _of_the_run(task: Task | None) -> tuple[str, ...]:
    """The arguments that decide what a run does, or when it comes."""
    return (*task.template_fields, "params") if task else ("end_date", "schedule")


def _is_output(task: Task, source: Source, value: ast.expr) -> bool:
    """Whether the value is another task's output. What that task was given is reported for it."""
    call = source.resolved(value)
    return isinstance(call, ast.Call) and bool(task.upstream) and not source.dotted(call).count(".")


def _report(
    dag: Dag, task: Task | None, name: str, source: Source, value: ast.expr, call: ast.Call
) -> Finding:
    owner = owner_of(dag, task)
    if name in IDS:  # the id itself would make the message differ each time
        message = (
            f"this {name} comes from {ast.unparse(call)}, so it changes each time that the file is parsed"
        )
        return finding(dag, task, message, "use a fixed id", at=source.at(value))
    if name not in _of_the_run(task) and name in VERSIONED:
        message = f"{name} of {owner} comes from {ast.unparse(call)}, so each parse makes a new DAG version"
        return finding(dag, task, message, "use a fixed value", at=source.at(value))
    message = (
        f"{name} of {owner} comes from {ast.unparse(call)}, which is evaluated at each parse, not for the run"
    )
    hint = "use a template such as {{ ds }} or {{ run_id }}, or compute it inside the task"
    is_harmless = _is_a_distant_cutoff(source, call) or COMMIT_MESSAGE.search(
        ast.unparse(value).partition(ast.unparse(call))[0]
    )
    severity = Severity.NOTE if is_harmless or name in READ_BY_PEOPLE else Severity.WARNING
    return finding(dag, task, message, hint, at=source.at(value), severity=severity)


def _is_a_distant_cutoff(source: Source, reading: ast.Call) -> bool:
    match source.parent(reading):
        case ast.BinOp(_, ast.Sub(), ast.Call(keywords=[ast.keyword("days", ast.Constant(int(days)))])):
            return days >= DISTANT_DAYS
    return False
