"""A file of the project's is no fact once work that was not carried out may have replaced it."""

import pytest

DAG = """
    from datetime import datetime
    from airflow import DAG
    from airflow.decorators import task
    from airflow.operators.bash import BashOperator
    from airflow.providers.google.cloud.transfers.gcs_to_local import GCSToLocalFilesystemOperator as Get

    @task
    def export():
        import duckdb

        duckdb.sql("COPY (SELECT 7 AS n) TO 'data/orders.csv'")

    @task
    def total():
        assert "7" in open("data/orders.csv").read()

    @task
    def fetch():
        import requests

        text = requests.get("https://shop.test").text
        open("data/orders.csv", "w").write(text)

    with DAG("d", start_date=datetime(2026, 1, 1), schedule="@daily"):
        {} >> total()
"""
DOWNLOAD = 'BashOperator(task_id="t", bash_command="curl -o data/{} https://shop.test")'


@pytest.mark.parametrize(
    ("writer", "world", "how"),
    [
        ("export()", {}, "assumed"),
        ('Get(task_id="t", bucket="b", object_name="o", filename="data/orders.csv")', {}, "assumed"),
        (DOWNLOAD.format("orders.csv"), {}, "assumed"),
        (DOWNLOAD.format("old_orders.csv"), {}, "ran"),
        (DOWNLOAD.format("orders.csv"), {"files": {"data/orders.csv": "2"}}, "ran"),
    ],
)
def test_a_failure_on_the_old_content_is_excused(project, writer, world, how):
    run = project({"dags/d.py": DAG.format(writer), "data/orders.csv": "n\n1\n"}).dag("d").simulate(**world)
    assert run["total"].how == how


@pytest.mark.parametrize("content", ["", "id,amount\n"])
def test_so_is_one_on_an_empty_file_that_waits_to_be_filled(project, content):
    run = project({"dags/d.py": DAG.format("fetch()"), "data/orders.csv": content}).dag("d").simulate()
    assert run["total"].how == "assumed"


def test_a_result_that_comes_of_the_old_content_is_not_stated(project):
    source = DAG.format(DOWNLOAD.format("orders.csv")).replace('assert "7" in open', "return open")
    run = project({"dags/d.py": source, "data/orders.csv": "n\n1\n"}).dag("d").simulate()

    with pytest.raises(AssertionError, match="data/orders"):
        assert run["total"].xcom == {"return_value": "n\n1\n"}
