"""The project's cluster policies, from `airflow_local_settings`."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from dagcheck.fakes.sandbox import Sandbox, current
from dagcheck.standin.importing.versions import POLICY_NAMES

LOCAL_SETTINGS = "airflow_local_settings"

Policies = dict[str, Callable[[Any], None]]


def cluster_policies() -> Policies:
    """`task_policy` and `dag_policy`, if the project has them."""
    return current().service(load_policies)


def load_policies(sandbox: Sandbox) -> Policies:
    settings = vars(import_module(LOCAL_SETTINGS)) if find_spec(LOCAL_SETTINGS) else {}
    return {
        policy: settings[name] for name, policy in POLICY_NAMES[sandbox.airflow].items() if name in settings
    }
