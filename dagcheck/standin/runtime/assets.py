"""The context's `outlet_events`, `inlet_events` and `triggering_asset_events`."""

from __future__ import annotations

import json
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, Generic, Self, TypeVar

from dagcheck.model.observation import Observed
from dagcheck.model.plain import plain
from dagcheck.model.schedule import RunType, Slot
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.sandbox import current
from dagcheck.standin.definition.partly_modelled import PartlyModelled
from dagcheck.standin.runtime.other_dags import other_dags
from dagcheck.standin.timing import versions
from dagcheck.standin.timing.timezone import parse
from dagcheck.unknowns.placeholder import Placeholder, made_up, unknown_of

T = TypeVar("T")


def is_asset(value: object) -> bool:
    """Return whether it is an asset, an alias, a reference, or several of them joined by `&` and `|`."""
    return hasattr(type(value), "dagcheck_asset_names")


def names_of(asset: Any) -> frozenset[str]:
    """Return all that an asset or an alias may be called by. Airflow 2 also takes a URI as plain text."""
    if not is_asset(asset):
        return frozenset([str(asset)])
    return frozenset(filter(None, map(vars(asset).get, ("name", "uri"))))


@cache
def unknown_once_used(name: str) -> Placeholder:
    return Placeholder(Unknown(UnknownKind.UNMODELLED, name))


class SourceRun(PartlyModelled):
    dagcheck_stands_for = "SourceRun"

    def __init__(self, dag_id: str, run_id: str, slot: Slot) -> None:
        self.dag_id, self.run_id = dag_id, run_id
        self.logical_date = self.execution_date = slot.logical_date
        self.data_interval_start, self.data_interval_end = slot.data_interval_start, slot.data_interval_end


class AssetEvent(PartlyModelled):
    dagcheck_stands_for = "AssetEvent"

    def __init__(self, asset: Any, extra: dict[str, Any] | None, ti: Any) -> None:
        """`extra` is None if the task may have set it to anything."""
        self.asset = self.dataset = asset
        self.uri = vars(asset)["uri"] if is_asset(asset) else str(asset)
        self.timestamp = current().clock.now
        self.source_dag_id, self.source_run_id = ti.dag_id, ti.run_id
        self.source_task_id, self.source_map_index = ti.task_id, ti.map_index
        self.source_dag_run = SourceRun(ti.dag_id, ti.run_id, ti.dagcheck_run.slot)
        self.dagcheck_names = names_of(asset)
        self._extra = extra

    @property
    def extra(self) -> Any:
        if self._extra is None:
            return made_up(UnknownKind.XCOM, f"{self.source_task_id}'s extra for {self.uri}")
        return dict(self._extra)


@dataclass
class OutletEvent:
    extra: dict[str, Any] = field(default_factory=dict)
    dagcheck_added: list[tuple[Any, dict[str, Any]]] = field(default_factory=list)  # through an alias

    def add(self, asset: Any, extra: dict[str, Any] | None = None) -> None:
        self.dagcheck_added.append((asset, extra or {}))

    def add_partitions(self, keys: str | list[str]) -> None:
        """Accept the keys. The runs that partitions start are not simulated."""


class _ByAsset(Mapping[Any, T], Generic[T]):
    def __getitem__(self, key: Any) -> T:
        is_text = isinstance(key, str) and not unknown_of(key)
        if is_text and not versions.EVENTS_ARE_FOUND_BY_TEXT[current().airflow]:
            raise TypeError("the key must be an asset or an asset alias, not a str")
        return self._of(key)

    @abstractmethod
    def _of(self, key: Any, /) -> T: ...

    def for_asset(self, *, name: str | None = None, uri: str | None = None) -> T:
        return self._of(name or uri)

    def for_asset_alias(self, *, name: str) -> T:
        return self._of(name)


class OutletEvents(_ByAsset[OutletEvent]):
    def __init__(self) -> None:
        self._events: list[tuple[Any, OutletEvent]] = []

    def _of(self, asset: Any) -> OutletEvent:
        names = names_of(asset)
        for known, event in self._events:
            if names & names_of(known):
                return event
        self._events.append((asset, OutletEvent()))
        return self._events[-1][1]

    def __iter__(self) -> Iterator[Any]:
        return iter([asset for asset, _ in self._events])

    def __len__(self) -> int:
        return len(self._events)


