"""Compares two sides DAG by DAG, and plays runs only where they can show something."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from dagcheck.model.dag import Dag
from dagcheck.model.masking import Masker
from dagcheck.model.run import How, Run
from dagcheck.model.schedule import Period
from dagcheck.project.diff.behaviour import effects_of, identity
from dagcheck.project.diff.changes import VALUES, Change, Kind
from dagcheck.project.diff.coverage import RunCoverage
from dagcheck.project.diff.definition import definition_changes, setting_changes, timing
from dagcheck.project.diff.edited_files import EditedFiles
from dagcheck.project.diff.edits import Edited, edited_values, is_noise
from dagcheck.project.diff.playing import Playing
from dagcheck.project.diff.revision import Export
from dagcheck.project.diff.sides import Side
from dagcheck.project.linked_dags import linked_dags
from dagcheck.project.names import relative


@dataclass
class DagComparison:
    """What the comparison of one DAG gave."""

    changes: list[Change]
    earlier_runs: list[Run] = field(default_factory=list)
    later_runs: list[Run] = field(default_factory=list)
    harmless: list[Edited] = field(default_factory=list)  # edited code that gave the same results
    failing_runs: list[tuple[Run, Run]] = field(default_factory=list)  # made to fail, to call the callbacks


@dataclass
class Comparison:
    before: Side
    after: Side
    period: Period
    most_runs: Callable[[Dag], int] | None  # None if the range may not be shortened
    export: Export | None = None  # None if the sides differ in their version of Airflow

    @cached_property
    def files(self) -> EditedFiles:
        return EditedFiles(self.before, self.after, self.export)

    @property
    def masker(self) -> Masker:
        """A masker for the secrets that the loads and runs have met so far."""
        return Masker(self.before.secrets | self.after.secrets)

    def of_files_without_dags(self) -> Iterator[Change]:
        with_dags = {dag.file for side in (self.before, self.after) for dag in side.dags.values()}
        for file in sorted(self.after.files.keys() - with_dags):
            if self.before.failure(file) != self.after.failure(file):
                yield self._load_change(None, file)

    def of(self, dag_id: str) -> DagComparison:
        old, new = self.before.dags.get(dag_id), self.after.dags.get(dag_id)
        if old and new:
            return self._of_both(old, new)
        file = self._dags_of_either_side[dag_id].file
        if (self.after if old else self.before).failure(file):
            return DagComparison([self._load_change(dag_id, file)])
        if old:
            return DagComparison([Change(dag_id, None, Kind.DAG_REMOVED, before=relative(file))])
        return DagComparison([Change(dag_id, None, Kind.DAG_ADDED, after=relative(file))])

    def masked(self, changes: list[Change]) -> list[Change]:
        """Values are compared first and masked afterwards, so a changed secret still shows as a change."""
        masker = self.masker

        def hidden(change: Change, value: object) -> object:
            is_named = change.kind in (Kind.SETTING, Kind.RENDERED, Kind.XCOM)
            return next(iter(masker.value({change.field if is_named else "": value}).values()))

        return [
            replace(
                change,
                before=hidden(change, change.before),
                after=hidden(change, change.after),
                field=masker.text(change.field or "") if change.kind is Kind.XCOM else change.field,
                reason=change.reason and masker.text(change.reason),
            )
            for change in changes
        ]

    def _load_change(self, dag_id: str | None, file: str) -> Change:
        old, new = self.before.failure(file), self.after.failure(file)
        return Change(dag_id, None, Kind.LOAD, old, new, field=relative(file))

    def _of_both(self, old: Dag, new: Dag) -> DagComparison:
        most_runs = self.most_runs(new) if self.most_runs else None
        playing = Playing(self.before, self.after, new.dag_id, self.period, most_runs)
        compare = self._across_versions if self.export is None else self._across_revisions
        return compare(old, new, playing)

    def _across_versions(self, old: Dag, new: Dag, playing: Playing) -> DagComparison:
        """Another Airflow may change anything, so all the code is run."""
        changes = [*definition_changes(old, new), *playing.all_changes()]
        reported = set(map(identity, changes))
        changes += [each for each in playing.changes_of_unstarted_code() if identity(each) not in reported]
        return DagComparison(changes, playing.earlier_runs, playing.later_runs, [], playing.failing_runs())

    def _across_revisions(self, old: Dag, new: Dag, playing: Playing) -> DagComparison:
        """The fingerprints say what was edited, and so which runs are worth playing."""
        changes = [*definition_changes(old, new), *self._work_while_loading(old, new)]
        edits, noisy = self._edits[new.dag_id], list[Edited]()
        if edits and (second_load := self.after.second_load(new.dag_id).dags.get(new.dag_id)):
            noisy = [each for each in edits if is_noise(each, second_load)]
            edits = [each for each in edits if each not in noisy]
        changes += setting_changes(old, new, edits)
        if self._may_run_otherwise(new.dag_id) or any(map(self._may_end_otherwise, self._linked(new))):
            changes += playing.all_changes()
        elif self._edits[new.dag_id]:
            # Only a second try tells a random value from an edited one.
            changes += playing.all_changes() if noisy else self._of_edited_values(playing, new)
        coverage = RunCoverage(new, playing.runs, playing.unstable)
        unsettled = [each for each in edits if not each.is_setting]
        changes += list(coverage.unverified(unsettled, changes))
        changes += _of_unchanged_tasks(self.files.hidden_by_noise(new, playing, noisy), changes)
        changed = {change.task_id for change in changes}
        changes += _of_unchanged_tasks(self.files.not_read_by_runs(new, coverage), changes)
        # The DAG's own code, such as a macro, may be behind the change of any task.
        changed |= {None} if changed else set()
        harmless = [each for each in unsettled if each.edits_code and each.task_id not in changed]
        return DagComparison(changes, playing.earlier_runs, playing.later_runs, harmless)

    def _work_while_loading(self, old: Dag, new: Dag) -> list[Change]:
        """What a file does to the world at each parse, such as setting a variable."""
        before, after = (
            effects_of(side.files[dag.file].loaded.effects)
            for side, dag in ((self.before, old), (self.after, new))
        )
        if before == after or after != effects_of(self.after.second_load(new.dag_id).loaded.effects):
            return []
        return [Change(new.dag_id, None, Kind.SETTING, before, after, field="the work at each parse")]

    def _of_edited_values(self, playing: Playing, dag: Dag) -> list[Change]:
        """One run is enough if it shows each edit, and no edited task's work is ever carried out."""
        edits = [each for each in self._edits[dag.dag_id] if not each.is_outside_runs]
        to_show = {(each.task_id, each.name) for each in edits if not each.is_setting}
        active = self._active_edited_tasks(dag.dag_id)
        if not (to_show or active):
            return []
        if any(task_id is None or dag.tasks[task_id].runs_user_code for task_id in active):
            return playing.all_changes()
        sampled = playing.sampled_changes()
        shown = [change for change in sampled if (change.task_id, change.field) in to_show]
        results = [each for run in playing.runs for each in run.tasks if each.task_id in active]
        is_all_shown = len(shown) == len(to_show) and all(change.kind in VALUES for change in sampled)
        is_enough = is_all_shown and all(each.how is How.ASSUMED for each in results)
        return shown if is_enough else playing.all_changes()

    def _active_edited_tasks(self, dag_id: str) -> set[str | None]:
        """The edited tasks, except those whose work is only recorded. None stands for the DAG itself."""
        fingerprints = self.after.fingerprints(dag_id)
        recorded = fingerprints.recorded if fingerprints else []
        tasks = self.after.dags[dag_id].tasks
        passive = {task_id for task_id in recorded if not tasks[task_id].runs_user_code}
        return {each.task_id for each in self._edits[dag_id] if not each.is_outside_runs} - passive

    def _may_end_otherwise(self, dag_id: str) -> bool:
        """Whether another DAG that triggers this one, or waits for it, can notice a difference."""
        is_on_one_side = dag_id not in self._edits
        return is_on_one_side or bool(self._active_edited_tasks(dag_id)) or self._may_run_otherwise(dag_id)

    def _may_run_otherwise(self, dag_id: str) -> bool:
        """Whether the runs can differ for another reason than the values that have fingerprints."""
        old, new = self.before.dags[dag_id], self.after.dags[dag_id]
        if self.files.affect_every_dag or not (
            self.before.fingerprints(dag_id) and self.after.fingerprints(dag_id)
        ):
            return True
        if timing(old.schedule) != timing(new.schedule) or any(definition_changes(old, new)):
            return True
        has_user_code = any(task.functions for task in new.tasks.values())
        edits = self.files.sources_read_by(new.file).values()
        return has_user_code and any(edit.changes_side_effects for edit in edits)

    def _linked(self, dag: Dag) -> set[str]:
        """The other DAGs that this one triggers or waits for, directly or not."""
        dags = self._dags_of_either_side
        return {each.dag_id for each in linked_dags([dag.dag_id], dags.get, dags.values)} - {dag.dag_id}

    @cached_property
    def _dags_of_either_side(self) -> dict[str, Dag]:
        return self.before.dags | self.after.dags

    @cached_property
    def _edits(self) -> dict[str, list[Edited]]:
        """Give the edits of each DAG that both sides have."""
        dag_files = {dag.file for dag in self.after.dags.values()}
        found: dict[str, list[Edited]] = {}
        for dag_id in self.before.dags.keys() & self.after.dags.keys():
            old, new = self.before.fingerprints(dag_id), self.after.fingerprints(dag_id)
            modules = self.files.sources.keys() & self.after.files[self.after.dags[dag_id].file].modules
            importable = self.files.sources.keys() - dag_files - modules
            found[dag_id] = (
                edited_values(old, new, _names(modules), _names(importable)) if old and new else []
            )
        return found


def _names(files: set[str]) -> set[str]:
    return {Path(file).name for file in files}


def _of_unchanged_tasks(doubts: Iterable[Change], changes: list[Change]) -> list[Change]:
    """A task that shows a change already needs no second one."""
    changed = {change.task_id for change in changes}
    return [each for each in doubts if each.task_id not in changed]
