"""Fixtures for tests that go through a real worker."""

from textwrap import dedent

import pytest

import dagcheck


@pytest.fixture
def write(tmp_path):
    """Write files, by their paths from `tmp_path`. Their text is dedented."""

    def write_files(files):
        for name, text in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(dedent(text).removeprefix("\n"), encoding="utf-8")
        return tmp_path

    return write_files


@pytest.fixture
def project(write):
    """`project({"dags/a.py": source}, airflow="3.3")` writes the files and loads them.

    The options are those of `dagcheck.load`, such as `world={"variables": {...}}`.
    """
    loaded = []

    def load(files, airflow="2.11", **options):
        loaded.append(dagcheck.load(write(files), airflow=airflow, **{"no_cache": True, **options}))
        return loaded[-1]

    yield load
    for each in loaded:
        each.close()
