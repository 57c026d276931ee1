"""Clients that do not go through a hook, in a worker."""

import pytest

TASK = (
    "from airflow.decorators import task\nfrom airflow.providers.postgres.hooks.postgres import PostgresHook"
)
WORLD = {
    "connections": {"db": "postgres://etl@db.test/shop", "my": "mysql://etl@my.test/shop"},
    "sql": {"db": {"setup": ["schema.sql"]}},
}
FILES = {"schema.sql": "CREATE TABLE t (id int PRIMARY KEY, v text)"}


@pytest.fixture
def run_task(simulate_sql, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(body, airflow="3.3", world=WORLD):
        source = f"\n    @task\n    def work():{body}\n    work()\n"
        return simulate_sql(TASK, source, airflow, FILES, **world)

    return run


def result(run):
    task = run["work"]
    assert (task.state, task.unknowns) == ("success", []), task.failure
    return task.xcom["return_value"]


def test_psycopg2(run_task):
    run = run_task("""
        import psycopg2, psycopg2.extras
        from psycopg2 import errorcodes, sql

        with psycopg2.connect("host=db.test dbname=shop user=etl") as conn, conn.cursor() as cursor:
            insert = sql.SQL("INSERT INTO {} ({}) VALUES %s").format(
                sql.Identifier("t"), sql.SQL(", ").join(map(sql.Identifier, ["id", "v"])))
            psycopg2.extras.execute_values(cursor, insert, [(1, "5%"), (2, None)])
        try:
            conn.cursor().execute("INSERT INTO t VALUES (1)")
        except psycopg2.errors.UniqueViolation as error:
            assert error.pgcode == errorcodes.UNIQUE_VIOLATION
            conn.rollback()
        cursor = conn.cursor(cursor_factory=psycopg2.extras.RealDictCursor)
        cursor.execute("SELECT * FROM t ORDER BY id")
        return cursor.fetchall(), PostgresHook("db").get_first("SELECT count(*) FROM t")
    """)
    assert result(run) == [[{"id": 1, "v": "5%"}, {"id": 2, "v": None}], [2]]


def test_psycopg_and_pymysql(run_task):
    run = run_task("""
        import psycopg, pymysql
        from psycopg.rows import dict_row

        with psycopg.connect(PostgresHook("db").get_uri(), row_factory=dict_row) as conn:
            with conn.cursor().copy("COPY t FROM STDIN") as copy:
                copy.write_row((1, "a\\tb"))
            row = conn.execute("SELECT * FROM t WHERE id = %s", [1]).fetchone()
        mysql = pymysql.connect(host="my.test", db="shop")
        mysql.autocommit(True)
        cursor = mysql.cursor(pymysql.cursors.DictCursor)
        cursor.execute("SELECT 1 + 1 AS `two`")
        return row, bool(conn.closed), cursor.fetchone()
    """)
    assert result(run) == [{"id": 1, "v": "a\tb"}, True, {"two": 2}]


@pytest.mark.parametrize(
    "call",
    [
        "psycopg2.connect(host='other.test').cursor()",
        "sqlalchemy.create_engine('oracle://other.test/').connect()",
    ],
)
def test_an_address_that_the_world_lacks_is_unknown(run_task, call):
    run = run_task(
        f"""
        import psycopg2, sqlalchemy
        {call}.execute("DELETE FROM t")
    """,
        "2.11",
    )
    assert [unknown.kind for unknown in run["work"].unknowns] == ["connection"]
    assert [effect.details["sql"] for effect in run["work"].effects] == ["DELETE FROM t"]


def test_sqlalchemy_and_pandas(run_task):
    pytest.importorskip("pandas")
    run = run_task("""
        import pandas, sqlalchemy

        engine = PostgresHook("db").get_sqlalchemy_engine()
        frame = pandas.DataFrame({"id": [1, 2], "v": ["a", None]})
        frame.to_sql("t", engine, if_exists="append", index=False)
        for _ in range(2):
            frame.assign(at=pandas.Timestamp("2027-01-05"), x=0.5).to_sql("Made", engine, if_exists="replace")
        with sqlalchemy.create_engine("postgresql+psycopg2://etl@db.test/shop").connect() as conn:
            conn.execute(sqlalchemy.text("DELETE FROM t WHERE id = :id"), {"id": 1})  # never committed
        made = pandas.read_sql('SELECT sum(x) AS x, max(at) AS at FROM "Made"', engine)
        ids = PostgresHook("db").get_pandas_df("SELECT id FROM t ORDER BY id")["id"].tolist()
        return ids, float(made["x"][0]), str(made["at"][0]), len(pandas.read_sql_table("t", engine))
    """)
    assert result(run) == [[1, 2], 1.0, "2027-01-05 00:00:00", 2]


def test_reflecting_a_database_that_the_world_does_not_describe_is_no_failure(run_task):
    body = """
        import sqlalchemy

        sqlalchemy.MetaData().reflect(PostgresHook("my").get_sqlalchemy_engine(), only=["orders"])
    """
    task = run_task(body, world={"connections": {"my": "postgres://etl@db.test/shop"}})["work"]
    assert (task.state, task.how) == ("unknown", "assumed")


def test_sqlalchemy_1_idioms_work_on_airflow_2(run_task):
    body = """
        engine = PostgresHook("db").get_sqlalchemy_engine()
        engine.execute("INSERT INTO t VALUES (%s, %s)", (1, "a"))
        with engine.connect() as conn:
            conn.execute("INSERT INTO t VALUES (2, 'b')")
        return [row["v"] for row in engine.execute("SELECT v FROM t ORDER BY id")]
    """
    assert result(run_task(body, "2.11")) == ["a", "b"]


def test_sqlite3_shares_the_file_of_a_connection_and_leaves_the_real_one_alone(run_task, tmp_path):
    world = {"connections": {"lite": {"conn_type": "sqlite", "host": str(tmp_path / "data.db")}}}
    body = """
        import sqlite3
        from airflow.providers.sqlite.hooks.sqlite import SqliteHook

        hook = SqliteHook("lite")
        with sqlite3.connect(hook.connection.host) as conn:
            conn.executescript("CREATE TABLE t (day); INSERT INTO t VALUES (date('now'));")
        today = sqlite3.connect(":memory:").execute("SELECT date()").fetchone()
        return hook.get_first("SELECT day FROM t"), today
    """
    assert result(run_task(body, world=world)) == [["2027-01-05"], ["2027-01-05"]]
    assert not (tmp_path / "data.db").exists()


@pytest.mark.parametrize(
    ("airflow", "opener", "is_psycopg2"),
    [
        ("3.3", "psycopg2.connect(hook.get_uri())", True),
        ("2.11", "psycopg.connect(hook.get_uri())", False),
        ("2.11", "hook.get_conn()", True),
        ("3.1", "hook.get_conn()", False),
    ],
)
def test_only_psycopg2_lacks_the_shortcuts(run_task, airflow, opener, is_psycopg2):
    body = f"""
        import psycopg, psycopg2

        hook = PostgresHook("db")
        conn = {opener}
        return hasattr(conn, "execute"), conn.cursor().execute("SELECT 1") is not None
    """
    assert result(run_task(body, airflow)) == [not is_psycopg2] * 2


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("execute('SELECT 1')", "AttributeError"),
        ("cursor().execute('SELECT 1').fetchall()", "AttributeError"),
        ("""cursor().execute("SELECT '%'", ())""", "IndexError"),
    ],
)
def test_what_psycopg2_refuses_fails_the_task(run_task, call, error):
    task = run_task(f" PostgresHook('db').get_conn().{call}", "2.11")["work"]
    assert (task.state, task.failure.type) == ("failed", error)


