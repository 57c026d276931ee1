"""Near misses of Airflow's own checks at parse time: each is refused only in the versions that refuse it."""

from textwrap import indent

import pytest

from dagcheck.model.jobs import Load
from dagcheck.model.setup import Setup
from dagcheck.model.versions import AirflowVersion
from dagcheck.model.world import World
from dagcheck.worker.host.pool import WorkerPool

HEAD = """\
import copy
from datetime import datetime, timedelta
from airflow import DAG
from airflow.decorators import setup, task, task_group
from airflow.models import BaseOperator, Connection, Variable
from airflow.models.baseoperator import chain
from airflow.operators.bash import BashOperator as Bash
from airflow.operators.empty import EmptyOperator as Empty
from airflow.operators.python import PythonOperator, PythonVirtualenvOperator
from airflow.sensors.base import BaseSensorOperator, poke_mode_only
from airflow.utils.task_group import TaskGroup
try: from airflow.sdk import Asset as Dataset
except ImportError: from airflow.datasets import Dataset
with DAG("d", start_date=datetime(2024, 1, 1), schedule=None) as dag:
    a, b, c = (Empty(task_id=name) for name in "abc")
"""
ALL = ("2.7", "2.11", "3.3")
TWO = ALL[:2]
MAPPED = 'Bash.partial(task_id="x", {}).expand(bash_command=["ls"])'
# Each statement has the versions that refuse it, and some words of the error.
CASES = {
    'assert a.trigger_rule.value + Empty(task_id="x", trigger_rule="all_done").trigger_rule.name': ((), ""),
    'Empty(task_id="x", retries="3")': ((), ""),
    'Empty(task_id="x", trigger_rule=None)': (ALL, "cannot be None"),
    'Empty(task_id="x", retry_delay=None)': (TWO, "cannot be None"),
    'Empty(task_id="x", start_date="2024-01-01")': (("3.3",), "must be of type datetime"),
    'Empty(task_id="x", pool="night jobs")': (("2.11",), "may hold only"),
    'Empty(task_id="x", resources={"request_memory": "1G"})': (ALL, "container_resources"),
    'Empty(task_id="x", resources={"cpus": 2})': ((), ""),
    'b.task_id = "x"; a >> b': (ALL, "cannot change"),
    'DAG("e", default_args=None)': (("3.3",), "cannot be None"),
    'DAG("e", max_active_runs=None)': (("2.11",), "cannot be None"),
    'dag.description = "Loads orders"': (TWO, "no setter"),
    'dag.schedule_interval = "@daily"': (TWO, "after the DAG was made"),
    'Connection(conn_id="x", conn_tpe="http")': (ALL, "conn_type"),
    'Dataset(uri="s3://b/k", name="orders")': (TWO, "no argument 'name'"),
    'TaskGroup("g", tooltip=None)': (("3.3",), "must be text"),
    'assert TaskGroup("g").ui_color == "CornflowerBlue" and dag.task_group.group_id is None': ((), ""),
    "setup(task_group(print))": (ALL, "cannot be a setup"),
    "task_group(lambda **row: None).expand_kwargs([{}])": (ALL, "takes * or **"),
    f"assert not isinstance({MAPPED.format('')}, BaseOperator) and isinstance(a, BaseOperator)": ((), ""),
    MAPPED.format("sla=timedelta(1)"): (TWO, "sla=None"),
    MAPPED.format("queue=3"): ((), ""),
    MAPPED.format("") + '.doc_md = "About it"': (ALL, "no setter"),
    'Empty(task_id="x", weight_rule="upstrem")': (ALL, "weight_rule"),
    'Empty(task_id="x", doc_json={"a": 1})': (("2.11", "3.3"), "doc_json"),
    'Empty(task_id="x", params={"day": datetime(2024, 1, 1)})': (("3.3",), "only JSON"),
    'Empty(task_id="x", params={"rows": [Variable.get("v", deserialize_json=True)]})': ((), ""),
    'dag.params["n"] = 1; copy.copy(dag.params).clear(); assert dag.params == {"n": 1}': ((), ""),
    'DAG("e", tags=[2024])': (ALL, "must be text"),
    'DAG("e", tags=["x" * 101])': (ALL, "100 characters"),
    'DAG("e", owner_links={"ada": "acme.test"})': (ALL, "whole URLs"),
    'DAG("e", owner_links={"ada": "mailto:ada@acme.test", "bob": Variable.get("v") + "/"})': ((), ""),
    'DAG("e", default_view="Graph")': (ALL, "default_view"),
    'DAG("e", "About it")': (("3.3",), "only as a keyword"),
    'DAG("e", dag_id="f")': (ALL, "both by position and by name"),
    "dag.add_task(a)": (ALL, "already used"),
    'x = copy.copy(a); x.task_id = "x"; dag.add_task(x); assert dag.has_task("x")': ((), ""),
    'TaskGroup("g").add(a)': (ALL, "cannot move"),
    'chain([a, b], [[c, Empty(task_id="x")], []]); assert a.downstream_task_ids == {"c", "x"}': ((), ""),
    "a.as_setup().as_teardown()": (ALL, "both a setup and a teardown"),
    'Bash.partial(task_id="x", bash_command="").expand(retries=[1])': (ALL, "cannot be mapped"),
    'Bash.partial(task_id="x", bash_command="").expand(pool=["p"])': (("2.7", "2.11"), "cannot be mapped"),
    "@task\ndef f(n, ti): pass\nf(1)": (("2.7",), "default None"),
    "@task\ndef f(templates_dict): pass\nf()": (("2.7",), "missing"),
    "@task\ndef f(ti, n): pass\nf(ti=None, n=1)": (("2.11",), "before its parameter 'n'"),
    "@task\ndef f(reason='late'): pass\nf()": (("2.11", "3.3"), "is a context key"),
    "@task\ndef f(m=0, n=0): pass\nf.partial(m=1)(n=2)": (ALL, "only with expand()"),
    'PythonVirtualenvOperator(task_id="x", python_callable=lambda: 1)': (ALL, "source"),
    'BaseSensorOperator(task_id="x", timeout=None)': (("2.7", "2.11"), "timeout"),
    '@poke_mode_only\nclass S(BaseSensorOperator): pass\nS(task_id="x", mode="reschedule")': (ALL, "mode"),
    'class S(BaseSensorOperator): poke_interval = 5\nassert S(task_id="x").poke_interval == 60': ((), ""),
    'class Own(Bash): template_fields = ("params",)\nOwn(task_id="x", bash_command="")': (ALL, "'params'"),
    'class Own(Empty): template_fields = ("email",)\nOwn(task_id="x")': ((), ""),
    'assert Connection("shop", "http").conn_type == "http"; Connection.from_json("{}")': ((), ""),
    'class Own(BaseOperator): retries = 5\nassert Own(task_id="x").retries == 0': ((), ""),
    """class Own(BaseOperator):
    def __init__(self, **kwargs): self.email = "ada@acme.test"; super().__init__(**kwargs)
assert Own(task_id="x").email is None""": ((), ""),
    """class Column:
    def references(self, other): pass
PythonOperator(task_id="x", python_callable=print, op_args=[Column()])""": ((), ""),
    'assert Dataset("S3://u:p@a/b/?z=1&y=2").uri == "s3://a/b?y=2&z=1", "kept"': (("2.7",), "kept"),
    'assert Dataset("x-own://lake/a/").uri == "x-own://lake/a/"': ((), ""),
    'Dataset("s3://lake/café")': (("2.7", "2.11"), "ASCII"),
    'Empty(task_id="x", outlets=[Dataset("s3://lake/café")])': (ALL, "ASCII"),
    'Empty(task_id="x", outlets=[Dataset(name="café", uri="s3://lake/a")])': (TWO, ""),
    'Dataset("airflow://orders")': (ALL, "reserved"),
    'Dataset("s3://[lake/orders")': (ALL, "IPv6"),
    'Dataset(" ")': (ALL, "blank"),
    'Dataset("")': (ALL, "blank"),
    'Dataset("s3://lake/".ljust(1500, "a"))': ((), ""),
    'Dataset("s3://lake/".ljust(1501, "a"))': (("3.3",), "1500"),
    'Dataset("s3://lake/".ljust(3001, "a"))': (ALL, "longer than"),
    'Dataset("s3://lake/a#".ljust(3001, "a"))': (("2.7", "3.3"), "longer than"),
    'Dataset("context")': (("3.3",), "reserved"),
    'Dataset(uri="self")': (("3.3",), "reserved"),
    "Dataset(uri=7)": (TWO, "must be of type str"),
    'import pathlib; Dataset(uri=pathlib.Path("/data"))': (TWO, "must be of type str"),
    'import pathlib; Dataset(pathlib.Path("/data"))': (ALL, "must be of type str"),
    'Dataset(name="orders", uri="")': (ALL, ""),
    'Dataset(name="", uri="s3://lake/a")': (ALL, ""),
    'Dataset("s3://lake/a", group=" ")': (ALL, "group"),
    'Dataset("s3://lake/a", group="")': (TWO, "group"),
    'from airflow.sdk import AssetAlias; AssetAlias("")': (ALL, ""),
    'from airflow.sdk.definitions.asset import Dataset; assert Dataset("a", "b").uri == "b"': (TWO, ""),
}


@pytest.fixture(scope="module", params=ALL)
def airflow(request):
    return request.param


@pytest.fixture(scope="module")
def load(airflow, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dags")
    pool = WorkerPool(Setup(str(folder), str(folder), AirflowVersion.parse(airflow)), workers=1)

    def load_with(statement):
        (folder / "d.py").write_text(HEAD + indent(statement, "    "), encoding="utf-8")
        return pool.run(Load(str(folder / "d.py"), World()))

    yield load_with
    pool.close()


@pytest.mark.parametrize("statement", CASES)
def test_a_file_loads_where_airflow_loads_it(load, airflow, statement):
    refusing, words = CASES[statement]
    failure = load(statement).failure
    assert (failure is not None) == (airflow in refusing), failure
    assert failure is None or words in f"{failure.message} {failure.hint}"


def test_on_airflow_3_an_empty_group_passes_on_the_leaves_around_it(load, airflow):
    tasks = load('with TaskGroup("g"): Empty(task_id="x"); TaskGroup("empty") >> a').dags[0].tasks
    assert tasks["a"].upstream == (["g.x"] if airflow == "3.3" else [])
