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
from dagcheck.source.body import last_name, text_of
from dagcheck.source.module import Source
from dagcheck.unknowns.guesses import Guesses
from dagcheck.unknowns.influence import Influence

# The names of the functions that tell the time end like this, as `utcnow` and `time_ns` do.
CLOCK_READERS = ("now", "today", "days_ago", "yesterday", "tomorrow", "time_ns", "gmtime", "localtime")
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
        sources = list(map(Source.of, self.sources))
        has_asked_a_database = any(each.kind == "sql" for each in self.journal.effects)
        if self.has_drawn or has_asked_a_database or any(map(_reads_a_start_date, sources)):
            return False
        return all(line and _only_sets_start_dates(line, sources) for line in self.clock_reads)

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


def _reads_a_start_date(source: Source) -> bool:
    """The name may also be that of a task's own argument, as in `op_kwargs={"start_date": now()}`."""
    keys = {key for each in source.all(ast.Dict) for key in each.keys}
    texts = (text_of(node) or "" for node in source.all(ast.Constant) if node not in keys)
    names = [*(node.attr for node in source.all(ast.Attribute)), *(node.arg for node in source.all(ast.arg))]
    return "start_date" in names or any("start_date" in text for text in texts)


def _only_sets_start_dates(line: Location, sources: list[Source]) -> bool:
    source = Source.of(line.file)
    reads = [
        call for call in source.calls_at(line.line) if (last_name(call.func) or "").endswith(CLOCK_READERS)
    ]
    others = [each for each in sources if each is not source]
    return bool(reads) and all(_is_a_start_date(call, source, others) for call in reads)


def _is_a_start_date(node: ast.expr, source: Source, others: list[Source]) -> bool:
    """Whether the value goes into nothing but `start_date`, directly or through the file's variables."""
    match parent := source.parent(node):
        case ast.keyword(name):
            return name == "start_date"
        case ast.Dict(keys, values):
            return node in values and text_of(keys[values.index(node)]) == "start_date"
        case ast.BinOp() | ast.Attribute():
            return _is_a_start_date(parent, source, others)
        case ast.Call(function) if function is node:
            return _is_a_start_date(parent, source, others)
        case ast.Assign([ast.Name(name)]) if not any(each.uses(name, "*") for each in others):
            reads = source.reads_of(node)
            return bool(reads) and all(_is_a_start_date(each, source, others) for each in reads)
    return False
