"""Hands jobs to warm workers, and replaces the workers that jobs kill."""

from __future__ import annotations

import os
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, Self

from dagcheck.model.errors import InternalError, UsageError
from dagcheck.model.jobs import Calendar, Check, Job, Load, Simulate
from dagcheck.model.loaded import CheckedFile, LoadedFile
from dagcheck.model.run import Run
from dagcheck.model.setup import Setup
from dagcheck.model.unknown import Unknown
from dagcheck.worker import losses, measuring, messages
from dagcheck.worker.launcher import Launcher, borrowed_folders
from dagcheck.worker.messages import (
    Broke,
    Covered,
    Done,
    LastWords,
    Question,
    Ready,
    Refused,
    Reply,
    Start,
    Work,
)
from dagcheck.worker.process import WorkerProcess
from dagcheck.worker.services import Services, Terminal

if TYPE_CHECKING:
    from coverage import Coverage

ANSWERS = {Load: LoadedFile, Check: CheckedFile, Simulate: Run, Calendar: list[Run]}
QUEUE_DEPTH = 8  # jobs sent ahead, so that a worker never waits for the host
START_UP = 0.3  # seconds of work that make one more worker worth starting
QUICKEST_JOB = 0.002  # seconds

_decoder = cache(messages.decoder)


def decode_answer(job: Job, answer: bytes) -> Any:
    return _decoder(ANSWERS[type(job)]).decode(answer)


@dataclass(eq=False)
class Ticket:
    job: Job  # as last sent, so with its losses
    patch: Mapping[str, object] | None = None
    outcome: bytes | BaseException | None = None


@dataclass(eq=False)
class _Desk:
    """What the pool knows about one worker."""

    tickets: deque[Ticket] = field(default_factory=deque)  # the first is in progress
    ready: bool = False
    services: Services | None = None  # for the job in progress
    last_unknowns: list[Unknown] = field(default_factory=list)

    def end_job(self) -> None:
        if self.services:
            self.services.close()
            self.services = None


