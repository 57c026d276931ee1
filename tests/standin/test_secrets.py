from dagcheck.model.masking import Masker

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
