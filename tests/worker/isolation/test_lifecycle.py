"""What a job sees of its process, and that it leaves nothing there for the next."""

import pytest

from dagcheck.model.jobs import Load
from dagcheck.model.world import World
from dagcheck.worker import own_coverage

# What a job does, and an expression whose value that must not change for the next job.
MISCHIEF = [
    (
        "import duckdb; duckdb.sql('CREATE TABLE t (n int)')",
        "__import__('duckdb').sql('SHOW TABLES').fetchall()",
    ),
    ("import importlib; importlib.import_module(''.join('string')).digits = ''", "string.digits"),
    ("import asyncio; asyncio.run(asyncio.sleep(1))", "__import__('asyncio').get_event_loop().is_closed()"),
    ("import sys; sys.stdin.close()", "sys.stdin.isatty()"),
    ("import calendar; calendar.setfirstweekday(6)", "__import__('calendar').firstweekday()"),
    ("import importlib, os; importlib.reload(os)", "type(os.stat).__name__"),
    ("import os; os.chdir('..')", "os.getcwd()"),
    ("import os; os.environ['LEFT'] = '1'; del os.environ['TZ']", "sorted(os.environ)"),
    ("import os, time; os.environ['TZ'] = 'Asia/Seoul'; time.tzset()", "time.tzname"),
    ("import os; os.umask(0o777)", "os.umask(0o22)"),
    ("import sys; sys.path.insert(0, '/elsewhere')", "sys.path"),
    ("import sys; sys.path = []", "sys.path"),
    ("import sys; sys.argv.append('x')", "sys.argv"),
    ("import sys; sys.setrecursionlimit(200)", "sys.getrecursionlimit()"),
    ("import sys; sys.stdout = None", "sys.stdout.write('hello')"),
    ("import io, sys; sys.stdout = io.TextIOWrapper(sys.stdout.detach())", "sys.stdout.write('hello')"),
    ("import sys; sys.stdout.close()", "sys.stdout.write('hello')"),
    ("import sys; sys.modules['json'] = None", "__import__('json').dumps(1)"),
    ("import sys, types; sys.modules['planted'] = types.ModuleType('planted')", "'planted' in sys.modules"),
    ("import sys, json; sys.modules['alias'] = json", "'alias' in sys.modules"),
    ("import sys; sys.modules['string'].digits = ''", "string.digits"),
    ("import builtins; builtins.extra = 1", "hasattr(builtins, 'extra')"),
    ("import json; json.dumps = lambda *a, **k: '0'", "json.dumps([1])"),
    ("import json; json.JSONEncoder.item_separator = ';'", "json.JSONEncoder().encode([1, 2])"),
    ("import string; setattr(string, 'dig' + 'its', '')", "string.digits"),
    ("import string; del string.digits", "string.digits"),
    ("import os.path; os.path.join = None", "os.path.join('a', 'b')"),
    ("def later():\n    import string\n    string.digits = ''\nlater()", "string.digits"),
    ("import colorsys; colorsys.ONE_THIRD = 0", "__import__('colorsys').ONE_THIRD > 0"),
    ("from airflow import DAG; DAG.extra = 1", "hasattr(DAG, 'extra')"),
    ("import airflow.models; airflow.models.DAG.other = 1", "hasattr(DAG, 'other')"),
    ("from airflow import models; models.BaseOperator.third = 1", "hasattr(PythonOperator, 'third')"),
    ("from string import Formatter; Formatter.format = None", "string.Formatter().format('{}', 1)"),
    ("from csv import __all__ as names; names += ['x']", "csv.__all__"),
    ("import csv; csv.__all__[0] = 'x'", "csv.__all__"),
    ("from csv import __all__ as names; names.append('x')", "csv.__all__"),
    (
        "from airflow.operators.python import PythonOperator as P; P.template_fields = ()",
        "PythonOperator.template_fields",
    ),
    ("from unittest import mock; mock.patch('string.digits', '').start()", "string.digits"),
    ("from unittest import mock; mock.patch('string.digits', '').__enter__()", "string.digits"),
    (
        "from unittest import mock; import contextlib\n"
        "contextlib.ExitStack().enter_context(mock.patch('string.digits', ''))",
        "string.digits",
    ),
    (
        "from unittest import mock; mock.patch.dict('errno.errorcode', {0: ''}).start()",
        "0 in errno.errorcode",
    ),
    ("import copyreg; copyreg.pickle(range, print)", "range in copyreg.dispatch_table"),
    ("from urllib.request import install_opener; install_opener(1)", "urllib.request._opener"),
    (
        "import xml.etree.ElementTree as ET; ET.register_namespace('mine', 'urn:a')",
        "ET.tostring(ET.Element('{urn:a}b'), 'unicode')",
    ),
    ("import shutil; shutil.register_archive_format('mine', print)", "len(shutil.get_archive_formats())"),
    ("import email.charset; email.charset.add_alias('mine', 'utf-8')", "str(Charset('mine'))"),
    ("import logging; logging.disable(logging.ERROR)", "logging.getLogger().isEnabledFor(logging.INFO)"),
    ("import logging; logging.getLogger('a').propagate = False", "logging.getLogger('a').propagate"),
    ("import logging; logging.basicConfig(level='ERROR', force=True)", "logging.getLogger().level"),
    ("import warnings; warnings.simplefilter('error')", "warnings.warn('careful')"),
    ("import decimal; decimal.getcontext().prec = 2", "str(decimal.Decimal(1) / 3)"),
    ("import socket; socket.setdefaulttimeout(5)", "socket.getdefaulttimeout()"),
    ("import signal; signal.signal(signal.SIGTERM, print)", "str(signal.getsignal(signal.SIGTERM))"),
    ("import csv; csv.register_dialect('mine')", "sorted(csv.list_dialects())"),
    ("import random; random.seed(1)", "random.random()"),
    (
        "import yaml; yaml.SafeLoader.add_constructor('!x', print)",
        "'!x' in yaml.SafeLoader.yaml_constructors",
    ),
    ("import yaml; yaml.add_representer(range, print)", "range in yaml.Dumper.yaml_representers"),
]
IMPORTS = """
import builtins, csv, decimal, json, logging, os, random, signal, socket, string, sys, time, warnings, yaml
import copyreg, errno, shutil, urllib.request, xml.etree.ElementTree as ET
from email.charset import Charset
"""


