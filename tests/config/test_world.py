import json
from datetime import date, timedelta
from pathlib import Path

import pytest

from dagcheck.config import configure, documents
from dagcheck.model.errors import UsageError
from dagcheck.model.location import Location
from dagcheck.model.world import Connection, File, HttpRule, SqlAnswer, TaskStub


@pytest.fixture
def world(write):
    def world(text, *layers, files={}, **options):  # noqa: B006
        write({"dags/a.py": ..., "dagcheck.yml": text, **files})
        return configure(airflow="2", **options).layered(*layers)

    return world


@pytest.mark.parametrize(
    "typed", ["2.10", "NO", "on", "01234", "1e3", "True", "12:30", "2027-01-05", "1_000"]
)
def test_a_scalar_variable_is_the_text_as_typed(world, typed):
    assert world(f"variables:\n  v: {typed}").variables == {"v": typed}


def test_a_structured_variable_is_json_text(world):
    found = world(
        "variables: {v: {n: 1, f: 0.5, b: true, none: null, land: NO, zip: 01234, on: [2027-01-05]}}"
    )
    assert json.loads(found.variables["v"]) == {
        "n": 1,
        "f": 0.5,
        "b": True,
        "none": None,
        "land": "NO",
        "zip": "01234",
        "on": ["2027-01-05"],
    }


@pytest.mark.parametrize("options", [{}, {"ensure_ascii": False}, {"indent": "\t"}])
def test_json_in_a_yml_file_keeps_every_character(world, options):
    variables = {"emoji": "\U0001f600", "odd": "a\x7f\x85\u2028b", "k" * 2000: '{"a": [1]}'}
    assert world(json.dumps({"variables": variables}, **options)).variables == variables


def test_mappings_merge_lists_replace_and_null_removes(world):
    found = world(
        """
        variables: {kept: 1, gone: 2, model: {name: churn, epochs: 9, tags: [a, b], seed: 1}}
        http: [{url: a}, {url: b}]
        connections: {db: "postgres://etl@db.test/shop", api: {conn_type: http, host: h, port: 1}}
        """,
        {
            "variables": {"gone": None, "never": None, "model": {"epochs": 1, "tags": ["c"], "seed": None}},
            "http": [{"url": "c"}],
            "connections": {"db": {"login": "other"}, "api": "ftp://files.test"},
        },
    )
    assert found.variables == {"kept": "1", "model": '{"name": "churn", "epochs": 1, "tags": ["c"]}'}
    assert found.http == [HttpRule("c")]
    assert found.connections == {
        "db": Connection("postgres", "db.test", "other", schema="shop"),
        "api": Connection("ftp", "files.test", schema=""),
    }


def test_the_found_file_then_world_then_var(world):
    files = {"more.yml": "variables: {b: more, c: more}"}
    found = world("variables: {a: own, b: own}", files=files, world="more.yml", var=["c=x=y"])
    assert found.variables == {"a": "own", "b": "more", "c": "x=y"}


def test_a_layer_leaves_the_project_world_unchanged(write):
    write({"dags/a.py": ..., "dagcheck.yml": "variables: {v: {a: 1}}"})
    configuration = configure()
    configuration.layered({"variables": {"v": {"b": 2}}, "env": {"AIRFLOW__CORE__X": "1"}})
    assert configuration.layered({"env": {}}) == configuration.world


def test_text_displaces_an_earlier_source_and_null_can_be_returned(world):
    found = world(
        "files: {/a: {from: dags/a.py, appears_after: 1h}}",
        {"files": {"/a": {"text": "x"}}, "tasks": {"t": {"returns": None}}},
    )
    assert found.files == {"/a": File("x", appears_after=3600)}
    assert found.tasks == {"t": TaskStub(returns=None)}


def test_python_keywords_take_dates_durations_paths_and_tuples(world):
    found = world(
        "",
        {
            "variables": {"day": date(2027, 1, 5), "pair": (1, 2)},
            "tasks": {
                "t": {"takes": timedelta(minutes=2), "attempts": ("fail",), "dates": [date(2027, 1, 5)]}
            },
            "files": {Path("/in/a"): {"from": Path("dags/a.py")}},
            "sql": {"db": {"answers": [{"match": "*", "rows": [(1, None), 2]}]}},
        },
    )
    assert found.variables == {"day": "2027-01-05", "pair": "[1, 2]"}
    assert found.tasks == {"t": TaskStub(["fail"], takes=120, dates=["2027-01-05"])}
    assert found.files == {"/in/a": File(source=str(Path("dags/a.py").absolute()))}
    assert found.sql["db"].answers == [SqlAnswer("*", [[1, None], [2]])]


