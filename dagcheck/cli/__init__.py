"""The `dagcheck` command: a thin caller of `dagcheck.project` and `dagcheck.reports`."""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress

WITHOUT_WORKERS = {"--help", "-h", "--version", "rules"}


def main() -> None:
    gc.disable()  # this process keeps nearly all that it allocates, so collecting only costs time
    from dagcheck.worker.host.launcher import Launcher

    launcher = None
    if sys.argv[1:] and WITHOUT_WORKERS.isdisjoint(sys.argv[1:]):
        with suppress(OSError):  # The pool tries again, and reports the error.
            launcher = Launcher()
            launcher.launch_early()  # the worker does its imports while this process does its own
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")

    from dagcheck.cli.app import app

    try:
        app.main(prog_name="dagcheck", obj=launcher)
    except SystemExit as ending:
        # If cProfile or coverage runs this command, it has yet to write its results.
        if isinstance(ending.code, int) and {"_lsprof", "coverage"}.isdisjoint(sys.modules):
            _exit_at_once(ending.code)
        raise


def _exit_at_once(status: int) -> None:
    """Python would first free every object, one by one. If the output fails, its usual exit reports that."""
    atexit._run_exitfuncs()
    with suppress(OSError):
        for stream in (sys.stdout, sys.stderr):
            if stream and not stream.closed:
                stream.flush()
        os._exit(status)
