"""The error of a check that found no DAG and no other error."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagcheck.model.finding import Finding
from dagcheck.model.location import Location

if TYPE_CHECKING:
    from dagcheck.project.check import CheckReport

RULE = "no-dag"


def no_dag_error(report: CheckReport) -> Finding | None:
    """Give the error, if any. It is no finding, since no file need be at fault and no baseline excuses it."""
    if not report.has_no_dag or report.errors or report.crashes:
        return None
    message, folder = "no DAG was found, so nothing was checked", Location(report.project.setup.dag_folder)
    files = [checked.loaded for checked in report.files]
    # The last unknown of a failure or of a load is the one that mattered, since it got past the others.
    asked = [file.failure.excused_by for file in files if file.failure] + [file.unknowns for file in files]
    unknown = next((each for unknowns in asked for each in reversed(unknowns) if not each.is_derived), None)
    if unknown is None:
        return Finding(report.findings[0].location if report.findings else folder, message, rule=RULE)
    hint = unknown.remedy and f"settle it with {unknown.remedy}"
    return Finding(unknown.location or folder, f"{message}: the {unknown} is unknown", hint, rule=RULE)
