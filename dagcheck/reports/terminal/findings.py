"""Findings as text: each in full, one entry for each cause, or counts by rule."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence

from dagcheck.model.finding import Finding, Severity
from dagcheck.model.grouping import grouped
from dagcheck.project.check import CheckReport
from dagcheck.project.check.alike import gist
from dagcheck.project.names import counted, place, shortened
from dagcheck.reports.replay import replay_command
from dagcheck.reports.terminal.ink import bold, cut, dim, line, page, table, tinted, wrapped

PLACES_SHOWN = 3  # beside the first
MESSAGE_ROWS = 6  # of a warning. An error is shown whole.
USUAL_WIDTH = 120  # for what is cut to fit, when the output is no terminal

Group = Sequence[Finding]


def finding_lines(finding: Finding, replay: str | None = None) -> Iterator[str]:
    """Write one finding in full."""
    yield from _message(finding)
    yield from _advice(finding, replay)


def failing_text(report: CheckReport, findings: Iterable[Finding], width: int | None = None) -> str:
    """Write one entry for each cause, with its line of source. None is left out, and errors come first."""
    groups = sorted(grouped(findings, gist).values(), key=lambda group: group[0].severity.rank)
    return page(*(_failing_entry(report, group, width) for group in groups))


def passing_text(
    report: CheckReport,
    findings: Sequence[Finding],
    room: int,
    width: int | None = None,
    list_flag: str = "--all",
) -> str:
    """Fit warnings and notes into about `room` lines. The rest is counted, and `list_flag` lists it."""
    # If no DAG was found, the notes say why.
    notes = [] if report.has_no_dag else [each for each in findings if each.severity is Severity.NOTE]
    warnings = [each for each in findings if each.severity is not Severity.NOTE or not notes]

    def text(shown: Sequence[Group], rest: Sequence[Group] = ()) -> str:
        entries = (row for group in shown for row in _passing_entry(report, group, width))
        return page(entries, _counts([*(each for group in rest for each in group), *notes], width, list_flag))

    causes = list(grouped(warnings, gist).values())
    if len(causes) <= room and (each_cause := text(causes)).count("\n") < room:
        return each_cause
    # The rare warnings come first. One that a project has everywhere is seldom a mistake.
    rules = sorted(grouped(warnings, _rule).values(), key=len)
    shorter = (text(rules[:shown], rules[shown:]) for shown in range(len(rules), 1, -1))
    return next((each for each in shorter if each.count("\n") < room), text(rules[:1], rules[1:]))


def statistics(findings: Iterable[Finding]) -> Iterator[str]:
    """Write a row for each rule: how many findings, in how many files, and how many have a fix."""
    groups = _by_rule(findings)
    digits = max((len(f"{len(group):,}") for group in groups), default=0)
    rows = []
    for group in groups:
        files = dim(f"in {counted(len({each.location.file for each in group}), 'file')}")
        fixes = f"{fixable:,} fixable" if (fixable := sum(bool(each.fix) for each in group)) else ""
        rows.append((f"{len(group):>{digits},}", tinted(group[0].severity), group[0].rule, files, fixes))
    return table(rows, indent=0)


def severity_counts(findings: Iterable[Finding]) -> list[str]:
    tally = Counter(finding.severity for finding in findings)
    return [counted(tally[severity], severity) for severity in Severity if tally[severity]] or ["no findings"]


def aside(label: str, text: str | None, width: int | None = None) -> Iterator[str]:
    if text:
        first, *rest = shortened(text).split("\n")
        yield from wrapped(dim(f"{label}: "), first, indent=2, width=width)
        yield from (line(row, indent=4) for row in rest)


def _failing_entry(report: CheckReport, group: Group, width: int | None) -> Iterator[str]:
    from dagcheck.reports.terminal.excerpt import excerpt  # A check that passes does not spend time on it.

    yield from _message(group[0], width)
    yield from excerpt(group[0], report.project, width or USUAL_WIDTH)
    yield from _advice(group[0], replay_command(report, group[0]), width)
    yield from _other_places(group, width)


def _passing_entry(report: CheckReport, group: Group, width: int | None) -> Iterator[str]:
    message = list(_message(group[0], width))
    yield from message if len(message) <= MESSAGE_ROWS else [*message[: MESSAGE_ROWS - 1], "    ..."]
    yield from _advice(group[0], replay_command(report, group[0]), width)
    yield from _other_places(group, width)


def _message(finding: Finding, width: int | None = None) -> Iterator[str]:
    first, *rest = shortened(finding.message).split("\n")
    where, rule = bold(place(finding.location)), dim(f" [{finding.rule}]")
    yield from wrapped(where, ": ", tinted(finding.severity), ": ", first, rule, width=width)
    yield from (line(row, indent=4) for row in rest)


def _advice(finding: Finding, replay: str | None, width: int | None = None) -> Iterator[str]:
    yield from aside("hint", finding.hint, width)
    if fix := finding.fix:
        flags = "`--fix`" if fix.is_safe else "`--fix --unsafe-fixes`"
        yield from aside("fix", f"run with {flags}", width)
    yield from aside("replay", replay)  # A command that is wrapped cannot be copied.


def _other_places(group: Group, width: int | None) -> Iterator[str]:
    if len(group) == 1:
        return
    first = group[0].location
    places = dict.fromkeys(each.location for each in group if each.location != first)
    names = [place(each) for each in list(places)[:PLACES_SHOWN]]
    shown = ", ".join([*names, "..."] if len(places) > len(names) else names) or "on the same line"
    yield from aside(f"{len(group) - 1:,} more like it", shown, width)


def _counts(findings: Sequence[Finding], width: int | None, list_flag: str) -> Iterator[str]:
    if not (groups := _by_rule(findings)):
        return
    names = [(counted(len(group), group[0].severity), group[0].rule) for group in groups]
    digits = max(count.index(" ") for count, _ in names)
    rows = [(" " * (digits - count.index(" ")) + count, rule) for count, rule in names]
    room = (width or USUAL_WIDTH) - sum(max(map(len, column)) + 2 for column in zip(*rows, strict=True)) - 2
    yield line("Counted by rule", dim(f" (`{list_flag}` lists each)"), ":")
    yield from table(
        [
            (tinted(group[0].severity, count), rule, dim(_example(group[0], room)))
            for (count, rule), group in zip(rows, groups, strict=True)
        ]
    )


def _example(finding: Finding, room: int) -> str:
    """Show a finding in a limited width. Its place is never cut, so that a terminal can link to it."""
    where, message = place(finding.location), shortened(finding.message).partition("\n")[0]
    if len(where) + 30 <= room:
        return cut(f"{where}: {message}", room)
    return where if len(where) <= room else ""


def _by_rule(findings: Iterable[Finding]) -> Sequence[Group]:
    groups = grouped(findings, _rule).values()
    return sorted(groups, key=lambda group: (group[0].severity.rank, -len(group), group[0].rule))


def _rule(finding: Finding) -> Hashable:
    return finding.rule, finding.severity
