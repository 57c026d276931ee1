"""`diff`: each DAG's changes."""

from collections.abc import Iterator

from dagcheck.project.diff import Diff
from dagcheck.reports.changes import Statement, caveats, statements, tally, title
from dagcheck.reports.terminal.ink import bold, diff_lines, line, page, tinted
from dagcheck.reports.terminal.shared import header, shortened


def diff_text(diff: Diff) -> str:
    return page(
        [header(diff.project), line(title(diff))],
        *(_section(subject, found) for subject, found in statements(diff)),
        map(line, [*caveats(diff), tally(diff)]),
    )


def _section(subject: str, found: list[Statement]) -> Iterator[str]:
    yield line(bold(subject))
    for sign, sentence, details in found:
        yield line(tinted(sign), " ", shortened(sentence), indent=2)
        yield from diff_lines(map(shortened, details), indent=6)
