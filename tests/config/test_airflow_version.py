import pytest

from dagcheck.config import configure

LOCK = '[[package]]\nname = "apache-airflow"\nversion = "2.6.3"\n'


@pytest.fixture
def chosen(write):
    """With an interpreter of the project's own, so that what is installed here plays no part."""

    def chosen(files, **options):
        root = write({"dags/a.py": ..., ".venv/bin/python": "", **files})
        (root / ".venv/bin/python").chmod(0o755)
        return configure(python=".venv/bin/python", **options)

    return chosen


@pytest.mark.parametrize(
    ("file", "text", "version"),
    [
        (
            "requirements.txt",
            "# apache-airflow==1.10.2\r\napache-airflow[gcp, s3] == 2.10.4 ; os_name",
            "2.10",
        ),
        ("requirements/base.txt", "Apache_Airflow~=2.7.1", "2.7"),
        ("requirements.txt", "apache-airflow==2.9.3+composer", "2.9"),
        ("requirements.txt", "apache-airflow==3.1.0rc1", "3.1"),
        ("requirements.txt", "apache-airflow===2.7.1custom\napache-airflow===2.8.1", "2.8"),
        ("requirements-lock.txt", "apache-airflow==2.8.4", "2.8"),
        (
            "dags/requirements.txt",
            '--constraint "https://x.test/constraints-2.8.1/constraints-3.11.txt"',
            "2.8",
        ),
        ("pyproject.toml", '[project]\ndependencies = ["apache-airflow (>=2.5,<2.6)"]', "2.5"),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\napache-airflow = {extras = ["a"], version = "~2.3"}',
            "2.3",
        ),
        ("setup.cfg", "[options]\ninstall_requires =\n  apache-airflow==1.10.12", "1.10"),
        ("uv.lock", LOCK, "2.6"),
        ("Pipfile.lock", '{"default": {"apache-airflow": {"hashes": [], "version": "==2.2.5"}}}', "2.2"),
        ("Dockerfile", "FROM apache/airflow:slim-2.9.1-python3.11", "2.9"),
        ("docker/Dockerfile", "ARG AIRFLOW_VERSION=3.0.2\nFROM apache/airflow:${AIRFLOW_VERSION}", "3.0"),
        ("Docker/Dockerfile", "FROM apache/airflow:2.4.2", "2.4"),
        ("docker-compose.yaml", "run: min_airflow_version=2.2.0\nimage: apache/airflow:2.5.0", "2.5"),
        ("Dockerfile", "FROM quay.io/astronomer/astro-runtime:12.8.0", "2.10"),
        ("Dockerfile", "FROM astrocrpublic.azurecr.io/runtime:3.1-5", "3.1"),
        ("Dockerfile", "FROM astrocrpublic.azurecr.io/runtime:3.0", "3.0"),
        ("Dockerfile", "FROM quay.io/astronomer/astro-runtime:3.0.4", "2.1"),
        ("docker-compose.yaml", "image: ${AIRFLOW_IMAGE_NAME:-apache/airflow:2.4.3}", "2.4"),
        ("docker-compose.yml", "image: puckel/docker-airflow:1.10.9", "1.10"),
        ("Dockerfile", "RUN x /constraints-${V}/constraints-3.1.txt\nENV AIRFLOW_VERSION 2.2.0", "2.2"),
        ("requirements.txt", "apache-airflow==2.7.3\r\n".encode("utf-16"), "2.7"),
        ("docker/docker-compose-local.yml", "image: amazon/mwaa-local:2_8", "2.8"),
        ("docker-compose.yml", "image: amazon/mwaa-local:2_10_3", "2.10"),
        ("template.yaml", "Properties:\n  AirflowVersion: '2.7.2'", "2.7"),
        ("cloudformation/env.json", '{"AirflowVersion": "2.6.3"}', "2.6"),
        ("mwaa.yml", "Parameters:\n  AirflowVersion:\n    Type: String\n    Default: 2.5.1\n", "2.5"),
        ("Dockerfile", "FROM quay.io/astronomer/astro-runtime:11", "2.9"),
        ("Dockerfile", "ARG TAG=2.6.3\nARG BASE=apache/airflow:${TAG}-python3.10\nFROM $BASE", "2.6"),
        ("Dockerfile", 'ARG RUNTIME="12.1.0"\nFROM quay.io/astronomer/astro-runtime:$RUNTIME', "2.10"),
        ("compose.yaml", "image: apache/airflow:${TAG:-2.8.2}", "2.8"),
        (".env", "AIRFLOW_IMAGE_NAME=apache/airflow:2.1.0", "2.1"),
        ("terraform/main.tf", 'image_version = "composer-2.9.7-airflow-2.7.3"', "2.7"),
        ("scripts/bootstrap/bootstrap.sh", 'pip install "apache-airflow[celery]==2.7.1"', "2.7"),
        (
            "local_install.sh",
            'AIRFLOW_VERSION=2.1.0\npip install "apache-airflow==${AIRFLOW_VERSION}"',
            "2.1",
        ),
    ],
)
def test_the_pin_is_read(chosen, file, text, version):
    configuration = chosen({file: text})
    assert (str(configuration.setup.airflow), configuration.version_source) == (version, f"pinned in {file}")


