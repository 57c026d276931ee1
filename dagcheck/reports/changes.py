"""A diff's changes in words, for the terminal and for Markdown alike."""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime
from itertools import groupby
from typing import Any, NamedTuple

from dagcheck.model.finding import Finding
from dagcheck.model.grouping import grouped
from dagcheck.model.regex import regex
from dagcheck.project.diff import Change, Diff, Kind
from dagcheck.project.diff.changes import VALUES
from dagcheck.project.names import counted, listing, place
from dagcheck.project.scenarios.comparing import text_diff

DAYS_NAMED = 5
FINDINGS_NAMED = 3  # of each rule
GAPS_NAMED = 3
FEWEST_REPEATS = 3  # An edit that shows in this many DAGs is told once for all of them.
LONGEST_SENTENCE = 160
WORD = regex(r"\w+|[^\w\s]")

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
    Kind.CODE: ("!", "{field} of {who} is edited, to an unknown effect: {after}"),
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
    if diff.changes:
        changed = len({change.dag_id for change in diff.changes} - {None})
        verdict = f"{counted(len(diff.changes), 'change')} in {changed:,} of {counted(diff.dags, 'DAG')}"
    elif diff.unloaded or diff.not_compared:
        verdict = f"No change in what could be compared of {counted(diff.dags, 'DAG')}"
    else:
        verdict = f"No change in behaviour in {counted(diff.dags, 'DAG')}"
    counts = ((len(diff.new_findings), "new finding"), (len(diff.cleared_findings), "cleared finding"))
    return ", ".join([verdict, *(counted(number, noun) for number, noun in counts if number)])


def caveats(diff: Diff) -> Iterator[str]:
    """Say what the comparison could not see."""
    if diff.unloaded:
        yield f"Not compared, as they load on neither side: {listing(diff.unloaded, 3)}"
    for gap in diff.not_compared[:GAPS_NAMED]:
        yield f"Not compared in full: {gap.path}, as {gap.reason}"
    if rest := diff.not_compared[GAPS_NAMED:]:
        yield f"Not compared in full either: {listing((gap.path for gap in rest), 3)}"
    if diff.same_results:
        yield f"Edited, with the same results in these runs: {listing(diff.same_results, 3)}"
    assumed = [f"{dag_id}.{task_id}" for dag_id, task_id in diff.assumptions.tasks]
    if diff.is_upgrade:
        yield "Not compared: the names of operators, and their arguments that are no templates"
    if assumed and diff.is_upgrade:  # Against a revision, an edit to such a task is listed as a change.
        yield f"Not compared in full, as they are assumed to succeed: {listing(assumed, 3)}"


def statements(diff: Diff) -> Iterator[tuple[str, list[Statement]]]:
    """Give the sections: new findings, edits that repeat, each DAG's own changes, cleared findings."""
    if diff.new_findings:
        yield "New findings", list(_of_findings("!", diff.new_findings))
    yield from change_statements(diff.changes)
    if diff.cleared_findings:
        yield "Cleared findings", list(_of_findings("+", diff.cleared_findings))


def change_statements(changes: list[Change]) -> Iterator[tuple[str, list[Statement]]]:
    by_edit = grouped(changes, _edit_behind)
    repeated = [group for group in by_edit.values() if len({c.dag_id for c in group}) >= FEWEST_REPEATS]
    by_dags: dict[tuple[str, ...], list[Statement]] = {}
    for group in repeated:
        dag_ids = tuple(dict.fromkeys(map(_subject, group)))
        by_dags.setdefault(dag_ids, []).append(_statement(group[0], _tasks_among(group)))
    for dag_ids, found in by_dags.items():
        yield f"{counted(len(dag_ids), 'DAG')}: {listing(dag_ids, 3)}", found
    reported = {id(change) for group in repeated for change in group}
    for subject, own in groupby((c for c in changes if id(c) not in reported), key=_subject):
        alike = grouped(own, _edit_behind).values()
        yield subject, [_statement(each[0], listing(c.task_id or "the DAG" for c in each)) for each in alike]


