"""Applies the selected rules. Whatever one of them does, the others go on."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from dagcheck.model.errors import UsageError
from dagcheck.model.finding import Finding, Severity
from dagcheck.model.loaded import CheckedFile
from dagcheck.model.setup import Setup
from dagcheck.model.world import World
from dagcheck.rules.evidence import Analysed, Evidence
from dagcheck.rules.fixing import in_unloaded_modules, with_fixes
from dagcheck.rules.merging import merged, mildest
from dagcheck.rules.registry import CUSTOM
from dagcheck.rules.selection import Configured, Selection, file_rules, project_rules
from dagcheck.rules.suppression import is_suppressed

Announce = Callable[[str | None], None]


class RuleResults(NamedTuple):
    findings: list[Finding]
    crashes: list[str]  # each with its traceback


_prepared: list[tuple[Setup, Selection]] = []  # a worker has one setup for its whole life


def _tell_nobody(custom_rule: str | None) -> None:
    """Only a worker is timed."""


def check_file(file: Evidence, announce: Announce = _tell_nobody) -> RuleResults:
    """Apply the rules that need only one DAG file. This runs in a worker.

    `announce` gets the name of a team's rule when that starts, and None when dagcheck's own work goes on.
    """
    if not _prepared or _prepared[0][0] != file.setup:
        _prepared[:] = [(file.setup, file_rules(file.setup.rules))]
    rules = _prepared[0][1]
    # The team's files run afresh, so that what they import and read counts among each DAG file's inputs.
    if file.setup.rules.custom:
        announce(", ".join(file.setup.rules.custom))
        rules = rules.with_own()
        announce(None)
    outcome = _apply(rules, file, file.setup, file.loaded.file, partial(with_fixes, file), announce)
    file.release()
    return outcome


def check_project(
    checked: Sequence[CheckedFile], setup: Setup, passed_over: Sequence[str] = (), world: World | None = None
) -> RuleResults:
    """Apply the rules that compare DAG files. `passed_over` are the files that Airflow does not parse."""
    from dagcheck.rules.analysis.project import ProjectEvidence

    project = ProjectEvidence([each.loaded for each in checked], setup, passed_over, world or World())
    results = _apply(project_rules(setup.rules), project, setup, setup.dag_folder)
    if outdated := in_unloaded_modules([each.loaded for each in checked], passed_over, setup):
        results.findings.extend(_reported(outdated, file_rules(setup.rules), setup))
    return results


def _apply(
    rules: Selection,
    subject: Any,
    setup: Setup,
    place: str,
    complete: Callable[[list[Finding]], list[Finding]] = list,
    announce: Announce = _tell_nobody,
) -> RuleResults:
    findings: list[Finding] = []
    crashes = []
    for each in _due(rules, subject):
        if each.group == CUSTOM:
            announce(each.rule.name)
        try:
            results = _for_each(each, subject) if each.rule.repeats else each.check(subject)
            for found in results or ():
                findings.append(_signed(found, each))
        except UsageError:
            raise
        except Exception:
            whose = "your rule" if each.group == CUSTOM else "dagcheck's rule"
            if not each.is_ignored:  # which is also the way around a rule that crashes
                crashes.append(f"{whose} {each.rule.name!r} crashed on {place}:\n{traceback.format_exc()}")
        if each.group == CUSTOM:
            announce(None)
    try:
        findings = complete(findings)
    except Exception:
        crashes.append(f"dagcheck's search for fixes crashed on {place}:\n{traceback.format_exc()}")
    return RuleResults(_reported(findings, rules, setup) if findings else [], crashes)


def _due(rules: Selection, subject: Analysed) -> list[Configured]:
    try:
        if not isinstance(subject, Evidence):
            return rules.with_a_clue(subject)
        from dagcheck.rules.analysis.failures import incidents  # Only a worker needs these.

        return rules.with_a_clue(subject, subject.shared(incidents))
    except UsageError:
        raise
    except Exception:  # The rules that need the same analysis will report the crash.
        return [rules[name] for name in rules.names]


def _reported(findings: list[Finding], rules: Selection, setup: Setup) -> list[Finding]:
    """One finding for each mistake that is not silenced, with the team's severity, in the order of lines."""
    reporting = {found.rule for found in findings}
    by_name = {name: rules[name] for name in rules.names if name in reporting}
    findings = [_signed(found, by_name[found.rule]) for found in findings if found.rule in by_name]
    explained_by = {name: each.rule.explained_by for name, each in by_name.items()}
    for name, each in by_name.items():
        for symptom in by_name.keys() & each.rule.explains:
            explained_by[symptom] += (name,)

    same_line = {name for name, each in by_name.items() if each.rule.same_line}

    def is_silenced(found: Finding) -> bool:
        return by_name[found.rule].is_ignored or is_suppressed(found, by_name[found.rule].group, setup)

    kept = [
        replace(found, severity=by_name[found.rule].severity or found.severity)
        for found in merged(findings, explained_by, is_silenced, same_line)
    ]
    return sorted(kept, key=lambda found: (found.location, found.rule, found.message))


def _for_each(configured: Configured, file: Evidence) -> Iterator[Finding]:
    rule = configured.rule
    owners = file.tasks if "task" in rule.subjects else [(dag, None) for dag in file.dags]
    for dag, task in owners:
        given = {"file": file, "dag": dag, "task": task}
        for found in configured.check(*[given[name] for name in rule.subjects]) or ():
            task_id = found.task_id or (task.task_id if task else None)
            yield replace(found, dag_id=found.dag_id or dag.dag_id, task_id=task_id)


def _signed(found: Finding, configured: Configured) -> Finding:
    rule = configured.rule
    return replace(found, rule=rule.name, severity=mildest(rule.severity, Severity(found.severity)))
