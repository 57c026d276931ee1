"""`uses` and `impact`, as text and as JSON."""

from collections.abc import Iterator
from itertools import groupby

from dagcheck.project.lineage.blind_spots import BlindSpot
from dagcheck.project.lineage.impact import Affected, Impact
from dagcheck.project.lineage.uses import Uses
from dagcheck.project.names import counted, listing, place
from dagcheck.reports.as_json import document, place_json
from dagcheck.reports.terminal.ink import bold, dim, line, page, table, tinted
from dagcheck.reports.terminal.shared import header

BLIND_SPOTS_SHOWN = 10
TASKS_SHOWN = 12


def uses_text(found: Uses) -> str:
    sections = []
    for (kind, name), uses in groupby(found, key=lambda use: (use.kind, use.name)):
        rows = [(_dotted(use.dag_id, use.task_id), use.action, dim(place(use.location))) for use in uses]
        sections.append([line(f"{kind.capitalize()} ", bold(name)), *table(rows)])
    tasks = {(use.dag_id, use.task_id) for use in found if use.task_id}
    dags = {use.dag_id for use in found if use.dag_id}
    last = f"{found.name!r} is used by {counted(len(tasks), 'task')} in {counted(len(dags), 'DAG')}"
    if not found.uses:
        last = f"No use of {found.name!r} was seen"
        last += f"; did you mean {' or '.join(map(repr, found.similar))}?" if found.similar else ""
    return page([header(found.project)], *sections, _blind_spots(found.blind_spots), [line(last)])


def uses_json(found: Uses) -> str:
    uses = [
        {
            "kind": use.kind,
            "name": use.name,
            "dag_id": use.dag_id,
            "task_id": use.task_id,
            "action": use.action,
            **place_json(use.location),
        }
        for use in found
    ]
    return document(
        found.project, name=found.name, uses=uses, unseen=[each._asdict() for each in found.blind_spots]
    )


def impact_text(impact: Impact) -> str:
    name = _dotted(impact.dag_id, impact.task_id)
    return page(
        [header(impact.project)],
        [line("Downstream of ", bold(name), f": {_size(impact.downstream)}"), *_affected(impact.downstream)],
        [
            line("Clearing it with its downstream tasks runs again: ", _size(impact.cleared)),
            *_affected(impact.cleared),
        ],
        [line("When those run again:"), *(line(each, indent=2) for each in impact.after_clear)]
        * bool(impact.after_clear),
        _blind_spots(impact.blind_spots),
    )


def impact_json(impact: Impact) -> str:
    return document(
        impact.project,
        dag_id=impact.dag_id,
        task_id=impact.task_id,
        downstream=[each._asdict() for each in impact.downstream],
        cleared=[each._asdict() for each in impact.cleared],
        after_clear=impact.after_clear,
        unseen=[each._asdict() for each in impact.blind_spots],
    )


def _dotted(dag_id: str | None, task_id: str | None) -> str:
    return ".".join(filter(None, (dag_id, task_id)))


def _size(affected: list[Affected]) -> str:
    tasks = sum(len(each.task_ids) for each in affected)
    return f"{counted(tasks, 'task')} in {counted(len(affected), 'DAG')}" if affected else "nothing"


def _affected(affected: list[Affected]) -> Iterator[str]:
    for each in affected:
        yield line(bold(each.dag_id), f": {listing(each.task_ids, TASKS_SHOWN)}", indent=2)
        yield from (line(dim(how), indent=4) for how in each.via)


def _blind_spots(spots: list[BlindSpot]) -> Iterator[str]:
    if spots:
        yield line(tinted("assumed", "Could not see into"), ":")
    yield from table([(spot.dag_id or spot.file, spot.reason) for spot in spots[:BLIND_SPOTS_SHOWN]])
    if len(spots) > BLIND_SPOTS_SHOWN:
        yield line(f"and {len(spots) - BLIND_SPOTS_SHOWN:,} more, which `--format json` lists", indent=2)
