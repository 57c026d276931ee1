"""What a commit bears on. pre-commit names the files that it changes, but never those that it deletes."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from dagcheck.model.errors import UsageError
from dagcheck.model.finding import Finding
from dagcheck.model.loaded import LoadedFile
from dagcheck.model.location import Location
from dagcheck.model.observation import Observed
from dagcheck.project.names import relative

PROSE_AND_PICTURES = {".adoc", ".gif", ".jpeg", ".jpg", ".md", ".pdf", ".png", ".rst", ".svg"}


def paths_to_check(paths: Sequence[str], deleted: Sequence[Path]) -> list[str]:
    """Any DAG may have needed a deleted file, or named a DAG in it, so a deletion checks them all."""
    if any(map(_may_matter, deleted)):
        return list(filter(os.path.isdir, paths)) or [os.curdir]
    return [path for path in paths if _may_matter(Path(path))]


def lost_imports(loaded: LoadedFile, deleted: Sequence[Path]) -> Iterator[Finding]:
    """Once it is gone, a helper module looks like any package that is not installed here."""
    modules = [file.absolute() for file in deleted if file.suffix == ".py"]
    sought = {path for file in modules for path in (file, *file.parents) if str(path) in loaded.inputs.files}
    gone = {path.stem: path for path in sorted(sought) if not path.exists()}
    for seen in loaded.observations:
        if seen.kind in (Observed.MISSING_PACKAGE, Observed.FAKED_PACKAGE) and seen.subject in gone:
            message = (
                f"the module {seen.subject!r} is imported, but {relative(gone[seen.subject])} is deleted"
            )
            hint = "restore it, or change the import"
            yield Finding(seen.location or Location(loaded.file), message, hint, rule="import-error")


def deleted_files() -> list[Path]:
    """List the deleted and the renamed files. pre-commit gives a range for a push or `--from-ref`."""
    old, new = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    change = ["--end-of-options", f"{old}...{new}"] if old and new else ["--cached"]
    command = ["git", "diff", "--name-only", "--relative", "--no-renames", "--diff-filter=D", "-z", *change]
    try:
        listed = subprocess.run(command, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        hint = "run it inside a git repository, or leave the flag out"
        raise UsageError("--pre-commit cannot ask git which files are deleted", hint=hint) from None
    return list(map(Path, os.fsdecode(listed).split("\0")[:-1]))


def _may_matter(path: Path) -> bool:
    return path.suffix.lower() not in PROSE_AND_PICTURES or "dags" in path.parts
