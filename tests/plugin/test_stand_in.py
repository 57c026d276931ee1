"""When a team's tests get the stand-in, what it refuses to make up, and what it keeps off the network."""

import sys

import pytest

DAG = """
    from datetime import datetime
    from airflow import DAG
    from airflow.operators.python import PythonOperator

    def count():
        return 3

    with DAG("orders", start_date=datetime(2024, 1, 1), schedule="@daily", catchup=False) as dag:
        PythonOperator(task_id="count", python_callable=count)
"""
PROJECT = {
    "pyproject.toml": '[tool.dagcheck]\nairflow = "2.11"\n',
    "dags/orders.py": DAG,
    "tests/conftest.py": "import airflow\n",
    "tests/test_bag.py": """
        from airflow.models import DagBag

        def test_runs():
            assert DagBag().get_dag("orders").test().state == "success"
    """,
}


@pytest.fixture
def run(write, pytester, monkeypatch):
    """Write a project, and run pytest in it."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("COLUMNS", "250")
    monkeypatch.delenv("AIRFLOW_HOME", raising=False)

    def run_pytest(files, *arguments):
        monkeypatch.chdir(write(files))
        return pytester.run(sys.executable, "-m", "pytest", "-p", "dagcheck.plugin", *arguments)

    return run_pytest


def test_the_plugin_is_idle_unless_asked(run):
    test = """
        import sys, pytest

        def test_idle():
            ours = {name for name in sys.modules if name.startswith("dagcheck.")}
            assert ours == {"dagcheck.plugin", "dagcheck.plugin.flags"}
            with pytest.raises(ModuleNotFoundError):
                import airflow
    """
    run({"pyproject.toml": PROJECT["pyproject.toml"], "test_idle.py": test}).assert_outcomes(passed=1)


def test_the_setting_serves_it(run):
    result = run(PROJECT | {"pyproject.toml": PROJECT["pyproject.toml"] + "stand-in = true\n"})
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["dagcheck: stand-in for Airflow 2.11 (set in pyproject.toml)"])


def test_the_check_implies_it_where_there_is_no_airflow(run):
    run(PROJECT, "--dagcheck").assert_outcomes(passed=3)


def test_the_setting_can_keep_the_check_from_serving_it(run):
    files = {
        "pyproject.toml": PROJECT["pyproject.toml"] + "stand-in = false\n",
        "dags/orders.py": DAG,
        "test_own.py": "import pytest\ndef test_real(): pytest.importorskip('airflow')",
    }
    run(files, "--dagcheck").assert_outcomes(passed=2, skipped=1)


def test_an_installed_airflow_gives_way_only_to_the_flag(run, monkeypatch, tmp_path):
    installed = {
        "site-packages/airflow/__init__.py": "__version__ = 'installed'",
        "site-packages/apache_airflow-2.11.0.dist-info/METADATA": "Name: apache-airflow\nVersion: 2.11.0\n",
        "tests/test_bag.py": "import airflow\ndef test_real(): assert airflow.__version__ == 'installed'",
    }
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    run(PROJECT | installed, "--dagcheck-static").assert_outcomes(passed=3)
    run({}, "--dagcheck-stand-in").assert_outcomes(failed=1)


def test_a_bad_version_is_misuse(run):
    result = run(PROJECT, "--dagcheck-stand-in", "--dagcheck-airflow", "9.9")
    assert result.ret == 2
    assert "9.9" in result.stderr.str()
    assert "Traceback" not in result.stderr.str()


def test_it_works_under_xdist_and_coverage(run):
    result = run(PROJECT, "--dagcheck-stand-in", "-p", "xdist", "-n1", "-p", "pytest_cov", "--cov=dags")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["dags/orders.py * 100%"])


def test_nothing_is_made_up(run):
    tests = """
        import pytest
        from airflow import DAG
        from airflow.models import Pool
        from airflow.providers.amazon.aws.hooks.s3 import S3Hook
        from airflow.providers.amazon.aws.operators.glue import GlueJobOperator
        from airflow.providers.github.operators.github import GithubOperator

        def test_function():
            with pytest.raises(Exception):
                Pool.get_pools()

        def test_attribute():
            assert GlueJobOperator(task_id="a").hook is not None

        def test_object(monkeypatch):
            monkeypatch.setenv("AIRFLOW_CONN_AWS_DEFAULT", "aws://")
            assert not S3Hook().check_for_key("a", "b")

        def test_operator():
            with DAG("a", schedule=None) as dag:
                GlueJobOperator(task_id="glue")
            dag.test()

        def test_operator_without_a_fake():
            with DAG("b", schedule=None) as dag:
                GithubOperator(task_id="a", github_method="get_user")
            dag.test()
    """
    result = run(PROJECT | {"tests/test_bag.py": tests}, "--dagcheck-stand-in", "--tb=line")
    result.assert_outcomes(failed=5)
    result.stdout.fnmatch_lines(
        [
            "*has no model of Pool.get_pools*",
            "*has no model of *.hook*",
            "*does not know the file 's3://b/a'*",
            "*does not start the job of GlueJobOperator 'glue'*",
            "*cannot run task 'a'*",
        ]
    )


def test_hooks_reach_the_world_and_the_test_reaches_its_own_server(run):
    world = """
        variables: {region: north}
        connections: {warehouse: "postgres://db.example/shop", aws_default: "aws://"}
        sql: {warehouse: {tables: {orders: [{id: 7}]}}}
        files: {"s3://in/a.txt": {text: hello}}
        http: [{url: "*/known", text: from the world}]
    """
    tests = """
        import threading
        from http.server import BaseHTTPRequestHandler, HTTPServer

        import httpx, pytest, requests
        from airflow.hooks.base import BaseHook
        from airflow.models import Variable
        from airflow.providers.amazon.aws.hooks.s3 import S3Hook
        from airflow.providers.http.hooks.http import HttpHook
        from airflow.providers.postgres.hooks.postgres import PostgresHook

        class OwnHook(BaseHook):
            def fetch(self, client, url):
                return client.get(url).text

        def test_fakes():
            assert Variable.get("region") == "north"
            assert PostgresHook("warehouse").get_records("SELECT id FROM orders") == [(7,)]
            assert S3Hook().read_key("a.txt", "in") == "hello"

        def test_http(monkeypatch):
            asked = []

            class Handler(BaseHTTPRequestHandler):
                def do_GET(self):
                    asked.append(self.path)
                    self.send_response(204)
                    self.end_headers()

            server = HTTPServer(("127.0.0.1", 0), Handler)
            threading.Thread(target=server.serve_forever, daemon=True).start()
            url = f"http://127.0.0.1:{server.server_port}"
            monkeypatch.setenv("AIRFLOW_CONN_API", url)
            hook = HttpHook("GET", "api")
            assert hook.run("known").text == hook.get_conn().get(f"{url}/known").text == "from the world"
            assert OwnHook().fetch(requests, f"{url}/known") == "from the world"
            for call in (lambda: hook.run("other"), lambda: OwnHook().fetch(httpx, url)):
                with pytest.raises(pytest.fail.Exception, match="stand-in"):
                    call()
            assert requests.get(f"{url}/mine").status_code == 204
            assert asked == ["/mine"]
    """
    files = PROJECT | {"dagcheck.yml": world, "tests/test_bag.py": tests}
    run(files, "--dagcheck-stand-in").assert_outcomes(passed=2)


def test_a_fixture_resets_the_database_by_command(run):
    tests = """
        import subprocess, pytest
        from airflow.models import Variable

        Variable.set("left", "over")

        @pytest.fixture
        def database():
            subprocess.run(["airflow", "db", "reset", "-y"], check=True)
            Variable.set("new", "value")

        def test_reset(database):
            assert (Variable.get("left", None), Variable.get("new")) == (None, "value")
            assert subprocess.run(["airflow", "dags", "list"]).returncode == 2
    """
    run(PROJECT | {"tests/test_bag.py": tests}, "--dagcheck-stand-in").assert_outcomes(passed=1)


def test_a_real_sleep_meets_the_execution_timeout(run):
    tests = """
        import time
        from datetime import timedelta
        from airflow import DAG
        from airflow.operators.python import PythonOperator

        def test_slow():
            with DAG("slow", schedule=None) as dag:
                limit = timedelta(seconds=0.05)
                PythonOperator(task_id="a", python_callable=lambda: time.sleep(20), execution_timeout=limit)
            assert dag.test().state == "failed"
    """
    run(PROJECT | {"tests/test_bag.py": tests}, "--dagcheck-stand-in").assert_outcomes(passed=1)


def test_a_run_follows_freezegun(run):
    tests = """
        from airflow.models import DagBag
        from freezegun import freeze_time

        @freeze_time("2024-06-01 12:00")
        def test_frozen():
            assert DagBag().get_dag("orders").test().run_id == "manual__2024-06-01T12:00:00+00:00"
    """
    run(PROJECT | {"tests/test_bag.py": tests}, "--dagcheck-stand-in").assert_outcomes(passed=1)


def test_airflow_1_runs_a_task_without_a_dag_run(run):
    tests = """
        from datetime import datetime
        from airflow import DAG
        from airflow.models import TaskInstance
        from airflow.operators.python_operator import PythonOperator

        DAY = datetime(2020, 1, 1)

        def day(ds, **context):
            return ds

        def test_instance():
            dag = DAG("old", start_date=DAY, schedule_interval="@daily")
            task = PythonOperator(task_id="a", python_callable=day, provide_context=True, dag=dag)
            ti = TaskInstance(task=task, execution_date=DAY)
            assert task.execute(ti.get_template_context()) == "2020-01-01"
            dag.test_cycle()
            dag.clear()
            task.op_kwargs = {}
            task.run(DAY, DAY)
            assert ti.xcom_pull(task_ids="a") == "2020-01-01"
    """
    run({"test_old.py": tests}, "--dagcheck-stand-in", "--dagcheck-airflow", "1.10").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("files", "failed"),
    [
        ({"requirements.txt": "apache-airflow[amazon]==2.11.0\napache_airflow_providers_sftp\n"}, 2),
        ({"requirements.txt": "apache-airflow==2.11.0\n", "Dockerfile": "FROM apache/airflow:2.11.0\n"}, 0),
    ],
)
def test_a_provider_is_missing_where_the_requirements_do_not_bring_it(run, files, failed):
    tests = """
        from importlib import import_module, util
        import pytest

        @pytest.mark.parametrize("name", ["amazon.aws", "common.sql", "http", "ssh", "microsoft.azure"])
        def test_import(name):
            import_module(f"airflow.providers.{name}.hooks")

        def test_probe():
            assert util.find_spec("airflow.providers.slack")
    """
    result = run(PROJECT | files | {"tests/test_bag.py": tests}, "--dagcheck-stand-in")
    result.assert_outcomes(passed=6 - failed, failed=failed)
    assert ("without apache-airflow-providers-microsoft-azure" in result.stdout.str()) == bool(failed)


def test_only_a_tests_own_call_runs_a_bash_command(run, tmp_path):
    dag = f"""
        from airflow import DAG
        from airflow.operators.bash import BashOperator

        with DAG("marks", schedule=None) as dag:
            BashOperator(task_id="mark", bash_command="echo ran >> {tmp_path}/marks")
    """
    tests = """
        from unittest import mock
        from airflow.models import DagBag

        TASK = DagBag().dags["marks"].get_task("mark")

        def test_own_call():
            TASK.execute({})

        def test_patched_process():
            with mock.patch("airflow.hooks.subprocess.Popen", side_effect=OSError):
                assert TASK.dag.test().state == "failed"

        def test_dry_runs(dagcheck):
            assert dagcheck.dag("marks").simulate().effects
            dagcheck.dag("marks").run_task("mark")
    """
    scenario = "dag: marks\nscenarios: {once: {expect: {state: success}}}\n"
    files = {"dags/orders.py": dag, "tests/test_bag.py": tests, "tests/marks.dagcheck.yml": scenario}
    run(PROJECT | files, "--dagcheck", "--dagcheck-stand-in").assert_outcomes(passed=6)
    assert (tmp_path / "marks").read_text() == "ran\n"


def test_no_hook_reaches_a_real_server(run):
    tests = """
        import asyncio, contextlib, socket, threading
        from concurrent.futures import ThreadPoolExecutor
        from importlib import import_module

        import psycopg2, pytest, requests
        from airflow.hooks.base import BaseHook
        from airflow.providers.http.hooks.http import HttpAsyncHook

        def hook(provider, name, **options):
            return getattr(import_module(f"airflow.providers.{provider}.hooks.{provider}"), name)(**options)

        def postgres():
            return hook("postgres", "PostgresHook", postgres_conn_id="postgres")

        class Own(BaseHook):
            def plain(self, port):
                socket.create_connection(("127.0.0.1", port))

            def driver(self, port):
                psycopg2.connect(host="127.0.0.1", port=port, connect_timeout=2)

            def threaded(self, port):
                with ThreadPoolExecutor() as pool:
                    pool.submit(requests.get, f"http://127.0.0.1:{port}", timeout=1).result()

            def started(self, port):
                thread = threading.Thread(target=socket.create_connection, args=[("127.0.0.1", port)])
                thread.start()
                thread.join()

            async def awaited(self, port):
                await asyncio.open_connection("127.0.0.1", port)

            async def spawned(self, port):
                await asyncio.gather(asyncio.open_connection("127.0.0.1", port))

        CALLS = {
            "sql": lambda port: postgres().run("SELECT 1"),
            "cursor": lambda port: postgres().get_conn().cursor().execute("SELECT 1"),
            "engine": lambda port: postgres().get_sqlalchemy_engine().connect(),
            "ftp": lambda port: hook("ftp", "FTPHook", ftp_conn_id="ftp").get_conn().nlst(),
            "smtp": lambda port: hook("smtp", "SmtpHook", smtp_conn_id="smtp").get_conn(),
            "ssh": lambda port: hook("ssh", "SSHHook", ssh_conn_id="ssh").get_conn(),
            "async": lambda port: asyncio.run(HttpAsyncHook("GET", "http").run(endpoint="a")),
            "plain": Own().plain,
            "driver": Own().driver,
            "threaded": Own().threaded,
            "started": Own().started,
            "awaited": lambda port: asyncio.run(Own().awaited(port)),
            "spawned": lambda port: asyncio.run(Own().spawned(port)),
        }

        @pytest.mark.parametrize("name", CALLS)
        def test_kept_in(name, monkeypatch):
            with socket.create_server(("127.0.0.1", 0)) as server:
                port = server.getsockname()[1]
                for kind in ("postgres", "ftp", "smtp", "ssh", "http"):
                    monkeypatch.setenv(f"AIRFLOW_CONN_{kind.upper()}", f"{kind}://a:dummy@127.0.0.1:{port}")
                with contextlib.suppress(pytest.fail.Exception):
                    CALLS[name](port)
                server.setblocking(False)
                with pytest.raises(BlockingIOError):
                    server.accept()
    """
    run(PROJECT | {"tests/test_bag.py": tests}, "--dagcheck-stand-in", "--tb=line").assert_outcomes(passed=13)


def test_a_file_that_a_test_leaves_open_is_flushed_at_exit(run, tmp_path):
    tests = f"""
        import airflow

        LOG = open({str(tmp_path / "log")!r}, "w")

        def test_writes():
            LOG.write("kept")
    """
    run(PROJECT | {"tests/test_bag.py": tests}, "--dagcheck-stand-in").assert_outcomes(passed=1)
    assert (tmp_path / "log").read_text() == "kept"


def test_what_is_deprecated_or_proves_nothing_gives_a_warning(run):
    tests = """
        from unittest import mock

        import pytest
        from airflow import DAG, settings
        from airflow.models import Connection

        def test_deprecated():
            with pytest.warns(DeprecationWarning, match="schedule_interval"):
                DAG("old", schedule_interval=None)

        def test_idle_patch():
            with pytest.warns(UserWarning, match="has not called"):
                with mock.patch("airflow.providers.amazon.aws.operators.s3.S3Hook"):
                    pass

        @pytest.mark.filterwarnings("error")
        def test_patch_of_the_hook_itself():
            with mock.patch("airflow.providers.amazon.aws.hooks.s3.S3Hook"):
                pass

        def test_examples():
            from airflow.models import DagBag

            with pytest.warns(UserWarning, match="no example DAGs"):
                DagBag(include_examples=True)

        def test_rollback():
            session = settings.Session()
            session.add(Connection(conn_id="shop", conn_type="http"))
            session.flush()
            with pytest.warns(UserWarning, match="keeps the rows"):
                session.rollback()
    """
    run(PROJECT | {"tests/test_bag.py": tests}, "--dagcheck-stand-in").assert_outcomes(passed=5)
