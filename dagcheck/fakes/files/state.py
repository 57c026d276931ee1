"""Finds the overlay of the load or run in progress."""

import sys
import tempfile
from itertools import islice
from traceback import walk_stack

from dagcheck.fakes import outside
from dagcheck.fakes.files.host import Host
from dagcheck.fakes.files.overlay import Overlay
from dagcheck.sandbox import Sandbox, active, current

_host: Host | None = None


def use(host: Host) -> None:
    global _host
    _host = host


def overlay() -> Overlay:
    return current().service(_new_overlay)


def overlay_in_force() -> Overlay | None:
    sandbox = active()
    if sandbox is None or outside.is_here() or ("coverage" in sys.modules and _is_asked_by_coverage()):
        return None
    return sandbox.service(_new_overlay)


def _is_asked_by_coverage() -> bool:
    """It resolves the path of each file whose code it meets, which must not count as a look by that code."""
    nearest = islice(walk_stack(sys._getframe()), 10)
    return any(frame.f_globals.get("__package__") == "coverage" for frame, _ in nearest)


def working_folder() -> str | None:
    """Give the folder that user code has moved to. Most runs touch no file, and so never need an overlay."""
    sandbox = active()
    files = sandbox and sandbox.has_made(_new_overlay) and overlay_in_force()
    return files.tree.working_folder if files else None


def has_temporary_files() -> bool:
    """Like `working_folder`, this makes no overlay for a load that has touched no file."""
    return current().has_made(_new_overlay) and overlay().has_temporary_files


def _new_overlay(sandbox: Sandbox) -> Overlay:
    if _host:
        return Overlay(sandbox, _host)
    scratch = sandbox.cleanup.enter_context(tempfile.TemporaryDirectory())  # fakes used without the guard
    return Overlay(sandbox, Host(sandbox.setup, scratch))
