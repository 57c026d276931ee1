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
        ("import csv; setattr(csv.excel, 'quoting', False)", "__import__('csv').excel.quoting is False"),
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
    wiring = 'task.virtualenv(add_one, task_id="t", requirements=["tabulate"])(1)'
    result = simulate(wiring, "def add_one(n):\n    return n + 1")["t"]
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


# What the file defines, and an expression that changes it. The expression's value is the same for each task.
STATE = [
    ("tables = map(str.strip, 'a, b'.split(','))", "list(tables)"),
    ("rows = (n for n in [1, 2])", "list(rows)"),
    ("import itertools; next_id = itertools.count().__next__", "next_id()"),
    ("import collections; queue = collections.deque([1, 2])", "queue.popleft()"),
    ("import queue; todo = queue.Queue()", "todo.put(1) or todo.qsize()"),
    (
        "import io; held = {'buffers': [io.StringIO()]}",
        "held['buffers'][0].write('x') + held['buffers'][0].tell()",
    ),
    ("import types; box = types.SimpleNamespace(n=[])", "setattr(box, 'n', [*box.n, 1]) or box.n"),
    ("class Box:\n    __slots__ = ['n']\nbox = Box()", "[hasattr(box, 'n'), setattr(box, 'n', 1)]"),
    ("class Box: pass\nbox = Box()", "[hasattr(box, 'n'), setattr(box, 'n', 1)]"),
    ("class Rows(list): pass\nrows = Rows()", "rows.append(1) or len(rows)"),
    ("class Ids:\n    source = iter(range(9))", "next(Ids.source)"),
    ("def add(rows=[]):\n    return rows.append(1) or len(rows)", "add()"),
    ("def f(): pass", "[hasattr(f, 'n'), setattr(f, 'n', 1)]"),
    ("numbers = iter(range(9))", "next(globals()['num' + 'bers'])"),
    (
        "import functools\n@functools.cache\ndef shared(): return []\nshared()",
        "shared().append(1) or len(shared())",
    ),
    (
        "import functools\n@functools.lru_cache(8)\ndef shared(): return []",
        "shared().append(1) or len(shared())",
    ),
    (
        "import functools\n@functools.lru_cache\ndef shared(key): return {}\nshared(0)[0] = 0",
        "[dict(shared(0)), dict(shared(1)), shared(1).update(a=1), shared.cache_info().currsize]",
    ),
    (
        "import functools\n@functools.cache\ndef shared(key): return []\nshared(0).append(0)",
        "[shared(0)[:], shared.cache_clear(), shared(0)[:]]",
    ),
    (
        "import functools\n@functools.lru_cache(1)\ndef shared(key): return []\nshared(0).append(0)",
        "[shared(0)[:], shared(1)[:]]",
    ),
    ("import random; order = list(range(9))", "[order[:], random.shuffle(order)]"),
    ("import string; text = string.Template('a')", "[text.template, setattr(text, 'template', 'b')]"),
    ("import configparser; ini = configparser.ConfigParser()", "[ini.sections(), ini.add_section('a')]"),
    ("import argparse; given = argparse.Namespace(n=iter([1]))", "next(given.n)"),
    ("import requests; web = requests.Session()", "[web.headers.get('a'), web.headers.update(a='b')]"),
    ("from unittest import mock; fake = mock.MagicMock()", "[fake(), len(fake), fake.call_count][1:]"),
    ("import weakref; end = weakref.finalize(os, int)", "[end.alive, end()]"),
    ("import threading; lock = threading.Lock()", "lock.acquire(False)"),
    ("import decimal", "[decimal.getcontext().prec, setattr(decimal.getcontext(), 'prec', 3)]"),
    ("import sys", "['/more' in sys.path, sys.path.append('/more')]"),
    ("import shutil", "[len(shutil.get_archive_formats()), shutil.register_archive_format('mine', print)]"),
    ("from unittest import mock", "[os.altsep, mock.patch('os.altsep', '|').start()]"),
    (
        "import json; dumps = json.dumps; json.dumps = lambda v: dumps([v]); n = iter([1])",
        "json.dumps(next(n))",
    ),
]


