"""The one way through the guard, for what the world itself names: its data files and `real:` servers.

The kernel confines threads, not processes. One thread is started before it does, and makes these calls.
"""

import _thread
import signal
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_Reply = SimpleQueue[tuple[Any, BaseException | None]]
_calls: SimpleQueue[tuple[Callable[[], Any], _Reply]] = SimpleQueue()
_thread_id: int | None = None


def start() -> None:
    """The thread is unknown to `threading`, so nothing takes it for one that a task left running."""
    global _thread_id
    _thread_id = _thread.start_new_thread(_run_calls, ())


def is_here() -> bool:
    return _thread.get_ident() == _thread_id


def call(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run `function` unguarded. A file or socket that it opens can then be used from any thread."""
    if _thread_id is None or is_here():
        return function(*args, **kwargs)
    reply: _Reply = SimpleQueue()
    _calls.put((lambda: function(*args, **kwargs), reply))
    result: T
    result, error = reply.get()
    if error:
        raise error
    return result


def _run_calls() -> None:
    if hasattr(signal, "pthread_sigmask"):  # a time limit's signal has to interrupt the main thread
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    while True:
        function, reply = _calls.get()
        try:
            reply.put((function(), None))
        except BaseException as error:
            reply.put((None, error))
