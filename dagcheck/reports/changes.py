"""A diff's changes in words, for the terminal and for Markdown alike."""

import json
from collections.abc import Iterator
from datetime import date, datetime
from itertools import groupby
from typing import Any, NamedTuple

from dagcheck.project.comparing import text_diff
from dagcheck.project.diff import Change, Diff, Kind
from dagcheck.project.names import counted, listing

DAYS_NAMED = 5

# `who` is the task, `when` the dates, and `first` the date that the values are those of.
SENTENCES = {
    Kind.DAG_ADDED: ("+", "new DAG, in {after}"),
    Kind.DAG_REMOVED: ("-", "the DAG is gone from {before}"),
    Kind.TASK_ADDED: ("+", "task {who} ({after})"),
    Kind.TASK_REMOVED: ("-", "task {who} ({before})"),
    Kind.EDGE_ADDED: ("+", "edge {who} >> {after}"),
    Kind.EDGE_REMOVED: ("-", "edge {who} >> {before}"),
    Kind.SCHEDULE: ("!", "schedule: {before} -> {after}"),
    Kind.SETTING: ("!", "{field} of {who}: {before} -> {after}"),
    Kind.RUNS_ADDED: ("+", "runs {when}"),
    Kind.RUNS_REMOVED: ("-", "runs {when}"),
    Kind.DS: ("!", "ds shifts: the run that fires {field} has ds {before} -> {after}"),
    Kind.FIRING_TIME: ("!", "firing time of ds {first}: {before} -> {after}"),
    Kind.DATA_INTERVAL: ("!", "data interval of ds {first}: {before} -> {after}"),
    Kind.RUN_STATE: ("!", "the run: {before} -> {after} {when}"),
    Kind.STATE: ("!", "{who}: {before} -> {after} {when}"),
    Kind.RENDERED: ("!", "{who} renders {field} differently {when}"),
    Kind.EFFECTS: ("!", "{who} has other effects {when}"),
    Kind.XCOM: ("!", "{who} pushes another {field} {when}"),
}
WITH_DIFF = (Kind.RENDERED, Kind.EFFECTS, Kind.XCOM)
STATES_TO_EXPLAIN = ("failed", "unknown", "none")
TIMES = (Kind.FIRING_TIME, Kind.DATA_INTERVAL)


class Statement(NamedTuple):
    sign: str  # +, - or !
    sentence: str
    details: list[str]  # each starts with +, - or a space


def title(diff: Diff) -> str:
    sides = f"The move to {diff.against}" if diff.is_upgrade else f"The work tree against {diff.against}"
    return f"{sides}, for ds {diff.period.first} to {diff.period.last}"


def tally(diff: Diff) -> str:
    if not diff.changes:
        return f"No change in behaviour in {counted(diff.dags, 'DAG')}"
    changed = len({change.dag_id for change in diff.changes} - {None})
    return f"{counted(len(diff.changes), 'change')} in {changed:,} of {counted(diff.dags, 'DAG')}"


def caveats(diff: Diff) -> Iterator[str]:
    """What the comparison could not see."""
    if diff.unloaded:
        yield f"Not compared, as they load on neither side: {listing(diff.unloaded, 3)}"
    if assumed := [f"{dag_id}.{task_id}" for dag_id, task_id in diff.assumptions.tasks]:
        yield f"Not compared in full, as they are assumed to succeed: {listing(assumed, 3)}"


def statements(diff: Diff) -> Iterator[tuple[str, list[Statement]]]:
    """By DAG, or by file where there is none. Tasks whose states change alike share a statement."""
    for subject, changes in groupby(diff.changes, key=lambda change: change.dag_id or str(change.field)):
        alike: dict[object, list[Change]] = {}
        for change in changes:
            is_state = change.kind is Kind.STATE and change.after != "failed"
            key = (change.before, change.after, *change.dates) if is_state else id(change)
            alike.setdefault(key, []).append(change)
        yield (
            subject,
            [_statement(group[0], [c.task_id or "the DAG" for c in group]) for group in alike.values()],
        )


def _statement(change: Change, who: list[str]) -> Statement:
    if change.kind is Kind.LOAD:
        if change.after is None:
            return Statement("+", f"{change.field} now loads", [])
        return Statement(
            "-", f"{change.field} does not load:", [f"  {row}" for row in change.after.splitlines()]
        )
    sign, sentence = SENTENCES[change.kind]
    words = sentence.format(
        who=listing(who),
        field=_moment(change.field) if change.kind is Kind.DS else change.field,
        before=_value(change, change.before),
        after=_value(change, change.after),
        when=_when(change.dates),
        first=next(iter(change.dates), ""),
    )
    if change.kind in WITH_DIFF:
        example = f"; on {change.dates[0]}:" if change.dates[1:] else ":"
        return Statement(sign, words + example, text_diff(as_text(change.before), as_text(change.after)))
    why = change.reason.splitlines()[:1] if change.reason and change.after in STATES_TO_EXPLAIN else []
    return Statement(sign, words, [f"  {row}" for row in why])


def _value(change: Change, value: Any) -> str:
    if change.kind in TIMES:
        moments = dict.fromkeys(map(_moment, [value] if isinstance(value, str) else value or []))
        is_empty = change.kind is Kind.DATA_INTERVAL and len(moments) == 1
        return f"{'empty, at ' * is_empty}{' to '.join(moments)}" or "none"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if value is None:
        return "none"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _moment(text: str | None) -> str:
    return datetime.fromisoformat(str(text)).isoformat(" ", "minutes").replace("+00:00", " UTC")


def _when(days: list[str]) -> str:
    if len(days) <= DAYS_NAMED:
        return f"on {', '.join(days)}"
    is_unbroken = (date.fromisoformat(days[-1]) - date.fromisoformat(days[0])).days == len(days) - 1
    return f"on {'every day' if is_unbroken else counted(len(days), 'day')} from {days[0]} to {days[-1]}"


def as_text(value: Any, indent: str = "") -> str:
    """Texts keep their own lines, wherever they lie, so that SQL is compared line by line."""
    if isinstance(value, dict) and value:
        return "\n".join(f"{indent}{key}:{_nested(item, indent)}" for key, item in value.items())
    if isinstance(value, list) and value:
        return "\n".join(f"{indent}*{_nested(item, indent)}" for item in value)
    text = value if isinstance(value, str) else repr(value)
    return "\n".join(indent + row for row in text.split("\n"))


def _nested(value: Any, indent: str) -> str:
    if (isinstance(value, dict | list) and value) or (isinstance(value, str) and "\n" in value):
        return "\n" + as_text(value, indent + "  ")
    return f" {value!r}"
