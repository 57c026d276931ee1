"""Finds every outdated name in the source, so that the first error does not hide the others.

Loading a file stops at its first removed import or argument. This reads the whole file, its helpers and its
template files. A name that a rule has reported gets its fix. The others become findings of the same rules.
"""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from dagcheck.fixes.document import Document
from dagcheck.fixes.outdated.codebase import Codebase
from dagcheck.fixes.outdated.report import Consequence, Outdated
from dagcheck.fixes.outdated.scan import outdated_in
from dagcheck.fixes.outdated.target import Target
from dagcheck.fixes.outdated.templates import outdated_template_file, template_names
from dagcheck.fixes.revision import compatible
from dagcheck.model.finding import Finding, Severity
from dagcheck.model.fix import Fix
from dagcheck.model.observation import Observed
from dagcheck.model.regex import regex
from dagcheck.model.run import Failure
from dagcheck.model.setup import Setup
from dagcheck.rules.analysis.signatures import pinned_catalog
from dagcheck.rules.evidence import Evidence
from dagcheck.source.body import text_of
from dagcheck.source.module import Source

DEPRECATED = "deprecated"
NAME_IS_ABSENT = (ImportError.__name__, ModuleNotFoundError.__name__, AttributeError.__name__)
DOTTED_NAME = regex(r"[\w.]+")


def with_outdated(file: Evidence, findings: list[Finding], is_thorough: bool) -> list[Finding]:
    """Give the findings their fixes. With `is_thorough`, also add what no rule has reported."""
    code = Codebase(file.setup.pythonpath, file.source)
    code.add(file.loaded.file)
    target = Target(pinned_catalog(file.setup), code)
    places = {each.location.file for each in findings}
    sources = [code.source(name) for name in code.files if is_thorough or name in places]
    # Many files have nothing but deprecated imports, and reading those alone takes a fraction of the time.
    subjects = (seen.subject for seen in file.observed(Observed.DEPRECATED))
    only_names = not is_thorough and all(map(DOTTED_NAME.fullmatch, subjects))
    items = [each for source in sources for each in outdated_in(target, source, only_names)]
    templates = {name for name in places if not name.endswith(".py")}
    if is_thorough:
        templates.update(path for source in sources for path in _template_files(source, file))
    for name in sorted(templates):
        items += outdated_template_file(target, Document(name, file.source(name).content))
    is_broken = file.loaded.failure is not None and not file.loaded.failure.excused_by
    fixed, unreported = _with_fixes(findings, items)
    if not is_thorough:
        return fixed
    fixed, unreported = _with_import_error(file.loaded.failure, fixed, unreported)
    # The rules have seen these lines run, and know more about them. But a load stops at its first error.
    with_errors = {each.location for each in findings if each.severity is Severity.ERROR}
    unreported = [each for each in unreported if each.location not in with_errors or (is_broken and each.fix)]
    has_errors = is_broken or any(each.effect is Consequence.FAILS for each in items)
    return fixed + list(_findings(unreported, Severity.ERROR if is_broken else Severity.WARNING, has_errors))


def outdated_modules(files: Sequence[str], setup: Setup) -> Iterator[Finding]:
    """Find what is outdated in helpers and plugins that no DAG file loads. Airflow imports every plugin."""
    code = Codebase(setup.pythonpath, Source.of)
    for file in files:
        code.add(file)
    target = Target(pinned_catalog(setup), code)
    for file in files:
        items = outdated_in(target, code.source(file))
        is_plugin = setup.plugins_folder and file.startswith(os.path.join(setup.plugins_folder, ""))
        has_errors = any(each.effect is Consequence.FAILS for each in items)
        yield from _findings(items, Severity.ERROR if is_plugin else Severity.WARNING, has_errors)


def _template_files(source: Source, file: Evidence) -> Iterator[str]:
    """A file that does not load has no search path to ask, so the folders that it names are tried."""
    near = [os.path.dirname(file.loaded.file), file.setup.dag_folder, file.setup.root]
    paths = (each.value for each in source.all(ast.keyword) if each.arg == "template_searchpath")
    named = [
        text.strip("/")
        for path in paths
        for node in ast.walk(source.resolved(path))
        if (text := text_of(node))
    ]
    folders = near + [
        os.path.join(top, end) for top in near for name in named for end in (name, os.path.basename(name))
    ]
    for name in template_names(source):
        candidates = (os.path.normpath(os.path.join(folder, name.lstrip("/"))) for folder in folders)
        if path := next(filter(os.path.isfile, candidates), None):
            yield path


def _with_fixes(findings: list[Finding], items: list[Outdated]) -> tuple[list[Finding], list[Outdated]]:
    """The findings, each with the fixes for its line, and the items that none of them reports."""
    reported: set[Outdated] = set()
    fixed, places = [], {finding.location for finding in findings}
    for finding in findings:
        own = [
            each
            for each in items
            if each.location.file == finding.location.file and each.rule == finding.rule
        ]
        on_line = [each for each in own if each.location.line == finding.location.line]
        if not on_line and not _has_its_exact_line(finding):
            nearby = [each for each in own if finding.location.line in each.lines and each not in reported]
            on_line = [each for each in nearby if each.location not in places][:1]
        reported.update(on_line)
        # One note lists all of a file's deprecated names.
        fixable = (
            [each for each in own if each.effect is Consequence.WARNS]
            if finding.rule == DEPRECATED
            else on_line
        )
        fixed.append(replace(finding, fix=finding.fix or _joined([each.fix for each in fixable if each.fix])))
    return fixed, [each for each in items if each not in reported]


def _has_its_exact_line(finding: Finding) -> bool:
    """A warning outside any DAG was read off the source. Others may have only the line of their call."""
    return finding.severity is Severity.WARNING and finding.dag_id is None


def _with_import_error(
    failure: Failure | None, findings: list[Finding], items: list[Outdated]
) -> tuple[list[Finding], list[Outdated]]:
    """Fold the absent name at which the load stopped into the `import-error` that already reports it."""
    place = failure.location if failure and failure.type in NAME_IS_ABSENT else None
    error = next((each for each in findings if each.rule == "import-error" and each.location == place), None)
    if place is None or error is None:
        return findings, items
    for item in items:
        if item.rule == "removed-name" and item.location.file == place.file and place.line in item.lines:
            completed = replace(error, hint=error.hint or item.hint, fix=item.fix)
            findings = [completed if each is error else each for each in findings]
            return findings, [each for each in items if each is not item]
    return findings, items


def _joined(fixes: list[Fix]) -> Fix | None:
    chosen = compatible([each for each in fixes if each.is_safe] or fixes)
    if len(chosen) < 2:
        return next(iter(chosen), None)
    title = "; ".join(dict.fromkeys(each.title for each in chosen))
    edits = tuple(dict.fromkeys(edit for each in chosen for edit in each.edits))
    return Fix(title, edits, all(each.is_safe for each in chosen))


def _findings(items: list[Outdated], of_failures: Severity, with_notes: bool) -> Iterator[Finding]:
    """Names that still work are listed only in code that needs an upgrade anyway."""
    severities = {Consequence.FAILS: of_failures, Consequence.DIFFERS: Severity.WARNING}
    for each in items:
        if each.rule and (with_notes or each.effect in severities):
            severity = severities.get(each.effect, Severity.NOTE)
            yield Finding(
                each.location, each.message, each.hint, rule=each.rule, severity=severity, fix=each.fix
            )