def test_a_doubled_percent_is_one_even_if_the_parameters_are_empty(db):
    run = db(tables={"t": []})
    assert (run("SELECT '%%'", ()), run("SELECT '%%'")) == ([("%",)], [("%%",)])


@pytest.mark.parametrize(
    ("misuse", "error"),
    [
        ("cursor.close(); cursor.fetchall()", "InterfaceError"),
        ("conn.close(); list(cursor)", "InterfaceError"),
        ("conn.autocommit = True", "ProgrammingError"),
    ],
)
def test_psycopg2_refuses_calls_in_the_wrong_order(run_task, misuse, error):
    body = f"""
        conn = PostgresHook("db").get_conn()
        cursor = conn.cursor()
        cursor.execute("SELECT 1")
        conn.commit()
        conn.autocommit = False
        cursor.execute("SELECT 1")
        {misuse}
    """
    task = run_task(body, "2.11")["work"]
    assert (task.failure.type, len(task.effects)) == (error, 2)


def test_psycopg2s_statements_and_rows_can_be_changed(run_task):
    body = """
        import enum
        from psycopg2 import extras, sql

        statement = sql.SQL("SELECT")
        statement += sql.Literal(enum.Enum("Level", {"LOW": 1}, type=int).LOW)
        statement += sql.Identifier("level")
        cursor = PostgresHook("db").get_conn().cursor(cursor_factory=extras.DictCursor)
        cursor.execute(statement.join(" "))
        row = cursor.fetchone()
        row["level"] += 1
        return row[0], row.copy(), dict(row)
    """
    assert result(run_task(body, "2.11")) == [2, {"level": 2}, {"level": 2}]


