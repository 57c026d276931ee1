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