def test_an_exact_pin_outranks_a_range(chosen):
    files = {"requirements.txt": "apache-airflow>=2", "Dockerfile": "FROM apache/airflow:2.5.0"}
    assert chosen(files).version_source == "pinned in Dockerfile"


def test_an_install_script_counts_only_where_nothing_else_names_a_version(chosen):
    files = {"requirements.txt": "apache-airflow>=2", "install.sh": "pip install apache-airflow==2.5.0"}
    assert chosen(files).version_source == "within >=2, pinned in requirements.txt"


def test_the_image_outranks_the_developers_pin_and_the_header_names_both(chosen):
    files = {"dev-requirements.txt": "apache-airflow==2.9.3", "Dockerfile": "FROM apache/airflow:2.11.2"}
    configuration = chosen(files)
    assert str(configuration.setup.airflow) == "2.11"
    assert configuration.version_source == "pinned in Dockerfile, though dev-requirements.txt says 2.9.3"


@pytest.mark.parametrize(("module", "version"), [("bash", "2.11"), ("bash_operator", "1.10")])
def test_between_pins_that_disagree_the_one_that_can_load_the_dags_wins(chosen, module, version):
    files = {"requirements.txt": "apache-airflow>=2.2,<3", "Dockerfile": "FROM puckel/docker-airflow:1.10.9"}
    files["dags/a.py"] = f"from airflow.operators.{module} import BashOperator"
    assert str(chosen(files).setup.airflow) == version


@pytest.mark.parametrize(("pin", "version"), [("==1.9.0", "1.10"), ("==3.9.1", "3.3")])
def test_an_unsupported_pin_gives_the_nearest_and_says_so(chosen, pin, version):
    configuration = chosen({"requirements.txt": f"apache-airflow{pin}"})
    assert str(configuration.setup.airflow) == version
    assert configuration.version_source.startswith(f"the nearest to {pin}")


@pytest.mark.parametrize(
    ("pin", "version"), [("", "2.8"), (">=2.2", "2.8"), (">=2.9,<2.11", "2.10"), (">=3", "3.3")]
)
def test_the_installed_airflow_counts_within_the_pin(chosen, pin, version):
    metadata = ".venv/lib/python3.11/site-packages/apache_airflow-2.8.4.dist-info/METADATA"
    files = {metadata: "Name: apache-airflow\nVersion: 2.8.4\n", "requirements.txt": f"apache-airflow{pin}"}
    assert str(chosen(files).setup.airflow) == version


@pytest.mark.parametrize(
    ("texts", "version"),
    [
        (["from airflow.sdk import dag"], "3.3"),
        (["from airflow.providers.standard.operators.bash import BashOperator"], "3.3"),
        (
            ["try:\n    from airflow.sdk import DAG\nexcept ImportError: ...\nDAG(schedule_interval=None)"],
            "2.11",
        ),
        (["from airflow.operators.bash_operator import BashOperator"], "1.10"),
        (["from airflow.contrib.hooks import x"] * 3 + ["from airflow.decorators import dag"], "2.11"),
        (["from airflow.sdk import dag\nfrom airflow.traces.tracer import Trace"], "3.1"),
        (["from airflow.jobs.base_job import BaseJob"], "2.5"),
        (["from airflow.sdk import dag\nfrom airflow.nowhere import x"], "3.3"),
        ([""], "2.11"),
    ],
)
def test_the_dags_decide_last(chosen, texts, version):
    assert str(chosen({f"dags/{n}.py": text for n, text in enumerate(texts)}).setup.airflow) == version


def test_a_module_beside_the_dag_folder_has_a_say_too(chosen):
    files = {
        "dags/a.py": "from airflow.operators.bash_operator import BashOperator",
        "tools.py": "from airflow.operators.subdag import SubDagOperator",
    }
    assert str(chosen(files).setup.airflow) == "2.11"


def test_provider_pins_hold_only_under_the_projects_own_airflow(chosen):
    files = {
        "requirements.txt": "apache-airflow==2.7.3\napache_airflow_providers_google[x]>=10, <11\npandas==2"
    }
    assert chosen(files).setup.pins == {
        "apache-airflow": "==2.7.3",
        "apache-airflow-providers-google": ">=10,<11",
    }
    assert chosen(files, airflow="3").setup.pins == {}


def test_a_providers_pin_for_developers_says_nothing_of_the_deployment(chosen):
    assert chosen({"requirements-ci.txt": "apache-airflow-providers-google==10.17.0"}).setup.pins == {}


def test_of_a_lock_files_releases_the_newest_counts(chosen):
    lock = "".join(
        f'[[package]]\nname = "apache-airflow"\nversion = "{each}"\n' for each in ("3.0.6", "3.2.2")
    )
    assert str(chosen({"uv.lock": lock}).setup.airflow) == "3.2"


def test_a_later_pin_that_disagrees_gets_the_benefit_of_the_doubt(chosen):
    image = {"infra/airflow_docker/Dockerfile": "FROM apache/airflow:2.10.5"}
    configuration = chosen({"requirements.txt": "apache-airflow==2.3.0", **image})
    assert (str(configuration.setup.airflow), str(configuration.rival_version)) == ("2.3", "2.10")