@pytest.mark.parametrize(("mischief", "probe"), MISCHIEF)
def test_a_job_leaves_nothing_for_the_next(bench, mischief, probe):
    before = bench.value(f"return {probe}", above=IMPORTS)

    assert bench.load(mischief).failure is None

    assert bench.value(f"return {probe}", above=IMPORTS) == before


def test_a_patch_holds_for_the_job_that_made_it(bench):
    assert bench.value("return string.digits", above="import string\nstring.digits = '01'\n") == "01"


def test_a_helper_may_patch_what_it_is_handed(bench):
    bench.write("patcher.py", "def patch(module):\n    module.digits = ''")
    assert bench.load("import string, patcher\npatcher.patch(string)").failure is None

    assert bench.value("import string; return string.digits") == "0123456789"


def test_common_patches_cost_no_new_worker(bench):
    process = bench.value("import os; return os.getpid()")

    bench.load("import pendulum, re, yaml\nre.compile('new'), pendulum.now('Asia/Seoul'), yaml.dump(1)")
    bench.load("import json, logging\njson.dumps = None\nlogging.getLogger('x').setLevel('ERROR')")

    assert bench.value("import os; return os.getpid()") == process


def test_the_hosts_environment_stays_out(new_bench, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "real")
    bench = new_bench(host_env={"LET_IN": "yes"})

    seen = bench.value("import os; return dict(os.environ)", world=World(env={"STAGE": "prod"}))

    assert "AWS_SECRET_ACCESS_KEY" not in seen
    assert (seen["LET_IN"], seen["STAGE"], seen["TZ"]) == ("yes", "prod", "UTC")
    assert seen["AIRFLOW_HOME"] == str(bench.root)


def test_tasks_run_in_the_project_root_with_an_empty_home(bench):
    seen = bench.value("import os; return os.getcwd(), os.listdir(os.path.expanduser('~'))")

    assert seen == [str(bench.root), []]


@pytest.mark.parametrize(
    "check",
    [
        "isinstance(os.environ['STAGE'], str)",
        "os.getenv('STAGE', 'dev') == 'dev'",
        "os.environ.get('STAGE') is None",
        "'STAGE' not in os.environ",
    ],
)
def test_asking_for_an_unset_variable_marks_it(bench, check):
    loaded = bench.load(f"import os\nassert {check}")

    assert loaded.failure is None
    assert [(each.name, each.location.line) for each in loaded.unknowns] == [("STAGE", 2)]


def test_in_a_complete_world_an_unset_variable_is_a_key_error(bench):
    loaded = bench.load("import os\nos.environ['STAGE']", World(complete=frozenset({"env"})))

    assert (loaded.failure.type, loaded.unknowns) == ("KeyError", [])


def test_what_libraries_ask_for_marks_nothing(bench):
    loaded = bench.load("import shutil\nshutil.get_terminal_size()")

    assert (loaded.failure, loaded.unknowns) == (None, [])


def test_what_compiled_code_asks_for_marks_nothing(bench):
    above = "import functools, os\ncompiled = functools.partial(os.getenv, 'LIBRARY_FLAG')\n"

    assert bench.task("compiled()", above=above).unknowns == []


