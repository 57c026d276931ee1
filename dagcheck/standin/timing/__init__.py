"""Airflow's names that deal with time: schedules, time zones, macros, and the tasks that read the clock."""

_TIMEZONE_MODULES = (
    "airflow.utils.timezone",
    "airflow.sdk.timezone",
    "airflow._shared.timezones.timezone",
    "airflow.sdk._shared.timezones.timezone",
)
_TIMEZONE_NAMES = (
    *("coerce_datetime", "convert_to_utc", "datetime", "from_timestamp", "is_localized", "is_naive"),
    *("make_aware", "make_naive", "parse", "parse_timezone", "utc", "utc_epoch", "utcnow"),
)
_MACRO_MODULES = ("airflow.macros", "airflow.sdk.execution_time.macros")
_MACRO_NAMES = ("datetime_diff_for_humans", "ds_add", "ds_format", "ds_format_locale")
_TIMETABLES = (
    *("CronMixin", "CronDataIntervalTimetable", "DeltaDataIntervalTimetable", "CronTriggerTimetable"),
    *("DeltaTriggerTimetable", "MultipleCronTriggerTimetable", "CronPartitionTimetable", "EventsTimetable"),
    *("NullTimetable", "OnceTimetable", "ContinuousTimetable"),
    *("DagRunInfo", "DataInterval", "TimeRestriction", "Timetable"),
)

OBJECTS = {
    **{f"{module}.{name}": f"timezone.{name}" for module in _TIMEZONE_MODULES for name in _TIMEZONE_NAMES},
    **{f"{path}.{name}": f"...templates.macros.{name}" for path in _MACRO_MODULES for name in _MACRO_NAMES},
    **{name: f"timetables.{name}" for name in _TIMETABLES},
    "airflow.sdk.definitions.timetables.interval.CronDataIntervalTimetable": "timetables.SdkCronDataInterval",
    "airflow.sdk.definitions.timetables.trigger.CronTriggerTimetable": "timetables.SdkCronTrigger",
    "airflow.sdk.CronDataIntervalTimetable": "timetables.SdkCronDataInterval",
    "airflow.sdk.CronTriggerTimetable": "timetables.SdkCronTrigger",
    "BaseTimetable": "timetables.Timetable",
    "PartitionedAtRuntime": "timetables.NullTimetable",
    "AssetOrTimeSchedule": "asset_timetables.AssetOrTimeSchedule",
    "DatasetOrTimeSchedule": "asset_timetables.AssetOrTimeSchedule",
    "AssetTriggeredTimetable": "asset_timetables.AssetTriggeredTimetable",
    "DatasetTriggeredTimetable": "asset_timetables.AssetTriggeredTimetable",
    "PartitionedAssetTimetable": "asset_timetables.PartitionedAssetTimetable",
    "AirflowTimetableInvalid": "timetables.AirflowTimetableInvalid",
    "cron_presets": "dates.cron_presets",
    "airflow.utils.dates.date_range": "dates.date_range",
    "airflow.utils.dates.days_ago": "dates.days_ago",
    "airflow.utils.dates.parse_execution_date": "timezone.parse",
    "WeekDay": "weekday.WeekDay",
    "DateTimeTrigger": "triggers.DateTimeTrigger",
    "TimeDeltaTrigger": "triggers.TimeDeltaTrigger",
    "DagRunOrder": "other_runs.DagRunOrder",
}

MODELS = {
    "BranchDateTimeOperator": "branches.BranchDateTimeOperator",
    "BranchDayOfWeekOperator": "branches.BranchDayOfWeekOperator",
    "LatestOnlyOperator": "branches.LatestOnlyOperator",
    "DateTimeSensor": "sensors.DateTimeSensor",
    "DateTimeSensorAsync": "sensors.DateTimeSensorAsync",
    "DayOfWeekSensor": "sensors.DayOfWeekSensor",
    "TimeDeltaSensor": "sensors.TimeDeltaSensor",
    "TimeDeltaSensorAsync": "sensors.TimeDeltaSensorAsync",
    "TimeSensor": "sensors.TimeSensor",
    "TimeSensorAsync": "sensors.TimeSensorAsync",
    "WaitSensor": "sensors.WaitSensor",
    "ExternalTaskMarker": "external_tasks.ExternalTaskMarker",
    "ExternalTaskSensor": "external_tasks.ExternalTaskSensor",
    "SubDagOperator": "other_runs.SubDagOperator",
    "TriggerDagRunOperator": "other_runs.TriggerDagRunOperator",
}
