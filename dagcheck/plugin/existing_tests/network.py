"""Keeps hooks and tasks off the network, and leaves the test's own code alone.

The call stack tells whose request it is. A hook's is answered by the world. So is that of a task's own code,
unless it goes to this machine, where the test may have started a server.
"""

from __future__ import annotations

import socket
import sys
from collections.abc import Callable
from contextvars import ContextVar
from enum import IntEnum
from functools import partial
from traceback import walk_stack
from types import ModuleType
from typing import Any

from dagcheck.fakes.http import sockets
from dagcheck.fakes.imports import when_imported
from dagcheck.plugin.existing_tests.sandbox import refuse
from dagcheck.sandbox import active
from dagcheck.standin.definition.operator import BaseOperator
from dagcheck.standin.runtime.connections import BaseHook

THIS_MACHINE = frozenset({"localhost", "127.0.0.1", "::1", "0.0.0.0", ""})
# These call a task's callbacks and triggers, where no operator is on the stack.
RUNNERS = ("dagcheck.standin.runtime.", "dagcheck.plugin.existing_tests.instances")
# These drivers open their sockets in C. Each comes with its function that connects.
NATIVE_DRIVERS = {
    **dict.fromkeys(("MySQLdb", "cx_Oracle", "psycopg", "pymssql", "pyodbc"), "connect"),
    "psycopg2": "_connect",
}


class Caller(IntEnum):
    TEST = 0
    TASK = 1
    HOOK = 2


_ON_BEHALF_OF = ContextVar("on_behalf_of", default=Caller.TEST)


def install() -> None:
    when_imported("http.client", partial(_share_connections, sockets.patch_http_client))
    when_imported("urllib3.connection", partial(_share_connections, sockets.patch_urllib3))
    when_imported("threading", _follow_threads)
    when_imported("concurrent.futures.thread", _follow_pools)
    when_imported("asyncio.base_events", _follow_async_tasks)
    for driver, function in NATIVE_DRIVERS.items():
        when_imported(driver, partial(_refuse_to_hooks, function))
    for method in ("connect", "connect_ex"):
        setattr(socket.socket, method, _refusing(getattr(socket.socket, method)))


def _must_be_faked(host: str) -> bool:
    caller = _caller()
    return caller is Caller.HOOK or (caller is Caller.TASK and host not in THIS_MACHINE)


def _caller() -> Caller:
    if active() is None:
        return Caller.TEST
    caller = _ON_BEHALF_OF.get()
    for frame, _ in walk_stack(sys._getframe()):
        module, code = str(frame.f_globals.get("__name__")), frame.f_code
        owner = frame.f_locals.get("self") if code.co_varnames[:1] == ("self",) else None
        is_hooks_session = module == "requests.sessions" and hasattr(owner, "dagcheck_of_hook")
        if issubclass(type(owner), BaseHook) or module.startswith("dagcheck.providers.") or is_hooks_session:
            return Caller.HOOK
        if issubclass(type(owner), BaseOperator) or module.startswith(RUNNERS):
            caller = max(caller, Caller.TASK)
    return caller


def _for_this_caller(work: Callable[..., Any]) -> Callable[..., Any]:
    """Another thread has a stack of its own, which does not show who gave it the work."""
    caller = _caller()

    def labelled(*args: Any, **kwargs: Any) -> Any:
        token = _ON_BEHALF_OF.set(caller)
        try:
            return work(*args, **kwargs)
        finally:
            _ON_BEHALF_OF.reset(token)

    return labelled


def _follow_threads(threading: ModuleType) -> None:
    real = threading.Thread.start

    def start(thread: Any) -> None:
        if _caller() is not Caller.TEST:
            thread.run = _for_this_caller(thread.run)
        real(thread)

    threading.Thread.start = start


def _follow_pools(futures: ModuleType) -> None:
    real = futures.ThreadPoolExecutor.submit

    def submit(pool: object, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return real(pool, _for_this_caller(work), *args, **kwargs)

    futures.ThreadPoolExecutor.submit = submit


def _follow_async_tasks(events: ModuleType) -> None:
    """An asyncio task has its own stack too. It gets the caller through the context that it copies."""
    real = events.BaseEventLoop.create_task

    def create_task(*args: Any, **kwargs: Any) -> Any:
        return _for_this_caller(real)(*args, **kwargs)

    events.BaseEventLoop.create_task = create_task


def _refuse_to_hooks(name: str, driver: ModuleType) -> None:
    if (real := getattr(driver, name, None)) is None:
        return

    def connect(*args: Any, **kwargs: Any) -> Any:
        if _caller() is Caller.HOOK:
            refuse(f"lets no hook connect through {driver.__name__}", "Patch the hook's get_conn")
        return real(*args, **kwargs)

    setattr(driver, name, connect)


def _share_connections(patch: Callable[[ModuleType], None], client: ModuleType) -> None:
    """Apply a worker's patch to the client's two classes, and use it only for requests that must be faked."""
    classes = (client.HTTPConnection, client.HTTPSConnection)
    real = [each.connect for each in classes]
    patch(client)
    for each, connect in zip(classes, real, strict=True):
        each.connect = _either(each.connect, connect)


def _either(fake: Callable[[Any], None], real: Callable[[Any], None]) -> Callable[[Any], None]:
    def connect(connection: Any) -> None:
        (fake if _must_be_faked(connection.host) else real)(connection)

    return connect


def _refusing(real: Callable[[socket.socket, Any], Any]) -> Callable[[socket.socket, Any], Any]:
    """Refuse the connections of other clients, which have no fake in this process."""

    def connect(sock: socket.socket, address: Any) -> Any:
        if isinstance(address, tuple) and _must_be_faked(address[0]):
            refuse(f"lets no hook or task connect to {address[0]}:{address[1]}", "Patch the client")
        return real(sock, address)

    return connect
