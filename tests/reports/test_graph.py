import html
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import dagcheck
from dagcheck.reports.graph.notations import dot, mermaid
from dagcheck.reports.graph.picture import Box, Edge, Kind, Node, Picture

HEAD = """
from datetime import datetime
from airflow import DAG
from airflow.datasets import Dataset
from airflow.decorators import task, task_group
from airflow.operators.empty import EmptyOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sensors.external_task import ExternalTaskMarker, ExternalTaskSensor
"""
NESTED = f"""{HEAD}
@task
def invert(number):
    return 1 / number

@task_group
def inner():
    return invert.expand(number=[1, 2, 0])

@task_group
def outer():
    return inner()

with DAG("nested", start_date=datetime(2026, 1, 1), schedule="@daily"):
    outer() >> EmptyOperator(task_id="end")
"""
LINKED = {
    "dags/source.py": f"""{HEAD}
with DAG("source", start_date=datetime(2026, 1, 1), schedule="@daily"):
    EmptyOperator(task_id="store", outlets=[Dataset("s3://lake/orders")])
    TriggerDagRunOperator(task_id="start", trigger_dag_id="elsewhere")
    ExternalTaskMarker(task_id="mark", external_dag_id="waiter", external_task_id="wait")
""",
    "dags/waiter.py": f"""{HEAD}
with DAG("waiter", start_date=datetime(2026, 1, 1), schedule="@daily"):
    ExternalTaskSensor(task_id="wait", external_dag_id="source", external_task_id="store")
""",
    "dags/reader.py": f"""{HEAD}
reader = DAG("reader", start_date=datetime(2026, 1, 1), schedule=[Dataset("s3://lake/orders")])
""",
}
HOSTILE = [
    'a"]; click n0 href "x"',
    "<img src=x onerror=alert(1)>",
    "`**bold**` __init__",
    "%%{init: {}}%%",
    "fa:fa-user $$x$$ direction TB",
    "&lt; #35; \\N \\",
    "1. 한글 www.x.test",
]


def picture_of(text):
    node = Node(text, Kind.TASK, text, text, group=text)
    return Picture(text, [node], [Edge(text, text, "trigger", text)], [Box(text, text, None)])


def test_groups_nest_and_a_run_labels_each_task(cli, write):
    write({"dags/nested.py": NESTED})
    result = cli("graph --airflow 2 --dag nested --date 2027-01-01")
    assert result.exit_code == 1
    assert result.stdout.splitlines()[2:9] == [
        '  n1("end<br>EmptyOperator<br>↑ upstream_failed")',
        '  subgraph g0["outer"]',
        '    subgraph g1["inner"]',
        '      n0("invert #91; #93;<br>@task<br>✕ 2 success, 1 failed")',
        "    end",
        "  end",
        "  n0 --> n1",
    ]
    assert "  class n0 failed\n" in result.stdout


def test_python_draws_a_dag_bare_and_a_run_with_states(project):
    dag = project({"dags/nested.py": NESTED}).dag("nested")
    assert [node["state"] for node in json.loads(dagcheck.export(dag, "json"))["nodes"]] == [None, None]
    assert "✕ 2 success, 1 failed" in dagcheck.export(dag.simulate("2027-01-01"), "dot")


def test_the_map_has_every_kind_of_link(project):
    picture = json.loads(dagcheck.export(project(LINKED), "json"))
    assert {(edge["source"], edge["kind"], edge["target"]) for edge in picture["edges"]} == {
        ("dag:source", "trigger", "dag:elsewhere"),
        ("dag:source", "marker", "dag:waiter"),
        ("dag:source", "sensor", "dag:waiter"),
        ("dag:source", "outlet", "asset:s3://lake/orders"),
        ("asset:s3://lake/orders", "schedule", "dag:reader"),
    }
    assert [node["label"] for node in picture["nodes"] if node["kind"] == "missing"] == ["elsewhere"]


def test_the_map_of_one_file_reaches_through_assets(cli, write):
    write(LINKED)
    picture = json.loads(cli("graph dags/reader.py --airflow 2 --format json").stdout)
    assert [node["label"] for node in picture["nodes"]] == ["reader", "source", "s3://lake/orders"]


def test_a_broken_file_is_on_the_map_and_fails(cli, write):
    write({"dags/broken.py": "from airflow import DAG\n1 / 0"})
    result = cli("graph --airflow 2")
    assert (result.exit_code, "broken.py<br>does not load" in result.stdout) == (1, True)


def test_a_run_needs_a_dag(cli):
    result = cli("graph --date 2027-01-01")
    assert (result.exit_code, "--dag" in result.stderr) == (2, True)


@pytest.mark.parametrize("text", HOSTILE)
def test_text_stays_text_in_mermaid(text):
    _, _, _, _, _, edge = mermaid(picture_of(text)).split("\n")
    label = edge.removeprefix('  n0 -->|"').removesuffix('"| n0')
    assert not re.search(r'["<>`*%&$:\\]|__|direction |www\.|\. ', label)
    decoded = html.unescape(label.replace("#", "&#"))
    assert not re.search(r":fa-|\$\$", decoded)
    assert decoded.replace("\u2060", "") == text


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize("text", HOSTILE)
def test_text_stays_text_in_graphviz(text):
    drawn = subprocess.check_output(["dot", "-Tsvg"], input=dot(picture_of(text)).encode())
    assert [each.text for each in ElementTree.fromstring(drawn).findall(".//{*}text")] == [text] * 5
