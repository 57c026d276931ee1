"""The one way through the guard, for what the world itself names: its data files and `real:` servers.

The kernel confines threads, not processes. One thread is started before it does, and runs these errands.
"""

import _thread
import signal
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_Reply = SimpleQueue[tuple[Any, BaseException | None]]
_errands: SimpleQueue[tuple[Callable[[], Any], _Reply]] = SimpleQueue()
_runner: int | None = None


def start() -> None:
    """The thread is unknown to `threading`, so nothing takes it for one that a task left running."""
    global _runner
    _runner = _thread.start_new_thread(_run_errands, ())


def is_here() -> bool:
    return _thread.get_ident() == _runner


def call(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run `function` unguarded. A file or socket that it opens can then be used from any thread."""
    if _runner is None or is_here():
        return function(*args, **kwargs)
    reply: _Reply = SimpleQueue()
    _errands.put((lambda: function(*args, **kwargs), reply))
    result: T
    result, error = reply.get()
    if error:
        raise error
    return result


def _run_errands() -> None:
    if hasattr(signal, "pthread_sigmask"):  # a time limit's signal has to interrupt the main thread
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    while True:
        errand, reply = _errands.get()
        try:
            reply.put((errand(), None))
        except BaseException as error:
            reply.put((None, error))
