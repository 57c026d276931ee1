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


def real_path(path: str | os.PathLike[str], *, write: bool = False) -> str:
    """Where native code finds the file. With `write`, it is this run's own copy, made if it is missing."""
    files, name = overlay(), os.fspath(path)
    if name.startswith(os.path.join(files.tree.scratch(), "")):
        return name
    return (files.for_writing(name, os.O_CREAT) if write else files.existing(name)).real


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
        return connect(database, *args, **kwargs)

    vars(sqlite3)["connect"] = vars(sqlite3.dbapi2)["connect"] = connect_in_overlay


def _database_file(path: str, *, read_only: bool) -> str:
    # SQLite creates a missing file, but the real one may hold tables: looking for it marks that doubt.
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
