"""Libraries that open files from C do not see the overlay, so they are handed its real paths."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from types import ModuleType
from typing import Any

from dagcheck.fakes.files.state import overlay, overlay_in_force
from dagcheck.fakes.imports import when_imported
from dagcheck.fakes.refusal import STUB_THE_TASK, Refused, refuse
from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import Sandbox, current

# These open files from C, where nothing sees which.
NATIVE_READERS = frozenset(
    {"cv2", "duckdb", "fiona", "h5py", "lxml", "netCDF4", "polars", "pyarrow", "rasterio"}
)


def real_path(path: str | os.PathLike[str], *, write: bool = False) -> str:
    """Give a path that C code can open. With `write`, it is this run's own copy, made if it is missing."""
    files, name = overlay(), os.fspath(path)
    if name.startswith(os.path.join(files.tree.scratch(), "")):
        return name
    return (files.for_writing(name, os.O_CREAT) if write else files.existing(name)).real


class _Readers:
    """The libraries in `NATIVE_READERS` that the current attempt uses."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.in_use: list[str] = []


def may_be_in_use() -> bool:
    """Whether the job has imported a library that reads files from C."""
    return not current().inputs.complete


def begin_attempt(libraries: set[str]) -> None:
    """Note the libraries that an attempt uses, and mark it if they would miss an earlier task's changes."""
    current().service(_Readers).in_use = sorted(libraries & NATIVE_READERS)
    mark_outdated_reads()


def mark_outdated_reads() -> None:
    """C code reads the project's real file, even if the run has since changed or removed it."""
    sandbox = current()
    for library in sandbox.service(_Readers).in_use:
        for path in overlay().tree.outdated_files():
            name = f"native I/O ({library} sees the old {os.path.relpath(path, sandbox.setup.root)})"
            sandbox.mark(UnknownKind.REFUSED, name, STUB_THE_TASK)


def install() -> None:
    when_imported("sqlite3", _patch_sqlite)
    when_imported("pyarrow.parquet.core", _patch_parquet)


def _patch_sqlite(sqlite3: ModuleType) -> None:
    connect = sqlite3.connect

    @wraps(connect)
    def connect_in_overlay(database: Any, *args: Any, **kwargs: Any) -> Any:
        name = os.fsdecode(database)
        is_uri = kwargs.get("uri") and name.startswith("file:")
        path, _, query = name.removeprefix("file:").partition("?") if is_uri else (name, "", "")
        if overlay_in_force() and path not in ("", ":memory:") and "mode=memory" not in query:
            try:
                real = _database_file(path, read_only="mode=ro" in query)
            except OSError:
                raise sqlite3.OperationalError("unable to open database file") from None
            database = f"file:{real}?{query}" if is_uri else real
        connection = connect(database, *args, **kwargs)
        connection.set_authorizer(authorize)
        return connection

    def authorize(action: int, path: str | None, *_: object) -> Any:
        is_refused = action == sqlite3.SQLITE_ATTACH and not may_attach(path)
        return sqlite3.SQLITE_DENY if is_refused else sqlite3.SQLITE_OK

    vars(sqlite3)["connect"] = vars(sqlite3.dbapi2)["connect"] = connect_in_overlay


def may_attach(path: str | None) -> bool:
    """Whether SQLite may open the file of an `ATTACH` or a `VACUUM INTO`, which nothing can redirect.

    If it may not, the attempt is marked. SQLite gives None for a path that is not a literal.
    """
    if path in ("", ":memory:") or not overlay_in_force():
        return True
    with suppress(Refused):
        refuse(f"attach the SQLite file {path}" if path else "attach an SQLite file")
    return False


def _database_file(path: str, *, read_only: bool) -> str:
    # SQLite creates a missing file, but the real one may hold tables: looking for it notes an unknown.
    if not path.startswith(overlay().tree.scratch()):
        with suppress(FileNotFoundError):
            overlay().existing(path)
    return real_path(path, write=not read_only)


def _patch_parquet(parquet: ModuleType) -> None:
    for owner, parameter, write in (
        (parquet.ParquetWriter, "where", True),
        (parquet.ParquetFile, "source", False),
        (parquet.ParquetDataset, "path_or_paths", False),
    ):
        owner.__init__ = _redirecting(owner.__init__, parameter, write=write)


def _redirecting(method: Callable[..., None], parameter: str, *, write: bool) -> Callable[..., None]:
    @wraps(method)
    def redirected(self: object, *args: Any, **kwargs: Any) -> None:
        path, *rest = args or (kwargs.pop(parameter),)
        if isinstance(path, str | os.PathLike) and "://" not in str(path) and overlay_in_force():
            path = real_path(path, write=write)
        method(self, path, *rest, **kwargs)

    return redirected
