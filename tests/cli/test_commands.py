import csv
import json
import os
import subprocess
import sys
from contextlib import suppress

import pytest

from dagcheck.cli.app import COMMANDS
from dagcheck.reports.terminal.ink import bold, colourless, line, table

SEOUL = "calendar --dag settlement --from 2026-12-28 --to 2027-01-05 --holidays KR"


@pytest.fixture
def samples(cli, example):
    example("samples")
    return cli


def test_simulate_has_the_fixed_json_keys(samples):
    result = samples("simulate --dag orders --date 2027-01-05 --format json")
    run = json.loads(result.stdout)
    assert (result.exit_code, run["dag_id"], run["state"]) == (0, "orders", "success")
    assert [
        run[key] for key in ("logical_date", "data_interval_start", "data_interval_end", "run_after")
    ] == [
        *["2027-01-05T00:00:00+00:00"] * 2,
        *["2027-01-06T00:00:00+00:00"] * 2,
    ]
    tasks = {task["task_id"]: task for task in run["tasks"]}
    assert [tasks["rest"][key] for key in ("map_index", "state", "tries", "how")] == [
        None,
        "skipped",
        0,
        None,
    ]
    assert tasks["pick"]["xcom"]["return_value"] == "export"
    assert [effect["kind"] for effect in tasks["export"]["effects"]] == ["bash"]


def test_a_failed_run_shows_the_users_frames_and_the_log(samples):
    result = samples("simulate --dag fan_out --date 2027-01-05")
    assert result.exit_code == 1
    assert "invert[1] failed:\n  dags/fan_out.py:12: return 1 / number\n  ZeroDivisionError" in result.stdout
    assert "invert[1]  |  inverting 0" in result.stdout


@pytest.mark.parametrize("flags", ["", "--format json"])
def test_secrets_are_masked_unless_asked_for(samples, flags):
    assert "hunter2-x" not in samples(f"simulate --dag vault {flags}").output
    assert "hunter2-x" in samples(f"simulate --dag vault --show-secrets {flags}").stdout


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("simulate --dag orders --follow pick=export --strict", 1, "Strict mode refuses"),
        ("simulate --dag orders --date 2027-01-05 --returns 'pick=\"rest\"'", 0, "chose 'rest'"),
        ("simulate --dag orders --returns pick=rest", 2, "not valid JSON"),
        pytest.param("simulate --dag orders --returns pick=" + "[" * 5000, 2, "too deeply", id="deep"),
        pytest.param("simulate --dag orders --returns pick=" + "9" * 5000, 2, "too long", id="long"),
        ("""simulate --dag orders --conf '{"a": NaN, "b": "\\ud800"}'""", 0, "Run success"),
        pytest.param("simulate --dag \udcff", 2, "has no DAG", id="surrogate"),
        ("simulate --dag orders --follow pick", 2, "needs TASK="),
        ("simulate --dag orders --date 2027-02-30", 2, "is not a date"),
        ("simulate --dag orders --date 2020-01-01", 2, "--manual"),
        ("render --dag orders --task export --date 2027-01-09", 0, "export --to exports 2027-01-09"),
        ("render --dag orders --task exprot", 2, "did you mean 'export'"),
        ("calendar --dag orders --from 2027-01-02 --to 2027-01-01", 2, "before it starts"),
        ("calendar --dag orders --from 2027-01-01 --to 2999-01-01", 2, "over 100,000 runs"),
        ("calendar --dag fan_out --from 2027-01-01 --to 2027-01-02", 1, "2 runs, failed; failed: invert"),
        ("rules", 0, "Tasks depend on each other in a circle"),
        ("rules cycle", 0, "Good:"),
        ("rules cycle --format json", 0, '"severity": "error"'),
        ("rules cylce", 2, "did you mean 'cycle'"),
        ("list", 0, "dags/fan_out.py"),
        ("diff --against-airflow 3 --from 9999-12-31", 2, "dates must lie between"),
        ("calendar --dag orders --from 2026-12-31 --to 2026-12-31 --holidays KR", 0, "fires on a holiday"),
        ("diff", 2, "--against"),
        ("check --airflow 4", 2, "unknown Airflow version"),
    ],
)
def test_exit_statuses(samples, command, status, message):
    result = samples(command)
    assert result.exit_code == status
    assert message in (result.stderr if status == 2 else result.stdout)


