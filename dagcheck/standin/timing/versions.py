"""How schedule arguments and the tasks that read the clock differ between Airflow's versions."""

from datetime import timedelta
from enum import Enum, auto

from dagcheck.model.versions import ByVersion


class NeedsStartDate(Enum):
    """When constructing a DAG without a start date fails."""

    NEVER = auto()  # but adding a task without one does
    WITH_A_SCHEDULE = auto()
    WITH_CATCHUP = auto()


# Schedule arguments
DEFAULT_SCHEDULE = ByVersion[timedelta | None]({"1.10": timedelta(days=1), "3.0": None})
FALSE_MEANS_NO_SCHEDULE = ByVersion({"1.10": True, "2.2": False})
CATCHUP_BY_DEFAULT = ByVersion({"1.10": True, "3.0": False})
NEEDS_START_DATE = ByVersion(
    {"1.10": NeedsStartDate.NEVER, "2.8": NeedsStartDate.WITH_A_SCHEDULE, "3.0": NeedsStartDate.WITH_CATCHUP}
)
NAIVE_START_DATE_DECIDES_ZONE = ByVersion({"1.10": False, "3.0": True})
SCHEDULE_CAN_BE_ASSIGNED = ByVersion({"1.10": True, "2.3": False})
ASSET_LISTS_HOLD_CONDITIONS = ByVersion({"1.10": False, "3.0": True})
ASSET_SCHEDULE_SUMMARY = ByVersion({"1.10": "Dataset", "3.0": "Asset"})
HAS_CONTINUOUS = ByVersion({"1.10": False, "2.6": True})
HAS_SCHEDULE_INTERVAL = ByVersion({"1.10": True, "3.0": False})

# `[scheduler] create_cron_data_intervals`. From 3.0 it also decides for a timedelta, and
# `create_delta_data_intervals`, although documented, is never read.
DATA_INTERVALS_BY_DEFAULT = ByVersion({"1.10": True, "3.0": False})
INTERVAL_SETTING_COVERS: ByVersion[tuple[str, ...]] = ByVersion(
    {"1.10": (), "2.9": ("cron",), "3.0": ("cron", "delta")}
)

# Tasks
LATEST_ONLY_IS_A_BRANCH = ByVersion({"1.10": False, "2.0": True})
# A run is the latest from the start of the next run's interval, or of its own, until the next one's ends.
LATEST_FROM_OWN_INTERVAL = ByVersion({"1.10": False, "3.0": True})
TIME_SENSOR_KEEPS_ITS_DAY = ByVersion({"1.10": False, "3.0": True})
TIME_DELTA_DEFERRAL_TIMES_OUT = ByVersion({"1.10": False, "3.0": True})
TARGET_TIME_BECOMES_TEXT = ByVersion({"1.10": True, "3.0": False})
DATE_FUNCTION_TAKES_KEYWORDS = ByVersion({"1.10": False, "2.0": True})
TRIGGERED_RUN_PREFIX = ByVersion({"1.10": "trig", "2.0": "manual"})
SENSOR_CHECKS_EXISTENCE = ByVersion({"1.10": True, "3.0": False})
GROUP_STATE_NEEDS_EVERY_TASK = ByVersion({"1.10": False, "3.0": True})  # for failed_states and skipped_states
# Before, a deferred external sensor ignores its timeout, poke_interval, failed_states and skipped_states.
EXTERNAL_TRIGGER_IS_LIKE_THE_SENSOR = ByVersion({"1.10": False, "3.0": True})
EVENTS_ARE_FOUND_BY_TEXT = ByVersion({"1.10": True, "3.0": False})
TRIGGERING_EVENTS_GO_BY_URI = ByVersion({"1.10": True, "3.0": False})
EXISTING_RUN_IS_RETRIED = ByVersion({"1.10": True, "3.0": False})
RUNNER_TRIGGERS = ByVersion({"1.10": False, "3.0": True})
TRIGGER_XCOMS: ByVersion[dict[str, str]] = ByVersion(
    {
        "1.10": {},
        "2.2": {"trigger_execution_date_iso": "date", "trigger_run_id": "run_id"},
        "2.9": {"trigger_logical_date_iso": "date", "trigger_run_id": "run_id"},
        "3.0": {"trigger_run_id": "run_id"},
    }
)
