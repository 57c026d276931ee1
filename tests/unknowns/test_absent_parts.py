"""What a deployment has and a checkout lacks: installed packages, submodules and downloads."""

from importlib.metadata import version

import pytest

NAMESAKE = {"dags/kubernetes/__init__.py": "", "dags/kubernetes/helpers.py": "SIZE = 1"}
TEMPLATED = 'BashOperator(task_id="a", bash_command="scripts/daily/load.sh")'


@pytest.mark.parametrize(
    "top",
    [
        "from kubernetes.client import models",
        "from kubernetes import client",
        "import kubernetes\nkubernetes.config.load_kube_config()",
        "from kubernetes.helpers import SIZE\nassert SIZE == 1",
    ],
)
def test_a_package_of_the_projects_does_not_hide_a_well_known_one(check, dag_source, top):
    report = check({**NAMESAKE, "dags/d.py": dag_source(top)})
    assert (report["tasks"], report["errors"]) == ({"d": ["a"]}, [])


def test_a_slip_in_such_a_package_is_an_error(check, dag_source):
    source = dag_source("from kubernetes.helper import SIZE")
    assert check({**NAMESAKE, "dags/d.py": source})["errors"] == ["import-error"]


@pytest.mark.parametrize(
    ("files", "errors"),
    [
        ({".gitmodules": "path = dags/scripts"}, []),
        ({".gitmodules": "path = dags/scripts", "dags/scripts/other.sh": ""}, ["template-not-found"]),
        ({}, ["template-not-found"]),
    ],
)
def test_an_empty_submodule_may_hold_a_template(check, dag_source, tmp_path, files, errors):
    (tmp_path / "dags/scripts").mkdir(parents=True)
    assert check({**files, "dags/d.py": dag_source(body=TEMPLATED)})["errors"] == errors


@pytest.mark.parametrize("query", ["INSTALL httpfs", "CREATE SECRET s (TYPE s3, KEY_ID 'a')"])
def test_an_extension_of_duckdbs_is_unknown(check, dag_source, query):
    body = f'PythonOperator(task_id="a", python_callable=lambda: duckdb.connect().execute({query!r}))'
    report = check({"dags/d.py": dag_source("import duckdb", body)})
    assert report["errors"] == []
    assert "Failed to install local extension" in report["assumed"][0]["reason"]


def test_a_hidden_folder_is_not_what_an_import_meant(check, dag_source):
    files = {".astro/test_dags.py": "", "dags/d.py": dag_source("from astro import sql")}
    assert check(files)["tasks"] == {"d": ["a"]}


@pytest.mark.parametrize(
    ("call", "pin", "fails"),
    [
        ("pandas.DataFrame().append({})", "pandas==1.3.4", False),
        ("pandas.read_csv('a.csv', squeeze=True)", "pandas==1.3.4", False),
        ("pandas.DataFrame().to_cvs()", "pandas==1.3.4", True),
        ("__import__('numpy').float", "", False),
        ("pandas.DataFrame().shape.append", "pandas==1.3.4", True),
    ],
)
def test_the_pinned_release_may_have_what_the_installed_one_lacks(check, dag_source, call, pin, fails):
    source = dag_source("import pandas", f'PythonOperator(task_id="a", python_callable=lambda: {call})')
    report = check({"requirements.txt": pin, "dags/d.py": source})
    assert (bool(report["errors"]), bool(report["assumed"])) == (fails, not fails)


@pytest.mark.parametrize(
    ("call", "pin", "severity"),
    [
        ("pandas.DataFrame().append({})", "geopandas==1.0.1", "warning"),
        ("pandas.DataFrame().append({})", f"pandas=={version('pandas')}", "error"),
        ("pandas.DataFrame().to_cvs()", "", "error"),
        ("__import__('httpx').Client(proxies={})", "", "warning"),
        ("pandas.DataFrame().drop('a', columns='a')", "pandas==1.3.4", "warning"),
        ("pandas.DataFrame()['a']", "pandas==1.3.4", "error"),
    ],
)
def test_what_a_library_refuses_is_an_error_only_if_any_release_would(
    project, dag_source, call, pin, severity
):
    source = dag_source("import pandas", f'PythonOperator(task_id="a", python_callable=lambda: {call})')
    report = project({"requirements.txt": pin, "dags/d.py": source}).check()
    failures = [each for each in report.findings if each.rule in ("task-failure", "unknown-method")]
    assert [each.severity for each in failures] == [severity]


def test_a_dataclass_takes_the_fields_of_a_base_from_another_library(check, dag_source):
    top = "from airflow.providers.common.ai.toolsets.logging import LoggingToolset\nLoggingToolset(wrapped=1)"
    source = dag_source(top).replace("operators.bash", "providers.standard.operators.bash")
    assert check({"dags/d.py": source}, "--airflow 3.2")["tasks"] == {"d": ["a"]}


def test_a_package_that_the_file_would_install_is_made_up(check, dag_source):
    top = """
        import subprocess
        try:
            import sheets
        except ImportError:
            subprocess.check_call([sys.executable, "-m", "pip", "install", "sheets"])
            import sheets
    """
    report = check({"dags/d.py": dag_source(top)})
    assert (report["tasks"], report["rules"]) == ({"d": ["a"]}, set())


def test_a_bare_folder_may_stand_for_its_module_of_the_same_name(check, dag_source):
    source = dag_source("import shop", 'PythonOperator(task_id="a", python_callable=lambda: shop.prices())')
    assert check({"dags/shop/d.py": source, "dags/shop/shop.py": "def prices(): ..."})["errors"] == []


@pytest.mark.parametrize(
    ("call", "airflow", "pin", "errors"),
    [
        ("yaml.load('a: 1')", "2.2", "", []),
        ("yaml.load('a: 1')", "2.11", "PyYAML==5.4.1", []),
        ("yaml.load('a: 1')", "2.11", "ruamel.yaml==0.17.1", ["task-failure"]),
        ("Session(create_engine('sqlite://')).execute('SELECT 1')", "3.0", "", []),
        (
            "Session(create_engine('sqlite://')).execute('SELECT 1')",
            "3.3",
            "SQLAlchemy==2.0.1",
            ["task-failure"],
        ),
    ],
)
def test_an_older_release_may_take_what_the_installed_one_refuses(
    check, dag_source, call, airflow, pin, errors
):
    top = "import yaml\nfrom sqlalchemy import create_engine\nfrom sqlalchemy.orm import Session"
    source = dag_source(top, f'PythonOperator(task_id="a", python_callable=lambda: {call})')
    assert check({"requirements.txt": pin, "dags/d.py": source}, f"--airflow {airflow}")["errors"] == errors
