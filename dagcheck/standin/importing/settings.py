"""The constants that Airflow works out from its settings. Each job has its own world."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial

from dagcheck.fakes.sandbox import current


def _home() -> str:
    return os.environ.get("AIRFLOW_HOME", current().setup.root)


def _core_setting(key: str) -> object:
    from dagcheck.standin.runtime.configuration import conf

    return conf.get("core", key)


def _timezone() -> object:
    import pendulum

    name = str(_core_setting("default_timezone"))
    return pendulum.UTC if name.lower() in ("utc", "system") else pendulum.timezone(name)


SETTINGS: dict[str, Callable[[], object]] = {
    "airflow.configuration.AIRFLOW_HOME": _home,
    "airflow.configuration.get_airflow_home": lambda: _home,
    "airflow.settings.DAGS_FOLDER": partial(_core_setting, "dags_folder"),
    "airflow.settings.PLUGINS_FOLDER": partial(_core_setting, "plugins_folder"),
    "airflow.settings.TIMEZONE": _timezone,
}
