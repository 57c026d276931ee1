import html
import json
import shlex
from base64 import b64encode
from urllib.parse import quote

import pytest

from dagcheck.model.finding import Finding
from dagcheck.model.fix import Edit, Fix, Position
from dagcheck.model.location import Location
from dagcheck.model.masking import Masker, secrets_in

WORLD = {
    "connections": {"db": {"conn_type": "postgres", "password": "p@ss word", "extra": {"token": "t0ken-1"}}},
    "variables": {"api_key": "k3y-123", "settings": {"user": "ana", "password": "hunter22"}},
}


def test_no_secret_of_the_worlds_is_in_a_printed_run(simulate):
    run = simulate(
        """
        @task
        def leak(values):
            print(values)
            raise ValueError(values)
        leak("{{ conn.db.get_uri() }} {{ conn.db.extra }} {{ var.value.api_key }} {{ var.json.settings }}")
        """,
        **WORLD,
    )
    shown = repr(run)
    assert "'user': 'ana'" in shown
    assert not [secret for secret in ("p%40ss", "t0ken-1", "k3y-123", "hunter22") if secret in shown]


def test_a_value_under_a_sensitive_name_is_masked_wherever_it_came_from():
    assert Masker([]).value({"env": {"DB_PASSWORD": "typed", "DB_USER": "ana"}}) == {
        "env": {"DB_PASSWORD": "***", "DB_USER": "ana"}
    }


def test_nor_one_from_the_host_the_conf_or_a_uri_under_any_name(with_dag, write, monkeypatch):
    monkeypatch.setenv("TEAM_TOKEN", "from-host")
    write({"pyproject.toml": '[tool.dagcheck]\npass-env = ["TEAM_*"]'})
    project = with_dag("""
        @task
        def leak(dag_run=None):
            raise ValueError(os.environ["TEAM_TOKEN"], os.environ["DB_URL"], str(dag_run.conf))
        leak()
    """)
    world = {"env": {"DB_URL": "postgres://ana:in-uri@db/shop"}}
    shown = repr(project.dag("d").simulate("2024-03-05", conf={"password": "in-conf"}, **world))
    assert "postgres://ana:***@db/shop" in shown
    assert not [secret for secret in ("from-host", "in-uri", "in-conf") if secret in shown]


@pytest.mark.parametrize(
    ("secret", "text", "shown"),
    [('sé"same', 'sé"same', "***"), ("ab\\c1", repr("ab\\c1"), "'***'"), ("sunshine", "\0sunshine", "\0***")],
)
def test_a_secret_is_masked_although_json_would_escape_it(secret, text, shown):
    assert Masker([secret]).value({"log": text}) == {"log": shown}


def test_a_secret_is_masked_as_a_key_too():
    assert Masker(["k3y-123"]).value({"quotas": {"k3y-123": 5}}) == {"quotas": {"***": 5}}


def test_a_sensitive_params_default_is_masked_where_it_is_rendered(with_dag):
    body = 'BashOperator(task_id="t", bash_command="psql -p {{ params.password }}")'
    dag = with_dag(body, arguments='schedule=None, params={"password": Param("hunter22")}').dag("d")
    assert dag.simulate("2024-03-05").shown.tasks[0].rendered["bash_command"] == "psql -p ***"


def test_a_password_that_is_part_of_an_id_does_not_break_a_link_between_dags(with_dag):
    top = """
        from airflow.operators.trigger_dagrun import TriggerDagRunOperator
        cleanup = DAG("airflow_cleanup", schedule=None)
        EmptyOperator(task_id="t", dag=cleanup)
    """
    world = {"connections": {"db": "postgres://airflow:airflow@db.test/airflow"}}
    project = with_dag(
        'TriggerDagRunOperator(task_id="t", trigger_dag_id="airflow_cleanup")', top, world=world
    )
    assert [f.rule for f in project.check(static=True).findings if "cleanup" in f.message] == []


@pytest.mark.parametrize(
    "spelling",
    [
        str.strip,
        str.upper,
        shlex.quote,
        html.escape,
        lambda secret: json.dumps(json.dumps(secret)),
        lambda secret: quote(quote(secret)),
        lambda secret: repr(secret.encode()),
        lambda secret: secret[:9],
        lambda secret: secret[-8:],
        lambda secret: f"{secret[:4]}...{secret[-5:-1]}",
    ],
)
def test_a_secret_is_masked_however_it_is_quoted_or_cut(spelling):
    secret = "Zq81xKfm27'<Lp Wv93Rt5Ub4\n"
    shown = Masker([secret]).text(f"refused {spelling(secret)} today").lower()

    assert shown.startswith("refused ")
    assert not [part for part in ("zq81", "fm27", "wv93", "5ub4") if part in shown]


