"""What the stand-in needs from the process that it runs in."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from dagcheck.model.location import Location
from dagcheck.model.run import Failure


class Output(Protocol):
    @property
    def text(self) -> str: ...


@dataclass(frozen=True)
class Supervisor:
    # Starts a step. A failure means that the step already cost a worker, and must not be tried again.
    begin: Callable[[str, Location | None], Failure | None]
    captured: Callable[[], AbstractContextManager[Output]]
    post_mortem: Callable[[BaseException], None]
    # Saves the libraries that user code may patch. Its result puts them back.
    save_libraries: Callable[[], Callable[[], None]]
