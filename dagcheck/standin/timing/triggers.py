"""The triggers that wait for a moment."""

import asyncio
from collections.abc import AsyncIterator
from datetime import datetime, timedelta
from typing import Any

from dagcheck.standin.runtime.triggers import BaseTrigger, TaskSuccessEvent, TriggerEvent
from dagcheck.standin.timing.timezone import convert_to_utc, parse, utcnow


class DateTimeTrigger(BaseTrigger):
    def __init__(
        self, moment: datetime | None = None, *, target_time: Any = None, end_from_trigger: bool = False
    ) -> None:
        super().__init__()
        moment = moment if target_time is None else parse(str(target_time))
        if not isinstance(moment, datetime):
            raise TypeError(f"Expected datetime.datetime type for moment. Got {type(moment)}")
        if moment.tzinfo is None:
            raise ValueError("You cannot pass naive datetimes")
        self.moment = convert_to_utc(moment)
        self.end_from_trigger = end_from_trigger

    def serialize(self) -> tuple[str, dict[str, Any]]:
        arguments = {"moment": self.moment, "end_from_trigger": self.end_from_trigger}
        return f"{__name__}.DateTimeTrigger", arguments

    async def run(self) -> AsyncIterator[TriggerEvent]:
        await asyncio.sleep(max(0, self.moment.timestamp() - utcnow().timestamp()))
        yield TaskSuccessEvent() if self.end_from_trigger else TriggerEvent(self.moment)


class TimeDeltaTrigger(DateTimeTrigger):
    def __init__(self, delta: timedelta, *, end_from_trigger: bool = False) -> None:
        super().__init__(utcnow() + delta, end_from_trigger=end_from_trigger)
