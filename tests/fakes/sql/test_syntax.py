import pytest

from ci.postgres import corpus
from dagcheck.fakes.sql.syntax import placeholder_error, syntax_error


@pytest.mark.parametrize(
    ("sql", "conn_type", "message", "line"),
    [
        ("CREATE IF NOT EXISTS TABLE t (a int)", "postgres", 'at or near "IF"', 1),
        ("SELECT 'ééééééééé',\n%(a)s,\nFROM t", "postgres", 'at or near "FROM"', 3),
        ("SELECT 1;\nSELEC 2", "sqlite", 'near "SELEC"', 2),
        ("CREATE IF NOT EXISTS TABLE t (a int)", None, "IF NOT EXISTS", 1),
        ("SELECT 1,\n count(* FROM t", "snowflake", "never closed", 2),
        ("SELECT 'a FROM t", "mysql", "quote", 1),
    ],
)
def test_syntax_errors(sql, conn_type, message, line):
    fault = syntax_error(sql, conn_type)
    assert message in fault.message
    assert fault.line == line


@pytest.mark.parametrize(
    ("sql", "conn_type"),
    [
        ("LOCK TABLE t; DO $$ BEGIN PERFORM 1; END $$", "postgres"),
        ("SELECT a %% 2 FROM t WHERE b IN %(ids)s AND c > now() - interval %(age)s LIMIT %(n)s", "postgres"),
        ("INSERT INTO t VALUES %s", "postgres"),
        ("SELECT * FROM %s", "postgres"),
        ("CREATE TABLE t (a int ENCODE zstd) DISTKEY (a)", "postgres"),
        ("SELECT * FROM t WHERE __unknown_filter__ __unknown_more__", "postgres"),
        ("SELECT * FROM {{ params.table }}", "postgres"),
        ("CREATE TRIGGER x AFTER INSERT ON t BEGIN SELECT 1; END; SELECT :a, ? FROM nowhere", "sqlite"),
        ("SELECT 'it\\'s (' # don't\n", "mysql"),
        ("SELECT 'it\\'s'", None),
        ("SELECT '''it's''', a, FROM `p.d.t`", "bigquery"),
        ("SELECT [it's (odd] FROM t", "mssql"),
        ("CREATE PROCEDURE p() AS $$ it's ( $$ // don't", "snowflake"),
        ("SELECT q'[it's]' FROM dual", "oracle"),
    ],
)
def test_valid_sql_is_left_alone(sql, conn_type):
    assert syntax_error(sql, conn_type) is None


def test_what_postgres_parses_raises_no_alarm_even_without_a_type():
    valid = [sql for sql, answer in corpus.recorded().items() if answer.get("error") != "42601"]
    assert [sql for sql in valid if syntax_error(sql, "postgres") or syntax_error(sql, None)] == []


@pytest.mark.parametrize(
    ("sql", "parameters", "conn_type", "message"),
    [
        ("VALUES (%(day)%)", {"day": 1}, None, "write '%(day)s'"),
        ("VALUES (%(day))", {"day": 1}, "mysql", "malformed"),
        ("VALUES (%(dya)s)", {"day": 1}, None, "'%(dya)s' has no value"),
        ("VALUES (%(day)s)", None, "postgres", "has no value"),
        ("SELECT %(a)s WHERE b LIKE 'x%'", {"a": 1}, "postgres", "write a percent sign as '%%'"),
        ("SELECT %s, %s", [1], "postgres", "2 placeholder(s), but 1 value(s)"),
        ("SELECT %s", {"a": 1}, "postgres", "needs a list"),
    ],
)
def test_placeholder_errors(sql, parameters, conn_type, message):
    assert message in placeholder_error(sql, parameters, conn_type).message


@pytest.mark.parametrize(
    ("sql", "parameters", "conn_type"),
    [
        ("SELECT a %(b) FROM t WHERE c LIKE '%(x)s%' -- %(y)s", None, "postgres"),
        ("SELECT %(a)s WHERE b LIKE 'x%%'", {"a": 1, "spare": 2}, "postgres"),
        ("SELECT %(a)s WHERE b LIKE 'x%'", {"a": 1}, "mssql"),
        ("SELECT %(a)s", "{{ ti.xcom_pull() }}", "postgres"),
    ],
)
def test_sound_placeholders(sql, parameters, conn_type):
    assert placeholder_error(sql, parameters, conn_type) is None