class Pool:
    """Workers start when there is work for them. Answers do not depend on how many there are."""

    def __init__(
        self,
        setup: Setup,
        workers: int | None = None,
        *,
        launcher: Launcher | None = None,
        coverage: Coverage | None = None,
        terminal: Terminal | None = None,
        post_mortem: bool = False,
    ) -> None:
        """`workers` is an upper bound, by default the number of cores. The pool closes `launcher`.

        What jobs execute of the project is added to `coverage`. `terminal` lets `breakpoint()` work,
        and `post_mortem` opens the debugger on a task's exception too.
        """
        self.setup = setup
        self.guard: str | None = None  # the layers in force, once a worker has started
        self._size = 1 if post_mortem else workers or _cores()
        self._coverage = measuring.Collector(coverage) if coverage else None
        self._terminal = terminal
        mode = self._coverage.mode if self._coverage else None
        self._start = Start(setup, mode, terminal is not None, post_mortem)
        self._launcher = launcher
        self._desks: dict[WorkerProcess, _Desk] = {}
        self._waiting: deque[Ticket] = deque()
        self._inbox: SimpleQueue[tuple[WorkerProcess, bytes | None]] = SimpleQueue()
        self._lock = threading.RLock()
        self._answered = 0

    def start(self) -> None:
        """Start the first worker now, so that it gets ready while the host does something else."""
        with self._lock:
            if not self._desks:
                self._hire()

    def run(self, job: Job, patch: Mapping[str, object] | None = None) -> Any:
        """The job's answer. `patch` holds the objects behind the names in the job's `patches`."""
        ticket = Ticket(job, patch)
        self._waiting.appendleft(ticket)
        return decode_answer(job, self.wait(ticket))

    def map(self, jobs: Iterable[Job], patch: Mapping[str, object] | None = None) -> Iterator[Any]:
        """The answers, in the order of the jobs, each as soon as it is there."""
        tickets = deque(self.submit(job, patch) for job in jobs)
        try:
            while tickets:
                ticket = tickets.popleft()
                yield decode_answer(ticket.job, self.wait(ticket))
        finally:
            self.withdraw(tickets)

    def submit(self, job: Job, patch: Mapping[str, object] | None = None) -> Ticket:
        ticket = Ticket(job, patch)
        self._waiting.append(ticket)
        return ticket

    def withdraw(self, tickets: Iterable[Ticket]) -> None:
        unwanted = set(tickets)
        with self._lock:
            self._waiting = deque(ticket for ticket in self._waiting if ticket not in unwanted)

    def wait(self, ticket: Ticket) -> bytes:
        """The ticket's answer, still encoded."""
        with self._lock:
            while ticket.outcome is None:
                self._hand_out()
                with suppress(Empty):
                    self._take(*self._inbox.get(timeout=START_UP))
        if isinstance(ticket.outcome, BaseException):
            raise ticket.outcome
        return ticket.outcome

    def close(self) -> None:
        """End the workers and remove their files. Another job would start them again."""
        with self._lock:
            for worker in list(self._desks):
                self._dismiss(worker)
            self._waiting.clear()
            if self._launcher:
                self._launcher.close()
                self._launcher = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _hand_out(self) -> None:
        if self._waiting and (not self._desks or self._is_short_handed()):
            self._hire()
        for worker, desk in self._desks.items():
            while self._waiting and desk.ready and self._has_room(desk):
                desk.tickets.append(self._waiting.popleft())
                worker.send(Work(desk.tickets[-1].job))

    def _is_short_handed(self) -> bool:
        if len(self._desks) >= self._size:
            return False
        pace = sum(worker.busy_seconds for worker in self._desks) / (self._answered + 1)
        hands = len(self._desks)
        return len(self._waiting) >= hands and len(self._waiting) * max(pace, QUICKEST_JOB) > hands * START_UP

    def _has_room(self, desk: _Desk) -> bool:
        """The last jobs go out one by one, to whoever is free."""
        return len(desk.tickets) < min(QUEUE_DEPTH, 1 + len(self._waiting) // (4 * self._size))

    @cached_property
    def _libraries(self) -> list[str]:
        if self.setup.python is None:
            return borrowed_folders()
        from dagcheck.worker.interpreters import libraries_for

        return libraries_for(self.setup.python)

    def _hire(self) -> None:
        libraries = self._libraries
        self._launcher = self._launcher or Launcher()
        launched = self._launcher.launch(self.setup.python or sys.executable, libraries)
        worker = WorkerProcess(launched, self.setup.limits, self._inbox)
        worker.send(self._start)
        self._desks[worker] = _Desk()

    def _dismiss(self, worker: WorkerProcess) -> None:
        assert self._launcher
        self._launcher.end(worker.process)
        worker.release()
        desk = self._desks.pop(worker)
        desk.end_job()
        self._waiting.extendleft(reversed(desk.tickets))

    def _take(self, worker: WorkerProcess, line: bytes | None) -> None:
        if worker not in self._desks:
            return
        if line is None:
            self._bury(worker)
            return
        desk = self._desks[worker]
        match _decoder(Ready | Done | Refused | Broke | Question | Covered | LastWords).decode(line):
            case Ready(guard):
                self.guard, desk.ready = guard, True
            case Done(answer, retiring):
                self._settle(worker, bytes(answer), retiring)
            case Refused(message, location, hint, retiring):
                self._settle(worker, UsageError(message, location, hint), retiring)
            case Broke(replaced=[_, *_] as replaced):
                job = desk.tickets[0].job
                self._settle(worker, losses.last_resort(job, losses.sabotage(job, replaced)), retiring=True)
            case Broke(traceback):
                self._settle(worker, InternalError(traceback), retiring=True)
            case Question() as question:
                self._reply(worker, question)
            case Covered() as covered if self._coverage:
                self._coverage.merge(covered)
            case LastWords(unknowns):
                desk.last_unknowns = unknowns

    def _reply(self, worker: WorkerProcess, question: Question) -> None:
        desk = self._desks[worker]
        ticket = desk.tickets[0]
        desk.services = desk.services or Services(ticket.job, ticket.patch or {}, self._terminal)
        try:
            worker.send(Reply(desk.services.answer(question)))
        except BaseException as error:  # such as `pytest.fail` in a replacement: it ends the job
            self._settle(worker, error, retiring=True)
            if isinstance(error, KeyboardInterrupt):
                raise

    def _settle(self, worker: WorkerProcess, outcome: bytes | BaseException, retiring: bool) -> None:
        desk = self._desks[worker]
        desk.end_job()
        if desk.tickets:
            desk.tickets.popleft().outcome = outcome
            self._answered += 1
        # What one job has left in memory must not count against the next.
        if retiring or worker.megabytes > self.setup.limits.memory_mb / 2:
            self._dismiss(worker)
        if not desk.ready and isinstance(outcome, Exception):
            self._give_up(outcome)

    def _give_up(self, error: Exception) -> None:
        """No worker can start, so no job can be done."""
        while self._waiting:
            self._waiting.popleft().outcome = error

    def _bury(self, worker: WorkerProcess) -> None:
        desk = self._desks[worker]
        worker.process.wait()
        if not desk.ready:
            self._settle(worker, losses.false_start(worker, self.setup), retiring=True)
            return
        if desk.tickets:
            ticket = desk.tickets[0]
            loss = losses.loss_of(worker, ticket.job, self.setup, desk.last_unknowns)
            if job := losses.retried(ticket.job, loss):
                ticket.job = job
            else:
                self._settle(worker, losses.last_resort(ticket.job, loss.failure), retiring=True)
                return
        self._dismiss(worker)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