@pytest.mark.parametrize(("definition", "change"), STATE)
def test_every_kind_of_state_is_new_for_each_task(bench, definition, change):
    run = bench.simulate(
        f"import os\n{definition}\nfor name in 'abc':\n"
        f"    PythonOperator(task_id=name, python_callable=lambda: {change}, dag=dag)"
    )

    first, *others = [(task.state, task.xcom, task.unknowns) for task in run.tasks]
    assert first[0] == "success"
    assert others == [first, first]
    assert first[2] == []


def test_a_module_that_a_task_imports_is_new_for_the_next(bench):
    bench.write("session/client.py", "token = None")
    run = bench.simulate("""
        def log_in():
            from session import client
            before, client.token = client.token, "given"
            return [before]
        for name in "ab":
            PythonOperator(task_id=name, python_callable=log_in, dag=dag)
    """)

    assert [task.xcom["return_value"] for task in run.tasks] == [[None], [None]]


def test_the_file_is_parsed_again_only_for_a_task_that_needs_it(bench):
    run = bench.simulate("""
        import logging, pathlib, re
        log, pattern, here = logging.getLogger(), re.compile("a"), pathlib.Path(__file__)
        numbers, seen = iter([1]), {}
        def ordinary():
            log.info(pattern.sub("", str(here)))
            seen["n"] = 1
            return id(dag)
        def consume():
            return next(numbers) and id(dag)
        for name, function in zip("abcd", [ordinary, consume, ordinary, consume]):
            PythonOperator(task_id=name, python_callable=function, dag=dag)
    """)

    a, b, c, d = (task.xcom["return_value"] for task in run.tasks)
    assert a == b == c != d


def test_a_tests_patch_holds_in_each_new_parse_and_each_run(with_dag):
    top = "numbers = iter([1])\ndef fetch():\n    return 0"
    body = """
        for name in "ab":
            gate = task.short_circuit(lambda: next(numbers) and fetch(), task_id=name)
            gate() >> EmptyOperator(task_id=name * 2)
    """
    calendar = with_dag(body, top).dag("d").calendar("2024-03-05", "2024-03-07", patch={"d.fetch": lambda: 1})

    assert len(calendar.days("aa")) == len(calendar.days("bb")) == 3


def test_past_the_bound_on_parses_a_task_says_what_it_may_see(bench):
    run = bench.simulate("""
        import itertools
        ids = itertools.count()
        for number in range(120):
            PythonOperator(task_id=f"t{number:03}", python_callable=lambda: next(ids), dag=dag)
    """)

    assert {task.xcom["return_value"] for task in run.tasks if not task.unknowns} == {0}
    assert run.tasks[-1].unknowns[0].name == "what an earlier task left in the file's objects"


def test_a_setting_that_cannot_be_undone_marks_the_later_tasks_that_use_the_library(bench):
    run = bench.simulate("""
        import csv
        functions = [lambda: csv.register_dialect("mine"), lambda: csv.list_dialects(), lambda: 1]
        for name, function in zip("abc", functions):
            PythonOperator(task_id=name, python_callable=function, dag=dag)
    """)

    assert [[each.name for each in task.unknowns] for task in run.tasks] == [
        [],
        ["what an earlier task left in csv"],
        [],
    ]


def test_a_setter_that_is_written_in_c_marks_the_later_tasks_that_use_its_library(bench):
    run = bench.simulate("""
        import pyarrow
        PythonOperator(task_id="a", python_callable=lambda: pyarrow.set_cpu_count(1), dag=dag)
        PythonOperator(task_id="b", python_callable=lambda: pyarrow.cpu_count(), dag=dag)
    """)

    assert [each.name for each in run.tasks[1].unknowns] == ["what an earlier task left in pyarrow"]


