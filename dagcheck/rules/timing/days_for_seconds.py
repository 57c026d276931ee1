import ast
from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.source.body import text_of
from dagcheck.source.module import Source

SHORT_BY_NATURE = frozenset(
    {"retry_delay", "max_retry_delay", "poke_interval"}
    | {"execution_timeout", "dagrun_timeout", "timeout", "sla"}
)
PLAUSIBLE_DAYS = 4
WHOLE_WEEKS = (7, 14)


@rule("days-for-seconds", needs=clues.word("timedelta"))
def days_for_seconds(file: Evidence) -> Iterator[Finding]:
    """A delay or a time limit is `timedelta(n)`, which counts days.

    `retry_delay=timedelta(5)` retries next week, and `execution_timeout=timedelta(300)` limits nothing.

    Bad:
        BashOperator(task_id="load", bash_command="load", retries=2, retry_delay=timedelta(300))

    Good:
        BashOperator(task_id="load", bash_command="load", retries=2, retry_delay=timedelta(seconds=300))

    False alarms: days are meant. Write `timedelta(days=n)`.
    """
    for source in file.sources("timedelta"):
        for call in source.all(ast.Call):
            days = _unlikely_days(source, call) if call.args else None
            if days and (name := _name(source, call)) in SHORT_BY_NATURE:
                message = f"{name} is timedelta({days}), which is {days} days"
                yield Finding(source.at(call), message, f"name the unit, as in timedelta(seconds={days})")


def _unlikely_days(source: Source, call: ast.Call) -> float | None:
    match call.args:
        case [ast.Constant(int(days) | float(days))] if source.dotted(call).endswith("timedelta"):
            return None if days <= PLAUSIBLE_DAYS or days in WHOLE_WEEKS else days
    return None


def _name(source: Source, value: ast.expr) -> str | None:
    parent = source.parent(value)
    if isinstance(parent, ast.Dict) and value in parent.values:
        return text_of(parent.keys[parent.values.index(value)])
    return parent.arg if isinstance(parent, ast.keyword) else None
