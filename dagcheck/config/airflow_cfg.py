"""Airflow's own settings, from the project's `airflow.cfg` and from environment variables."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from dagcheck.config.documents import read_text
from dagcheck.model.errors import UsageError
from dagcheck.model.location import Location
from dagcheck.model.regex import regex

Config = dict[str, dict[str, str]]

SETTING_NAME = regex(r"AIRFLOW__(.+?)__(.+)")


def find_airflow_cfg(folders: Iterable[Path]) -> Path | None:
    files = (folder / name for folder in folders for name in ("airflow.cfg", "config/airflow.cfg"))
    return next(filter(Path.is_file, files), None)


def read_airflow_cfg(file: Path) -> Config:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(read_text(file))
    except configparser.ParsingError as error:
        line = getattr(error, "lineno", None) or error.errors[0][0]
        message = "the line is neither a [section] nor a `key = value` inside one"
        raise UsageError(message, Location(str(file), line)) from None
    return {
        section.lower(): {key: value.replace("%%", "%") for key, value in parser.items(section)}
        for section in parser.sections()
    }


def settings_in(environment: Mapping[str, str]) -> Config:
    config: Config = {}
    for name, value in environment.items():
        if match := SETTING_NAME.fullmatch(name):
            config.setdefault(match[1].lower(), {})[match[2].lower()] = value
    return config


def overlaid(lower: Config, upper: Config) -> Config:
    return {section: lower.get(section, {}) | upper.get(section, {}) for section in lower | upper}


def is_switched_off(config: Config, section: str, key: str) -> bool:
    """Whether a setting that is true by default is set to false."""
    return config.get(section, {}).get(key, "").strip().lower() in ("false", "f", "0")


def local_paths(deployed: str, *folders: Path) -> Iterator[Path]:
    """Where a deployment's path may lie below these folders: `/opt/airflow/etl` may be `etl`."""
    parts = [part for part in PurePosixPath(deployed).parts if part not in ("/", "..")]
    return (folder.joinpath(*parts[start:]) for start in range(len(parts)) for folder in folders)


def local_folder(deployed: str, project: Path) -> Path | None:
    return next(filter(os.path.isdir, local_paths(deployed, project)), None)
