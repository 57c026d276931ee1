"""Which paths `check --pre-commit` looks at."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import PurePath

from dagcheck.model.errors import UsageError

PROSE_AND_PICTURES = {".adoc", ".gif", ".jpeg", ".jpg", ".md", ".pdf", ".png", ".rst", ".svg"}


def paths_to_check(paths: Sequence[str]) -> list[str]:
    """pre-commit never names a deleted file, and any DAG may have needed it, so a deletion checks all."""
    if any(map(_may_matter, _deleted_files())):
        return list(filter(os.path.isdir, paths)) or [os.curdir]
    return list(filter(_may_matter, paths))


def _may_matter(name: str) -> bool:
    path = PurePath(name)
    return path.suffix.lower() not in PROSE_AND_PICTURES or "dags" in path.parts


def _deleted_files() -> list[str]:
    """Renamed ones too. pre-commit sets these variables for a push, and for `run --from-ref`."""
    old, new = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    change = ["--end-of-options", f"{old}...{new}"] if old and new else ["--cached"]
    command = ["git", "diff", "--name-only", "--no-renames", "--diff-filter=D", "-z", *change]
    try:
        listed = subprocess.run(command, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        hint = "run it inside a git repository, or leave the flag out"
        raise UsageError("--pre-commit cannot ask git which files are deleted", hint=hint) from None
    return os.fsdecode(listed).split("\0")[:-1]
