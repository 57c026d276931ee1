"""What the sensors for files and objects share."""

from datetime import datetime, timedelta

from dagcheck.fakes.sandbox import current
from dagcheck.standin.definition.operator import Context
from dagcheck.standin.operators.sensor import BaseSensorOperator


class StorageSensor(BaseSensorOperator):
    def dagcheck_ready_at(self, context: Context) -> datetime | None:
        """Nothing can change before the world's next file appears."""
        sandbox = current()
        coming = [
            file.appears_after
            for file in sandbox.world.files.values()
            if file.appears_after > sandbox.elapsed
        ]
        return sandbox.started + timedelta(seconds=min(coming)) if coming else None
