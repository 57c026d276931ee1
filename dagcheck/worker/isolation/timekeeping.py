"""Makes every way of telling the time, and of waiting, follow the sandbox's clock."""

import operator
import queue  # noqa: F401  (like threading, it must bind the real `monotonic` before that is replaced)
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cache
from itertools import islice
from traceback import walk_stack
from types import FrameType, ModuleType, SimpleNamespace
from typing import Any
from weakref import WeakSet

from dagcheck.fakes.imports import when_imported
from dagcheck.sandbox import Sandbox, active
from dagcheck.sandbox.clock import Clock

UPTIME = 100_000.0  # what `monotonic` reads when a job starts
NAP = 0.001  # real seconds that give another thread its turn
LOOKS_PER_SECOND = 100_000
MICROSECOND = 1e-6  # the clock's smallest step
# These read the clock only to date a log record, to time a request or to expire a cookie.
BOOKKEEPERS = frozenset({"logging", "http", "requests", "urllib3"})
WAITS = {
    *(("threading", function) for function in ("wait", "join", "_wait_for_tstate_lock")),
    ("selectors", "select"),
    ("dagcheck.worker.isolation.stalls", "_wait_until"),
}

real_sleep, real_monotonic, real_wait = time.sleep, time.monotonic, threading.Event.wait
_real_ctime, _real_asctime = time.ctime, time.asctime


def install() -> None:
    # Old releases of time-machine crash if `time.monotonic` is no C function when they first travel.
    with _time_machine().travel(0):
        pass
    vars(time).update(
        sleep=_sleep,
        monotonic=_monotonic,
        perf_counter=_monotonic,
        monotonic_ns=_monotonic_ns,
        perf_counter_ns=_monotonic_ns,
        # time-machine leaves these two on the real clock.
        ctime=lambda seconds=None, /: _real_ctime(time.time() if seconds is None else seconds),
        asctime=lambda *moment: _real_asctime(*moment or [time.localtime()]),
    )
    threading.Event.wait = _wait_for_event  # type: ignore[method-assign,assignment]
    when_imported("asyncio.base_events", _skip_idle_time)
    # It waits in real time, and would poll until the frozen clock had passed its deadline.
    real_time = SimpleNamespace(monotonic=real_monotonic, sleep=real_sleep)
    when_imported("multiprocessing.connection", lambda module: vars(module).update(time=real_time))


@contextmanager
def running_clock(now: datetime) -> Iterator[Clock]:
    with _time_machine().travel(now.timestamp(), tick=False) as traveller:
        traveller.time_ns = _counting_looks(traveller.time_ns)
        yield Clock(now, lambda moment: traveller.move_to(_timestamp(moment)))


def _timestamp(moment: datetime) -> float:
    """`datetime.now()` rounds down, and a float is not exact to the microsecond."""
    return moment.timestamp() + (MICROSECOND / 2 if moment.microsecond else 0)


@cache
def _time_machine() -> ModuleType:
    """Import time-machine without pytest, which it would load for a fixture at a cost of 0.1 s."""
    modules: dict[str, Any] = sys.modules
    modules.setdefault("pytest", None)
    try:
        import time_machine
    finally:
        if modules["pytest"] is None:
            del modules["pytest"]
    return time_machine


class _Looks:
    """A loop that watches the clock and never sleeps must still end, so it sees the clock creep."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._journal = sandbox.journal
        self._count = 0

    def count(self, asker: FrameType | None) -> None:
        if self._journal is not self._sandbox.journal:  # another attempt
            self._journal, self._count = self._sandbox.journal, 0
        self._count += 1
        if asker is None or str(asker.f_globals.get("__name__")).partition(".")[0] not in BOOKKEEPERS:
            self._sandbox.clock.looks += 1
            if self._journal.task_id is None:
                self._sandbox.clock.read_at.add(self._sandbox.caller())
        if self._count % LOOKS_PER_SECOND == 0:
            clock = self._sandbox.clock
            clock.move_to(clock.now + timedelta(seconds=1))


def _counting_looks(time_ns: Callable[[], int]) -> Callable[[], int]:
    def look() -> int:
        if sandbox := active():
            sandbox.service(_Looks).count(sys._getframe().f_back)
        return time_ns()

    return look


def _monotonic() -> float:
    sandbox = active()
    if sandbox is None:
        return real_monotonic()
    sandbox.service(_Looks).count(sys._getframe().f_back)
    return UPTIME + sandbox.elapsed


def _monotonic_ns() -> int:
    return round(_monotonic() * 1e9)


def _sleep(seconds: Any, /) -> None:
    if hasattr(type(seconds), "__index__"):  # numpy's integers, and placeholders
        seconds = operator.index(seconds)
    sandbox = active()
    if sandbox is None or not isinstance(seconds, int | float) or not seconds > 0:
        real_sleep(seconds)  # which also rejects what it should
    elif threading.current_thread() is not threading.main_thread():
        _sleep_in_background(sandbox.clock, seconds)
    else:
        sandbox.clock.sleep(seconds)
        if threading.active_count() > 1:
            real_sleep(NAP)


def _wait_for_event(event: threading.Event, timeout: float | None = None) -> bool:
    """Wait for an event. If there is no other thread to set it, sleep on the virtual clock."""
    if timeout and timeout > 0 and not event.is_set() and active() and threading.active_count() == 1:
        _sleep(timeout)
        return event.is_set()
    return real_wait(event, timeout)


def _sleep_in_background(clock: Clock, seconds: float) -> None:
    """A thread moves the clock only while the task waits for it. A heartbeat must not run it forward."""
    wake = clock.now.timestamp() + seconds
    real_wake = real_monotonic() + seconds
    while clock.now.timestamp() < wake and real_monotonic() < real_wake and not _main_thread_waits():
        real_sleep(NAP)
    clock.move_to(max(clock.now, datetime.fromtimestamp(wake, clock.now.tzinfo)))


def _main_thread_waits() -> bool:
    innermost = sys._current_frames()[threading.main_thread().ident or 0]
    stack = [frame.f_code for frame, _ in islice(walk_stack(innermost), 5)]
    is_starting = threading.Thread.start.__code__ in stack  # that waits too, but only for the thread to begin
    return (innermost.f_globals.get("__name__"), stack[0].co_name) in WAITS and not is_starting


def _skip_idle_time(base_events: Any) -> None:
    """An event loop that has only timers left jumps to the first of them."""
    loop_class = base_events.BaseEventLoop
    run_once, run_in_executor = loop_class._run_once, loop_class.run_in_executor
    in_threads: WeakSet[Any] = WeakSet()

    def jump_and_run_once(loop: Any) -> None:
        sandbox = active()
        is_busy = loop._ready or loop._stopping or loop._executor_shutdown_called
        if sandbox and not is_busy and all(work.done() for work in in_threads):
            due = [timer.when() for timer in loop._scheduled if not timer.cancelled()]
            if due and min(due) > loop.time():
                sandbox.clock.sleep(max(min(due) - loop.time(), MICROSECOND))
        run_once(loop)

    def run_in_thread(loop: Any, *arguments: Any) -> Any:
        work = run_in_executor(loop, *arguments)
        in_threads.add(work)
        return work

    loop_class._run_once, loop_class.run_in_executor = jump_and_run_once, run_in_thread