def test_paths_are_relative_to_the_file_that_names_them(world):
    text = "sql: {db: {setup: s.sql}}\nmounts: {/srv/etl/: ..}\nfiles: {out.txt: hi}\ntasks: {t: {takes: 1}}"
    found = world("", "tests/w.yml", files={"tests/w.yml": text, "tests/s.sql": ""})
    root = Path.cwd()
    assert found.sql["db"].setup == [str(root / "tests/s.sql")]
    assert found.mounts["/srv/etl"] == str(root)
    assert found.files == {str(root / "tests/out.txt"): File("hi")}
    assert found.tasks["t"].location == Location(str(root / "tests/w.yml"), 4)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "postgresql://u:p%40ss@DB.test:5432/shop",
            Connection("postgres", "db.test", "u", "p@ss", "shop", 5432),
        ),
        (
            "google-cloud-platform://?a=b",
            Connection("google_cloud_platform", "", schema="", extra='{"a": "b"}'),
        ),
        ("http://h?u=ftp://x", Connection("http", "h", schema="", extra='{"u": "ftp://x"}')),
        ("http://https://api.test/v1", Connection("http", "https://api.test", schema="v1")),
        ("http://https%3A%2F%2FApi.test", Connection("http", "https://Api.test", schema="")),
        ("aws://?__extra__=%7B%22a%22%3A+1%7D", Connection("aws", "", schema="", extra='{"a": 1}')),
        (
            '{"conn_type": "mysql", "port": "33", "extra": {"a": 1}}',
            Connection("mysql", port=33, extra='{"a": 1}'),
        ),
    ],
)
def test_a_connection_as_text(world, text, expected):
    assert world("", {"connections": {"c": text}}).connections == {"c": expected}


def test_the_environment_outranks_its_own_layer_but_not_a_later_one(world):
    text = """
        variables: {Bucket: listed}
        env: {AIRFLOW_VAR_BUCKET: env, AIRFLOW_CONN_DB: "mysql://h", AIRFLOW__CORE__A: env}
        config: {Core: {A: listed, B: listed}}
    """
    found = world(text, files={"airflow.cfg": "[core]\nb = cfg\nc = 100%%\n"})
    assert found.variables == {"Bucket": "env", "bucket": "env"}
    assert found.connections["db"].conn_type == "mysql"
    assert found.config == {"core": {"a": "env", "b": "listed", "c": "100%"}}

    later = world(text, {"variables": {"Bucket": "later"}, "config": {"core": {"a": "later"}}})
    assert (later.variables, later.config["core"]["a"]) == ({"Bucket": "later"}, "later")


@pytest.mark.parametrize(("text", "count"), [("true", 6), ("no", 0), ("[variables, env]", 2), ("files", 1)])
def test_complete(world, text, count):
    assert len(world(f"complete: {text}").complete) == count