def test_a_template_that_does_not_render_fails_render(cli, example, write):
    source = (example("samples") / "dags/orders.py").read_text()
    write({"dags/orders.py": source.replace("{{ ds }}", "{{ ds + 1 }}")})
    for day in ("2027-01-05", "2027-01-09"):
        result = cli(f"render --dag orders --date {day}")
        assert (result.exit_code, "does not render" in result.stdout) == (1, True)


@pytest.mark.parametrize(("airflow", "fires"), [("2", "3 Jan"), ("3", "2 Jan")])
def test_the_calendar_shows_that_seoul_stops_on_the_wrong_day(cli, example, airflow, fires):
    example("seoul")
    text = cli(f"{SEOUL} --airflow {airflow}").stdout
    assert f"stop        1 Jan 2027 (fires {fires} 2027)" in text
    assert "only its ds is a holiday (New Year's Day)" in text
    assert " 1A*" in text


def test_the_calendar_as_json_and_as_csv(cli, example, write):
    example("seoul")
    write({"days.csv": "2027-01-01,=SUM(A1)\n"})
    runs = json.loads(cli(f"{SEOUL} --format json").stdout)["runs"]
    assert [(run["ds"], run["fires"]) for run in runs if run["tasks"]["stop"] == "success"] == [
        ("2027-01-01", "2027-01-03T00:00:00+09:00")
    ]
    rows = list(csv.DictReader(cli(f"{SEOUL} --holidays days.csv --format csv").stdout.splitlines()))
    assert len(rows) == len(runs) == 9
    assert [(row["ds"], row["holiday"]) for row in rows if row["stop"] == "success"] == [
        ("2027-01-01", "'=SUM(A1)")
    ]


def test_init_lists_what_the_dags_asked_for(cli, example):
    root = example("samples")
    (root / "dagcheck.yml").unlink()
    assert "wrote dagcheck.yml" in cli("init").stdout
    assert "# paused:" in (root / "dagcheck.yml").read_text()


def test_a_bug_of_dagchecks_exits_3(samples, monkeypatch):
    monkeypatch.setattr("dagcheck.project.project.Project.dag", None)
    result = samples("simulate --dag orders")
    assert (result.exit_code, "a bug in dagcheck" in result.stderr) == (3, True)


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_every_help_has_an_example(cli, command):
    assert f"  dagcheck {command}" in cli(f"{command} --help").stdout.partition("Example")[2]


def test_a_users_text_cannot_steer_the_terminal():
    assert colourless(line(bold("a\x1b[2Jb"), "\r\n::error::")) == r"a\x1b[2Jb\r\n::error::"
    assert list(table([("정산", "x"), ("abcde", "y")], indent=0)) == ["정산   x", "abcde  y"]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "dagcheck", "--help"]
    imported = {
        row.split()[-1] for row in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "click" in imported
    assert imported.isdisjoint({"networkx", "rich", "yaml", "pendulum", "dagcheck.config"})


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_a_progress_bar_and_colour_unless_refused(example, no_color):
    import pty

    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "dagcheck", *SEOUL.split()[:-2]]
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    with subprocess.Popen(command, cwd=example("seoul"), env=environment, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux's way to say that the other end has closed
            while chunk := os.read(reader, 65536):
                shown += chunk
    os.close(reader)
    assert b"Simulating settlement" in shown
    assert (b"\x1b[32msuccess" in shown) == (not no_color)


def test_pdb_stops_in_the_tasks_own_code(samples):
    result = samples("simulate --dag fan_out --pdb", input="p number + 41\nc\n")
    assert "invert()" in result.stdout
    assert "(Pdb) 41" in result.stdout
