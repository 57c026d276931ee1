"""The state of one load or one run: its world, its clock, its fakes and its journal.

Patched libraries cannot be handed this state, so they ask `current()` for the innermost active sandbox.
The runner gives the sandbox a new `Journal` for each attempt. An attempt that reads what another one wrote
inherits that one's unknowns, through `wrote` and `read`.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import datetime
from itertools import count
from pathlib import PurePosixPath
from types import FrameType
from typing import Any, TypeVar, get_args

from msgspec import Struct

from dagcheck.model.loaded import Inputs
from dagcheck.model.location import Location
from dagcheck.model.observation import Observation, Observed
from dagcheck.model.plain import plain
from dagcheck.model.run import Effect
from dagcheck.model.setup import Setup
from dagcheck.model.unknown import Attempted, Unknown, UnknownKind
from dagcheck.model.world import Kind, World
from dagcheck.sandbox.clock import Clock
from dagcheck.sandbox.user_code import DAGCHECK, UserCode

T = TypeVar("T")

ENGINE = os.path.join(DAGCHECK, "engine", "")
PLACES = {"file": ("path", "to"), "variable": ("key",)}  # the details of each kind of effect
ONLY_SENT = frozenset({"bash", "email", "notification", "slack", "trigger"})  # No load can read these back.


class Journal(Struct):
    """What one load, or one attempt of a task, did and had to make up."""

    effects: list[Effect] = []
    unknowns: dict[tuple[UnknownKind, str], Unknown] = {}
    observations: list[Observation] = []
    # A Bash, assumed or stubbed task upstream: it may have made the files and rows that seem missing.
    opaque_upstream: str | None = None
    # The user's code compared a placeholder, looped over one, or met a refusal that was made up.
    has_tested_unknown: bool = False
    tested: set[str] = set()  # the names of those placeholders' unknowns
    shaping: set[str] = set()  # the names of the unknowns that `placeholder.shapes` has observed
    has_placeholder: bool = False  # It holds a value that stands for an unknown, and not just a default.
    caveats: list[str] = []  # sentences on where Airflow may have done otherwise
    task_id: str | None = None
    ended: datetime | None = None  # when the attempt ends on the virtual clock, once that is known

    def follow(self, author: Journal | None) -> None:
        """Note that this step uses what another one made, which is as much of a guess as that step was."""
        if author:
            self.has_tested_unknown |= author.has_tested_unknown
            self.has_placeholder |= author.has_placeholder


class Sandbox:
    def __init__(self, setup: Setup, world: World, clock: Clock) -> None:
        self.setup = setup
        self.airflow = setup.airflow
        self.world = world
        self.clock = clock
        self.started = clock.now
        self.journal = Journal()
        self.is_changed = False  # A load would now find another world than at the start.
        self.written_by_loads: dict[str, set[str]] = {}  # the paths and the variables' keys, by DAG file
        self.loads_to_repeat: set[str] = set()  # A task has changed what these DAG files wrote.
        self.inputs = Inputs()
        self.secrets: set[str] = set()
        self.of_job: dict[object, Any] = {}  # Like `inputs`, all the sandboxes of a job share it.
        self.user_code = UserCode.of(setup)
        self.work_not_done: dict[str, object] = {}  # By task, what it would send or why it was cut short.
        self.cleanup = ExitStack()
        self.on_mark: Callable[[], None] = lambda: None
        self._services: dict[Callable[[Sandbox], Any], Any] = {}
        self._sequence = count()
        self._authors: dict[str, Journal] = {}

    @property
    def elapsed(self) -> float:
        """Seconds since the run started, which `until` and `appears_after` count from."""
        return (self.clock.now - self.started).total_seconds()

    def service(self, make: Callable[[Sandbox], T]) -> T:
        """Give a fake's state. It is made on first use, and shared for the rest of the run."""
        if make not in self._services:
            self._services[make] = make(self)
        service: T = self._services[make]
        return service

    def once_in_job(self, find: Callable[..., T], *arguments: Hashable) -> T:
        """Like `service`, but all loads and runs of the job share the result."""
        if (key := (find, arguments)) not in self.of_job:
            self.of_job[key] = find(*arguments)
        found: T = self.of_job[key]
        return found

    def has_made(self, make: Callable[[Sandbox], object]) -> bool:
        return make in self._services

    def is_complete(self, kind: Kind) -> bool:
        return kind in self.world.complete

    @property
    def is_closed(self) -> bool:
        """Whether the world says `complete: true`. There are then no other runs, and no other `conf`."""
        return len(self.world.complete) == len(get_args(Kind))

    def record(self, kind: str, summary: str, /, **details: object) -> None:
        is_guessed = self.journal.has_tested_unknown
        effect = Effect(kind, summary, plain(details), next(self._sequence), self.caller(), is_guessed)
        self.journal.effects.append(effect)
        self.is_changed |= kind not in ONLY_SENT
        if self.journal.task_id:
            for file, places in self.written_by_loads.items():
                if not places.isdisjoint(_places_of(effect)):
                    self.loads_to_repeat.add(file)

    def note_load(self, file: str, effects: list[Effect]) -> None:
        """Note what a DAG file has just written. What it only appends to, such as a log, is left out."""
        self.loads_to_repeat.discard(file)
        writes = (each for each in effects if each.details.get("action") != "append")
        if places := {place for each in writes for place in _places_of(each)}:
            folders = {str(folder) for place in places for folder in PurePosixPath(place).parents}
            self.written_by_loads[file] = places.union(folders, self.written_by_loads.get(file, ()))

    def observe(self, kind: Observed, subject: str, detail: str | None = None) -> None:
        self.journal.observations.append(Observation(kind, subject, self.caller(), detail))

    def mark(
        self, kind: UnknownKind, name: str, remedy: str | None = None, attempted: Attempted | None = None
    ) -> Unknown:
        """Note that the current load or attempt rests on something made up."""
        if (kind, name) not in self.journal.unknowns:
            self.journal.unknowns[kind, name] = Unknown(kind, name, remedy, self.caller(), attempted)
        for listener in listeners[-1:]:
            listener(self.journal.unknowns[kind, name])
        self.on_mark()
        return self.journal.unknowns[kind, name]

    def wrote(self, output: str) -> None:
        """Note who made a file, an object or a variable: whoever reads it inherits that attempt's marks."""
        self._authors[output] = self.journal

    def copy_authors(self, other: Sandbox, renamed: Mapping[str, str]) -> None:
        self._authors |= {renamed.get(output, output): author for output, author in other._authors.items()}

    def follow_author(self, output: str) -> None:
        """Like `read`, for a fake that passes the marks on by itself."""
        author, reader = self._authors.get(output), self.journal
        reader.follow(author)
        if author and author.ended and self.clock.now < author.ended:
            caveat = f"{reader.task_id!r} read what {author.task_id!r} writes before that task had ended"
            if (caveat := f"{caveat}. In Airflow it may not be there yet") not in reader.caveats:
                reader.caveats.append(caveat)

    def read(self, output: str, path: str = "") -> None:
        """Inherit the author's marks, except that the output's own `path` or folder was missing."""
        if author := self._authors.get(output):
            self.follow_author(output)
            is_plain = not (listeners or author.has_placeholder)
            marks = author.unknowns.values()
            self.inherit([each for each in marks if not (is_plain and _is_place_of(path or output, each))])

    def inherit(self, unknowns: list[Unknown]) -> None:
        """Mark the current step with what an earlier one made up. Each keeps the line that asked for it."""
        for unknown in unknowns:
            self.journal.unknowns[unknown.kind, unknown.name] = unknown
            for listener in listeners[-1:]:
                listener(unknown)

    @contextmanager
    def only_searching(self) -> Iterator[None]:
        """Folders that this block lists only serve a hint. The DAG file does not depend on them."""
        listed = set(self.inputs.folders)
        try:
            yield
        finally:
            self.inputs.searched |= self.inputs.folders - listed
            self.inputs.folders &= listed

    def caller(self) -> Location | None:
        """Find the innermost line of the user's code that is being executed."""
        frame: FrameType | None = sys._getframe(1)
        while frame:
            # Reading `f_code` calls the guard's audit hook, which the libraries' frames can be spared.
            if (module := frame.f_globals.get("__file__")) not in _library_modules:
                if (file := frame.f_code.co_filename) in self.user_code:
                    return Location(file, frame.f_lineno)
                if file.startswith(ENGINE):  # It starts each attempt, so the attempt's frames end here.
                    return None
                if file == module:
                    _library_modules.add(file)
            frame = frame.f_back
        return None

    @contextmanager
    def activate(self) -> Iterator[Sandbox]:
        _active.append(self)
        try:
            with self.cleanup:
                yield self
        finally:
            _active.pop()


_active: list[Sandbox] = []
_library_modules: set[str] = set()
# The last of these hears of every use of an unknown. A tracer outlives the sandboxes of a search.
listeners: list[Callable[[Unknown], None]] = []


def _places_of(effect: Effect) -> list[str]:
    """Give the paths, or the variable's key, that an effect has changed."""
    return [str(effect.details[name]) for name in PLACES.get(effect.kind, ()) if name in effect.details]


def _is_place_of(output: str, unknown: Unknown) -> bool:
    return unknown.kind is UnknownKind.FILE and unknown.name.rstrip("/.") in output


def current() -> Sandbox:
    """The sandbox of the load or run in progress. Patched libraries reach their fakes through it."""
    return _active[-1]


def active() -> Sandbox | None:
    """Like `current`, for patches that are also called between jobs."""
    return _active[-1] if _active else None