@pytest.mark.parametrize("user", ["a", "an", "ana"])
def test_a_secret_is_masked_inside_base64(user):
    encoded = b64encode(f"{user}:correct-horse-battery".encode()).decode()

    assert len(Masker(["correct-horse-battery"]).text(encoded)) < 16


@pytest.mark.parametrize(
    ("value", "secrets"),
    [
        ({"token_transfers_raw": ["asset", "erc20_ledger"]}, []),
        ({"password_file": "/run/keys/db", "secret_name": "prod/db", "max_tokens": 4096}, []),
        ({"token_slack": "xoxb-8Hq2LmZ"}, ["xoxb-8Hq2LmZ"]),
        ({"token_prod": "swordfish", "password_of_ana": "marlin"}, ["swordfish", "marlin"]),
        ({"api_key_prod": 12349876}, ["12349876"]),
        ({"GCP": '{"type": "user", "private_key": "abc123"}'}, ["abc123"]),
        ({"DB": "postgres://ana:p%40ss@db/shop", "ODBC": "Server=db;PWD=abc123;"}, ["p@ss", "abc123"]),
    ],
)
def test_which_values_are_secrets(value, secrets):
    assert list(secrets_in(value)) == secrets


def test_masking_eats_no_part_of_a_name():
    masker = Masker(["asset", "airflow", "123", "warehouse2024!"])
    text = "load_asset_prices of history_assets in /opt/airflow, 91234 rows of the warehouse in 2024"

    assert masker.text(text) == text
    assert masker.text("mysql -passet, or 'asset'") == "mysql -p***, or '***'"


@pytest.mark.parametrize(
    ("name", "text", "reading"),
    [
        (".env", "DB_PASSWORD=MadeUp8842", "dotenv.load_dotenv() and os.environ['DB_PASSWORD']"),
        (".env.prod", "export STRIPE='MadeUp8842xKfm27LpWv'", "dotenv.dotenv_values('.env.prod')['STRIPE']"),
        ("conf.yml", "db:\n  password: MadeUp8842", "open('conf.yml').read().split()[-1]"),
        ("conf.json", '{"db": {"api_key": "MadeUp8842"}}', "json.load(open('conf.json'))['db']['api_key']"),
        ("etl_keys.csv", "User,Secret access key\netl,MadeUp8842", "open('etl_keys.csv').read()[-10:]"),
        ("secrets/db", "MadeUp8842\n", "open('secrets/db').read().strip()"),
        ("dags/local.py", "def get(password='MadeUp8842'): return password", "__import__('local').get()"),
        ("dags/local.py", "DB_PASSWORD = 'MadeUp8842'", "__import__('local').DB_PASSWORD"),
    ],
)
def test_no_secret_from_a_file_of_the_project_is_shown(with_dag, write, name, text, reading):
    write({name: text})
    body = "task(lambda: int('x' + VALUE), task_id='t')()"
    project = with_dag(body, f"import dotenv\nVALUE = {reading}")

    run = project.dag("d").simulate("2024-03-05")

    assert "MadeUp8842" in run["t"].failure.message
    assert "MadeUp" not in f"{run.shown} {project.check().files}"


@pytest.mark.parametrize(
    "text", ["mysql -u etl -p shop", "mysql -P3306 -p$PASS; mkdir -pv out", "pass: 1200, PWD=/srv/etl2"]
)
def test_what_only_looks_like_a_password_stays(text):
    assert Masker([]).text(text) == text


def test_nor_one_that_only_a_task_reads(simulate, write):
    write({".env": "DB_PASSWORD=swordfish"})

    run = simulate(
        "task(lambda: print(dotenv.dotenv_values()['DB_PASSWORD']), task_id='t')()", "import dotenv"
    )

    assert run.shown.tasks[0].log == "***\n"


@pytest.mark.parametrize(
    "text",
    [
        "PGPASSWORD={} psql",
        "curl -H 'Authorization: Bearer {}' https://x.test",
        "curl -H 'X-Api-Key: {}'",
        "mysql --password {} shop",
        "mysqldump -h db -u etl -p{} shop",
        "sqlcmd -S db -U etl -P '{}' -Q go",
        "docker login -u etl -p {} registry.test",
        "redis-cli -h db -a {} ping",
        "sqlplus -s etl/{}@shop @load.sql",
        "DB_PW={} run",
        "pass: {}",
        "curl -u ana:{} https://x.test",
        "curl https://hooks.slack.com/services/{}; true",
        "sshpass -p {} ssh db",
        "CREATE USER ana WITH PASSWORD '{}';",
        "CREATE USER ana IDENTIFIED BY '{}';",
        'arguments=["--password", "{}"]',
        'os.getenv("DB_PASSWORD", "{}")',
        'V1EnvVar(name="DB_PASSWORD", value="{}")',
        "export STRIPE_KEY={}; run",
        'dags/a.py:3: connect(host, password="{}")',
        "COPY t FROM s3 CREDENTIALS 'aws_secret_access_key={};region=eu'",
    ],
)
def test_a_value_that_its_text_calls_a_secret_is_masked(text):
    assert Masker([]).value([text.format("Zq8vLm2PxT4w")]) == [text.format("***")]


