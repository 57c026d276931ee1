import sqlite3
import subprocess
import sys

import pytest

from dagcheck.fakes.sql import errors, query
from dagcheck.model.errors import UsageError
from dagcheck.model.unknown import UnknownKind
from dagcheck.unknowns.placeholder import unknown_of

TABLES = "CREATE TABLE a (n int); CREATE TABLE b (n int); INSERT INTO a VALUES (1); INSERT INTO b VALUES (2);"


def test_an_undefined_table_is_unknown_and_names_the_line_that_settles_it(db):
    run = db()
    (row,) = run("SELECT count(*) FROM public.orders")
    assert run.unknowns == ["table 'db.orders'"]
    assert unknown_of(row).remedy == "sql: {db: {tables: {orders: [...]}}}"


@pytest.mark.parametrize(("conn_type", "error"), [("postgres", errors.Error), ("sqlite", sqlite3.Error)])
@pytest.mark.parametrize(("upstream", "unknowns"), [(None, []), ("dbt", ["table 'db.orders'"])])
def test_in_a_complete_world_only_an_opaque_task_excuses_a_missing_table(
    db, conn_type, error, upstream, unknowns
):
    run = db(conn_type, complete=True)
    run.next_attempt(upstream)
    if upstream and conn_type == "postgres":
        run("DELETE FROM orders")
    else:
        with pytest.raises(error, match="orders"):
            run("DELETE FROM orders")
    assert run.unknowns == unknowns


@pytest.mark.parametrize("conn_type", ["postgres", "sqlite"])
def test_a_table_that_may_have_existed_may_have_rows(db, conn_type):
    run = db(conn_type)
    run("CREATE TABLE IF NOT EXISTS history (n int)")
    run("CREATE TABLE fresh (n int)")
    assert (run("SELECT count(*) FROM fresh"), run.unknowns) == ([(0,)], [])
    run("SELECT count(*) FROM history")
    assert run.unknowns == ["table 'db.history'"]


def test_in_a_described_database_it_starts_empty(db):
    run = db(setup="")
    run("CREATE TABLE IF NOT EXISTS history (n int)")
    assert (run("SELECT count(*) FROM history"), run.unknowns) == ([(0,)], [])


def test_a_change_that_was_left_out_puts_its_table_in_doubt_until_it_is_emptied(db):
    run = db(setup=TABLES, complete=True)
    run("INSERT INTO a SELECT my_function(n) FROM b")
    run.next_attempt()
    assert (run("SELECT n FROM b"), run.unknowns) == ([(2,)], [])
    run("INSERT INTO b SELECT n FROM a")
    run.next_attempt()
    run("SELECT n FROM b")
    assert "the function my_function" in run.unknowns[0]
    with pytest.raises(UsageError, match=r"hangs on .*my_function"):
        query("db", "SELECT n FROM a")
    run.next_attempt()
    assert (run("TRUNCATE a; SELECT count(*) FROM a"), run.unknowns) == ([(0,)], [])


@pytest.mark.parametrize(
    "sql", ["CALL refresh()", "SELECT refresh()", "DO $$ BEGIN END $$", "SET search_path = x"]
)
def test_a_procedure_puts_everything_in_doubt(db, sql):
    run = db(setup=TABLES, complete=True)
    run(sql)
    for later in ("SELECT n FROM b", "SELECT * FROM made_by_it"):
        run.next_attempt()
        run(later)
        assert len(run.unknowns) == 1


def test_rows_that_a_marked_attempt_wrote_mark_their_readers(db):
    run = db(setup=TABLES)
    run.sandbox.mark(UnknownKind.VARIABLE, "limit")
    run("UPDATE a SET n = 5")
    run.next_attempt()
    run("SELECT n FROM a")
    assert run.unknowns == ["variable 'limit'"]


@pytest.mark.parametrize("conn_type", ["postgres", "sqlite"])
@pytest.mark.parametrize(
    ("sql", "marks"),
    [("SELECT n FROM a", 0), ("SELECT n FROM a WHERE n > 9", 1), ("SELECT count(*) - 1 FROM a", 1)],
)
def test_rows_may_be_missing_below_an_opaque_task(db, conn_type, sql, marks):
    run = db(conn_type, setup=TABLES)
    run.next_attempt("dbt")
    run(sql)
    assert len(run.unknowns) == marks


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO t (n) VALUES ('text')",
        "INSERT INTO t (n) VALUES (1.5)",
        "INSERT INTO t (n) VALUES (1) ON CONFLICT (n) DO NOTHING",
        "INSERT INTO t VALUES (1, 2)",
    ],
)
def test_guessed_types_are_no_ground_for_an_error(db, sql):
    run = db(tables={"t": [{"n": 1}]}, complete=True)
    run(sql)
    assert "CREATE TABLE" in next(iter(run.sandbox.journal.unknowns.values())).remedy


