"""What `conf` gains in tests. A setting that nobody gave is missing, unless Airflow has a default for it."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from dagcheck.plugin.existing_tests.sandbox import refuse
from dagcheck.standin.definition.sentinel import NOTSET
from dagcheck.standin.exceptions import AirflowConfigException
from dagcheck.standin.runtime.configuration import setting

AIRFLOWS_SECTIONS = frozenset(
    {
        *("api", "api_auth", "celery", "cli", "core", "dag_processor", "database", "email", "execution_api"),
        *("kubernetes", "kubernetes_executor", "logging", "metrics", "operators", "scheduler", "secrets"),
        *("sensors", "smtp", "traces", "triggerer", "webserver", "workers"),
    }
)
# The defaults that are the same in every version that has the setting.
DEFAULTS = {
    ("core", "unit_test_mode"): "False",
    ("core", "load_examples"): "True",
    ("core", "parallelism"): "32",
    ("operators", "default_deferrable"): "False",
    ("operators", "default_owner"): "airflow",
    ("operators", "default_queue"): "default",
    ("webserver", "base_url"): "http://localhost:8080",
}


class TestedConfiguration:
    def _typed(self, section: str, key: str, fallback: Any, parse: Callable[[str], Any]) -> Any:
        section, key = section.lower(), key.lower()
        variable = f"AIRFLOW__{section}__{key}".upper()
        text = os.environ.get(variable, setting(section, key))
        if (text := DEFAULTS.get((section, key)) if text is None else text) is not None:
            return parse(text)
        if section in AIRFLOWS_SECTIONS:
            refuse(f"does not know Airflow's default for [{section}] {key}", f"Set {variable}")
        if fallback is NOTSET:
            raise AirflowConfigException(f"section/key [{section}/{key}] not found in config")
        return fallback

    def set(self, section: str, option: str, value: str) -> None:
        os.environ[f"AIRFLOW__{section}__{option}".upper()] = value

    def add_section(self, section: str) -> None:
        """A section exists as soon as it has a setting."""

    def load_test_config(self) -> None:
        self.set("core", "unit_test_mode", "True")
