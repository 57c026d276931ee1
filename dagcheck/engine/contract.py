"""What the engine asks of whoever runs the tasks. The engine itself runs no user code."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import Protocol

from dagcheck.model.run import Instance


class Ending(Enum):
    SUCCESS = auto()
    SKIPPED = auto()
    FAILED = auto()  # retried while the task has retries left
    FAILED_FOR_GOOD = auto()
    WAITING = auto()  # a sensor between pokes, or a deferred task: the same try goes on at `ended`


@dataclass(frozen=True, slots=True)
class Steering:
    """What a task did to those below it, in the terms of Airflow's `SkipMixin`."""

    follow: frozenset[str] | None = None  # `skip_all_except`: task ids, with groups resolved
    skip: frozenset[str] = frozenset()  # `skip`


@dataclass(frozen=True, slots=True)
class Outcome:
    ending: Ending
    ended: datetime
    reason: str = ""
    steering: Steering | None = None
    # Set where the choice hung on an unknown: every way it could have gone. `steering` is then None.
    alternatives: tuple[Steering, ...] = ()


@dataclass(frozen=True, slots=True)
class Length:
    """How many instances a mapped task or group gets."""

    count: int | None  # None if an input has no value to map over
    certain: bool = True


class Executor(Protocol):
    def attempt(self, instance: Instance, try_number: int, now: datetime, last_try: bool) -> Outcome:
        """Run one attempt with its callbacks, or go on with one that was waiting."""

    def task_length(self, task_id: str, group_index: int | None) -> Length:
        """The length of a mapped task's own expansion, from the XComs pushed so far."""

    def group_length(self, group_id: str) -> Length:
        """The length of a mapped group's own expansion."""