def _subject(change: Change) -> str:
    """Name the DAG, or else the file."""
    return change.dag_id or str(change.field)


def _tasks_among(changes: list[Change]) -> str:
    names = list(dict.fromkeys(change.task_id or "each DAG" for change in changes))
    return f"each of {len(changes):,} tasks" if names[1:] else names[0]


def _edit_behind(change: Change) -> object:
    """Give a key that is equal for all the changes that stem from one edit, in any task or DAG."""
    if change.kind in VALUES:
        old, new = (Counter(WORD.findall(as_text(value))) for value in (change.before, change.after))
        words = frozenset(old - new), frozenset(new - old)
        return change.kind, change.field, words if any(words) else id(change)
    if change.kind in (Kind.DS, *TIMES):
        return change.kind
    if change.kind is Kind.LOAD:
        return change.kind, change.after
    if change.kind in (Kind.EDGE_ADDED, Kind.EDGE_REMOVED, Kind.TASK_ADDED, Kind.TASK_REMOVED):
        return change.kind, change.task_id, change.before, change.after
    reason = change.reason if change.after == "failed" else None
    return change.kind, change.field, repr(change.before), repr(change.after), reason, *change.dates


def _of_findings(sign: str, findings: list[Finding]) -> Iterator[Statement]:
    """The gravest come first. Past a few of one rule, the rest are counted."""
    by_rule = grouped(findings, lambda finding: (finding.severity.rank, finding.rule))
    for (_, rule), group in sorted(by_rule.items()):
        shown = group if len(group) <= FINDINGS_NAMED + 1 else group[:FINDINGS_NAMED]
        for each in shown:
            hint = (
                [f"  hint: {row}" for row in each.hint.splitlines()[:1]] if each.hint and sign == "!" else []
            )
            summary = each.message.partition("\n")[0]
            yield Statement(sign, f"{place(each.location)}: {each.severity}: {summary} [{rule}]", hint)
        if rest := group[len(shown) :]:
            places = listing((place(each.location) for each in rest), 2)
            yield Statement(sign, f"{len(rest):,} more of [{rule}]: {places}", [])


def _statement(change: Change, who: str) -> Statement:
    if change.kind is Kind.LOAD:
        if change.after is None:
            return Statement("+", f"{change.field} now loads", [])
        return Statement(
            "-", f"{change.field} does not load:", [f"  {row}" for row in change.after.splitlines()]
        )
    sign, sentence = SENTENCES[change.kind]
    words = sentence.format(
        who=who,
        field=_moment(change.field) if change.kind is Kind.DS else change.field,
        before=_value(change, change.before),
        after=_value(change, change.after),
        when=_when(change.dates),
        first=next(iter(change.dates), ""),
    )
    if change.kind in VALUES:
        example = f"; on {change.dates[0]}:" if change.dates[1:] else ":"
        rows = text_diff(as_text(change.before), as_text(change.after))
        return Statement(sign, words + example, rows or ["  The part that differs is masked."])
    if change.kind is Kind.SETTING and change.before == change.after:
        return Statement(sign, f"{change.field} of {who} changes in a part that is not shown", [])
    if change.kind is Kind.SETTING and len(words) > LONGEST_SENTENCE:
        rows = text_diff(as_text(change.before), as_text(change.after))
        return Statement(sign, f"{change.field} of {who} changes:", rows)
    is_explained = change.kind is Kind.CODE or change.after in STATES_TO_EXPLAIN
    why = change.reason.splitlines()[:1] if change.reason and is_explained else []
    return Statement(sign, words, [f"  {row}" for row in why])


def _value(change: Change, value: Any) -> str:
    if change.kind is Kind.CODE:
        return listing(value or (), 3)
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
