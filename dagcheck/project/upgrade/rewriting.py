"""Rewrites a project's files in memory, pass by pass, until nothing mechanical is left."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from dagcheck.catalog import Catalog
from dagcheck.config.walk import HIDDEN_OR_GENERATED, walk
from dagcheck.fixes.document import Document
from dagcheck.fixes.outdated.codebase import Codebase
from dagcheck.fixes.outdated.keys import OF_OTHER_RUNS
from dagcheck.fixes.outdated.report import Consequence, Outdated
from dagcheck.fixes.outdated.scan import outdated_in
from dagcheck.fixes.outdated.successors import distribution_of, newest_providers
from dagcheck.fixes.outdated.target import Target
from dagcheck.fixes.outdated.templates import included_names, outdated_template_file, template_names
from dagcheck.fixes.revision import Revision
from dagcheck.model.grouping import grouped
from dagcheck.model.versions import AirflowVersion
from dagcheck.project.diff.sides import Side
from dagcheck.project.upgrade.before import facts_before
from dagcheck.project.workspace import Workspace
from dagcheck.source.module import Source

MOST_PASSES = 30  # Fixes that touch the same text take turns, and one may uncover another.
LARGEST_TEMPLATE = 2**20  # bytes


@dataclass
class Rewritten:
    revision: Revision
    left: list[Outdated]  # what fails or differs and has no mechanical fix; its lines are the result's
    providers: list[str]  # those that the result imports from, and the original does not
    by_schedule: list[Outdated]  # the reads of `next_ds` and its kin that get the schedule's dates; old lines


def rewrite(project: Workspace, old: Side, airflow: AirflowVersion) -> Rewritten:
    revision = Revision(project.configuration.root)
    code = _codebase(project, revision, _python_files(project, old))
    target = Target(Catalog(airflow, newest_providers(airflow)), code)
    target.before = facts_before(project, old, target)
    providers = _providers(code)
    found: dict[str, list[Outdated]] = {}
    dated: list[Outdated] = []
    waiting = [*code.files, *_template_files(project, old, code, revision)]
    for number in range(MOST_PASSES):
        found |= {file: _scan(target, revision, file) for file in waiting}
        fixes = [each.fix for file in waiting for each in found[file] if each.fix]
        if not (applied := revision.apply(fixes)):
            break
        if number == 0:
            dated = [each for items in found.values() for each in items if each.key in OF_OTHER_RUNS]
        edited = {Path(edit.file).resolve() for fix in applied for edit in fix.edits}
        waiting = [f for f in found if Path(f).resolve() in edited or any(each.fix for each in found[f])]
        code.forget(waiting)
    revision.tidy()
    stale = [file for file in found if found[file] and Path(file).resolve() in revision.changed]
    code.forget(code.files)
    found |= {file: _scan(target, revision, file) for file in stale}
    harmful = (Consequence.FAILS, Consequence.DIFFERS)
    left = [each for items in found.values() for each in items if each.effect in harmful]
    stay = {(each.location.file, each.key) for each in left}
    replaced = (each for each in dated if (each.location.file, each.key) not in stay)
    scheduled = [each for each in replaced if not target.before.has_no_schedule(each.location.file)]
    return Rewritten(
        revision, list(dict.fromkeys(left)), sorted(_providers(target.code) - providers), scheduled
    )


def _scan(target: Target, revision: Revision, file: str) -> list[Outdated]:
    if file.endswith(".py"):
        return outdated_in(target, target.code.source(file))
    return list(outdated_template_file(target, Document(file, revision.read(file))))


def _codebase(project: Workspace, revision: Revision, files: Iterable[str]) -> Codebase:
    def read(file: str) -> Source:
        is_readable = os.path.isfile(file) and os.access(file, os.R_OK)  # A member of an archive is not.
        return Source(file, revision.read(file)) if is_readable else Source.of(file)

    code = Codebase(project.setup.pythonpath, read)
    for file in files:
        code.add(file)
    return code


def _python_files(project: Workspace, old: Side) -> list[str]:
    """The chosen DAG files and what they load. With the whole DAG folder, its other files and the plugins."""
    configuration, plugins = project.configuration, project.setup.plugins_folder
    files = [*project.selected_files, *(module for file in old.files.values() for module in file.modules)]
    files += filter(configuration.selects, configuration.passed_over_files())
    if plugins and (configuration.selects(project.setup.dag_folder) or configuration.selects(plugins)):
        files += (file for file in walk(Path(plugins), [HIDDEN_OR_GENERATED]) if file.endswith(".py"))
    return sorted(set(files))


def _template_files(project: Workspace, old: Side, code: Codebase, revision: Revision) -> list[str]:
    """Find the templates that the code names, that loading it read, or that such a template includes."""
    names = {name for file in code.files for name in template_names(code.source(file))}
    read = {
        name for file in old.files.values() for name in file.loaded.inputs.files if not name.endswith(".py")
    }
    project_files = walk(project.configuration.root, [HIDDEN_OR_GENERATED]) if names or read else ()
    by_name = grouped(project_files, lambda file: os.path.basename(file))
    # If a file does not load, what it would have read is not known.
    certain = set() if any(map(old.failure, old.files)) else read

    def meant_by(name: str) -> list[str]:
        best = _closest(name, by_name.get(os.path.basename(name), []))
        return [file for file in best if file in certain] or best

    files = [*read, *(file for name in names for file in meant_by(name))]
    found: dict[str, None] = {}
    for file in files:
        if file not in found and _is_template(file):
            found[file] = None
            included = included_names(Document(file, revision.read(file)))
            files += (other for name in included for other in meant_by(name))
    return sorted(found)


def _closest(name: str, namesakes: list[str]) -> list[str]:
    """The files that also share the most folders with the end of a path. The others may be no templates."""
    parts = Path(name).parts
    ends = (parts[start:] for start in range(len(parts)))
    matches = ([file for file in namesakes if Path(file).parts[-len(end) :] == end] for end in ends)
    return next(filter(None, matches), [])


def _is_template(file: str) -> bool:
    is_small = os.path.isfile(file) and os.access(file, os.R_OK) and os.path.getsize(file) <= LARGEST_TEMPLATE
    return is_small and not file.endswith((".py", ".zip"))


def _providers(code: Codebase) -> set[str]:
    paths = (path for file in code.files for path in code.source(file).imports.values())
    return set(filter(None, map(distribution_of, paths)))
