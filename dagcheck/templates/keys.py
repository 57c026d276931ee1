"""The names in the template context, and the versions that have each."""

from functools import cache
from typing import NamedTuple

from dagcheck.model.versions import AirflowVersion


class Key(NamedTuple):
    added: str = "1.10"
    removed: str | None = None
    replacement: str | None = None
    dated: bool = False  # on Airflow 3, a run without a logical date lacks it


KEYS = {
    "END_DATE": Key(removed="2.0", replacement="ds"),
    "asset_state_store": Key("3.3"),
    "conf": Key(removed="3.0", replacement="dag_run.conf for the run's own configuration"),
    "conn": Key("2.2"),
    "dag": Key(),
    "dag_run": Key(),
    "data_interval_end": Key("2.2", dated=True),
    "data_interval_start": Key("2.2", dated=True),
    "ds": Key(dated=True),
    "ds_nodash": Key(dated=True),
    "end_date": Key(removed="2.0", replacement="ds"),
    "execution_date": Key(removed="3.0", replacement="logical_date"),
    "expanded_ti_count": Key("2.5", "3.0"),
    "inlet_events": Key("2.10"),
    "inlets": Key(),
    "latest_date": Key(removed="2.0", replacement="ds"),
    "logical_date": Key("2.2", dated=True),
    "macros": Key(),
    "map_index_template": Key("2.9"),
    "next_ds": Key(removed="3.0", replacement="data_interval_end | ds"),
    "next_ds_nodash": Key(removed="3.0", replacement="data_interval_end | ds_nodash"),
    "next_execution_date": Key(removed="3.0", replacement="data_interval_end"),
    "outlet_events": Key("2.10"),
    "outlets": Key(),
    "params": Key(),
    "partition_date": Key("3.3"),
    "partition_key": Key("3.3"),
    "prev_data_interval_end_success": Key("2.2", dated=True),
    "prev_data_interval_start_success": Key("2.2", dated=True),
    "prev_ds": Key(removed="3.0", replacement="macros.ds_add(ds, -1) on a daily schedule"),
    "prev_ds_nodash": Key(removed="3.0", replacement="logical_date.subtract(days=1) | ds_nodash if daily"),
    "prev_end_date_success": Key("2.8"),
    "prev_execution_date": Key(
        removed="3.0", replacement="logical_date.subtract(days=1) on a daily schedule"
    ),
    "prev_execution_date_success": Key(removed="3.0", replacement="prev_data_interval_start_success"),
    "prev_start_date_success": Key(),
    "run_id": Key(),
    "tables": Key(removed="2.0", replacement="params.tables"),
    "task": Key(),
    "task_instance": Key(),
    "task_instance_key_str": Key(),
    "task_reschedule_count": Key("3.0"),
    "task_state_store": Key("3.3"),
    "test_mode": Key(removed="3.0"),
    "ti": Key(),
    "tomorrow_ds": Key(removed="3.0", replacement="macros.ds_add(ds, 1)"),
    "tomorrow_ds_nodash": Key(removed="3.0", replacement="logical_date.add(days=1) | ds_nodash"),
    "triggering_asset_events": Key("3.0"),
    "triggering_dataset_events": Key("2.4", "3.0", "triggering_asset_events"),
    "ts": Key(dated=True),
    "ts_nodash": Key(dated=True),
    "ts_nodash_with_tz": Key(dated=True),
    "var": Key(),
    "yesterday_ds": Key(removed="3.0", replacement="macros.ds_add(ds, -1)"),
    "yesterday_ds_nodash": Key(removed="3.0", replacement="logical_date.subtract(days=1) | ds_nodash"),
}

_version = cache(AirflowVersion.parse)


@cache
def context_keys(airflow: AirflowVersion, dated: bool = True) -> frozenset[str]:
    """The names that a template may use. `dated` is false for a run without a logical date."""
    return frozenset(name for name in KEYS if why_missing(name, airflow, dated) is None)


def why_missing(name: str, airflow: AirflowVersion, dated: bool = True) -> str | None:
    """Why a name that some context has is not in this one. None if it is, or if no context has it."""
    key = KEYS.get(name, Key())
    if airflow < _version(key.added):
        return f"{name!r} came with Airflow {key.added}"
    if key.removed and airflow >= _version(key.removed):
        advice = f", use {key.replacement}" if key.replacement else ""
        return f"{name!r} was removed in Airflow {key.removed}{advice}"
    if key.dated and not dated:
        return f"a run that an asset triggers has no logical date, and so no {name!r}; use dag_run.run_after"
    return None