def test_pymysql_has_its_own_keywords_and_counts_rows(run_task):
    body = """
        import pymysql

        cursor = pymysql.connect(host="my.test", db="shop").cursor()
        cursor.execute(query="CREATE TABLE t (id int)")
        inserted = cursor.executemany("INSERT INTO t VALUES (%s)", args=[(1,), (2,)])
        return inserted, cursor.execute(cursor.mogrify("SELECT * FROM t") + " WHERE id = 1")
    """
    assert result(run_task(body)) == [2, 1]


def test_a_hook_reads_one_frame_if_the_chunk_size_is_none(run_task):
    pytest.importorskip("pandas")
    body = " return PostgresHook('db').get_pandas_df('SELECT 1', chunksize=None).shape"
    assert result(run_task(body)) == [1, 1]


def test_a_hooks_test_of_its_connection_returns_the_error(run_task):
    world = {**WORLD, "sql": {"db": {"answers": [{"match": "*", "error": "it is down"}]}}}
    run = run_task(" return PostgresHook('db').test_connection()", world=world)
    assert result(run) == [False, "it is down"]


def select_numpy(run_task, value, opener="hook.get_conn()", airflow="2.11"):
    body = f"""
        import numpy, psycopg, psycopg2, sqlalchemy

        hook = PostgresHook("db")
        cursor = {opener}.cursor()
        cursor.execute("SELECT %s::text", [{value}])
        return cursor.fetchone()[0]
    """
    return run_task(body, airflow)


@pytest.mark.parametrize(
    "value", ["numpy.int64(1)", "numpy.float32(1)", "numpy.bool_(1)", "[numpy.uint8(1)]"]
)
def test_psycopg2_cannot_adapt_numpys_scalars(run_task, value):
    failure = select_numpy(run_task, value)["work"].failure
    assert (failure.type, "can't adapt type 'numpy." in failure.message) == ("ProgrammingError", True)


@pytest.mark.parametrize(
    ("opener", "airflow", "state", "unknowns"),
    [
        ("psycopg2.connect(hook.get_uri())", "3.3", "failed", 0),
        ("psycopg.connect(hook.get_uri())", "2.11", "success", 0),
        ("hook.get_conn()", "3.3", "success", 1),
        ("hook.get_sqlalchemy_engine().raw_connection()", "2.11", "failed", 0),
        (
            "sqlalchemy.create_engine('postgresql+psycopg2://db.test/shop').raw_connection()",
            "3.3",
            "failed",
            0,
        ),
    ],
)
def test_the_driver_decides_on_a_numpy_integer(run_task, opener, airflow, state, unknowns):
    task = select_numpy(run_task, "numpy.int64(1)", opener, airflow)["work"]
    assert (task.state, len(task.unknowns)) == (state, unknowns)


@pytest.mark.parametrize(
    ("pin", "airflow", "error", "unknowns"),
    [("", "2.11", None, 0), ("numpy==2.1.0", "2.11", "InvalidSchemaName", 0), ("", "3.3", None, 1)],
)
def test_psycopg2_takes_a_float64_only_from_numpy_1(run_task, tmp_path, pin, airflow, error, unknowns):
    (tmp_path / "requirements.txt").write_text(pin)
    task = select_numpy(run_task, "numpy.float64(1.5)", "psycopg2.connect(hook.get_uri())", airflow)["work"]
    assert (task.failure and task.failure.type, len(task.unknowns)) == (error, unknowns)


@pytest.mark.parametrize("kind", ["int64", "integer"])
def test_an_adapter_that_the_file_registers_serves_its_tasks(simulate_sql, kind):
    imports = f"""{TASK}
import numpy, psycopg2.extensions
psycopg2.extensions.register_adapter(numpy.{kind}, psycopg2.extensions.AsIs)"""
    body = """
    @task
    def work():
        return PostgresHook("db").get_first("SELECT %s", [numpy.int64(7)])[0]
    work()
    """
    assert result(simulate_sql(imports, body, connections=WORLD["connections"])) == 7
