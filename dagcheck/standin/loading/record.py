"""What one load of a file did, and had to make up."""

from __future__ import annotations

import ast
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType

from msgspec.structs import replace

from dagcheck.model.location import Location
from dagcheck.model.observation import Observed
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.sandbox import Journal
from dagcheck.source.body import last_name
from dagcheck.source.module import Source
from dagcheck.standin.loading.start_dates import CLOCK_READERS, only_set_start_dates
from dagcheck.unknowns.guesses import Guesses
from dagcheck.unknowns.influence import Influence

UNSEEDED = ("uuid1", "uuid4", "urandom", "token_hex", "token_urlsafe")
SELF_MARKING = (UnknownKind.PACKAGE, UnknownKind.PYTHON)


@dataclass
class LoadRecord:
    file: str
    journal: Journal
    guesses: Guesses = field(default_factory=Guesses)
    modules: list[ModuleType] = field(default_factory=list)  # its own, and the project's that it imported
    clock_reads: set[Location | None] = field(default_factory=set)  # the lines that asked for the time
    has_drawn: bool = False  # It asked for a random number, which the time seeds.
    _influenced: dict[Location, bool] = field(default_factory=dict)

    @property
    def unknowns(self) -> list[Unknown]:
        """Stubbing a task settles nothing that happens while the file loads."""
        found = self.journal.unknowns.values()
        return [replace(each, remedy=None) if "TASK_ID" in (each.remedy or "") else each for each in found]

    @property
    def sources(self) -> list[str]:
        return [module.__file__ for module in self.modules if module.__file__]

    @property
    def is_shaped(self) -> bool:
        """Whether a placeholder stood for a task, an id or a set of arguments."""
        return any(seen.kind == Observed.SHAPED_BY_UNKNOWN for seen in self.journal.observations)

    @property
    def changes_the_world(self) -> bool:
        return any(effect.kind != "http" for effect in self.journal.effects)

    @property
    def has_used_time(self) -> bool:
        return bool(self.clock_reads) or self.has_drawn

    @property
    def may_differ_each_time(self) -> bool:
        return self.has_drawn or any(Source.of(file).uses(*UNSEEDED) for file in self.sources)

    @cached_property
    def time_only_sets_start_dates(self) -> bool:
        """Whether no task can tell at what time the file was loaded."""
        if self.has_drawn or any(each.kind == "sql" for each in self.journal.effects):
            return False
        return only_set_start_dates(self.clock_reads, list(map(Source.of, self.sources)))

    @cached_property
    def reads_clock(self) -> bool:
        """Whether any of its code can ask for the time, while it loads or in a task."""
        return any(Source.of(file).shared(_calls_the_clock) for file in self.sources)

    @property
    def varies_with_time(self) -> bool:
        """Whether loading it at another time may give other DAGs. A database can tell the time too."""
        return self.reads_clock and (
            self.has_used_time or any(each.kind == "sql" for each in self.journal.effects)
        )

    @cached_property
    def made_up_values(self) -> list[Unknown]:
        """These may have become ordinary values. A package marks whoever uses it, until it is taken apart."""
        opened = {*self._spreads.values(), *self.journal.tested}
        return [each for each in self.unknowns if each.kind not in SELF_MARKING or each.name in opened]

    @cached_property
    def _spreads(self) -> dict[Location | None, str]:
        seen = self.journal.observations
        return {each.location: each.subject for each in seen if each.kind == Observed.SPREAD_UNKNOWN}

    @cached_property
    def influence(self) -> Influence:
        origins = [*(unknown.location for unknown in self.made_up_values), *self._spreads]
        origins += [
            seen.location for seen in self.journal.observations if seen.kind == Observed.GUESSED_RESULT
        ]
        return Influence(self.sources, list(filter(None, origins)))

    def influences(self, location: Location, ignored_keywords: frozenset[str]) -> bool:
        if location not in self._influenced:
            self._influenced[location] = self.influence.reaches(location, ignored_keywords)
        return self._influenced[location]

    def spread_into(self, location: Location, ignored_keywords: Collection[str]) -> Unknown | None:
        """Find the unknown whose entries `**` may have put into that statement. They leave no other trace."""
        if any(self._spreads) and self._influence_of_spreads.reaches(location, ignored_keywords):
            return next((each for each in self.unknowns if each.name in self._spreads.values()), None)
        return None

    @cached_property
    def _influence_of_spreads(self) -> Influence:
        return Influence(self.sources, list(filter(None, self._spreads)))


def _calls_the_clock(source: Source) -> bool:
    called = {last_name(call.func) or "" for call in source.all(ast.Call)}
    return "time" in called or any(name.endswith(CLOCK_READERS) for name in called)
