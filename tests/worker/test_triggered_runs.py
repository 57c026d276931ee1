"""A triggered DAG's file loads at the time of the trigger."""

import pytest

IMPORTS = """
import itertools, time
from datetime import datetime, timedelta
from airflow import DAG
from airflow.decorators import task
from airflow.operators.trigger_dagrun import TriggerDagRunOperator
"""
PARENT = """
with DAG("parent", schedule="@daily", start_date=datetime(2024, 1, 1)) as parent:
    last = []
    for number in range(COUNT):
        wait = task(lambda: time.sleep(60), task_id=f"wait_{number}")()
        last >> wait
        last = wait >> TriggerDagRunOperator(task_id=f"start_{number}", trigger_dag_id=f"child_{number}")
"""
CHILDREN = """
NOW = datetime.now()
numbers = itertools.count()
for number in range(COUNT):
    with DAG(f"child_{number}", schedule=None, start_date=NOW - timedelta(days=1)) as child:
        for name in "ab":
            task(lambda: VALUE, task_id=name)()
"""


def triggered(project, value, count=2, is_one_file=False):
    files = {"both": PARENT + CHILDREN} if is_one_file else {"parent": PARENT, "children": CHILDREN}
    texts = {f"dags/{name}.py": IMPORTS + text.replace("COUNT", str(count)) for name, text in files.items()}
    run = project({name: text.replace("VALUE", value) for name, text in texts.items()}).dag("parent")
    run = run.simulate("2024-03-05").model
    return run, [[each.xcom["return_value"] for each in child.tasks] for child in run.triggered]


@pytest.mark.parametrize("is_one_file", [False, True])
@pytest.mark.parametrize(
    "value", ["NOW.minute", "NOW.minute + next(numbers)"]
)  # The second needs new parses.
def test_each_triggered_run_sees_the_time_of_its_trigger(project, value, is_one_file):
    assert triggered(project, value, is_one_file=is_one_file)[1] == [[1, 1], [2, 2]]


def test_they_share_a_load_if_no_task_can_tell(project):
    first, second = triggered(project, "id(child)")[1]

    assert first == second


def test_past_the_bound_on_loads_the_trigger_says_that_the_time_is_unknown(project):
    run, minutes = triggered(project, "NOW.minute", count=55)

    is_marked = [bool(each.unknowns) for each in run.tasks if each.task_id.startswith("start")]
    assert is_marked == [seen != [number, number] for number, seen in enumerate(minutes, 1)]
    assert (is_marked[0], is_marked[-1]) == (False, True)
