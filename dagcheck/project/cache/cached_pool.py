"""A pool that answers from the cache where it can."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from dagcheck.model.encoding import encode
from dagcheck.model.jobs import Check, Job, Load
from dagcheck.model.world import World
from dagcheck.project.cache import fingerprints
from dagcheck.project.cache.entries import Entries
from dagcheck.project.cache.store import Claim, Store, Taken
from dagcheck.worker.host.dispatcher import Submission
from dagcheck.worker.host.pool import WorkerPool, decode_answer

CLAIMS_AHEAD = 1000  # enough for the pool to see that more workers pay
POLL = 0.02  # seconds between looks at an entry that another process is working on
GUARD_ENTRY = "guard"
NO_WORLD = World()


class CachedPool:
    """Jobs other than `Load` and `Check` pass through."""

    def __init__(self, pool: WorkerPool, folder: Path) -> None:
        self.setup = pool.setup
        self._pool = pool
        self._folder = folder

    @property
    def guard(self) -> str | None:
        """The layers in force, or else those that were when the answers were stored."""
        stored = self._store.read(GUARD_ENTRY) if self._store and not self._pool.guard else None
        return stored.decode() if stored else self._pool.guard

    def start(self, workers: int = 1) -> None:
        self._pool.start(workers)

    def run(self, job: Job, patch: Mapping[str, object] | None = None) -> Any:
        if not isinstance(job, Load | Check):
            return self._pool.run(job, patch)
        (answer,) = self.map([job])
        return answer

    def map(self, jobs: Iterable[Job], patch: Mapping[str, object] | None = None) -> Iterator[Any]:
        if self._store is None:
            return self._pool.map(jobs, patch)
        return _Batch(self._pool, self._store, patch).answers(jobs)

    def close(self) -> None:
        self._pool.close()

    @cached_property
    def _store(self) -> Store | None:
        try:
            return Store(self._folder, fingerprints.of_installation(self.setup))
        except OSError:
            return None


@dataclass(eq=False)
class _Item:
    job: Job
    name: str | None  # of its entry, if it is of a kind that is cached
    answer: bytes | None = None
    submission: Submission | None = None
    claim: Claim | None = None


class _Batch:
    """One call of `map`. It waits for another process only while it holds no claim, so none can deadlock."""

    def __init__(self, pool: WorkerPool, store: Store, patch: Mapping[str, object] | None) -> None:
        self._pool = pool
        self._store = store
        self._patch = patch
        self._worlds: dict[int, bytes] = {}
        self._missing: deque[_Item] = deque()
        self._running: deque[_Item] = deque()
        self._guard_is_stored = False
        self._new_entries = Entries()
        self._waited = 0.0  # seconds since another process last finished an entry

    def answers(self, jobs: Iterable[Job]) -> Iterator[Any]:
        items = deque(_Item(job, self._name(job)) for job in jobs)
        entries = Entries()
        for item in items:
            item.answer = self._look_up(item, entries)
        self._missing.extend(item for item in items if item.answer is None)
        try:
            while items:
                yield self._answer(items.popleft())
        finally:
            self._pool.withdraw(item.submission for item in self._running if item.submission)
            for item in self._running:
                if item.claim:
                    self._store.release(item.claim)

    def _name(self, job: Job) -> str | None:
        if not isinstance(job, Load | Check):
            return None
        if id(job.world) not in self._worlds:  # a set's order differs from process to process
            world = replace(job.world, complete=frozenset()), sorted(job.world.complete)
            self._worlds[id(job.world)] = sha256(encode(world)).digest()
        return self._store.name(self._worlds[id(job.world)] + encode(replace(job, world=NO_WORLD)))

    def _look_up(self, item: _Item, entries: Entries) -> bytes | None:
        entry = item.name and self._store.read(item.name)
        return entries.answer_in(entry) if entry else None

    def _answer(self, item: _Item) -> Any:
        while item.answer is None:
            self._start_more()
            if item.submission:
                return self._finish(item)
            if self._running:  # another process has this one, and meanwhile there is other work
                self._finish_ahead(self._running[0])
            elif item.answer is None:
                self._start(item)
                if item.answer is None and not item.submission:
                    time.sleep(POLL)
                    self._waited += POLL
        return decode_answer(item.job, item.answer)

    def _start_more(self) -> None:
        while self._missing and len(self._running) < CLAIMS_AHEAD:
            self._start(self._missing.popleft())

    def _start(self, item: _Item) -> None:
        by_force = self._waited > self._pool.setup.limits.timeout  # the other process is stuck
        try:
            item.claim = self._store.claim(item.name, by_force=by_force) if item.name else None
        except Taken:
            return
        item.answer = self._look_up(item, Entries())  # Another process may have finished it meanwhile.
        if item.answer is None:
            item.submission = self._pool.submit(item.job, self._patch)
            self._running.append(item)
            return
        self._waited = 0
        if item.claim:
            self._store.release(item.claim)

    def _finish_ahead(self, item: _Item) -> None:
        try:
            self._finish(item)
        except Exception:  # the submission keeps it, to be raised in its turn
            if not (item.submission and isinstance(item.submission.outcome, Exception)):
                raise

    def _finish(self, item: _Item) -> Any:
        assert item.submission
        claim, item.claim = item.claim, None
        if item in self._running:
            self._running.remove(item)
        try:
            encoded = self._pool.wait(item.submission)
            answer = decode_answer(item.job, encoded)
            # A time-out or a crash may be the machine's doing, so it is not kept.
            if (
                claim
                and item.submission.is_repeatable
                and (entry := self._new_entries.entry(answer, encoded, claim.made_ns))
            ):
                self._store.fulfil(claim, entry)
                claim = None
                self._store_guard()
        finally:
            if claim:
                self._store.release(claim)
        return answer

    def _store_guard(self) -> None:
        if not self._guard_is_stored and (claim := self._store.claim(GUARD_ENTRY, by_force=True)):
            self._store.fulfil(claim, (self._pool.guard or "").encode())
        self._guard_is_stored = True
