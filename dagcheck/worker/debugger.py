"""pdb inside a worker, on the terminal that the host lends."""

import io
from typing import Any

from dagcheck.fakes.imports import when_imported
from dagcheck.worker import progress
from dagcheck.worker.messages import Start

_opens_on_errors = False


class _HostTerminal(io.TextIOBase):
    def write(self, text: str) -> int:
        progress.ask_host("show", text.encode(errors="replace"))
        return len(text)

    def readline(self, size: int | None = -1, /) -> str:  # type: ignore[override]
        return progress.ask_host("read_line", b"").decode()


def install(start: Start) -> None:
    global _opens_on_errors
    if start.terminal:
        when_imported("pdb", _use_host_terminal)
        _opens_on_errors = start.post_mortem


def post_mortem(error: BaseException) -> None:
    """Open the debugger where the error was raised, if the host asked for that."""
    if _opens_on_errors:
        import pdb

        _HostTerminal().write(f"\n{type(error).__name__}: {error}\n")
        pdb.post_mortem(error.__traceback__)


def _use_host_terminal(pdb: Any) -> None:
    """`breakpoint()`, `pdb.set_trace()` and `pdb.post_mortem()` all go through this class."""

    class Pdb(pdb.Pdb):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            terminal = _HostTerminal()
            super().__init__(*args, **options | {"stdin": terminal, "stdout": terminal, "nosigint": True})

    pdb.Pdb = Pdb
