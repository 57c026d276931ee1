"""Schedules that assets trigger. Airflow 2 calls them datasets."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from pendulum import DateTime

from dagcheck.model.schedule import AssetCondition
from dagcheck.sandbox import current
from dagcheck.schedule.protocol import DagRunInfo, DataInterval, TimeRestriction, Timetable
from dagcheck.schedule.timetables import Never
from dagcheck.standin.runtime.assets import is_asset
from dagcheck.standin.timing.timetables import AirflowTimetableInvalid
from dagcheck.standin.timing.versions import ASSET_SCHEDULE_SUMMARY
from dagcheck.unknowns.placeholder import unknown_of


def _condition_of(asset: Any) -> str | AssetCondition:
    """Return an asset's name, or the tree of several that are joined by `&` and `|`."""
    if "objects" not in vars(asset):
        return str(asset.dagcheck_asset_names()[0])
    return AssetCondition(
        tuple(map(_condition_of, filter(is_asset, asset.objects))), asset.dagcheck_needs_all
    )


class AssetTriggeredTimetable(Never):
    can_be_scheduled = True

    def __init__(self, assets: Any = (), datasets: Any = ()) -> None:
        condition = self.asset_condition = self.dataset_condition = datasets or assets
        members = condition if isinstance(condition, Collection) else [condition]
        self._members = [member for member in members if not unknown_of(member)]
        if not all(map(is_asset, self._members)):
            raise ValueError("All elements in 'schedule' should be assets (datasets), references or aliases")

    @property
    def summary(self) -> str:
        return ASSET_SCHEDULE_SUMMARY[current().airflow]

    def dagcheck_assets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self._members for name in each.dagcheck_asset_names()))

    def dagcheck_condition(self) -> AssetCondition:
        return AssetCondition(tuple(map(_condition_of, self._members)))


class PartitionedAssetTimetable(AssetTriggeredTimetable):
    partitioned = True

    def __init__(
        self, assets: Any, partition_mapper_config: Any = None, default_partition_mapper: Any = None
    ) -> None:
        super().__init__(assets)
        self.partition_mapper_config = partition_mapper_config or {}
        self.default_partition_mapper = default_partition_mapper


class AssetOrTimeSchedule(AssetTriggeredTimetable):
    def __init__(self, *, timetable: Timetable, assets: Any = (), datasets: Any = ()) -> None:
        super().__init__(assets, datasets)
        self.timetable = timetable
        self.periodic = timetable.periodic
        self.can_be_scheduled = timetable.can_be_scheduled
        self.active_runs_limit = timetable.active_runs_limit

    @property
    def summary(self) -> str:
        return f"{super().summary} or {self.timetable.summary}"

    def validate(self) -> None:
        if isinstance(self.timetable, AssetTriggeredTimetable):
            raise AirflowTimetableInvalid("cannot nest asset timetables")
        self.timetable.validate()

    def infer_manual_data_interval(self, *, run_after: DateTime) -> DataInterval:
        return self.timetable.infer_manual_data_interval(run_after=run_after)

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        return self.timetable.next_dagrun_info(
            last_automated_data_interval=last_automated_data_interval, restriction=restriction
        )
