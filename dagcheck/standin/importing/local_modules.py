"""Tells a package that is not installed from a module of the project's that is out of reach or misspelt."""

from __future__ import annotations

import os
from collections.abc import Iterator
from difflib import SequenceMatcher

from dagcheck.fakes.sandbox import Sandbox

# Projects often name a folder or a module of their own after one of these.
WELL_KNOWN = frozenset(
    {
        *("azure", "boto3", "celery", "cosmos", "databricks", "datahub", "dbt", "docker", "elasticsearch"),
        *("feast", "github", "gitlab", "google", "great_expectations", "hdfs", "jira", "kafka", "kubernetes"),
        *("minio", "mlflow", "mysql", "neo4j", "openai", "pandas", "pyspark", "ray", "redis", "sagemaker"),
        *("selenium", "slack", "snowflake", "soda", "stripe", "telegram", "tensorflow", "trino", "weaviate"),
    }
)
ONE_SLIP = 0.85  # the likeness of names that differ by about a letter


def why_not_third_party(sandbox: Sandbox, name: str, importer: str) -> str | None:
    """Advice, if the project's author cannot have meant a third-party package by this top-level name."""
    if name in WELL_KNOWN:
        return None
    for folder in _folders_above(sandbox, importer):
        if name in _modules_in(folder, importer):
            place = os.path.relpath(folder, sandbox.setup.root)
            return f"it is in {place}, which is not on Airflow's path; use its full name, or set `pythonpath`"
    folders = (*sandbox.setup.pythonpath, os.path.dirname(importer))
    local = sorted({"airflow", *(module for folder in folders for module in _modules_in(folder, importer))})
    return next((f"did you mean {module!r}?" for module in local if _is_slip(name, module)), None)


def _folders_above(sandbox: Sandbox, file: str) -> Iterator[str]:
    while os.path.join(file := os.path.dirname(file), "") in sandbox.user_code and os.path.basename(file):
        yield file


def _modules_in(folder: str, importer: str) -> Iterator[str]:
    """A DAG file is often named after the package that it uses, so the importer itself does not count."""
    for entry in os.listdir(folder) if os.path.isdir(folder) else ():
        path = os.path.join(folder, entry)
        if entry.endswith(".py") and path != importer:
            yield entry.removesuffix(".py")
        elif entry.isidentifier() and not importer.startswith(os.path.join(path, "")) and _holds_python(path):
            yield entry


def _holds_python(folder: str) -> bool:
    return os.path.isdir(folder) and any(name.endswith(".py") for name in os.listdir(folder))


def _is_slip(name: str, other: str) -> bool:
    name, other = name.lower(), other.lower()
    is_transposed = len(name) > 3 and sorted(name) == sorted(other) and name[0] == other[0]
    is_near = abs(len(name) - len(other)) <= 1 and SequenceMatcher(None, name, other).ratio() >= ONE_SLIP
    return is_transposed or is_near