@pytest.mark.parametrize("conn_type", ["postgres", "sqlite"])
@pytest.mark.parametrize("sql", ["SELECT other FROM t", "INSERT INTO t (other) VALUES (1)"])
def test_a_column_that_the_worlds_rows_lack_is_an_error(db, conn_type, sql):
    run = db(conn_type, tables={"t": [{"n": 1}]})
    with pytest.raises(Exception, match="other"):
        run(sql)
    assert run.unknowns == []


def test_redshift_syntax_on_a_postgres_connection_is_unknown(db):
    run = db(setup=TABLES, complete=True)
    run("COPY a FROM 's3://bucket/key' IAM_ROLE 'arn' CSV")
    run.next_attempt()
    assert (run("SELECT n FROM b"), run.unknowns) == ([(2,)], [])
    run("SELECT n FROM a")
    assert len(run.unknowns) == 1


@pytest.mark.parametrize("conn_type", ["postgres", "sqlite", "oracle"])
def test_answers_come_first(db, conn_type):
    answers = [
        {"match": "call refresh*", "rows": []},
        {"match": "SELECT * FROM remote[1]", "rows": [{"a": 1, "b": "x"}]},
        {"match": "*locked*", "error": "deadlock detected"},
    ]
    run = db(conn_type, answers=answers)
    assert run("-- daily\nCALL   refresh();") is None
    assert run("select a, b\nfrom remote[1]") == [(1, "x")]
    with pytest.raises((errors.OperationalError, sqlite3.OperationalError), match="deadlock detected"):
        run("DELETE FROM locked")
    assert run.unknowns == []


def test_paging_through_made_up_rows_ends(db):
    run = db(None)
    with pytest.raises(errors.OperationalError, match="too many queries"):
        list(iter(lambda: run("SELECT * FROM t LIMIT 100"), []))
    assert run.unknowns == ["connection 'db'"]


SCRIPT = """
import sys
from datetime import datetime
from dagcheck.sandbox.clock import Clock
from dagcheck.sandbox import Sandbox
from dagcheck.fakes.sql.connecting import connect
from dagcheck.fakes.sql.lookup import database
from dagcheck.model import setup, versions, world
known = world.World(connections={"db": world.Connection("postgres")})
sandbox = Sandbox(setup.Setup(".", ".", versions.SUPPORTED[-1]), known, Clock(datetime.now()))
with sandbox.activate():
    for conn_id in ("db", "other"):
        connect(database(conn_id)).execute("DELETE FROM a; INSERT INTO a SELECT * FROM b")
print(len(sandbox.journal.unknowns), {"duckdb", "sqlglot", "google.protobuf"} & sys.modules.keys())
"""


def test_sql_on_undefined_tables_imports_no_engine():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True) == "2 set()\n"


@pytest.mark.parametrize(
    ("world", "sql"),
    [
        ({}, "GRANT SELECT ON nope TO reader"),
        ({"setup": ""}, "COMMENT ON TABLE nope IS 'x'"),
        ({"setup": ""}, "DROP INDEX nope"),
        ({"complete": True, "tables": {"t": [{"id": 1}]}}, "DROP INDEX nope"),
        ({"complete": True, "tables": {"t": [{"id": 1}]}}, "REINDEX INDEX nope"),
        ({"complete": True, "setup": "DO $$ BEGIN END $$"}, "DROP INDEX nope"),
        ({"complete": True, "setup": "DO $$ BEGIN END $$"}, "GRANT USAGE ON SCHEMA nope TO reader"),
        ({"complete": True, "setup": "CREATE EXTENSION pg_cron"}, "GRANT USAGE ON SCHEMA cron TO reader"),
    ],
)
def test_an_object_that_the_world_may_leave_out_is_unknown(db, world, sql):
    run = db(**world)
    assert (run(sql), len(run.unknowns)) == (None, 1)


def test_a_setup_may_grant_what_the_world_leaves_out_and_any_role_exists(db):
    setup = "GRANT SELECT ON t, other TO reader; DROP INDEX old"
    run = db(complete=True, setup=setup, tables={"t": [{"id": 1}]})
    run("GRANT SELECT (id) ON t TO reader; COMMENT ON VIEW t IS 'x'; DROP INDEX IF EXISTS old")
    assert run.unknowns == []
