"""`upgrade --format json`."""

from typing import Any

from dagcheck.project.names import relative
from dagcheck.project.upgrade import Problem, Status, Upgrade, Verdict
from dagcheck.reports.as_json import document, place_json
from dagcheck.reports.patch import patch_for


def upgrade_json(result: Upgrade) -> str:
    lists = {
        status.value: [_verdict(result, each) for each in result.with_status(status)] for status in Status
    }
    return document(
        result.project,
        to=str(result.to),
        passed=result.passed,
        written=result.is_written,
        files=list(map(relative, result.revision.changed)),
        providers=result.providers,
        manual_runs_differ=list(map(relative, result.by_schedule)),
        **lists,
        patch=patch_for(result.revision, result.project).decode(errors="replace"),
    )


def _verdict(result: Upgrade, verdict: Verdict) -> dict[str, Any]:
    return {
        "dag_id": verdict.dag_id,
        "file": relative(verdict.file),
        "changes": verdict.changes,
        "problems": [_problem(result, each) for each in verdict.problems],
    }


def _problem(result: Upgrade, problem: Problem) -> dict[str, Any]:
    place = place_json(result.on_disk(problem.location))
    return {**place, "message": problem.message, "hint": problem.hint, "not_compared": problem.is_doubt}
