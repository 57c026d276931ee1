"""Airflow runs each task in a process of its own."""

from textwrap import dedent

import pytest

TOP = """
    import functools
    rows = []
    settings = {"limits": {"rows": 1}}
    calls = 0

    class Cache:
        size = 0

    @functools.cache
    def today():
        return datetime.now().date().isoformat()

    def touch():
        global calls
        seen = [len(rows), settings["limits"]["rows"], calls, Cache.size, "LEAK" in dict(os.environ)]
        rows.append(1)
        settings["limits"]["rows"] += 1
        calls += 1
        Cache.size += 1
        os.environ["LEAK"] = "1"
        return seen
"""


def test_what_one_task_changes_in_memory_is_unchanged_for_the_next(simulate):
    run = simulate('task(touch, task_id="first")() >> task(touch, task_id="second")()', TOP)
    assert run["first"].xcom == run["second"].xcom == {"return_value": [0, 1, 0, 0, False]}


def test_nor_is_what_it_changes_in_a_closure_that_they_share(simulate):
    body = """
        def counter():
            seen = []
            return lambda: seen.append(1) or len(seen)
        count = {"f": counter()}
        task(count["f"], task_id="first")() >> task(count.pop("f"), task_id="second")()
    """
    run = simulate(body)
    assert run["first"].xcom == run["second"].xcom == {"return_value": 1}


@pytest.mark.parametrize(
    ("patch", "seen"),
    [
        ("json.dumps = str", "json.dumps is str"),
        ("os.path.sep = '|'", "os.path.sep == '|'"),
        ("json.JSONEncoder.item_separator = '|'", "json.JSONEncoder.item_separator == '|'"),
        ("setattr(Variable, 'mine', 1)", "'mine' in vars(Variable)"),
        ("import csv; csv.excel.delimiter = '|'", "__import__('csv').excel.delimiter == '|'"),
        ("import csv; mark(csv)", "hasattr(__import__('csv'), 'marked')"),
        ("import errno; errno.errorcode[0] = 'OK'", "0 in __import__('errno').errorcode"),
    ],
)
def test_nor_is_a_library_that_it_patches(simulate, patch, seen):
    top = f"""
        def mark(module):
            module.marked = True
        def patch():
            {patch}
            return {seen}
    """
    run = simulate(f'task(patch)() >> task(lambda: {seen}, task_id="next")()', top)
    assert (run["patch"].xcom, run["next"].xcom) == ({"return_value": True}, {"return_value": False})


def test_what_the_file_patches_as_it_loads_holds_for_every_task(simulate):
    top = """
        json.mine = "file"
        def swap():
            before, json.mine = json.mine, "task"
            return before
    """
    run = simulate('task(swap, task_id="first")() >> task(swap, task_id="second")()', top)
    assert run["first"].xcom == run["second"].xcom == {"return_value": "file"}


def test_what_a_module_patches_holds_for_every_task_that_imports_it(project):
    source = """
        from datetime import datetime
        from airflow import DAG
        from airflow.decorators import task
        def read():
            import compat, json
            return json.mine
        with DAG("d", start_date=datetime(2024, 1, 1)):
            task(read, task_id="first")() >> task(read, task_id="second")()
    """
    files = {"dags/d.py": dedent(source), "dags/compat.py": "import json\njson.mine = 1\n"}
    run = project(files, airflow="2.11").dag("d").simulate("2024-03-05")
    assert run["first"].xcom == run["second"].xcom == {"return_value": 1}


def test_a_poking_sensor_keeps_its_own_patches(simulate):
    top = """
        def poke():
            json.pokes = getattr(json, "pokes", 0) + 1
            return json.pokes == 3
    """
    body = """
        PythonSensor(task_id="t", python_callable=poke, timeout=600)
        task(lambda: hasattr(json, "pokes"), task_id="beside")()
    """
    run = simulate(body, top)
    assert (run["t"].state, run["beside"].xcom) == ("success", {"return_value": False})


def test_nor_does_it_reach_the_next_run(with_dag):
    body = """
        @task.short_circuit
        def is_second():
            return today() == "2024-03-07"
        is_second() >> EmptyOperator(task_id="t")
    """
    assert with_dag(body, TOP).dag("d").calendar("2024-03-05", "2024-03-07").days("t") == ["2024-03-06"]


@pytest.mark.parametrize(("mode", "state"), [("poke", "success"), ("reschedule", "failed")])
def test_a_sensor_keeps_its_globals_only_while_it_keeps_its_process(simulate, mode, state):
    run = simulate(
        f"""
        PythonSensor(task_id="t", python_callable=lambda: touch()[2] == 2, mode="{mode}", timeout=600)
        BashOperator(task_id="nap", bash_command="sleep 90") >> task(touch)()
        """,
        TOP,
    )
    assert run["t"].state == state


def test_a_function_meant_for_a_virtual_environment_runs_in_place_and_says_so(simulate):
    result = simulate('task.virtualenv(lambda n: n + 1, task_id="t", requirements=["tabulate"])(1)')["t"]
    assert result.xcom == {"return_value": 2}
    assert "in place" in result.reason


def test_a_function_meant_for_a_virtual_environment_may_call_c_code_that_imports(simulate):
    top = """
        def year():
            import time
            return time.strptime("2024", "%Y").tm_year
    """
    assert simulate("task.virtualenv(year)()", top)["year"].xcom == {"return_value": 2024}


def test_the_dags_own_callback_runs_when_the_run_ends(with_dag):
    arguments = (
        'schedule="@daily", on_failure_callback=lambda context: Variable.set("why", context["reason"])'
    )
    run = (
        with_dag('BashOperator(task_id="t", bash_command="exit 1")', "", arguments)
        .dag("d")
        .simulate("2024-03-05")
    )
    assert run.effects[-1].details == {"key": "why", "value": "task_failure"}
