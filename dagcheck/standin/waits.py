"""Ends a wait for something that was made up, since that may never come."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from dagcheck.fakes.sandbox import current
from dagcheck.standin.exceptions import NotModelled

MAX_BLIND_SLEEPS = 100


@contextmanager
def no_blind_waits() -> Iterator[None]:
    sandbox = current()
    sleeps = count()

    def on_sleep() -> None:
        if next(sleeps) >= MAX_BLIND_SLEEPS and sandbox.journal.unknowns:
            raise NotModelled("it keeps waiting for something that the world does not give")

    outer, sandbox.clock.on_sleep = sandbox.clock.on_sleep, on_sleep
    try:
        yield
    finally:
        sandbox.clock.on_sleep = outer
