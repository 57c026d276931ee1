"""The callback through which slow work reports its progress."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

# Given a label and the number of steps, if known, it yields a function to call after each step.
Progress = Callable[[str, int | None], AbstractContextManager[Callable[[], None]]]


@contextmanager
def silent(label: str, steps: int | None) -> Iterator[Callable[[], None]]:
    yield lambda: None
