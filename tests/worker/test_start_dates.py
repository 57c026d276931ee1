"""The DAGs of a factory share a day's load only if no task can tell the time of that load."""

import pytest

from dagcheck.model.jobs import Check
from dagcheck.model.location import Location
from dagcheck.model.world import World
from dagcheck.sandbox import Journal
from dagcheck.standin.loading.record import LoadRecord

IMPORTS = "import copy, time\nfrom datetime import datetime, timedelta\nfrom airflow import DAG\n"
ARGS = "ARGS = {'start_date': datetime.now()}\n"
USED = ARGS + "DAG('d', default_args=ARGS)\n"
NOW = "NOW = datetime.now()\nDAG('d', start_date=NOW)\n"


def is_shared(folder, text):
    """`---` starts another file. Each line with `datetime.now()` has read the clock."""
    record = LoadRecord("", Journal())
    for number, part in enumerate(text.split("---\n")):
        (file := folder / f"part{number}.py").write_text(source := IMPORTS + part)
        record.modules.append(type("Module", (), {"__file__": str(file)}))
        lines = enumerate(source.splitlines(), 1)
        record.clock_reads |= {Location(str(file), at) for at, line in lines if "datetime.now()" in line}
    return record.time_only_sets_start_dates


@pytest.mark.parametrize(
    "text",
    [
        USED,
        NOW + "globals()['d'] = 1\ndef work():\n    NOW = 1\n    return NOW",
        "DAG('d{}'.format(1), start_date=datetime.now().replace(hour=0) - timedelta(days=1))",
        "DAG('d', default_args=dict(start_date=datetime.now()))",
        USED + "own = {}\nown.update(ARGS)\nDAG('d', default_args=own if 'a' in own else ARGS)",
        USED + "PythonOperator(python_callable=globals()['work'], op_kwargs=vars(options))",
        "now = datetime.now()\nDAG('d', start_date=now)\n---\ndef work():\n    now = 1\n    return now",
        "BashOperator(task_id='t', start_date=datetime.now())",
        "SETTINGS = {'default_args': {'start_date': datetime.now()}}\nDAG('d', **SETTINGS)",
        ARGS + "DAG('d', default_args={**ARGS, 'retries': 1}, tags=[ARGS['owner'], ARGS.get('team')])",
        ARGS
        + "own = copy.deepcopy(ARGS)\nown['owner'] = 'a'\nown.update(retries=1)\nDAG('d', default_args=own)",
        ARGS + "def create_dag(name, args):\n    return DAG(name, default_args=args)\ncreate_dag('d', ARGS)",
        "def make(**rest):\n    return DAG('d', **rest)\nmake(start_date=datetime.now())",
        "def args():\n    return {'start_date': datetime.now()}\nDAG('d', default_args=args())",
        ARGS
        + "---\nfrom part0 import ARGS as A\nimport part0\nDAG('d', default_args=A or part0.ARGS.copy())",
        ARGS + "class F:\n    def __init__(self, a):\n        self.a = a\nDAG('d', default_args=F(ARGS).a)",
    ],
)
def test_a_time_that_only_becomes_a_start_date_cannot_be_told(tmp_path, text):
    assert is_shared(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        "PythonOperator(op_kwargs={'start_date': datetime.now()}, python_callable=lambda **kw: kw)",
        "PythonOperator(op_kwargs=dict(start_date=datetime.now()))",
        "HttpOperator(data={'start_date': datetime.now().isoformat()})",
        "DAG('d', params={'start_date': datetime.now()})",
        "DAG('d', start_date=datetime.now(), description=time.strftime('%M'))",
        "DAG('d', start_date=datetime.now(), params={'at': time.time()})",
        "def make(**rest):\n    PythonOperator(op_kwargs=rest)\nmake(start_date=datetime.now())",
        "DAYS = date_range(start_date=datetime.now())",
        "class C:\n    NOW = datetime.now()\n    DAG('d', start_date=NOW)\ndef work():\n    return C.NOW",
        NOW + "def work():\n    return {'start_date': NOW}\nPythonOperator(python_callable=work)",
        NOW + "@task\ndef work():\n    return {'start_date': NOW}\nwork()",
        NOW + "def work():\n    api.fetch(start_date=NOW)",
        NOW + "def work():\n    return globals()['NOW']",
        NOW + "def work():\n    return eval('NOW + 1')",
        NOW + "BashOperator(bash_command='echo {NOW}'.format(**locals()))",
        NOW + "def work(dag):\n    return vars(dag)",
        NOW + "---\nimport part0\ndef work():\n    return getattr(part0, 'NOW')",
        USED + "PythonOperator(op_kwargs=ARGS)",
        USED + "def work():\n    return list(ARGS.values())",
        USED + "def work(key):\n    return ARGS[key]",
        USED + "def work(dag):\n    return str(dag.default_args)",
        USED + "BashOperator(bash_command='echo {{ dag.default_args }}')",
        USED + "---\nfrom part0 import *\ndef work():\n    return str(ARGS)",
    ],
)
def test_any_other_use_of_it_may_reach_a_task(tmp_path, text):
    assert not is_shared(tmp_path, text)


FACTORY = """
from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator
from settings import START

def work():
    import late
    return late.minute()

for minute in range(60):
    with DAG(f"at_{minute}", schedule=f"{minute} 3 * * *", start_date=START):
        BashOperator(task_id="a", bash_command="show.sh")
        for name in "bc":
            PythonOperator(task_id=name, python_callable=work)
"""


@pytest.mark.parametrize(
    ("template", "late", "is_shared"),
    [
        ("{{ dag.start_date.minute }}", "58", False),
        ("58", "settings.START.minute", False),
        ("58{# ti.start_date #}", "58", True),
    ],
)
def test_templates_and_late_imports_count_too(new_bench, template, late, is_shared):
    bench = new_bench()
    bench.write("settings.py", "from datetime import *\nSTART = datetime.now() - timedelta(days=3)")
    bench.write("late.py", f"import settings\ndef minute():\n    return str({late})")
    bench.write("show.sh", template)
    runs = bench.pool.run(Check(bench.write("factory.py", FACTORY), World())).dry_runs

    a, b, _ = {run.dag_id: run.tasks for run in runs}["at_58"]
    assert (a.rendered["bash_command"], b.xcom["return_value"], bool(a.caveats)) == ("58", "58", is_shared)
