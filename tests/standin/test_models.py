"""`Connection` and `Variable`, as a task's code calls them."""


def test_a_uri_keeps_the_protocol_of_its_host(simulate):
    run = simulate("""
        @task
        def t():
            from airflow.models import Connection
            made = Connection("api", uri="http://https://ana@api.test:8443/v1?region=eu")
            return [made.conn_type, made.host, made.port, made.login, made.schema, made.extra_dejson]
        t()
    """)
    assert run["t"].xcom["return_value"] == ["http", "https://api.test", 8443, "ana", "v1", {"region": "eu"}]


def test_a_variable_is_set_and_deleted_in_the_callers_session(simulate):
    run = simulate("""
        @task
        def t():
            Variable.set("size", [1], serialize_json=True, session=None)
            size = Variable.get("size", deserialize_json=True)
            Variable.delete("size", session=None)
            return [size, Variable.get("size", "gone")]
        t()
    """)
    assert run["t"].xcom["return_value"] == [[1], "gone"]
