"""Wall clocks that tick, and that jump forward where Airflow would wait."""

import time
import types
from datetime import datetime


class Clock:
    def __init__(self):
        import time_machine

        self._slept = 0
        self._traveller = time_machine.travel(time.time(), tick=True).start()

    def set(self, moment):
        self._traveller.move_to(moment.timestamp())

    def sleep(self, seconds):
        self._slept += seconds
        self._traveller.shift(seconds)

    def as_time_module(self):
        return types.SimpleNamespace(sleep=self.sleep, monotonic=lambda: time.monotonic() + self._slept)


class AirflowOnlyClock:
    """For 1.10, whose pendulum breaks under a patched `datetime`. `datetime.now()` does not move."""

    def __init__(self):
        import pendulum
        from airflow.utils import timezone

        def utcnow():
            return datetime.utcfromtimestamp(time.time() + self._offset).replace(tzinfo=timezone.utc)

        self._offset = 0
        timezone.utcnow = utcnow
        pendulum.utcnow = lambda: pendulum.instance(utcnow())

    def set(self, moment):
        self._offset = moment.timestamp() - time.time()

    def sleep(self, seconds):
        self._offset += seconds
