"""`airflow.configuration.conf`: the world's `config`. Any other setting is the deployment's, so unknown."""

import json
import os
from collections.abc import Callable
from typing import Any

from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import current
from dagcheck.standin.definition.sentinel import NOTSET
from dagcheck.unknowns.placeholder import made_up, made_up_text, unknown_of

# Airflow's defaults for the settings that dagcheck itself goes by.
DEFAULTS = {("core", "default_timezone"): "utc", ("core", "max_map_length"): "1024"}
FOLDERS = {"dags_folder": "dag_folder", "plugins_folder": "plugins_folder"}  # with their names in `Setup`


def setting(section: str, key: str) -> str | None:
    sandbox = current()
    section, key = section.lower(), key.lower()
    if section == "core" and key in FOLDERS and (folder := getattr(sandbox.setup, FOLDERS[key])):
        return str(folder)
    given = sandbox.world.config.get(section, {}).get(key)
    return DEFAULTS.get((section, key)) if given is None else given


def is_true(text: str | None) -> bool:
    return (text or "").partition("#")[0].strip().lower() in ("t", "true", "1")


class Configuration:
    def get(self, section: str, key: str, fallback: Any = NOTSET, **options: Any) -> Any:
        return self._typed(section, key, fallback, str)

    get_mandatory_value = get

    def getint(self, section: str, key: str, fallback: Any = NOTSET, **options: Any) -> Any:
        return self._typed(section, key, fallback, int)

    def getfloat(self, section: str, key: str, fallback: Any = NOTSET, **options: Any) -> Any:
        return self._typed(section, key, fallback, float)

    def getboolean(self, section: str, key: str, fallback: Any = NOTSET, **options: Any) -> Any:
        return self._typed(section, key, fallback, is_true)

    def getjson(self, section: str, key: str, fallback: Any = NOTSET, **options: Any) -> Any:
        return self._typed(
            section, key, fallback, lambda text: text if unknown_of(text) else json.loads(text)
        )

    def has_option(self, section: str, option: str) -> bool:
        return self.get(section, option, None) is not None

    def getsection(self, section: str) -> Any:
        return current().world.config.get(section.lower()) or made_up(UnknownKind.CONFIG, section)

    __getitem__ = getsection

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("_", "dagcheck")):
            raise AttributeError(name)
        return made_up(UnknownKind.UNMODELLED, f"conf.{name}")

    def _typed(self, section: str, key: str, fallback: Any, parse: Callable[[str], Any]) -> Any:
        text = os.environ.get(f"AIRFLOW__{section}__{key}".upper(), setting(section, key))
        if text is not None:
            return parse(text)
        text = made_up_text(UnknownKind.CONFIG, f"{section}.{key}", f"config: {{{section}: {{{key}: ...}}}}")
        return (text if parse is str else parse(text)) if fallback is NOTSET else fallback


conf = Configuration()
