"""Ends a wait for a thread or a process that an unknown has kept from starting."""

import queue
import sys
import threading
from collections.abc import Callable
from functools import partial, wraps
from types import FrameType
from typing import Any

from dagcheck.fakes.imports import when_imported
from dagcheck.sandbox import active
from dagcheck.standin.exceptions import NotModelled
from dagcheck.worker.isolation.timekeeping import NAP, real_sleep, real_wait

MOST_IDLE_NAPS = 100  # A thread that has just been woken still seems idle.


def install() -> None:
    wait = threading.Event.wait

    @wraps(wait)
    def watched_wait(event: threading.Event, timeout: float | None = None) -> bool:
        if timeout is None:
            _wait_until(event.is_set, nap=partial(real_wait, event))  # Each start of a thread waits so.
        return wait(event, timeout)

    threading.Event.wait = watched_wait  # type: ignore[method-assign,assignment]
    _watch_queues(queue)
    when_imported("multiprocessing.queues", _watch_queues)


def _watch_queues(module: Any) -> None:
    get = module.Queue.get

    @wraps(get)
    def watched_get(items: Any, block: bool = True, timeout: float | None = None) -> Any:
        if block and timeout is None:
            _wait_until(lambda: not items.empty())
        return get(items, block, timeout)

    module.Queue.get = watched_get


def _wait_until(is_over: Callable[[], bool], nap: Callable[[float], object] = real_sleep) -> None:
    """With no unknown to blame, a deadlock is the user's, and runs into the time limit."""
    sandbox, idle_naps = active(), 0
    if not (sandbox and sandbox.journal.unknowns and threading.current_thread() is threading.main_thread()):
        return
    while not is_over():
        if nap(NAP):
            return
        frames = sys._current_frames()
        others = (each for each in threading.enumerate() if each is not threading.main_thread())
        idle_naps = idle_naps + 1 if all(_is_idle(frames.get(each.ident or 0)) for each in others) else 0
        if idle_naps > MOST_IDLE_NAPS:
            raise NotModelled("it waits for a thread or a process that has not started")


def _is_idle(frame: FrameType | None) -> bool:
    if frame is None:  # The thread is about to start.
        return False
    place = frame.f_globals.get("__name__"), frame.f_code.co_name
    is_waiting = place == ("threading", "wait") and frame.f_locals.get("timeout") is None
    return is_waiting or place == ("concurrent.futures.thread", "_worker")
