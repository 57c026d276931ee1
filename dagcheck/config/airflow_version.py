"""Which Airflow a project is for, when no flag or setting says."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from glob import glob
from pathlib import Path
from typing import NamedTuple

from dagcheck.config.pins import AIRFLOW, Pin
from dagcheck.model.regex import regex
from dagcheck.model.versions import SUPPORTED, AirflowVersion

HIGHEST_PATCH = 20
DECISIVE = 1000  # the weight of source text that fails on other versions
LENIENT = AirflowVersion.parse("2")  # it accepts most of what was written for 1.10 and for 3
AIRFLOW_METADATA = "[Aa]pache?[Aa]irflow*-info"


class Choice(NamedTuple):
    version: AirflowVersion
    source: str  # a phrase for the header
    is_pinned: bool = False  # whether one of the project's files names exactly this version
    rival: AirflowVersion | None = None  # a later one that the project may as well be for


class Sign(NamedTuple):
    """Source text that points to a range of versions."""

    pattern: bytes
    first: str
    last: str
    weight: int = DECISIVE  # It is 1 if the text is only unusual or deprecated on other versions.

    def fits(self, version: AirflowVersion) -> bool:
        return AirflowVersion.parse(self.first) <= version <= AirflowVersion.parse(self.last)


SIGNS = (
    Sign(rb"\nfrom airflow\.sdk\b", "3.0", "3"),
    Sign(rb"from airflow\.providers\.standard\b", "3.0", "3", weight=1),
    Sign(
        rb"from airflow\.(providers|decorators|utils\.task_group"
        rb"|operators\.(python|bash|empty|dummy|email|subdag|trigger_dagrun))\b",
        "2.0",
        "3",
    ),
    Sign(rb"schedule=", "2.4", "3"),
    Sign(rb"schedule_interval ?=", "1.10", "2"),
    Sign(rb"from airflow\.(operators\.dummy|utils\.dates)\b", "1.10", "2"),
    Sign(rb"from airflow\.(contrib|operators\.\w+_operator|hooks\.\w+_hook)\b", "1.10", "1.10", weight=1),
    Sign(rb"from airflow\.operators import \(?\s*[A-Z]", "1.10", "1.10"),
)
# Any other part of Airflow is looked up in the catalog, which most projects can then do without.
EVERYDAY = rb"sdk|providers|operators|sensors|hooks|contrib|models|decorators|utils|exceptions"
RARE_IMPORT = regex(rb"\nfrom (airflow\.(?!%s)[\w.]+) import" % EVERYDAY)


def choose_version(pins: Sequence[Pin], python: str | None, sources: Iterable[bytes], root: Path) -> Choice:
    """A pin that allows several versions narrows what the installed Airflow and the DAGs can choose."""
    by_version: dict[AirflowVersion, Pin] = {}
    for each in pins:
        if each.is_exact:
            by_version.setdefault(_nearest(each.specifier), each)
        elif (in_range := versions_named(each.specifier)) and by_version.keys().isdisjoint(in_range):
            by_version[LENIENT if LENIENT in in_range else in_range[-1]] = each
    if len(by_version) > 1:
        return _among_conflicting_pins(by_version, sources, root)
    pin = next(iter(pins), None)
    allowed = versions_named(pin.specifier) if pin else list(SUPPORTED)
    pinned = f"pinned in {_file_of(pin, root)}" if pin else ""
    if pin and not allowed:
        return Choice(_nearest(pin.specifier), f"the nearest to {pin.specifier}, {pinned}")
    if len(allowed) == 1:
        return Choice(allowed[0], pinned, is_pinned=True)
    if (installed := _installed(python)) and _nearest(installed) in allowed:
        return Choice(_nearest(installed), f"installed: {installed}")
    texts = [b"\n" + source for source in sources]
    seen = _signs_in(texts)
    version, has_signs = _from_signs(texts, seen, allowed)
    basis = "guessed from the DAGs' imports" if has_signs else "the default: nothing names a version"
    source = f"within {pin.specifier}, {pinned}" if pin else basis
    return Choice(version, source, rival=_rival(version, seen, allowed))


def _rival(
    guess: AirflowVersion, seen: Counter[Sign], allowed: Sequence[AirflowVersion]
) -> AirflowVersion | None:
    """Give the next major version, unless more of the files would fail to load under it."""
    newest = max((each for each in allowed if each.major == guess.major + 1), default=None)
    fits = newest and _weight_against(seen, newest) // DECISIVE <= _weight_against(seen, guess) // DECISIVE
    return newest if fits else None


def _among_conflicting_pins(
    pins: Mapping[AirflowVersion, Pin], sources: Iterable[bytes], root: Path
) -> Choice:
    """Where pins disagree, the most trusted one wins, unless the DAGs cannot load under it."""
    seen = _signs_in([b"\n" + source for source in sources])
    chosen = min(pins, key=lambda version: _weight_against(seen, version) // DECISIVE)
    rival = next(pin for version, pin in pins.items() if version != chosen)
    doubt = f"though {_file_of(rival, root)} says {rival.specifier.removeprefix('==')}"
    later = max(pins) if max(pins) > chosen else None
    return Choice(chosen, f"pinned in {_file_of(pins[chosen], root)}, {doubt}", rival=later)


def _file_of(pin: Pin, root: Path) -> str:
    return Path(os.path.relpath(pin.file, root)).as_posix()


def pins_under(airflow: AirflowVersion, pins: Mapping[str, Pin]) -> dict[str, str]:
    """Give the pins that hold for a version. None does if the project pins another Airflow."""
    if AIRFLOW in pins and airflow not in versions_named(pins[AIRFLOW].specifier):
        return {}
    return {name: pins[name].specifier for name in sorted(pins)}


def versions_named(specifier: str) -> list[AirflowVersion]:
    from packaging.specifiers import SpecifierSet

    releases = SpecifierSet(re.sub(r"(?<=\d)\.?(a|b|rc|post|dev)\d+", "", specifier))
    return [v for v in SUPPORTED if any(f"{v}.{patch}" in releases for patch in range(HIGHEST_PATCH))]


def _nearest(text: str) -> AirflowVersion:
    numbers = tuple(map(int, re.findall(r"\d+", text)[:2]))
    return max((version for version in SUPPORTED if version <= numbers), default=SUPPORTED[0])


def _installed(python: str | None) -> str | None:
    """The installed Airflow's version, from its metadata: importing it is slow, and writes files."""
    folders = sys.path
    if python:
        prefix = Path(python).parent.parent
        folders = list(map(str, [*prefix.glob("lib/*/site-packages"), prefix / "Lib" / "site-packages"]))
    if not any(glob(AIRFLOW_METADATA, root_dir=folder) for folder in folders):
        return None
    from importlib.metadata import distributions  # This import is slow too.

    return next((distribution.version for distribution in distributions(name=AIRFLOW, path=folders)), None)


