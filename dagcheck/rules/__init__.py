"""The rules."""

from dataclasses import dataclass

from dagcheck.model.finding import Finding
from dagcheck.model.loaded import CheckedFile, LoadedFile
from dagcheck.model.location import Location
from dagcheck.model.run import Run, TaskResult
from dagcheck.model.setup import Setup
from dagcheck.model.world import World


@dataclass
class Evidence:
    loaded: LoadedFile
    previews: dict[str, list[TaskResult]]  # by DAG id: every task rendered, with no task run
    dry_runs: list[Run]
    setup: Setup
    world: World


def check_file(evidence: Evidence) -> tuple[list[Finding], list[str]]:
    loaded = evidence.loaded
    results = [task for tasks in evidence.previews.values() for task in tasks]
    results += [task for run in evidence.dry_runs for task in run.tasks]
    failures = [loaded.failure, *loaded.further_failures, *(task.failure for task in results)]
    findings = {
        Finding(f.location or Location(loaded.file), f.message, f.hint, rule=f.cause or "import-error"): None
        for f in failures
        if f and not f.excused_by
    }
    return list(findings), []


def check_project(checked: list[CheckedFile], setup: Setup, world: World) -> list[Finding]:
    return []