@pytest.mark.parametrize(
    "text",
    [
        "load --password {{ conn.db.password }} --token $API_TOKEN --secret-name prod/db",
        "connect(password=conn.password, token=get_token(), api_key=settings['key'])",
        "WHERE a.token = b.token_2 AND partition_key = '2026-01-01T00:00:00' AND token = 'usdt_v2'",
        'columns = ["password", "address1", "token", "CreatedAtLocal"]',
        "curl -u ana:$PASSWORD https://hooks.slack.com/services/{{ var.value.hook }}",
        "the password expired, and the token 20260101T000000 is stale",
        "--password __unknown_db_password__ --s3-key exports/Orders2026/part.csv",
    ],
)
def test_what_only_speaks_of_a_secret_stays(text):
    assert Masker([]).text(text) == text


def test_a_generated_value_is_a_secret_under_any_name_for_a_key():
    extra = {"account_key": "Hk3nB7rYd9Qe+w==", "sort_key": "CustomerOrders2026", "s3_key": "a/b.csv"}

    assert list(secrets_in(extra)) == ["Hk3nB7rYd9Qe+w=="]


def test_a_fix_that_holds_a_secret_is_withheld_and_never_altered():
    def finding(text):
        edit = Edit("a.py", Position(1, 1), Position(1, 2), text)
        return Finding(Location("a.py"), "outdated", fix=Fix("Rewrite it", (edit,)))

    masker = Masker(["hunter22"])

    assert masker.value(finding("login('hunter22')")).fix is None
    assert masker.value(finding("login(password)")) == finding("login(password)")


@pytest.mark.parametrize(
    "text",
    [
        "azcopy cp a 'https://lake.test/in?sp=rw&sig={}'",
        "load 'https://lake.test/in?X-Amz-Signature={}&X-Amz-Expires=60'",
        "upload 'AccountName=lake;AccountKey={};'",
    ],
)
def test_the_key_of_a_signed_url_or_a_storage_account_is_masked(text):
    assert Masker([]).value([text.format("Zq8vLm2PxT4w/Rt5Ub4Yc6==")]) == [text.format("***")]


def test_a_secret_that_a_run_hands_to_the_one_it_triggers_is_masked_there(write, cli, project):
    source = """
        from datetime import datetime
        from airflow import DAG
        from airflow.operators.bash import BashOperator
        from airflow.operators.trigger_dagrun import TriggerDagRunOperator
        with DAG("first", start_date=datetime(2027, 1, 1), schedule="@daily"):
            given = "{{ var.value.api_key }}"
            TriggerDagRunOperator(task_id="t", trigger_dag_id="next", conf={"a": given}, trigger_run_id=given)
        with DAG("next", start_date=datetime(2027, 1, 1), schedule=None):
            BashOperator(task_id="use", bash_command="send {{ dag_run.conf.a }}")
    """
    write({"dags/d.py": source, "dagcheck.yml": "variables: {api_key: k3y-123}"})

    run = cli("simulate --dag first --date 2027-01-05 --airflow 2.11 --format json").stdout
    timeline = cli("timeline --from 2027-01-05 --to 2027-01-05 --airflow 2.11 --format json").stdout

    assert "send ***" in run
    assert [each["dag_id"] for each in json.loads(timeline)["runs"]] == ["first", "next"]
    assert "k3y-123" not in run + timeline
    (triggered,) = project({}).dag("first").simulate("2027-01-05").triggered
    assert triggered.shown.tasks[0].rendered["bash_command"] == "send ***"


@pytest.mark.parametrize("secret", ['Zq8"vL-m2P', "Zq8\\", 'Zq\\"8vL'])
def test_a_secret_with_a_quote_or_a_backslash_is_found_among_repeated_texts(secret):
    assert Masker([secret]).value([["plain"], ["plain", f"a {secret}"]]) == [["plain"], ["plain", "a ***"]]


def test_a_secret_is_masked_among_texts_that_only_sound_like_one():
    harmless = {"sort_key": "day", "sql": "SELECT passenger FROM trips"}
    masker = Masker([])
    assert masker.value(harmless) == harmless
    shown = masker.value([harmless, {"run": "load --password hunter22", "db_pwd": "typed"}])
    assert shown == [harmless, {"run": "load --password ***", "db_pwd": "***"}]
