"""What a result rests on: the values that were made up, and the tasks that were assumed."""

from collections.abc import Iterator

from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.project.assumptions import Assumptions
from dagcheck.project.names import counted, listing, shortened
from dagcheck.reports.terminal.ink import Ink, colourless, cut, dim, line, table, tinted

UNKNOWNS_SHOWN = 5


def made_up(
    assumptions: Assumptions,
    width: int | None = None,
    limit: int | None = UNKNOWNS_SHOWN,
    list_flag: str = "--format json",
) -> Iterator[str]:
    """List the most used unknowns. The flag `list_flag` lists those beyond the limit."""
    if not (unknowns := assumptions.unknowns):
        return
    yield line(tinted("assumed", "Made up"), ", and what would settle each:")
    every = list(_remedies(unknowns, joins_packages=limit is not None))
    rows = every if limit is None or len(every) <= limit + 1 else every[:limit]
    for (what, remedy), row in zip(rows, table(rows), strict=True):
        if width is None or len(colourless(row)) <= width:
            yield row
        else:
            yield line(what, indent=2)
            yield line(remedy, indent=4)  # It is not wrapped, so that it can be copied.
    if rest := len(every) - len(rows):
        yield line(f"and {rest:,} more, which `{list_flag}` lists", indent=2)


def _remedies(unknowns: list[Unknown], joins_packages: bool) -> Iterator[tuple[str, Ink]]:
    """Missing packages have one remedy, so they can share a row."""
    packages = [each for each in unknowns if each.kind is UnknownKind.PACKAGE] if joins_packages else []
    for each in unknowns:
        if len(packages) < 2 or each.kind is not UnknownKind.PACKAGE:
            yield cut(shortened(str(each)), 60), dim(shortened(each.remedy or ""))
        elif each is packages[0]:
            names = listing((repr(package.name) for package in packages), 2)
            yield f"packages {names}", dim("install them, or set `python` to an interpreter that has them")


def assumed_tasks(assumptions: Assumptions, qualified: bool = True) -> Iterator[str]:
    if names := [f"{dag_id}.{task_id}" if qualified else task_id for dag_id, task_id in assumptions.tasks]:
        yield line(
            tinted("assumed", f"{counted(len(names), 'task')} assumed"), " to succeed: ", listing(names, 3)
        )


def with_assumed(last_line: str, *assumptions: Assumptions) -> str:
    """Give a report's last line, followed by how much it rests on."""
    words = ", ".join(assumed_counts(*assumptions))
    return f"{last_line}; {line(tinted('assumed', words))}" if words else last_line


def assumed_counts(*assumptions: Assumptions) -> list[str]:
    tasks = {task for each in assumptions for task in each.tasks}
    unknowns = {str(unknown) for each in assumptions for unknown in each.unknowns}
    counts = ((len(tasks), "task", "assumed"), (len(unknowns), "value", "made up"))
    return [f"{counted(number, noun)} {verb}" for number, noun, verb in counts if number]


def closing(what: str, assumptions: Assumptions) -> list[str]:
    """Give the last line of a report that has no verdict, if anything was assumed."""
    return [with_assumed(line(what), assumptions)] if assumptions.tasks or assumptions.unknowns else []