class EventHistory(Sequence[Any]):
    """An asset's updates, oldest first. Those from before the simulation are unknown."""

    def __init__(self, name: str, events: list[Any], is_whole: bool) -> None:
        self._name, self._events, self._is_whole = name, events, is_whole
        self._ascending, self._limit = True, len(events)

    def __getitem__(self, index: Any) -> Any:
        events = self._selected()
        from_the_latest = isinstance(index, int) and (index < 0) == self._ascending
        if self._is_whole or (from_the_latest and -len(events) <= index < len(events)):
            return events[index]
        return self._earlier()[index]

    def __iter__(self) -> Iterator[Any]:
        if not self._is_whole:
            earlier = self._earlier()
            return iter(self._selected() or earlier)
        return iter(self._selected())

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return bool(self._events) or (not self._is_whole and bool(self._earlier()))

    def after(self, moment: str | datetime) -> Self:
        self._events = [event for event in self._events if event.timestamp >= parse(str(moment))]
        return self

    def before(self, moment: str | datetime) -> Self:
        self._events = [event for event in self._events if event.timestamp <= parse(str(moment))]
        return self

    def ascending(self, ascending: bool = True) -> Self:
        self._ascending = ascending
        return self

    def limit(self, limit: int) -> Self:
        self._limit = limit
        return self

    def _selected(self) -> list[Any]:
        return self._events[:: 1 if self._ascending else -1][: self._limit]

    def _earlier(self) -> Any:
        return made_up(UnknownKind.UNMODELLED, f"earlier updates of {self._name}")


class InletEvents(_ByAsset[EventHistory]):
    def __init__(self, inlets: list[Any]) -> None:
        self._inlets = inlets

    def _of(self, key: Any) -> EventHistory:
        asset = self._inlets[key] if isinstance(key, int) else key
        declared = [inlet for inlet in self._inlets if names_of(inlet) & names_of(asset)]
        if not declared and not any(map(unknown_of, [asset, *self._inlets])):
            raise KeyError(key)
        name, sandbox, others = min(names_of(next(iter(declared), asset))), current(), other_dags()
        events = [
            event for event in others.asset_events.get(name, ()) if event.timestamp <= sandbox.clock.now
        ]
        events.sort(key=lambda event: event.timestamp)
        return EventHistory(name, events, is_whole=others.shares_the_clock and sandbox.is_closed)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._inlets)

    def __len__(self) -> int:
        return len(self._inlets)


class TriggeringEvents(_ByAsset[list[Any]]):
    def __init__(self, events: list[Any]) -> None:
        self._events = events

    def _of(self, asset: Any) -> list[Any]:
        return [event for event in self._events if event.dagcheck_names & names_of(asset)]

    def __contains__(self, asset: object) -> bool:
        return bool(self[asset])

    def __iter__(self) -> Iterator[Any]:
        by_uri = versions.TRIGGERING_EVENTS_GO_BY_URI[current().airflow]
        return iter(dict.fromkeys(event.uri if by_uri else event.asset for event in self._events))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def asset_keys(ti: Any) -> dict[str, Any]:
    """Return the keys of a task instance's context that deal with assets."""
    is_triggered = ti.dagcheck_run.slot.run_type is RunType.ASSET
    events = other_dags().events_that_started(ti.dag_id, ti.run_id) if is_triggered else []
    is_unknown = events is None and not current().is_closed
    ti.dagcheck_outlet_events = OutletEvents()
    return {
        "outlet_events": ti.dagcheck_outlet_events,
        "inlet_events": InletEvents(ti.task.inlets),
        "triggering_asset_events": unknown_once_used("triggering asset events")
        if is_unknown
        else TriggeringEvents(events or []),
        "task_state_store": unknown_once_used("task_state_store"),
        "asset_state_store": unknown_once_used("asset_state_store"),
    }


def update_assets(ti: Any, is_known: bool) -> None:
    """Record the updates of a task that has succeeded. Unless `is_known`, their extras may be anything."""
    outlet_events = vars(ti).get("dagcheck_outlet_events") or OutletEvents()
    for outlet in filter(is_asset, ti.task.outlets):
        given = outlet_events[outlet]
        for asset, extra in [(outlet, given.extra)] if "uri" in vars(outlet) else given.dagcheck_added:
            event = AssetEvent(asset, dict(extra) if is_known and not unknown_of(extra) else None, ti)
            event.dagcheck_names |= names_of(outlet)
            if extra or asset is not outlet:  # The task's outlets do not show these.
                current().observe(Observed.ASSET_UPDATE, str(event.uri), json.dumps(plain(extra)))
            other_dags().note_event(event.dagcheck_names, event)