def test_anchors_and_merge_keys(world):
    found = world("x-db: &db {conn_type: postgres, port: 1}\nconnections: {a: *db, b: {<<: *db, port: 2}}")
    assert found.connections == {"a": Connection("postgres", port=1), "b": Connection("postgres", port=2)}


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(world):
    assert world(b"\xef\xbb\xbfvariables:\r\n  a: |\r\n    x\r\n    y\r\n").variables == {"a": "x\ny\n"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nvarables: {}", "2: unknown key 'varables'\n  hint: did you mean 'variables'?"),
        (
            "connections:\n  db:\n    hots: x",
            "3: unknown key 'hots' in connections.db\n  hint: did you mean 'host'?",
        ),
        (
            '{\n"tasks": {\n"t": {"take": 1}}}',
            "3: unknown key 'take' in tasks.t\n  hint: did you mean 'takes'?",
        ),
        (
            "tasks: {t: {attempts: [failed]}}",
            "1: unknown outcome 'failed' in tasks.t.attempts\n  hint: did you mean 'fail'?",
        ),
        ("tasks: {t: {takes: 1:30}}", "1: tasks.t.takes: '1:30' is not a duration"),
        ("variables:\n  a: 1\n  a: 2", "3: duplicate key 'a'\n  hint: it is also on line 2"),
        ('{"env": {"a": 1,\n"a": 2}}', "2: duplicate key 'a'"),
        ("variables: [a]", "1: variables must be a mapping"),
        ("- a", "1: the file must be a mapping"),
        ("http: [{status: 200}]", "1: http needs the key 'url'"),
        ("http: [{url: a, json: 1, text: b}]", "1: http has both 'json' and 'text'"),
        ("http: [{url: a, after: 2m, until: 1m}]", "1: this HTTP rule never answers"),
        ("http: [{url: a, status: 42}]", "1: http.status must be a whole number from 100 to 599"),
        ("files: {/a: {from: nowhere}}", "1: files./a.from: there is no file 'nowhere'"),
        ("env: {}\n---\nenv: {}", "3: the file holds more than one YAML document"),
        ("variables:\n\ta: 1", "2: invalid YAML"),
        ("variables:\n  a: {{ ds }}", "2: variables.a has a key without a value"),
        ("a: 1\nb: \x01", "2: invalid YAML: the line holds a control character"),
        ("a: 1\nb: \xe9".encode("latin-1"), "2: the file is not UTF-8 text"),
        ("a: " + "[" * 60 + "]" * 60, "1: the file nests more than 50 levels deep"),
        ("a: " + "[" * 100_000, "1: "),
        ("[" * 100_000 + "]" * 100_000, "1: the file nests"),
        ("a: &a [*a]", "1: a value that starts with * must name an earlier anchor"),
        ("include: dagcheck.yml", "1: dagcheck.yml includes itself"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_names_file_line_and_cause(world, refusal, text, message):
    assert refusal(world, text).startswith(f"dagcheck.yml:{message}")


@pytest.mark.parametrize(
    "text",
    [
        "connections: {db: 'postgres://u:hunter2/x@h'}",
        "connections: {db: hunter2}",
        "connections: {db: {password: a,hunter2}}",
        "connections: {db: {password:hunter2}}",
        "connections: {db: {password: *hunter2}}",
        "connections: {db: {password: !hunter2 x}}",
        "connections: {db: {password: [hunter2]}}",
        "connections: {db: {port: hunter2}}",
        'connections: {db: {password: "hunter2}}',
        "env: {AIRFLOW_CONN_DB: '{\"password\": hunter2'}",
    ],
)
def test_an_error_never_shows_a_secret(world, refusal, text):
    message = refusal(world, text)
    assert message.startswith("dagcheck.yml:")
    assert "hunter2" not in message


def test_yaml_cannot_build_objects(world, refusal):
    assert "tags" in refusal(world, "variables: {a: !!python/object/apply:os.mkdir [made]}")
    assert not Path("made").exists()


def test_an_alias_bomb_is_refused(world, refusal):
    levels = [f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30)]
    assert "aliases expand to too much" in refusal(world, "\n".join(["x-0: &a0 lol", *levels]))


def test_aliases_cannot_nest_without_limit(world, refusal):
    levels = [f"x-{n}: &a{n} [[[[*a{n - 1}]]]]" for n in range(1, 300)]
    assert "levels deep" in refusal(world, "\n".join(["x-0: &a0 lol", *levels]))


def test_an_oversized_file_is_refused(world, refusal):
    assert "larger than 16 MB" in refusal(world, b"#" * (documents.MAX_MEGABYTES * 2**20 + 1))


def test_a_keyword_error_has_no_file(world, refusal):
    assert (
        refusal(world, "", {"variabels": {}}) == "unknown key 'variabels'\n  hint: did you mean 'variables'?"
    )


def test_the_size_limit_is_a_setting_and_holds_for_included_files(world, refusal):
    files = {"pyproject.toml": "[tool.dagcheck]\nworld-mb = 1", "more.yml": "#" * (2**20 + 1)}
    assert "larger than 1 MB" in refusal(lambda: world("include: more.yml", files=files))


def test_a_no_break_space_is_named_as_the_cause(tmp_path):
    (tmp_path / "dagcheck.yml").write_text("variables:\n  city:\xa0Bern\n  limit: 3\n", encoding="utf-8")

    with pytest.raises(UsageError) as raised:
        configure(tmp_path)
    assert "no-break space" in raised.value.hint


def test_a_deadline_beyond_the_calendar_is_refused(write, refusal):
    write({"dagcheck.yml": "deadlines: {orders: 999999999w}"})
    assert refusal(configure) == "dagcheck.yml:1: deadlines.orders: '999999999w' is more than a century"
