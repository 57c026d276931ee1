"""A file is loaded again at each DAG's start only if the time can make a difference to it."""

import pytest

from dagcheck.model.jobs import Check
from dagcheck.model.world import World

TWO_DAGS = """
import logging, random, sys, time
from datetime import datetime
from airflow import DAG
from airflow.operators.python import PythonOperator

AT_LOAD = {at_load}

def work():
    return [AT_LOAD, datetime.now().hour]

for hour in (3, 9):
    with DAG(f"at_{{hour}}", schedule=f"0 {{hour}} * * *", start_date=datetime(2024, 1, 1), catchup=False):
        PythonOperator(task_id="work", python_callable=work)
"""


def returned(bench, at_load):
    file = bench.write("two_dags.py", TWO_DAGS.format(at_load=at_load))
    runs = bench.pool.run(Check(file, World())).dry_runs
    return [run.tasks[0].xcom["return_value"] for run in sorted(runs, key=lambda run: run.dag_id)]


@pytest.mark.parametrize("at_load", ["datetime.now().hour", "time.gmtime().tm_hour"])
def test_each_dag_sees_its_own_start_while_the_file_loads(bench, at_load):
    assert returned(bench, at_load) == [[3, 3], [9, 9]]


def test_each_start_gives_its_own_random_numbers(bench):
    (first, _), (second, _) = returned(bench, "random.random()")

    assert first != second


def test_dags_share_a_load_that_only_logs(bench):
    # The load's own start is read behind the clock's back, to tell one load from another.
    start = "sys.modules['dagcheck.sandbox'].current().started.isoformat()"

    (first, early), (second, late) = returned(bench, f"logging.warning('loading') or {start}")

    assert (first, early, late) == (second, 3, 9)


def test_a_run_sees_what_a_helper_wrote_while_it_was_imported(bench):
    bench.write("prepared.py", "with open('/tmp/prepared.txt', 'w') as file:\n    file.write('ready')")
    run = bench.simulate("""
        import prepared
        PythonOperator(task_id="read", python_callable=lambda: open("/tmp/prepared.txt").read(), dag=dag)
    """)

    assert run.tasks[0].xcom == {"return_value": "ready"}


WRITING = """
import os, sys
from datetime import datetime
from airflow import DAG
from airflow.models import Variable
from airflow.operators.python import PythonOperator

LOADED_AT = sys.modules["dagcheck.sandbox"].current().started.isoformat()
Variable.set("stage", "loaded")
os.makedirs("/tmp/out")
log = open("/tmp/out/log.txt", "w")
log.write("loaded")
log.{ending}()

def work():
    seen = [Variable.get("stage"), open("/tmp/out/log.txt").read(), os.listdir("/tmp/out")]
    Variable.set("stage", "run")
    with open("/tmp/out/log.txt", "a") as file:
        file.write(" and run")
    open("/tmp/out/more.txt", "w").close()
    return [LOADED_AT, seen]

for hour in (3, 9):
    with DAG(f"at_{{hour}}", schedule=f"0 {{hour}} * * *", start_date=datetime(2024, 1, 1), catchup=False):
        PythonOperator(task_id="work", python_callable=work)
"""


@pytest.mark.parametrize(("ending", "loads"), [("close", 1), ("flush", 2)])
def test_each_run_gets_its_own_copy_of_what_the_load_wrote(bench, ending, loads):
    runs = bench.pool.run(Check(bench.write("writing.py", WRITING.format(ending=ending)), World())).dry_runs

    times, seen = zip(*(run.tasks[0].xcom["return_value"] for run in runs), strict=True)
    assert list(seen) == [["loaded", "loaded", ["log.txt"]]] * 2
    assert len(set(times)) == loads


MANY_DAGS = """
from datetime import datetime, timedelta
from airflow import DAG
from airflow.operators.python import PythonOperator

NOW = datetime.now()
START = NOW - timedelta(days=3)

def work(minute):
    assert {condition}

for minute in range(60):
    with DAG(f"at_{{minute}}", schedule=f"{{minute}} 3 * * *", default_args={{"start_date": START}}):
        for name in "abc":
            PythonOperator(task_id=name, python_callable=work, op_args=[minute])
"""


@pytest.mark.parametrize(("condition", "is_shared"), [("minute != 59", True), ("NOW.minute != 59", False)])
def test_the_many_dags_of_a_file_share_a_load_only_if_no_task_can_tell(bench, condition, is_shared):
    runs = bench.pool.run(
        Check(bench.write("many_dags.py", MANY_DAGS.format(condition=condition)), World())
    ).dry_runs

    first = {run.dag_id: run.tasks[0] for run in runs}
    assert [dag_id for dag_id, task in first.items() if task.failure] == ["at_59"]
    assert (bool(first["at_58"].caveats), first["at_59"].caveats) == (is_shared, [])


def test_nor_do_they_if_a_task_has_an_argument_that_is_called_start_date(bench):
    source = MANY_DAGS.format(condition="start_date.minute != 59").replace("(minute):", "(start_date):")
    file = bench.write("many_dags.py", source.replace("op_args=[minute]", "op_kwargs={'start_date': NOW}"))

    runs = bench.pool.run(Check(file, World())).dry_runs

    assert [run.dag_id for run in runs if run.tasks[0].failure] == ["at_59"]


def test_a_task_finds_the_temporary_files_of_the_load_and_gets_other_names(bench):
    above = """
        import pathlib, tempfile
        FOLDER = tempfile.mkdtemp()
        pathlib.Path(FOLDER, "a.txt").write_text("loaded")
    """
    body = "return [pathlib.Path(FOLDER, 'a.txt').read_text(), tempfile.mkdtemp() == FOLDER]"

    assert bench.value(body, above=above) == ["loaded", False]