def test_what_a_task_adds_to_its_dag_is_gone_for_the_next(simulate):
    body = """
        from airflow.utils.task_group import TaskGroup
        def work(dag, task):
            seen = [sorted(dag.task_ids), sorted(dag.task_group.children), sorted(last.upstream_task_ids)]
            inner = BashOperator(task_id="inner", bash_command="true", dag=dag)
            inner >> last
            TaskGroup("group", dag=dag)
            return seen
        last = BashOperator(task_id="last", bash_command="true")
        task(work, task_id="first")() >> task(work, task_id="second")() >> last
    """
    run = simulate(body)
    ids = ["first", "last", "second"]
    assert run["first"].xcom == run["second"].xcom == {"return_value": [ids, ids, ["second"]]}


def test_what_a_task_sets_on_another_operator_does_not_reach_it(simulate):
    body = """
        later = BashOperator(task_id="later", bash_command="echo as defined")
        @task
        def change():
            later.bash_command = "echo changed"
        change() >> later
    """
    assert simulate(body)["later"].rendered["bash_command"] == "echo as defined"


def test_nor_does_what_it_stores_in_the_dag_or_in_another_operators_arguments(simulate):
    body = """
        def change(dag):
            dag.batch = 7
            dag.get_task("later").op_kwargs["table"] = "orders"
        def read(dag, table=None, **others):
            return [hasattr(dag, "batch"), table]
        later = PythonOperator(task_id="later", python_callable=read, op_kwargs={"n": 1})
        PythonOperator(task_id="change", python_callable=change) >> later
    """
    assert simulate(body)["later"].xcom == {"return_value": [False, None]}


@pytest.mark.parametrize(
    ("top", "use", "parses"),
    [
        ("import copy\nclass Row: pass", "copy.deepcopy(Row())", 1),
        ("import string\ntext = string.Template('$a')", "text.substitute(a=1)", 1),
        ("import click\n@click.command()\n@click.option('-n')\ndef go(n): return 1", "go.callback(1)", 1),
        ("from requests import codes", "codes.ok", 2),
    ],
)
def test_what_no_parse_would_renew_does_not_cost_one_for_each_task(bench, top, use, parses):
    operator = f"PythonOperator(task_id=name, python_callable=lambda: {use} and id(dag), dag=dag)"
    run = bench.simulate(f"{top}\nfor name in 'abcde':\n    {operator}")

    assert len({task.xcom["return_value"] for task in run.tasks}) == parses


def test_tasks_that_share_a_function_each_get_a_new_generator_behind_it(bench):
    run = bench.simulate("""
        from requests import codes
        numbers = iter(range(9))
        def take():
            return codes.ok + next(numbers)
        for name in "abcd":
            PythonOperator(task_id=name, python_callable=take, dag=dag)
    """)

    assert [task.xcom["return_value"] for task in run.tasks] == [200] * 4


@pytest.mark.parametrize(
    "draw",
    [
        "uuid4().hex",
        "os.urandom(8).hex()",
        "secrets.token_hex()",
        "random.random()",
        "tempfile.mkdtemp()",
        "made()",
    ],
)
def test_each_task_gets_its_own_value_of_what_the_file_draws(simulate, draw):
    top = f"""
        import random, secrets, tempfile
        from uuid import uuid4
        def made():
            return str(uuid4())
        NAME = {draw}
        def name():
            return NAME
    """
    body = """
        @task
        def decorated():
            return name()
        decorated() >> PythonOperator(task_id="plain", python_callable=name)
        PythonOperator(task_id="given", python_callable=lambda value: value, op_args=[NAME])
    """

    assert len({each.xcom["return_value"] for each in simulate(body, top).tasks}) == 3


@pytest.mark.parametrize(
    ("top", "value"),
    [
        ("", "uuid.uuid4().hex"),
        ("def made():\n    return uuid.uuid4().hex", "made()"),
        ("UNUSED = uuid.uuid4()", "0"),
        ("random.seed(1)\nFIXED = random.random()", "FIXED"),
    ],
)
def test_a_draw_that_no_two_tasks_share_costs_no_parse(simulate, top, value):
    body = f"""
        @task
        def work():
            return [id(MARKER), {value}]
        work() >> work.override(task_id="next")()
    """
    first, second = simulate(body, f"import random, uuid\nMARKER = object()\n{top}").tasks

    assert first.xcom["return_value"][0] == second.xcom["return_value"][0]
