"""`rules`: all of them by group, or one in full."""

from collections.abc import Iterator
from itertools import groupby

from dagcheck.reports.terminal.ink import Part, block, bold, dim, line, page, table, tinted
from dagcheck.rules import Manual


def rules_text(manuals: list[Manual]) -> str:
    if len(manuals) == 1:
        return page(block(manuals[0].text, 0))
    legend = "`dagcheck rules NAME` explains one. A rule marked opt-in needs `extend-select`."
    return page(*_groups(manuals), [line(dim(legend))])


def _groups(manuals: list[Manual]) -> Iterator[list[str]]:
    rows = table(list(map(_row, manuals)))  # one table, so that the columns line up across groups
    for group, members in groupby(manuals, key=lambda manual: manual.group):
        yield [line(bold(group)), *(next(rows) for _ in members)]


def _row(manual: Manual) -> tuple[Part, ...]:
    return manual.name, tinted(manual.severity) if manual.default else dim("opt-in"), manual.summary
