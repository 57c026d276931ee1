"""Airflow's timetable classes, with its constructors, over the timetables of `dagcheck.schedule`."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import timedelta, tzinfo
from typing import Any, ClassVar, Self

import pendulum
from msgspec import convert, to_builtins
from pendulum import DateTime

from dagcheck.model.schedule import Recurrence, ScheduleKind, Span
from dagcheck.sandbox import current
from dagcheck.schedule import timetables as built_in
from dagcheck.schedule.building import cron_cadence
from dagcheck.schedule.cadences import Delta, Duration, duration_of, span_of
from dagcheck.schedule.protocol import DagRunInfo, DataInterval, TimeRestriction, Timetable
from dagcheck.schedule.zones import plain_utc, zone_name, zone_named
from dagcheck.standin.exceptions import AirflowException
from dagcheck.standin.timing.dates import with_presets
from dagcheck.standin.timing.timezone import coerce_datetime

__all__ = ["DagRunInfo", "DataInterval", "TimeRestriction", "Timetable"]

NO_INTERVAL = timedelta()
PENDULUM_ZONES = (pendulum.Timezone, pendulum.FixedTimezone)  # Airflow serialises no others


class AirflowTimetableInvalid(AirflowException):
    pass


def recurrence_of(timetable: Timetable) -> Recurrence:
    """A subclass of the user's may override anything, so only Airflow's own classes can be described."""
    if type(timetable).__module__ == __name__ and isinstance(timetable, _Described):
        return timetable.dagcheck_recurrence()
    return Recurrence(ScheduleKind.CUSTOM)


def as_scheduler_sees(timetable: Timetable) -> Timetable:
    """The scheduler gets only what `serialize` keeps. Airflow's own classes keep everything."""
    return timetable if isinstance(timetable, _Described) else timetable.deserialize(timetable.serialize())


class _Described(Timetable):
    dagcheck_kind: ClassVar[ScheduleKind] = ScheduleKind.CUSTOM

    def dagcheck_recurrence(self) -> Recurrence:
        return Recurrence(self.dagcheck_kind)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.serialize() == other.serialize()

    def __hash__(self) -> int:
        return hash(type(self))


class _PeriodicTimetable(_Described, built_in.Periodic):
    _interval: Duration = NO_INTERVAL

    def validate(self) -> None:
        try:
            self.cadence.validate()
        except ValueError as error:
            raise AirflowTimetableInvalid(str(error)) from None


class CronMixin(_PeriodicTimetable):
    def __init__(self, cron: str, timezone: str | tzinfo) -> None:
        zone = zone_named(timezone if isinstance(timezone, str) else zone_name(timezone))
        self.cadence = cadence = cron_cadence(with_presets(cron), zone, current().airflow)
        self._expression = self.expression = cadence.expression
        self._timezone = self.timezone = zone
        is_foreign = isinstance(timezone, tzinfo) and not isinstance(timezone, PENDULUM_ZONES)
        self.dagcheck_foreign_zone = timezone if is_foreign else None

    @property
    def summary(self) -> str:
        return self._expression

    def serialize(self) -> dict[str, Any]:
        return {"expression": self._expression, "timezone": zone_name(self._timezone)}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        return cls(data["expression"], timezone=zone_named(data["timezone"]))

    def dagcheck_recurrence(self) -> Recurrence:
        crons, zone = (self._expression,), self._timezone.name
        return Recurrence(self.dagcheck_kind, crons, zone, interval=span_of(self._interval))


class _DeltaMixin(_PeriodicTimetable):
    def __init__(self, delta: Duration) -> None:
        self.cadence = Delta(delta)
        self._delta = self.delta = delta

    @property
    def summary(self) -> str:
        return str(self._delta)

    def serialize(self) -> dict[str, Any]:
        return {"delta": _encoded(self._delta)}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        return cls(_decoded(data["delta"]))

    def dagcheck_recurrence(self) -> Recurrence:
        return Recurrence(self.dagcheck_kind, every=span_of(self._delta), interval=span_of(self._interval))


class CronDataIntervalTimetable(CronMixin, built_in.Intervals):
    dagcheck_kind = ScheduleKind.CRON_INTERVAL


class DeltaDataIntervalTimetable(_DeltaMixin, built_in.Intervals):
    dagcheck_kind = ScheduleKind.DELTA_INTERVAL


class CronTriggerTimetable(CronMixin, built_in.Triggers):
    dagcheck_kind = ScheduleKind.CRON_TRIGGER

    def __init__(
        self,
        cron: str,
        *,
        timezone: str | tzinfo,
        interval: Duration = NO_INTERVAL,
        run_immediately: bool | timedelta = False,
    ) -> None:
        CronMixin.__init__(self, cron, timezone)
        self._interval = self.interval = interval
        self._run_immediately = self.run_immediately = run_immediately

    def serialize(self) -> dict[str, Any]:
        return {**super().serialize(), "interval": _encoded(self._interval)}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        zone = zone_named(data["timezone"])
        return cls(data["expression"], timezone=zone, interval=_decoded(data["interval"]))


