"""The repository's own files of variables and connections.

`init` includes them in the world. Until then, they give better guesses than placeholders do.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from dagcheck.config.includes import read_included
from dagcheck.config.layers import node_layers, stacked, world_of
from dagcheck.config.walk import names_in
from dagcheck.model.errors import UsageError
from dagcheck.model.masking import is_sensitive
from dagcheck.model.regex import regex
from dagcheck.model.setup import Sample
from dagcheck.model.world import World

NAMES = {
    "variables": regex(r"((.*[-_.])?(variables|vars)([-_.].*)?|airflow_settings)\.(json|ya?ml)", re.I),
    "connections": regex(r"(.*[-_.])?(connections|conns)([-_.].*)?\.(json|ya?ml)", re.I),
}
PRODUCTION = regex(r"(?<![a-z])(?<!non[-_])(?<!pre[-_])prod(uction)?(?![a-z])", re.I)
FOLDER = regex(r"conf.*|vars|variables|connections|include|docker.*|deploy.*|settings|setup|scripts|airflow")


class Export(NamedTuple):
    """A file that Airflow's own import commands, or Astro's, would read."""

    file: Path
    kind: str | None  # None for Astro's file, which holds both kinds
    world: World


def find_exports(folders: Iterable[Path], kind: str) -> tuple[list[Export], list[UsageError]]:
    """The files of one kind with production's first, and what is wrong with those that cannot be read."""
    exports, errors = [], []
    files = dict.fromkeys(_files(folders, NAMES[kind]))
    for file in sorted(files, key=lambda file: not PRODUCTION.search(file.name)):
        read_as = None if file.stem == "airflow_settings" else kind
        try:
            exports.append(
                Export(file, read_as, world_of(stacked({}, node_layers(read_included(file, read_as)))))
            )
        except UsageError as error:  # A file that nobody named need not be what it looks like.
            errors.append(error)
    return exports, errors


def find_samples(folders: Iterable[Path]) -> tuple[dict[str, Sample], list[UsageError]]:
    """Give sample values by variable name, and the errors of unreadable files. Secrets are left out."""
    exports, errors = find_exports(folders, "variables")
    samples = {
        name: Sample(value, str(export.file))
        for export in reversed(exports)
        for name, value in export.world.variables.items()
        if not is_sensitive(name)
    }
    return samples, errors


def _files(folders: Iterable[Path], pattern: re.Pattern[str]) -> Iterator[Path]:
    for folder in folders:
        for place in (folder, *(folder / name for name in names_in(folder) if FOLDER.fullmatch(name))):
            yield from (place / name for name in names_in(place) if pattern.fullmatch(name))
