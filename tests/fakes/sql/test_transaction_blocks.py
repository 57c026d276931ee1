"""psycopg's `transaction()`. The rows that are kept are those that psycopg 3.3 leaves on PostgreSQL 15."""

from contextlib import suppress

import pytest

from dagcheck.fakes.sql import errors
from dagcheck.fakes.sql.dbapi import Rollback

TABLE = "CREATE TABLE t (id int PRIMARY KEY)"


def insert(conn, number):
    conn.execute(f"INSERT INTO t VALUES ({number})")


def an_inner_statement_fails(conn):
    with conn.transaction():
        for number in (1, 2, 1, 2, 3):
            with suppress(errors.IntegrityError), conn.transaction():
                insert(conn, number)


def inner_code_raises(conn):
    with conn.transaction():
        insert(conn, 1)
        with suppress(KeyError), conn.transaction():
            insert(conn, 2)
            raise KeyError
        insert(conn, 3)


def the_outer_block_fails(conn):
    with suppress(KeyError), conn.transaction():
        with conn.transaction():
            insert(conn, 1)
        raise KeyError


def a_query_comes_first(conn):
    conn.execute("SELECT 1")
    with conn.transaction():
        insert(conn, 1)


def blocks_are_rolled_back_on_request(conn):
    with conn.transaction():
        insert(conn, 1)
        with conn.transaction(force_rollback=True):
            insert(conn, 2)
        with conn.transaction("middle") as middle:
            insert(conn, 3)
            with conn.transaction():
                raise Rollback(middle)


def a_block_commits_by_hand(conn):
    with suppress(errors.ProgrammingError), conn.transaction():
        insert(conn, 1)
        conn.commit()


CASES = [
    (an_inner_statement_fails, False, [1, 2, 3]),
    (an_inner_statement_fails, True, [1, 2, 3]),
    (inner_code_raises, False, [1, 3]),
    (the_outer_block_fails, True, []),
    (a_query_comes_first, False, []),
    (a_query_comes_first, True, [1]),
    (blocks_are_rolled_back_on_request, False, [1]),
    (a_block_commits_by_hand, False, []),
]


@pytest.mark.parametrize(("work", "autocommit", "kept"), CASES)
def test_a_block_within_a_transaction_is_a_savepoint(db, work, autocommit, kept):
    run = db(setup=TABLE)
    conn = run.connect()
    conn.autocommit = autocommit
    work(conn)
    conn.close()
    assert ([row[0] for row in run("SELECT id FROM t ORDER BY id")], run.unknowns) == (kept, [])


@pytest.mark.parametrize(("first", "meanwhile"), [("DEFAULT", "SELECT 1"), ("5", "INSERT INTO t VALUES (9)")])
def test_going_back_is_unknown_if_the_earlier_writes_could_turn_out_otherwise(db, first, meanwhile):
    run = db(setup="CREATE TABLE t (id serial)")
    conn = run.connect()
    with conn.transaction():
        insert(conn, first)
        run(meanwhile)
        with conn.transaction(force_rollback=True):
            conn.execute("CREATE TABLE other (id int)")
    run.next_attempt()
    run("SELECT * FROM t")
    assert ["savepoint" in unknown for unknown in run.unknowns] == [True]
