"""Gives findings their fixes, and adds what an upgrade would meet behind a file's first error.

An ordinary file needs neither, so the modules that do the work are imported only when one does.
"""

from __future__ import annotations

import ast
import os
from collections.abc import Sequence

from msgspec.structs import replace

from dagcheck.model.finding import Finding
from dagcheck.model.loaded import LoadedFile
from dagcheck.model.setup import Setup
from dagcheck.rules.evidence import Evidence

FIXABLE = frozenset(
    {"template-undefined", "unknown-argument", "join-after-branch", "join-after-skip", "implicit-catchup"}
)
BROKEN_BY_VERSIONS = frozenset(
    {"removed-name", "unknown-argument", "context-key", "template-undefined", "database-access"}
    | {"invalid-trigger-rule", "xcom-pull-without-task-ids"}
)
# A file that loads on Airflow 3 may still have these in code that no dry run reaches.
SIGNS_OF_AIRFLOW_2 = (
    *("execution_date", "next_execution_date", "prev_execution_date", "prev_execution_date_success"),
    *("next_ds", "next_ds_nodash", "prev_ds", "prev_ds_nodash", "yesterday_ds", "yesterday_ds_nodash"),
    *("tomorrow_ds", "tomorrow_ds_nodash", "triggering_dataset_events", "external_trigger"),
    *("create_dagrun", "get_connections", "schedule_interval"),
)


def with_fixes(file: Evidence, findings: list[Finding]) -> list[Finding]:
    rules = {finding.rule for finding in findings}
    is_thorough = file.airflow.major > 1 and (
        file.loaded.failure is not None or not rules.isdisjoint(BROKEN_BY_VERSIONS) or _looks_older(file)
    )
    if is_thorough or "deprecated" in rules:
        from dagcheck.rules.analysis.outdated import with_outdated

        findings = with_outdated(file, findings, is_thorough)
    if not rules.isdisjoint(FIXABLE):
        from dagcheck.rules.analysis.fixes import fix_for

        findings = [replace(finding, fix=finding.fix or fix_for(file, finding)) for finding in findings]
    return findings


def in_unloaded_modules(
    loaded: Sequence[LoadedFile], passed_over: Sequence[str], setup: Setup
) -> list[Finding]:
    """What Airflow 3 no longer has, in the helpers and plugins that no DAG file has read."""
    if setup.airflow.major < 3:
        return []
    plugins = os.walk(setup.plugins_folder) if setup.plugins_folder else ()
    files = {
        *passed_over,
        *(os.path.join(top, n) for top, _, names in plugins for n in names if n.endswith(".py")),
    }
    if files and (files := files.difference(*(each.inputs.files for each in loaded))):
        from dagcheck.source.module import Source

        if suspects := sorted(file for file in files if b"airflow" in Source.of(file).content):
            from dagcheck.rules.analysis.outdated import outdated_modules

            return list(outdated_modules(suspects, setup))
    return []


def _looks_older(file: Evidence) -> bool:
    if file.airflow.major < 3:
        return False
    imports = ((source, node) for source in file.sources() for node in source.all(ast.ImportFrom))
    late = (node for source, node in imports if source.parent(node) is not source.tree)
    return file.has_word(*SIGNS_OF_AIRFLOW_2) or any(
        (node.module or "").startswith("airflow") for node in late
    )
