"""Gives a run the files and variables that its DAG file wrote, without loading the file again."""

from __future__ import annotations

from typing import NamedTuple

from dagcheck.fakes.files import overlay
from dagcheck.fakes.files.overlay import Overlay
from dagcheck.fakes.files.state import has_temporary_files
from dagcheck.fakes.secrets import copy_variables
from dagcheck.model.run import Effect
from dagcheck.sandbox import Sandbox, current
from dagcheck.standin.loading.bag import Bag


class LoadWrites(NamedTuple):
    """The world that a load has left. Its sandbox stays open while the runs take place."""

    sandbox: Sandbox
    files: Overlay

    @staticmethod
    def of(bag: Bag) -> LoadWrites | None:
        """Give None if the load that has just ended wrote nothing, or something that cannot be copied."""
        has_written = bag.changes_the_world or has_temporary_files()
        can_be_copied = has_written and all(map(_can_be_copied, bag.journal.effects))
        return LoadWrites(current(), overlay()) if can_be_copied and not overlay().has_open_files() else None

    def repeat(self) -> None:
        """Make the same changes in the current sandbox."""
        copy_variables(self.sandbox)
        current().copy_authors(self.sandbox, renamed=overlay().copy_changes(self.files))
        current().written_by_loads |= self.sandbox.written_by_loads
        current().is_changed = True


def _can_be_copied(effect: Effect) -> bool:
    is_local_file = effect.kind == "file" and "://" not in str(effect.details.get("path"))
    return is_local_file or effect.kind in ("variable", "http")
