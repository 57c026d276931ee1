"""Which DAG files the paths given to `check` bear on."""

import os

from dagcheck.model.loaded import LoadedFile
from dagcheck.project.config import Configuration


class Scope:
    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration
        self._folders = {str(target.parent) for target in configuration.targets}
        settings = [*configuration.layout.world_files(), configuration.root / "pyproject.toml"]
        named = {str(target) for target in configuration.targets}
        self.is_whole = configuration.selects(configuration.setup.dag_folder) or not named.isdisjoint(
            map(str, settings)
        )

    def names(self, file: str) -> bool:
        return self.is_whole or self._configuration.selects(file)

    def affects(self, loaded: LoadedFile) -> bool:
        """Whether a path is the file itself, something that it read, or new in a folder that it listed."""
        if self.names(loaded.file) or any(map(self.names, loaded.inputs.files)):
            return True
        return any(self._is_listed(folder, loaded.file) for folder in loaded.inputs.folders)

    def _is_listed(self, folder: str, file: str) -> bool:
        """Every import lists the folders on the import path, which says nothing about their files."""
        searched = folder in self._configuration.setup.pythonpath or folder == os.path.dirname(file)
        return folder in self._folders and not searched
