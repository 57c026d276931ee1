"""Paths that are not UTF-8.

Airflow encodes a DAG file's path to name its module, so it cannot load such a file. A worker cannot either:
it gets the path with a `?` for each bad byte, and reports a missing file. This module gives the true reason.
"""

from msgspec.structs import replace

from dagcheck.model.errors import UsageError
from dagcheck.model.loaded import CheckedFile, LoadedFile

REASON = "its path is not valid UTF-8, which Airflow needs"
HINT = "rename the file, or the folder that has the `?` in its name"


def require_utf8(root: str) -> None:
    if root.encode(errors="replace").decode() != root:
        raise UsageError(f"cannot check the project at {root}: {REASON}", hint="rename the folder")


def explain_load(file: str, loaded: LoadedFile) -> None:
    """`file` is the path that the worker was asked to load."""
    if loaded.failure and loaded.file != file:
        loaded.failure = replace(loaded.failure, type="UnicodeEncodeError", message=REASON, hint=HINT)


def explain_check(file: str, checked: CheckedFile) -> None:
    if checked.loaded.file != file:
        explain_load(file, checked.loaded)
        message = f"the file does not import: {REASON}"
        checked.findings = [replace(each, message=message, hint=HINT) for each in checked.findings]