class DeltaTriggerTimetable(_DeltaMixin, built_in.Triggers):
    dagcheck_kind = ScheduleKind.DELTA_TRIGGER

    def __init__(self, delta: Duration, *, interval: Duration = NO_INTERVAL) -> None:
        _DeltaMixin.__init__(self, delta)
        self._interval = self.interval = interval

    def serialize(self) -> dict[str, Any]:
        return {**super().serialize(), "interval": _encoded(self._interval)}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        return cls(_decoded(data["delta"]), interval=_decoded(data["interval"]))


class SdkCronDataInterval(CronDataIntervalTimetable):
    """`airflow.sdk` calls the first parameter `expression`."""

    def __init__(self, expression: str, timezone: str | tzinfo) -> None:
        super().__init__(expression, timezone)


class SdkCronTrigger(CronTriggerTimetable):
    """`airflow.sdk` also takes the zone by position."""

    def __init__(self, expression: str, timezone: str | tzinfo, **options: Any) -> None:
        super().__init__(expression, timezone=timezone, **options)


class MultipleCronTriggerTimetable(_Described, built_in.SeveralTriggers):
    def __init__(self, *crons: str, timezone: str | tzinfo, **options: Any) -> None:
        if not crons:
            raise ValueError("cron expression required")
        self.timetables = [CronTriggerTimetable(cron, timezone=timezone, **options) for cron in crons]
        super().__init__(self.timetables)

    @property
    def summary(self) -> str:
        return ", ".join(each.summary for each in self.timetables)

    def validate(self) -> None:
        """Airflow lets a bad expression load, and then never schedules the DAG."""
        for each in self.timetables:
            each.validate()

    def serialize(self) -> dict[str, Any]:
        return {**self.timetables[0].serialize(), "expressions": [each.summary for each in self.timetables]}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        return cls(*data["expressions"], timezone=data["timezone"], interval=_decoded(data["interval"]))

    def dagcheck_recurrence(self) -> Recurrence:
        first, crons = self.timetables[0].dagcheck_recurrence(), [each.summary for each in self.timetables]
        return Recurrence(first.kind, tuple(crons), first.timezone, interval=first.interval)


class CronPartitionTimetable(CronTriggerTimetable):
    """A timetable whose runs have a partition in place of a logical date."""

    dagcheck_kind = ScheduleKind.CUSTOM
    partitioned = True

    def __init__(
        self,
        cron: str,
        *,
        timezone: str | tzinfo,
        run_offset: int | None = None,
        run_immediately: bool | timedelta = False,
        key_format: str = "%Y-%m-%dT%H:%M:%S",
    ) -> None:
        if not isinstance(run_offset, int | None):
            raise ValueError("Run offset other than integer not supported yet.")
        super().__init__(cron, timezone=timezone, run_immediately=run_immediately)
        self.run_offset = run_offset or 0
        self.key_format = key_format

    def next_dagrun_info_v2(
        self, *, last_dagrun_info: DagRunInfo | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        tick = self._next_tick(last_dagrun_info.run_after if last_dagrun_info else None, restriction)
        if tick is None:
            return None
        partition = tick
        for _ in range(abs(self.run_offset)):
            partition = self._get_next(partition) if self.run_offset > 0 else self._get_prev(partition)
        return DagRunInfo(tick, None, partition, partition.in_tz(self._timezone).strftime(self.key_format))


class EventsTimetable(_Described, built_in.Events):
    def __init__(
        self,
        event_dates: Iterable[DateTime],
        restrict_to_events: bool = False,
        presorted: bool = False,
        description: str | None = None,
    ) -> None:
        super().__init__(sorted(map(coerce_datetime, event_dates)), restrict_to_events)
        self.description = description or f"{len(self.event_dates)} events"

    @property
    def summary(self) -> str:
        return self.description

    def serialize(self) -> dict[str, Any]:
        dates = [event.isoformat() for event in self.event_dates]
        return {"event_dates": dates, "restrict_to_events": self.restrict_to_events}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        return cls(map(pendulum.DateTime.fromisoformat, data["event_dates"]), data["restrict_to_events"])

    def dagcheck_recurrence(self) -> Recurrence:
        events = tuple(map(plain_utc, self.event_dates))
        return Recurrence(ScheduleKind.EVENTS, events=events, restrict_to_events=self.restrict_to_events)


class NullTimetable(_Described, built_in.Never):
    dagcheck_kind = ScheduleKind.NONE
    summary = "None"


class OnceTimetable(_Described, built_in.Once):
    dagcheck_kind = ScheduleKind.ONCE
    summary = "@once"


class ContinuousTimetable(_Described, built_in.Once):
    dagcheck_kind = ScheduleKind.CONTINUOUS
    summary = "@continuous"
    active_runs_limit = 1


def _encoded(duration: Duration) -> Any:
    return duration.total_seconds() if isinstance(duration, timedelta) else to_builtins(span_of(duration))


def _decoded(value: Any) -> Duration:
    return duration_of(convert(value, Span)) if isinstance(value, dict) else timedelta(seconds=value)
