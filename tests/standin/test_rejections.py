"""What Airflow refuses while it parses a file, dagcheck refuses at the user's line."""

import pytest

from dagcheck.model.jobs import Load
from dagcheck.model.setup import Setup
from dagcheck.model.versions import AirflowVersion
from dagcheck.model.world import World
from dagcheck.worker.host.pool import WorkerPool

HEAD = """\
from datetime import datetime
from airflow import DAG
from airflow.decorators import task
from airflow.models import BaseOperator, Param
from airflow.models.baseoperator import chain
from airflow.operators.bash import BashOperator as Bash
from airflow.operators.python import PythonOperator
class Sub(Bash):
    def __init__(self, **kwargs): super().__init__(bash_command="true", **kwargs)
@task
def double(number): return 2 * number
with DAG("d", start_date=datetime(2024, 1, 1), schedule=None):
    a, b, c = (Sub(task_id=name) for name in "abc")
    a >> b
    """
LINE = HEAD.count("\n") + 1

REJECTED = {
    "b >> c >> a": ("cycle", "'a' -> 'b' -> 'c' -> 'a'"),
    'Sub.partial(task_id="x").expand(email=["a@b.c"])': ("invalid-mapping", "cannot be mapped"),
    "c >> c": ("cycle", "'c' -> 'c'"),
    'Sub(task_id="a")': ("duplicate-task-id", "'a' is already used"),
    'Sub(task_id="x", retrys=1)': ("unknown-argument", "did you mean 'retries'"),
    'Bash(task_id="x", bash_comand="ls")': ("missing-argument", "has no argument 'bash_comand'"),
    'Bash("x", "ls")': ("invalid-argument", "only keyword arguments"),
    'Sub(task_id="load {{ ds }}")': ("invalid-id", "may hold only letters"),
    'Sub(task_id="x", trigger_rule="all_sucess")': ("invalid-trigger-rule", "did you mean 'all_success'"),
    'Sub(task_id="x", execution_timeout=60)': ("invalid-argument", "timedelta"),
    'Sub(task_id="x", queue=("big",))': ("invalid-argument", "stray comma"),
    'a.as_setup() >> Sub(task_id="x", trigger_rule="all_done")': ("invalid-trigger-rule", "follows a setup"),
    'PythonOperator(task_id="x", python_callable=print())': ("invalid-argument", "without parentheses"),
    "a >> [[b, c]]": ("invalid-dependency", "nested list"),
    "a >> double": ("invalid-dependency", "call it"),
    "a.set_downstream(b, c)": ("invalid-dependency", "as one list"),
    "chain([a], [b, c])": ("invalid-dependency", "a list of 1 tasks with a list of 2"),
    "double.override(multiple_outputs=True)(1)": ("invalid-argument", "cannot set multiple_outputs"),
    "double(1, 2)": ("call-mismatch", "too many positional arguments"),
    "double.expand(number=3)": ("invalid-mapping", "cannot map 'number'"),
    'double.expand(number=double(1)["rows"])': ("invalid-mapping", "XCom key 'rows'"),
    "[x for x in double(1)]": ("output-used-at-parse-time", ".expand()"),
    'DAG("e", concurency=2)': ("unknown-argument", "did you mean 'concurrency'"),
    'e = DAG("e", start_date=datetime(2024, 1, 1), params={"p": Param()})': ("invalid-argument", "'p'"),
    "task.brnach": ("removed-name", "@task.branch"),
}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dags")
    pool = WorkerPool(Setup(str(folder), str(folder), AirflowVersion(2, 11)), workers=1)

    def load_with(statement):
        (folder / "d.py").write_text(HEAD + statement)
        return pool.run(Load(str(folder / "d.py"), World()))

    yield load_with
    pool.close()


def test_the_file_loads_without_a_mistake(load):
    loaded = load("b >> double(1)")
    assert loaded.failure is None
    assert loaded.dags[0].tasks["double"].location.line == LINE


@pytest.mark.parametrize("statement", REJECTED)
def test_a_mistake_is_named_at_its_line(load, statement):
    cause, words = REJECTED[statement]
    failure = load(statement).failure
    assert (failure.cause, failure.location.line) == (cause, LINE)
    assert words in f"{failure.message} {failure.hint}"
