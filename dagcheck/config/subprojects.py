"""Folders that seem to be deployed apart from the rest, as in a collection of examples or in a migration."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dagcheck.config.airflow_version import versions_named
from dagcheck.config.configuration import Configuration
from dagcheck.config.dag_folder import USUAL_NAME, is_project
from dagcheck.config.manifests import read_manifests
from dagcheck.config.pins import airflow_pins, pins_in
from dagcheck.model.regex import regex
from dagcheck.model.versions import AirflowVersion

VERSION_IN_NAME = regex(r"(?i)(?:.*airflow[-_]?v?(?=\d)|(?=\d\.))([123](?:\.\d+)?)(?:\.\d+)?")


class Subproject(NamedTuple):
    folder: Path
    other_airflow: AirflowVersion | None  # The folder is for this version, and not for the checked one.
    is_nested: bool  # It lies inside the DAG folder, so its imports may start from another folder.


def subprojects_around(file: Path, configuration: Configuration) -> Iterator[Subproject]:
    """Yield the nearest first. A version or a DAG folder that the user has set is never questioned."""
    dags, settings = configuration.layout.dags, configuration.layout.settings
    for folder in file.parents:
        if dags.path not in folder.parents:
            return
        versions = _versions_of(folder, configuration)
        has_own_dags = file.is_relative_to(folder / USUAL_NAME) and is_project(folder)
        is_other = bool(versions) and not settings.airflow and configuration.setup.airflow not in versions
        is_inside = not settings.dags and any(top in folder.parents for top in dags.folders)
        is_nested = is_inside and (has_own_dags or bool(versions))
        if is_other or is_nested:
            yield Subproject(folder, versions[-1] if is_other else None, is_nested)


def _versions_of(folder: Path, configuration: Configuration) -> list[AirflowVersion]:
    """A folder's name counts only where no pin stands for the whole DAG folder."""
    if pins := airflow_pins(pins_in(read_manifests([folder]))):
        return versions_named(pins[0].specifier)
    is_settled = configuration.is_pinned and not configuration.layout.dags.parts
    named = None if is_settled else VERSION_IN_NAME.fullmatch(folder.name)
    return versions_named(f"=={named[1]}.*") if named else []
