"""The virtual clock. It stands still until something sleeps."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from dagcheck.model.location import Location


class Clock:
    def __init__(self, now: datetime, on_move: Callable[[datetime], None] = lambda now: None) -> None:
        """`on_move` lets the worker keep `datetime.now()` and its kin in step."""
        self._on_move = on_move
        self._alarm: tuple[datetime, Callable[[], BaseException]] | None = None
        self.on_sleep: Callable[[], None] = lambda: None  # may raise, to end a wait that is going nowhere
        self.looks = 0  # how often the time was read by code whose result may depend on it
        self.read_at: set[Location | None] = set()  # the user's lines that did so outside any task
        self.now = now.astimezone(UTC)
        on_move(self.now)

    def move_to(self, moment: datetime) -> None:
        """Tasks that overlap in time run one after another, so the clock may also move back."""
        if moment != self.now:
            self.now = datetime.fromtimestamp(moment.timestamp(), UTC)
            self._on_move(self.now)

    def sleep(self, seconds: float) -> None:
        self.on_sleep()
        wake = self.now + timedelta(seconds=seconds)
        if self._alarm and wake >= self._alarm[0]:
            (deadline, make_error), self._alarm = self._alarm, None
            self.move_to(deadline)
            raise make_error()
        self.move_to(wake)

    @contextmanager
    def alarm(self, deadline: datetime, make_error: Callable[[], BaseException]) -> Iterator[None]:
        """Make the first sleep that reaches `deadline` raise there, as a time-out's signal does."""
        outer = self._alarm
        if outer is None or deadline < outer[0]:
            self._alarm = (deadline, make_error)
        try:
            yield
        finally:
            self._alarm = outer
