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