def _from_signs(
    texts: Sequence[bytes], seen: Counter[Sign], allowed: Sequence[AirflowVersion]
) -> tuple[AirflowVersion, bool]:
    """Give the version that fits the most files, and whether any file pointed to a version."""
    modules = Counter(module.decode() for text in texts for module in RARE_IMPORT.findall(text))

    newest_first = reversed(allowed)
    ranked = sorted(newest_first, key=lambda version: (_weight_against(seen, version), version != LENIENT))
    if _lacking(ranked[0], modules):
        return min(
            ranked, key=lambda each: _weight_against(seen, each) + DECISIVE * _lacking(each, modules)
        ), True
    return ranked[0], bool(seen)


def _signs_in(texts: Sequence[bytes]) -> Counter[Sign]:
    searches = [(sign, re.compile(sign.pattern).search) for sign in SIGNS]
    return Counter(sign for text in texts for sign, search in searches if search(text))


def _weight_against(seen: Counter[Sign], version: AirflowVersion) -> int:
    return sum(count * sign.weight for sign, count in seen.items() if not sign.fits(version))


def _lacking(version: AirflowVersion, modules: Counter[str]) -> int:
    """Count the imports of modules that this version does not have."""
    if not modules:
        return 0
    from dagcheck.catalog.catalog import Catalog

    catalog = Catalog(version)
    return sum(count for module, count in modules.items() if not catalog.module(module))
