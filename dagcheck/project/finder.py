"""Finds the file that defines a DAG, loading as few others as it can."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path

from dagcheck.config import Configuration
from dagcheck.config.walk import read_source
from dagcheck.model.dag import Dag
from dagcheck.model.errors import UsageError
from dagcheck.model.loaded import LoadedFile
from dagcheck.model.location import Location
from dagcheck.model.world import World
from dagcheck.project.names import listing, no_such, relative


class DagNotLoaded(UsageError):
    """The file that seems to define the DAG is broken. That is a finding, so the exit status is 1."""


class Finder:
    def __init__(
        self, configuration: Configuration, load_files: Callable[[list[str], World], Iterator[LoadedFile]]
    ) -> None:
        self._files = configuration.dag_files()
        self._selects = configuration.selects
        self._load_files = load_files
        self._homes: dict[str, str] = {}  # DAG id -> the file it was last seen in

    def find(self, dag_id: str, world: World) -> Dag:
        if dag := self.look_for(dag_id, world):
            return dag
        raise self._missing(dag_id, list(self._load_files(self._files, world)))

    def look_for(self, dag_id: str, world: World) -> Dag | None:
        return next((dag for dag in self.search(dag_id, world) if dag.dag_id == dag_id), None)

    def search(self, word: str, world: World) -> Iterator[Dag]:
        """Every DAG of the project, beginning with those whose files are likeliest to define `word`."""
        tried = set()
        for file in self._likely_files(word):
            if file not in tried:
                tried.add(file)
                yield from self._dags_in([file], world)
        yield from self._dags_in([file for file in self._files if file not in tried], world)

    def remember(self, loaded: LoadedFile) -> None:
        for dag in loaded.dags:
            self._homes.setdefault(dag.dag_id, loaded.file)

    def _dags_in(self, files: list[str], world: World) -> Iterator[Dag]:
        for loaded in self._load_files(files, world):
            self.remember(loaded)
            yield from loaded.dags

    def _likely_files(self, word: str) -> Iterator[str]:
        if word in self._homes:
            yield self._homes[word]
        files, selects = self._files, self._selects
        for group in (
            [file for file in files if selects(file)],
            [file for file in files if not selects(file)],
        ):
            yield from (file for file in group if Path(file).stem == word)
            yield from (file for file in group if _mentions(file, word))

    def _missing(self, dag_id: str, files: list[LoadedFile]) -> UsageError:
        broken = [(loaded.file, loaded.failure) for loaded in files if loaded.failure]
        for file, failure in broken:
            if Path(file).stem == dag_id or _mentions(file, dag_id):
                message = f"DAG {dag_id!r} does not load: {failure.type}: {failure.message}"
                return DagNotLoaded(message, failure.location or Location(file), failure.hint)
        error = no_such("the project has no DAG", dag_id, {dag.dag_id for file in files for dag in file.dags})
        if broken:
            error.message += f", unless it is in {listing((relative(file) for file, _ in broken), 3)}"
            error.message += ", which did not load"
        return error


def _mentions(file: str, word: str) -> bool:
    """Whether a file has the word as a string, or as the name of a `@dag` function."""
    source, forms = read_source(file), (f'"{word}"', f"'{word}'", f"def {word}(")
    return any(form.encode(errors="replace") in source for form in forms)
