import sys

import pytest

import dagcheck
from dagcheck.model.errors import UsageError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")

DAG = "from airflow import DAG\ndag = DAG('d', schedule=None)"


def test_a_file_whose_name_is_not_utf8_is_reported_for_that(project):
    loaded = project({"dags/caf\udce9.py": DAG, "dags/d.py": DAG})

    (error,) = loaded.check(static=True).errors
    assert (error.rule, "not valid UTF-8" in error.message) == ("import-error", True)
    assert [each.failure and each.failure.type for each in loaded.files] == ["UnicodeEncodeError", None]


def test_a_project_in_such_a_folder_is_refused(write):
    root = write({"caf\udce9/dags/d.py": DAG, "caf\udce9/pyproject.toml": "[tool.dagcheck]"})

    with pytest.raises(UsageError, match="not valid UTF-8"):
        dagcheck.load(root / "caf\udce9", airflow="2.11")