def test_a_helper_starts_afresh_for_each_file_and_leaves_no_bytecode(bench):
    helper = bench.write("counting/state.py", "seen = []")
    text = "from counting import state\nstate.seen.append(1)\nassert state.seen == [1]"

    first, second = bench.load(text), bench.load(text)

    assert first.failure is second.failure is None
    assert helper in first.inputs.files
    assert first.inputs == second.inputs
    assert not list(bench.root.rglob("*.pyc"))


def test_a_missing_module_records_where_it_could_appear(bench):
    inputs = bench.load("import not_there_yet").inputs

    assert {str(bench.dags / "not_there_yet.py"), str(bench.dags / "not_there_yet")} <= inputs.files


def test_helpers_of_one_name_do_not_mix(bench):
    own_folder_first = "import os, sys\nsys.path.insert(0, os.path.dirname(__file__))\nimport tools\n"
    for team in "ab":
        bench.write(f"{team}/tools.py", f"TEAM = {team!r}")
    files = [
        bench.write(f"{team}/dag.py", f"{own_folder_first}assert tools.TEAM == {team!r}") for team in "ab"
    ]

    loaded = list(bench.pool.map(Load(file, World()) for file in files))

    assert [each.failure for each in loaded] == [None, None]


def test_each_deployment_sees_its_own_helpers(new_bench, tmp_path):
    stages = ("dev", "prod")
    bench = new_bench(deployments=[str(tmp_path / "dags" / stage) for stage in stages])
    for stage in stages:
        bench.write(f"{stage}/settings.py", f"STAGE = {stage!r}")

    for stage in stages:
        loaded = bench.load(f"import settings\nassert settings.STAGE == {stage!r}", name=f"{stage}/dag.py")
        assert (loaded.failure, loaded.observations) == (None, [])


def test_a_helper_that_hides_the_one_beside_the_file_is_observed(bench):
    bench.write("common.py", "")
    bench.write("team/common.py", "")

    loaded = bench.load("import common", name="team/dag.py")

    (seen,) = (each for each in loaded.observations if each.kind == "shadowed-module")
    assert (seen.subject, seen.detail) == ("common", "it is dags/common.py, not dags/team/common.py")


def test_text_that_is_not_unicode_still_crosses(bench):
    assert bench.value("return 'a' + chr(0xD800)") == "a?"


def test_a_worker_starts_without_the_heavy_libraries(new_bench):
    heavy = {"pytest", "networkx", "duckdb", "sqlglot", "requests", "rich", "asyncio"}
    heavy |= set() if own_coverage.is_running() else {"coverage"}

    assert (
        new_bench().load(f"import sys\nassert not (found := {heavy} & set(sys.modules)), found").failure
        is None
    )


def test_two_helpers_that_each_import_their_own_utils_do_not_mix_silently(bench):
    for team in "xy":
        bench.write(f"{team}/utils.py", "")
        bench.write(
            f"{team}/lib.py", "import os, sys\nsys.path.insert(0, os.path.dirname(__file__))\nimport utils"
        )

    (seen,) = (
        each for each in bench.load("import x.lib, y.lib").observations if each.kind == "shadowed-module"
    )

    assert seen.detail == "it is dags/x/utils.py, not dags/y/utils.py"


def test_each_task_gets_an_event_loop_of_its_own(bench):
    run = bench.simulate("""
        import asyncio
        def work():
            loop = asyncio.get_event_loop()
            loop.run_until_complete(asyncio.sleep(1))
            loop.close()
        for name in "ab":
            PythonOperator(task_id=name, python_callable=work, dag=dag)
    """)

    assert [task.state for task in run.tasks] == ["success", "success"]


def test_a_temporary_name_is_the_same_each_time(bench):
    assert len({bench.value("import tempfile; return tempfile.mkdtemp()") for _ in range(2)}) == 1


def test_duckdbs_default_connection_has_nowhere_to_download_from(bench):
    query = "SELECT current_setting('custom_extension_repository')"
    assert bench.value(f"import duckdb; return duckdb.sql({query!r}).fetchall()[0][0]").startswith("/")


def test_a_constructor_that_numbers_its_objects_costs_no_new_worker(bench):
    process = bench.value("import os; return os.getpid()")

    assert bench.load("from sqlalchemy import Column, Integer\nColumn('id', Integer)").failure is None

    assert bench.value("import os; return os.getpid()") == process


@pytest.mark.parametrize("objects", [1000, 60_000, 700_000])  # The client ends up in each generation.
def test_a_files_finalizer_does_not_run_in_the_next_files_world(bench, objects):
    bench.load(f"""
        from airflow.models import Variable
        class Client:
            def __del__(self):
                Variable.set("closed", "yes")
        client = Client()
        rows = [[] for _ in range({objects})]
    """)

    assert bench.load("import gc; gc.collect()", name="next.py").effects == []
