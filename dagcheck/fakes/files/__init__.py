"""A copy-on-write overlay: a run reads the project's and the world's files, and writes only to scratch.

A call passes through four modules. `patches` replaces the functions of `os` and `open`. `calls` turns their
arguments into one path. `overlay` acts as the kernel would, and records effects and unknowns. `tree` knows
which real file holds the content of each path.
"""

from dagcheck.fakes.files import importing, native, patches, state
from dagcheck.fakes.files.host import Host, Zone
from dagcheck.fakes.files.native import real_path
from dagcheck.fakes.files.native_errors import excuse_native_error
from dagcheck.fakes.files.state import overlay

__all__ = [
    "Host",
    "Zone",
    "excuse_native_error",
    "install",
    "overlay",
    "real_path",
    "scratch_folder",
    "source_path",
]


def install(host: Host) -> None:
    """Patch the process for good. The patches act while a sandbox is active."""
    state.use(host)
    patches.install(host)
    importing.install(host)
    native.install()


def scratch_folder() -> str:
    """A real, writable folder that lasts as long as the run, for a fake's own files."""
    return overlay().tree.scratch()


def source_path(path: str) -> str:
    """A real, readable path to a data file that the world names, even one outside the project."""
    return overlay().tree.source(path)
