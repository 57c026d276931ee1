"""Puts the overlay under `open` and `os`, and so under everything that is built on them."""

from __future__ import annotations

import builtins
import errno
import io
import os
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from os import getcwd as getcwd_real
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import IO, Any

from dagcheck.fakes.content import LONGEST_SHOWN, described
from dagcheck.fakes.files.calls import CALLS, path_text
from dagcheck.fakes.files.host import Host, Zone
from dagcheck.fakes.files.overlay import Overlay, failure
from dagcheck.fakes.files.state import overlay_in_force, working_folder
from dagcheck.fakes.imports import when_imported
from dagcheck.model.run import Effect

open_real = builtins.open

TWO_PATHS = ("link", "rename", "replace", "symlink")
CAPABILITIES = (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids)


class OverlayFunction:
    """A function of `os`. Like the built-in that it replaces, it does not become a method in a class."""

    def __init__(self, host: Host, name: str) -> None:
        self._host = host
        self._real = getattr(os, name)
        self._fake = CALLS[name]
        self._paths = 2 if name in TWO_PATHS else 1
        wraps(self._real)(self)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        files = overlay_in_force()
        folder = kwargs.get("dir_fd")
        if files is None or (args and all(self._is_real(files, p, folder) for p in args[: self._paths])):
            result = self._real(*args, **kwargs)
            if files and isinstance(result, int):
                files.descriptors.pop(result, None)  # the number of a closed file is used again
            return result
        return self._fake(files, *args, **kwargs)

    def _is_real(self, files: Overlay, path: Any, folder: int | None) -> bool:
        if isinstance(path, int) or folder is not None:
            return (path if folder is None else folder) not in files.descriptors
        return _in_scratch(self._host, files, path)

    def __reduce__(self) -> str:
        return str(self._real.__name__)


def _in_scratch(host: Host, files: Overlay, path: Any) -> bool:
    return host.zone(files.tree.absolute(path_text(files, path))) is Zone.SCRATCH


def install(host: Host) -> None:
    for name in filter(partial(hasattr, os), CALLS):
        real, replacement = getattr(os, name), OverlayFunction(host, name)
        replacement.__module__ = "os"
        setattr(os, name, replacement)
        for capable in CAPABILITIES:
            if real in capable:
                capable.add(replacement)
    os.getcwd = _getcwd
    builtins.open = io.open = wraps(open_real)(partial(_open, host))  # type: ignore[assignment]
    io.open_code = partial(io.open, mode="rb")  # type: ignore[assignment]
    for module in ("bz2", "glob", "tarfile", "tempfile"):
        when_imported(module, _rebind)


def _getcwd() -> str:
    return working_folder() or getcwd_real()


def _open(
    host: Host,
    /,
    file: Any,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    closefd: bool = True,
    opener: Callable[[Any, int], int] | None = None,
) -> IO[Any]:
    files = overlay_in_force()
    if files is None or isinstance(file, int) or (opener is None and _in_scratch(host, files, file)):
        return open_real(file, mode, buffering, encoding, errors, newline, closefd, opener)
    name = os.fspath(file)
    files.last_write = None

    def descriptor(_: str, flags: int) -> int:
        return (opener or os.open)(name, flags)

    try:  # the null device is only what the audit hook is told: `descriptor` decides what is opened
        stream = open_real(os.devnull, mode, buffering, encoding, errors, newline, closefd, descriptor)
    except IsADirectoryError:
        raise failure(errno.EISDIR, name) from None
    buffered = getattr(stream, "buffer", stream)
    raw: Any = getattr(buffered, "raw", buffered)
    raw.name = name
    if files.last_write:
        real = files.existing(files.descriptors[raw.fileno()]).real
        raw.close = partial(_close, weakref.ref(raw), real, raw.tell(), files.last_write)
    return stream


def _close(reference: weakref.ref[io.FileIO], real: str, start: int, effect: Effect) -> None:
    """Add what was written to the effect. A strong reference would keep a dropped file from closing."""
    raw = reference()
    if raw is None or raw.closed:
        return
    size = os.fstat(raw.fileno()).st_size - start
    io.FileIO.close(raw)
    with suppress(FileNotFoundError), io.FileIO(real) as written:  # the run may be over
        written.seek(start)
        effect.details.update(described(written.read(LONGEST_SHOWN + 1)), size=size)


def _rebind(module: ModuleType) -> None:
    """Patch the file functions that a module kept on import: as names, in classes and as defaults."""
    for owner in (module, *(value for value in vars(module).values() if _is_own_class(value, module))):
        for name, value in list(vars(owner).items()):
            function = getattr(value, "__func__", value)
            if (replacement := _patched(function)) is not function:
                setattr(owner, name, replacement)
            elif isinstance(function, FunctionType) and function.__defaults__:
                function.__defaults__ = tuple(map(_patched, function.__defaults__))


def _is_own_class(value: object, module: ModuleType) -> bool:
    return isinstance(value, type) and value.__module__ == module.__name__


def _patched(value: object) -> object:
    if value is open_real:
        return io.open
    if isinstance(value, BuiltinFunctionType) and value.__module__ == os.name and value.__name__ in CALLS:
        return getattr(os, value.__name__)
    return value
