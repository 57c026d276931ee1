"""The versions of Airflow and its providers that a project's own files name."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from dagcheck.config.manifests import FOR_DEVELOPERS, LOCK_FILE, Manifest
from dagcheck.model.regex import regex

AIRFLOW = "apache-airflow"
NAME = r"(?<![\w/.-])(apache[-_]airflow(?:[-_]providers[-_][\w-]+|[-_]core)?)"
CLAUSE = r"(?:===?|~=|!=|<=?|>=?)[ \t]*\d[\w.*+]*"
VERSION = r"(\d+(?:[._]\d+){0,2})"

# Most exact first. In each, the groups are a distribution and its specifier.
LOCKED = regex(rf'^name = "{NAME}"\nversion = "([^"]+)"', re.MULTILINE)
PIPENV_LOCKED = regex(rf'"{NAME}": \{{[^{{}}]*"version": "([^"]+)"')
REQUIRED = regex(rf"{NAME}(?:\[[^\]]*\])?[ \t(]*({CLAUSE}(?:[ \t]*,[ \t]*{CLAUSE})*)", re.IGNORECASE)
TABULATED = regex(rf'^"?{NAME}"? *= *(?:\{{[^}}]*?version *= *)?["\']([^"\'|]+)["\']', re.MULTILINE)

DEPLOYED = regex(
    r"(?:(?:apache|bitnami\w*)/airflow:(?:slim-)?|(?:docker|ap)-airflow:|composer-[\w.]+-airflow-"
    r"|mwaa[\w/-]*:(?=\d+[._]\d)"
    r"|/constraints-(?=[\d.]+/)"
    rf"""|(?<!min_)(?<!minimum_)airflow_?version["']?[ \t]*(?::-|[=: ])[ \t]*["']?){VERSION}""",
    re.IGNORECASE,
)
# A CloudFormation template mostly takes the version as a parameter, which has a default.
PARAMETER_DEFAULT = regex(
    rf"""^( *)"?\w*AirflowVersion"?:[ {{]*\n(?:\1 .*\n)*?\1 +"?Default"?: *["']?{VERSION}""", re.MULTILINE
)
BUILD_ARGUMENT = regex(r"""^[ \t]*(?:ARG|ENV)[ \t]+(\w+)=["']?([^\s"']+)""", re.MULTILINE | re.IGNORECASE)
REFERENCE = regex(r"\$(?:(\w+)|\{(\w+)(?::?-([^{}]*))?\})")
ASTRO_RUNTIME = regex(
    r"(?:astro-runtime|(azurecr)\.io/runtime|astronomer\.\w+/[\w/]*runtime):(\d+)(?:\.(\d+)(-\d)?)?"
)
MAX_VALUE_LENGTH = 200  # Arguments that repeat one another could otherwise grow without bound.
# Up to Runtime 13, each major release ships one minor release of Airflow 2.
ASTRO_TO_AIRFLOW = {str(runtime): f"2.{runtime - 2}" for runtime in range(3, 14)}


class Pin(NamedTuple):
    distribution: str
    specifier: str
    file: Path

    @property
    def is_exact(self) -> bool:
        """Whether it settles the minor release."""
        return bool(re.fullmatch(r"==\d+\.\d[^,]*|~=\d+\.\d+\.\d+", self.specifier))


def pins_in(manifests: Iterable[Manifest]) -> list[Pin]:
    return [pin for manifest in manifests for pin in _pins_in(*manifest)]


def best_pins(pins: Iterable[Pin]) -> dict[str, Pin]:
    """Give each distribution's first exact pin, or else its first range."""
    exact_first = sorted(pins, key=lambda pin: not pin.is_exact)
    return {pin.distribution: pin for pin in reversed(exact_first)}


def airflow_pins(pins: Iterable[Pin]) -> list[Pin]:
    """The exact pins of Airflow itself, the most trusted first, and then its first range."""
    own = [pin for pin in pins if pin.distribution == AIRFLOW]
    return [pin for pin in own if pin.is_exact] + [pin for pin in own if not pin.is_exact][:1]


def _pins_in(file: Path, text: str) -> Iterator[Pin]:
    if not re.search("airflow|runtime|constraints|mwaa", text.lower()):
        return
    is_lock = bool(re.fullmatch(LOCK_FILE, file.name))
    for pattern in (LOCKED, PIPENV_LOCKED) if is_lock else (REQUIRED, TABULATED):
        # A lock file may hold a release for each version of Python, with the newest last.
        for name, written in pattern.findall(text)[:: -1 if is_lock else 1]:
            is_only_tested_with = "providers" in name and FOR_DEVELOPERS.search(file.name.lower())
            if not is_only_tested_with and (specifier := _specifier(written)):
                if _is_floor(name, file):
                    specifier = re.sub(r"^==(?=[\d.]+$)", ">=", specifier)
                yield Pin(name.lower().replace("_", "-").replace(f"{AIRFLOW}-core", AIRFLOW), specifier, file)
    if not is_lock:
        yield from (Pin(AIRFLOW, _release(version), file) for version in _deployed_versions(_expanded(text)))


def _is_floor(name: str, file: Path) -> bool:
    """Whether a provider's pin is only the lowest release that the deployment may have.

    Images and managed services bring their own providers, whatever a lock file says. The `common` providers
    hold the others' base classes, so they must fit whichever release is chosen for the others.
    """
    return "providers" in name and bool(re.fullmatch(LOCK_FILE, file.name) or "common" in name)


def _deployed_versions(text: str) -> Iterator[str]:
    for registry, major, minor, dash in ASTRO_RUNTIME.findall(text):
        # `3.1-2`, and its floating tag, have Airflow's own number.
        if dash or (registry and major == "3" and minor):
            yield f"{major}.{minor}"
        elif major in ASTRO_TO_AIRFLOW:
            yield ASTRO_TO_AIRFLOW[major]
    yield from (version.replace("_", ".") for version in DEPLOYED.findall(text))
    yield from (version for _, version in PARAMETER_DEFAULT.findall(text))


def _expanded(text: str) -> str:
    """The text with a Dockerfile's `ARG` values, or else a reference's own default, in place of `${NAME}`."""
    values: dict[str, str] = {}

    def value_of(reference: re.Match[str]) -> str:
        return values.get(reference[1] or reference[2]) or reference[3] or reference[0]

    for name, value in BUILD_ARGUMENT.findall(text):
        values.setdefault(name, REFERENCE.sub(value_of, value)[:MAX_VALUE_LENGTH])
    return REFERENCE.sub(value_of, text)


def _release(version: str) -> str:
    return f"=={version}" if version.count(".") == 2 else f"=={version}.*"


def _specifier(written: str) -> str | None:
    """Rewrite a version as a PEP 440 specifier, which Poetry's `^2.7` and a bare `2.7.1` are not."""
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    text = re.sub(r"\s|\+[\w.]+", "", written).replace("===", "==")
    if match := re.fullmatch(r"([\^~])(\d+)(\.\d+)?(\.\d+)?", text):
        operator, major, minor, _ = match.groups()
        text = (
            f"~={major}{minor}{match[4] or '.0'}"
            if operator == "~" and minor
            else f">={text[1:]},<{int(major) + 1}"
        )
    elif text[:1].isdigit():
        text = f"=={text}"
    try:
        return text if SpecifierSet(text) else None
    except InvalidSpecifier:
        return None
