"""The files that differ between two sides, and the edits in them that no run can show."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from dagcheck.config import is_scenario_file
from dagcheck.model.dag import Dag
from dagcheck.model.fingerprint import Fingerprint
from dagcheck.model.location import Location
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.project.diff.changes import Change, Kind
from dagcheck.project.diff.coverage import UNSTABLE, RunCoverage
from dagcheck.project.diff.edits import Edited
from dagcheck.project.diff.playing import Playing
from dagcheck.project.diff.revision import Export
from dagcheck.project.diff.scripts import Scripts
from dagcheck.project.diff.sides import Side
from dagcheck.project.diff.source_edits import SourceEdit
from dagcheck.project.diff.unread_files import in_named_folders, run_as_modules, with_open_names
from dagcheck.project.names import place, relative

# Airflow calls these functions of `airflow_local_settings.py` as it starts a task or a pod. No run here does.
UNCALLED_HOOKS = ("task_instance_mutation_hook", "pod_mutation_hook")


class EditedFiles:
    """`sources` has the edited Python files, and `data` all the others."""

    def __init__(self, before: Side, after: Side, export: Export | None) -> None:
        assert after.project  # Only the earlier side can lack the project.
        self._before, self._after, self._setup = before, after, after.project.setup
        self._scripts = Scripts(self._setup)
        paths = [path for path in export.changed if not is_scenario_file(path)] if export else []
        python = [path for path in paths if path.suffix == ".py"]
        self.sources = {str(path): SourceEdit(export.of(path), path) for path in python if export}
        self.data = set(map(str, paths)) - self.sources.keys()

    @property
    def affect_every_dag(self) -> bool:
        """Any task may read a file of data or of settings, and any may meet one of the team's fakes."""
        return bool(self.data) or not self.sources.keys().isdisjoint(self._setup.fakes)

    @property
    def with_uncalled_hooks(self) -> list[str]:
        edits = {
            file: edit for file, edit in self.sources.items() if file.endswith("airflow_local_settings.py")
        }
        return [file for file, edit in edits.items() if edit.uses(*UNCALLED_HOOKS) and not edit.is_cosmetic]

    def sources_read_by(self, file: str) -> dict[str, SourceEdit]:
        return {name: self.sources[name] for name in self._read_by(file) & self.sources.keys()}

    def guess_behind(self, file: str) -> Unknown | None:
        """Find a made-up value that the file loads on, if it or a file that it reads has been edited."""
        unknowns = self._after.files[file].loaded.unknowns
        guesses = (each for each in unknowns if each.kind is not UnknownKind.PACKAGE)
        is_cosmetic = all(edit.is_cosmetic for edit in self.sources_read_by(file).values())
        return None if is_cosmetic and self.data.isdisjoint(self._read_by(file)) else next(guesses, None)

    def in_untried_branches(self, dag: Dag) -> Iterator[Change]:
        """A condition on a made-up value takes one side only, so an edit to the other side cannot show."""
        if not (guess := self.guess_behind(dag.file)):
            return
        file = self._after.files[dag.file]
        run_by_tasks = {at for fingerprints in file.dags.values() for at in fingerprints.task_functions}
        asking = {each.location.file for each in file.loaded.unknowns if each.location} | {dag.file}
        edits = [self.sources[name] for name in sorted(asking & self.sources.keys())]
        if places := [place(at) for edit in edits for at in edit.edited_choices(run_by_tasks)]:
            reason = f"the {guess} is unknown, so only one side of a condition may have been taken"
            yield Change(dag.dag_id, None, Kind.CODE, after=places, field="definition", reason=reason)

    def hidden_by_noise(self, dag: Dag, playing: Playing, noisy: list[Edited]) -> list[Change]:
        """A value with a random part is not compared, so it may hide an edit of what it is made from."""
        at_load = self.data & self._read_by(dag.file)
        in_runs = self.data & {file for run in playing.runs for file in run.data_files}
        files = {each.task_id: at_load | in_runs for each in playing.unstable}
        if random_at_load := {each.task_id for each in noisy}:
            sources = self._with_edited_load(dag, random_at_load)
            files |= {task_id: files.get(task_id, at_load) | sources for task_id in random_at_load}
        return [_edited_data(dag, task_id, read, UNSTABLE) for task_id, read in files.items() if read]

    def not_read_by_runs(self, dag: Dag, coverage: RunCoverage) -> Iterator[Change]:
        """Report the edited files that a task may read in work which no run has done."""
        if not (fingerprints := self._after.fingerprints(dag.dag_id)):
            return
        others = self._in_subfolders - self._read_by(dag.file)
        for task_id, values in fingerprints.tasks.items():
            task = dag.tasks[task_id]
            if task.runs_user_code:
                files = with_open_names(self.data, values.values())
                reason = coverage.gap_in_run(task) if files else None
            elif task_id in fingerprints.recorded:
                files = in_named_folders(others, values.values(), self._setup)
                files += run_as_modules(self.sources, values.values())
                files += self._behind_scripts(values.values())
                reason = "the task names their folder, module or script, which another system may run or read"
            else:
                continue
            if files and reason:
                yield _edited_data(dag, task_id, set(files), reason)

    def _behind_scripts(self, values: Iterable[Fingerprint]) -> set[str]:
        edited = self.data | {file for file, edit in self.sources.items() if not edit.is_cosmetic}
        return edited & self._scripts.reached_from(values) if edited else set()

    def _read_by(self, file: str) -> set[str]:
        return self._after.files[file].loaded.inputs.files

    @cached_property
    def _in_subfolders(self) -> set[str]:
        """The edited files, except those directly in or above the DAG folder, where any command may start."""
        dags = Path(self._setup.dag_folder)
        return {file for file in (*self.data, *self.sources) if not dags.is_relative_to(Path(file).parent)}

    def _with_edited_load(self, dag: Dag, suspects: set[str | None]) -> set[str]:
        """Give the Python files with an edit that is neither in a task's function nor in another's call."""
        places = [_compared_places(side, dag.dag_id, suspects) for side in (self._before, self._after)]

        def matters(file: str) -> bool:
            old, new = ({at.line for at in each if at.file == file} for each in places)
            return self.sources[file].edits_load((old, new))

        return set(filter(matters, self.sources_read_by(dag.file)))


def _edited_data(dag: Dag, task_id: str | None, files: set[str], reason: str) -> Change:
    names = sorted(map(relative, files))
    return Change(dag.dag_id, task_id, Kind.CODE, after=names, field="the data", reason=reason)


def _compared_places(side: Side, dag_id: str, suspects: set[str | None]) -> set[Location]:
    """Give the starts of the tasks' functions, and the calls that make tasks other than the suspects."""
    tasks, fingerprints = side.dags[dag_id].tasks.values(), side.fingerprints(dag_id)
    others = {task.location for task in tasks} - {task.location for task in tasks if task.task_id in suspects}
    return others | (fingerprints.task_functions if fingerprints else set())
