"""Tells a package that is not installed from a module of the project's that is out of reach or misspelt."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cache
from string import digits

from dagcheck.fakes.files import overlay
from dagcheck.sandbox import Sandbox
from dagcheck.source.module import Source
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT

# Projects often name a folder or a module of their own after one of these.
WELL_KNOWN = frozenset(
    {
        *("azure", "boto3", "celery", "cosmos", "databricks", "datahub", "dbt", "docker", "elasticsearch"),
        *("feast", "github", "gitlab", "google", "great_expectations", "hdfs", "jira", "kafka", "kubernetes"),
        *("minio", "mlflow", "mysql", "neo4j", "openai", "pandas", "pyspark", "ray", "redis", "sagemaker"),
        *("selenium", "slack", "snowflake", "soda", "stripe", "telegram", "tensorflow", "trino", "weaviate"),
    }
)
EVERYDAY = (
    *("collections", "dataclasses", "datetime", "functools", "itertools", "json", "logging", "pathlib"),
    *("pendulum", "random", "requests", "subprocess", "tempfile", "textwrap", "typing"),
)
STARTING_PATH = frozenset(sys.path)
ONE_TYPO = 0.85  # Names that differ by about one letter are this alike.


def why_not_third_party(sandbox: Sandbox, name: str, importer: str) -> str | None:
    """Give advice if the project's author cannot have meant a third-party package by this top-level name."""
    if name in WELL_KNOWN or name.lower() in sandbox.setup.required_packages or _searches_deployment(sandbox):
        return None
    given, key = sandbox.once_in_job(_advice_given), (name, importer, *map(str, sys.path))
    if key not in given:
        given[key] = _advice(sandbox, name, importer)
    return given[key]


def _advice_given() -> dict[tuple[str, ...], str | None]:
    return {}


def _advice(sandbox: Sandbox, name: str, importer: str) -> str | None:
    for folder in _folders_above(sandbox, importer):
        if _is_module(os.path.join(folder, name), importer):
            place = os.path.relpath(folder, sandbox.setup.root)
            return f"it is in {place}, which is not on Airflow's path; use its full name, or set `pythonpath`"
    if _is_typo(name, "airflow"):
        return "did you mean 'airflow'?"
    for other in EVERYDAY:
        # `ujson`, `pathlib2` and `authlib` are real.
        if other not in name.lower() and name[0].lower() == other[0] and _is_typo(name, other):
            return f"did you mean {other!r}?"
    for folder in (
        *(each for each in sandbox.setup.pythonpath if each in sys.path),
        *(each for each in map(str, sys.path) if os.path.join(each, "") in sandbox.user_code),
        os.path.dirname(importer),
    ):
        if other := misspelt_in(sandbox, folder, name, importer) or _with_its_submodule(
            sandbox, folder, name, importer
        ):
            return f"did you mean {other!r}?"
    return None


def misspelt_in(sandbox: Sandbox, folder: str, name: str, importer: str) -> str:
    """Find the module in that folder for which the name is a typo, or give an empty text."""
    for other in sandbox.service(_listings)(folder):
        is_a_release = name.rstrip(digits) == other or other.rstrip(digits) == name  # `oss2` and `oss`
        if (
            not is_a_release
            and other != name
            and _is_typo(name, other)
            and _is_module(os.path.join(folder, other), importer)
        ):
            return other
    return ""


def _with_its_submodule(sandbox: Sandbox, folder: str, name: str, importer: str) -> str:
    """A short name is close to too many. So `gsc` is a typo only if `gcs` has the wanted module."""
    for other in sandbox.service(_listings)(folder):
        if other != name and sorted(other) == sorted(name):
            paths = (path.split(".") for path in Source.of(importer).imports.values())
            wanted = (parts[1] for parts in paths if parts[0] == name and parts[1:])
            if any(_is_module(os.path.join(folder, other, each), importer) for each in wanted):
                return other
    return ""


def checkout_folders(sandbox: Sandbox, name: str) -> list[str]:
    """Give the folders of a package such as `dags.repo`, which is where git-sync puts the repository."""
    setup = sandbox.setup
    if name not in ("dags.repo", f"dags.{os.path.basename(setup.root)}"):
        return []
    return list(dict.fromkeys([setup.root, setup.dag_folder]))


def lacks_code(folders: Iterable[str]) -> bool:
    return not any(name.endswith(".py") for top in folders for _, _, names in os.walk(top) for name in names)


def is_git_ignored(sandbox: Sandbox, file: str) -> bool:
    """Say whether Git ignores a file. Such a module is generated, or holds one machine's settings."""
    for folder in _folders_above(sandbox, file):
        if overlay().is_file(rules := os.path.join(folder, ".gitignore")):
            from pathspec import GitIgnoreSpec

            with open(rules, encoding="utf-8-sig", errors="replace") as lines, suppress(ValueError):
                if GitIgnoreSpec.from_lines(lines).match_file(os.path.relpath(file, folder)):
                    return True
    return False


def _searches_deployment(sandbox: Sandbox) -> bool:
    """Say whether the file put a folder on `sys.path` that is not here, and that may hold anything."""
    added = (entry for entry in map(str, sys.path) if entry not in STARTING_PATH)
    return any(
        UNKNOWN_TEXT.search(entry)
        or not (os.path.join(entry, "") in sandbox.user_code or overlay().is_folder(entry))
        for entry in added
    )


def _folders_above(sandbox: Sandbox, file: str) -> Iterator[str]:
    while os.path.join(file := os.path.dirname(file), "") in sandbox.user_code and os.path.basename(file):
        yield file


def _listings(sandbox: Sandbox) -> Callable[[str], list[str]]:
    @cache
    def names_in(folder: str) -> list[str]:
        with sandbox.only_searching():
            entries = os.listdir(folder) if os.path.isdir(folder) else ()
        return sorted(filter(str.isidentifier, (entry.removesuffix(".py") for entry in entries)))

    return names_in


def _is_module(stem: str, importer: str) -> bool:
    """A DAG's file or folder is often named after the package that it uses, so those do not count."""
    if importer == f"{stem}.py" or importer.startswith(os.path.join(stem, "")):
        return False
    if os.path.isdir(stem):
        return any(name.endswith(".py") for name in os.listdir(stem))
    return os.path.isfile(f"{stem}.py")


def _is_typo(name: str, other: str) -> bool:
    name, other = name.lower(), other.lower()
    if abs(len(name) - len(other)) > 1 or len(set(name) ^ set(other)) > 2:
        return False
    is_transposed = len(name) > 3 and sorted(name) == sorted(other) and name[0] == other[0]
    return is_transposed or SequenceMatcher(None, name, other).ratio() >= ONE_TYPO
