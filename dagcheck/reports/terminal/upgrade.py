"""`upgrade`: each DAG in one of three lists, and what to do next."""

from collections.abc import Iterator

from dagcheck.model.grouping import grouped
from dagcheck.project.names import counted, listing, place, relative, shortened
from dagcheck.project.upgrade import Problem, Status, Upgrade, Verdict
from dagcheck.reports.changes import change_statements
from dagcheck.reports.terminal.assumptions import with_assumed
from dagcheck.reports.terminal.diff import section
from dagcheck.reports.terminal.ink import bold, dim, line, page, tinted
from dagcheck.reports.terminal.shared import header

DAGS_NAMED = 12
DOUBTS_NAMED = 6


def upgrade_text(result: Upgrade) -> str:
    changed = result.with_status(Status.CHANGED)
    return page(
        [
            header(result.project),
            line(f"The upgrade to Airflow {result.to}, compared from ds {result.period.first} on"),
        ],
        _named("success", "Same behaviour", result.with_status(Status.SAME)),
        _named(
            "note", f"Already written for Airflow {result.to}", result.with_status(Status.ALREADY_UPGRADED)
        ),
        [line(tinted("warning", f"Changed: {counted(len(changed), 'DAG')}"))] if changed else [],
        *(section(*each) for each in change_statements([c for verdict in changed for c in verdict.changes])),
        _manual_work(result),
        [*map(line, _next_steps(result)), with_assumed(line(_tally(result)), result.assumptions)],
    )


def _name(verdict: Verdict) -> str:
    return verdict.dag_id or relative(verdict.file)


def _named(meaning: str, title: str, verdicts: list[Verdict]) -> Iterator[str]:
    if verdicts:
        yield line(tinted(meaning, f"{title}: {counted(len(verdicts), 'DAG')}"))
        yield line(listing(map(_name, verdicts), DAGS_NAMED), indent=2)


def _manual_work(result: Upgrade) -> Iterator[str]:
    """List what a person must do. A problem in shared code is listed once."""
    if not (verdicts := result.with_status(Status.NEEDS_PERSON)):
        return
    yield line(tinted("error", f"Needs a person: {_dags_and_files(verdicts)}"))
    affected: dict[Problem, list[str]] = {}
    for verdict in verdicts:
        for problem in (each for each in verdict.problems if not each.is_doubt):
            affected.setdefault(problem, []).extend([verdict.dag_id] if verdict.dag_id else [])
    for problem in sorted(affected, key=lambda each: each.location):
        yield from _problem_lines(result, problem, affected[problem])
    yield from _unproved(result, [v for v in verdicts if all(problem.is_doubt for problem in v.problems)])


def _unproved(result: Upgrade, verdicts: list[Verdict]) -> Iterator[str]:
    """List the DAGs that could not be compared in full, each under its first doubt."""
    if not verdicts:
        return
    title = f"No difference was found in {_dags_and_files(verdicts)}, but not all could be compared:"
    yield line(bold(title), indent=2)
    by_doubt = grouped(verdicts, lambda verdict: verdict.problems[0])
    groups = sorted(by_doubt.items(), key=lambda group: -len(group[1]))
    for problem, group in groups[:DOUBTS_NAMED]:
        yield from _problem_lines(result, problem, [each.dag_id for each in group if each.dag_id])
    if rest := [_name(verdict) for _, group in groups[DOUBTS_NAMED:] for verdict in group]:
        yield line(f"and in {listing(rest, 3)}, which `--format json` has in full", indent=2)


def _problem_lines(result: Upgrade, problem: Problem, dag_ids: list[str]) -> Iterator[str]:
    yield line(bold(place(result.on_disk(problem.location))), ": ", _first_line(problem.message), indent=2)
    if problem.hint:
        yield line(dim("hint: "), _first_line(problem.hint), indent=4)
    if dag_ids:
        yield line(dim("in: "), listing(dag_ids, 3), indent=4)


def _first_line(text: str) -> str:
    return shortened(text).partition("\n")[0]


def _dags_and_files(verdicts: list[Verdict]) -> str:
    dags = sum(verdict.dag_id is not None for verdict in verdicts)
    counts = ((dags, "DAG"), (len(verdicts) - dags, "other file" if dags else "file"))
    return " and ".join(counted(number, noun) for number, noun in counts if number)


def _next_steps(result: Upgrade) -> Iterator[str]:
    files = counted(len(result.revision.changed), "file")
    if not result.revision.changed:
        yield "There is nothing to rewrite."
    elif result.is_written:
        yield f"Rewrote {files}. Now set Airflow {result.to} in the requirements and in [tool.dagcheck]."
    else:
        yield f"The patch rewrites {files}. Add --write to apply it."
    if result.by_schedule:
        names = listing(map(relative, result.by_schedule), 3)
        yield f"In a run that a person starts, what replaces next_ds or prev_ds gives other dates: {names}."
    if result.providers:
        yield f"The result also needs {', '.join(result.providers)}."


def _tally(result: Upgrade) -> str:
    words = {
        Status.SAME: "the same",
        Status.CHANGED: "changed",
        Status.NEEDS_PERSON: "for a person",
        Status.ALREADY_UPGRADED: "already upgraded",
    }
    dags = [verdict for verdict in result.verdicts if verdict.dag_id]
    counts = {word: sum(verdict.status is status for verdict in dags) for status, word in words.items()}
    parts = [f"{number:,} {word}" for word, number in counts.items() if number]
    return ", ".join([f"{'Kept' if result.passed else 'Not all kept'}: {counted(len(dags), 'DAG')}", *parts])
