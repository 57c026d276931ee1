"""The project's plugins and cluster policies, loaded afresh for each job."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from types import ModuleType
from typing import Any

from dagcheck.fakes.sandbox import Sandbox, active, current
from dagcheck.model.versions import ByVersion

LOCAL_SETTINGS = "airflow_local_settings"
# The policy's name today -> its name in `airflow_local_settings`.
POLICIES = ByVersion(
    {
        "1.10": {"task_policy": "policy", "dag_policy": "dag_policy"},
        "2.0": {"task_policy": "task_policy", "dag_policy": "dag_policy"},
    }
)
# What a plugin lists under these names can be imported from `airflow.<kind>.<plugin's name>`.
IMPORTABLE_KINDS = ByVersion({"1.10": ("operators", "sensors", "hooks", "macros"), "2.0": ("macros",)})
FLAT_KINDS = ByVersion({"1.10": ("operators", "sensors", "hooks", "macros"), "2.0": ()})


@dataclass
class _Additions:
    members: dict[str, object] = field(default_factory=dict)  # by dotted path
    policies: dict[str, Callable[[Any], None]] = field(default_factory=dict)


def _additions(sandbox: Sandbox) -> _Additions:
    return _Additions()


def start_plugins(sandbox: Sandbox) -> None:
    _load_policies(sandbox)
    for plugin in _plugins(sandbox):
        for kind in IMPORTABLE_KINDS[sandbox.airflow]:
            _publish(sandbox, kind, plugin)


def plugin_member(path: str) -> object | None:
    sandbox = active()
    return sandbox.service(_additions).members.get(path) if sandbox else None


def plugin_macros() -> dict[str, object]:
    """What plugins add to `macros` in templates, by attribute name."""
    members = current().service(_additions).members
    prefix = "airflow.macros."
    return {path.removeprefix(prefix): value for path, value in members.items() if path.startswith(prefix)}


def cluster_policies() -> dict[str, Callable[[Any], None]]:
    """`task_policy` and `dag_policy`, if the project has them."""
    return current().service(_additions).policies


def _load_policies(sandbox: Sandbox) -> None:
    if find_spec(LOCAL_SETTINGS):
        settings = import_module(LOCAL_SETTINGS)
        for name, spelling in POLICIES[sandbox.airflow].items():
            if policy := getattr(settings, name, None) or getattr(settings, spelling, None):
                sandbox.service(_additions).policies[name] = policy


def _plugins(sandbox: Sandbox) -> Iterator[Any]:
    for file in _plugin_files(sandbox):
        base = import_module("airflow.plugins_manager").AirflowPlugin
        for member in list(vars(_load(sandbox, file)).values()):
            if isinstance(member, type) and issubclass(member, base) and getattr(member, "name", None):
                yield member


def _plugin_files(sandbox: Sandbox) -> Iterator[str]:
    """Airflow runs every file in the folder, but only those that name the base class can add anything."""
    for folder, subfolders, names in os.walk(sandbox.setup.plugins_folder or ""):
        subfolders.sort()
        for file in (os.path.join(folder, name) for name in sorted(names) if name.endswith(".py")):
            with open(file, "rb") as source:
                if b"AirflowPlugin" in source.read():
                    yield file


def _load(sandbox: Sandbox, file: str) -> ModuleType:
    name = "_plugin_" + os.path.relpath(file, sandbox.setup.plugins_folder).removesuffix(".py").replace(
        os.sep, "_"
    )
    spec = spec_from_file_location(name, file)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:  # Airflow, too, carries on without a broken plugin
        sandbox.observe("broken-plugin", file, f"{type(error).__name__}: {error}")
        return ModuleType(name)
    return module


def _publish(sandbox: Sandbox, kind: str, plugin: Any) -> None:
    listed = getattr(plugin, kind, None)
    if not isinstance(listed, list | tuple) or not listed:
        return
    members = {each.__name__: each for each in listed}
    module = ModuleType(f"airflow.{kind}.{plugin.name}".lower())
    vars(module).update(members)
    sys.modules[module.__name__] = module
    sandbox.cleanup.callback(sys.modules.pop, module.__name__, None)
    added = {plugin.name: module} | (members if kind in FLAT_KINDS[sandbox.airflow] else {})
    sandbox.service(_additions).members.update(
        {f"airflow.{kind}.{name}": each for name, each in added.items()}
    )
