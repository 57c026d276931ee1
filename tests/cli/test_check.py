import json
import shlex

import pytest
from msgspec.structs import replace

import dagcheck
from dagcheck.model.finding import Finding
from dagcheck.model.location import Location
from dagcheck.reports.replay import replay_command


def dag(dag_id, command="true", top=""):
    return (
        f"from airflow import DAG\nfrom airflow.operators.bash import BashOperator\n{top}\n"
        f"with DAG({dag_id!r}, schedule=None):\n    BashOperator(task_id='run', bash_command={command!r})\n"
    )


def checked(cli, flags=""):
    result = cli(f"check --airflow 2.11 --format json {flags}")
    return result.exit_code, json.loads(result.stdout)


def test_json_has_the_fixed_keys_and_a_broken_file_hides_no_other(cli, write):
    write({"dags/good.py": dag("good", top="print('noise')"), "dags/bad.py": dag("bad", top="1 / 0")})
    status, report = checked(cli)
    assert status == 1
    assert report["files"] == [
        {"file": "dags/bad.py", "loaded": False},
        {"file": "dags/good.py", "loaded": True},
    ]
    (finding,) = (each for each in report["findings"] if each["severity"] == "error")
    assert (finding["file"], finding["line"], finding["dag_id"], finding["task_id"]) == (
        "dags/bad.py",
        3,
        None,
        None,
    )
    assert {"rule", "message", "hint"} < finding.keys()
    (good,) = report["dags"]
    assert (good["dag_id"], good["file"], good["certain"]) == ("good", "dags/good.py", True)
    assert good["tasks"] == [
        {"task_id": "run", "operator": "BashOperator", "trigger_rule": "all_success", "downstream": []}
    ]


@pytest.mark.parametrize("command", ["check", "check --static", "list", "diff --against-airflow 3"])
def test_finding_no_dag_is_never_a_pass(cli, write, command):
    write({"dags/helper.py": "VALUE = 1\n"})
    result = cli(command)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "found no DAG" in result.stderr


def test_a_mere_warning_fails_if_there_is_no_dag(cli, write):
    write({"dags/a.py": "from airflow.decorators import dag\n@dag(schedule=None)\ndef lost(): pass\n"})
    status, report = checked(cli)
    assert (status, [finding["severity"] for finding in report["findings"]]) == (1, ["warning"])


def test_given_files_it_reports_on_what_they_affect(cli, write):
    write(
        {
            "dags/scripted.py": dag("scripted", "run.sh"),
            "dags/run.sh": "echo {{ ds }",
            "dags/importer.py": dag("importer", top="import shared"),
            "dags/shared.py": "VALUE = 1\n",
            "dags/lister.py": dag("lister", top="import os; os.listdir('dags/tables')"),
            "dags/tables/new.yml": "",
            "notes.yml": "",
            "variables.json": "{}",
            "dagcheck.yml": "include: [variables.json]",
        }
    )

    def affected(file):
        status, report = checked(cli, f"--static {file}")
        return status, [each["dag_id"] for each in report["dags"]]

    assert affected("dags/run.sh") == (1, ["scripted"])
    assert affected("dags/shared.py") == (0, ["importer"])
    assert affected("dags/tables/new.yml") == (0, ["lister"])
    assert affected("notes.yml") == (0, [])
    assert affected("variables.json") == (1, ["importer", "lister", "scripted"])


def test_a_baseline_survives_moved_lines_and_admits_no_new_finding(cli, write):
    root = write({"dags/old.py": dag("old", "{{ nope }}"), "dags/fine.py": dag("fine")})
    assert "--update-baseline" in cli("check --baseline known.json").stderr
    assert checked(cli, "--baseline known.json --update-baseline")[0] == 0
    assert json.loads((root / "known.json").read_text())["version"] == 1
    assert checked(cli, "dags/fine.py --baseline known.json --update-baseline")[0] == 0

    write(
        {"dags/old.py": "# moved\n" * 5 + dag("old", "{{ nope }}"), "dags/fine.py": dag("fine", "{{ nope }}")}
    )
    status, report = checked(cli, "--baseline known.json")
    assert (status, {finding["file"] for finding in report["findings"]}) == (1, {"dags/fine.py"})
    assert report["in_baseline"] >= 1

    write({"known.json": '{"version": 2, "findings": []}'})
    assert "not a baseline of format version 1" in cli("check --baseline known.json").stderr


def test_only_a_path_that_starts_in_the_project_is_shortened(cli, write, tmp_path):
    message = f"neither {tmp_path}/a.csv nor /srv{tmp_path}/a.csv"
    write({"dags/a.py": dag("a", top=f"raise ValueError({message!r})")})
    expected = f"neither a.csv nor /srv{tmp_path}/a.csv"
    assert expected in cli("check --airflow 2.11").stdout
    cli("check --airflow 2.11 --baseline known.json --update-baseline")
    assert expected in (tmp_path / "known.json").read_text()


def test_what_is_made_up_is_said_and_fails_only_when_strict(cli, write):
    write(
        {
            "dags/a.py": """
                from airflow import DAG
                from airflow.decorators import task
                from airflow.models import Variable

                with DAG("a", schedule=None):
                    task(lambda: 1 / len(Variable.get("bucket")[:0]), task_id="use")()
            """
        }
    )
    lenient, strict = cli("check --airflow 2.11"), cli("check --airflow 2.11 --strict")
    assert lenient.exit_code == 0
    assert lenient.stdout.startswith("Airflow 2.11 (as requested), guard: ")
    assert "variable 'bucket'  variables: {bucket:" in lenient.stdout
    assert "1 task assumed to succeed: a.use" in lenient.stdout
    assert strict.exit_code == 1
    assert "dags/a.py:6: error: task 'use' is assumed" in strict.stdout


def test_rules_are_chosen_and_a_warning_fails_only_when_asked(cli, example, write):
    source = (example("samples") / "dags/orders.py").read_text()
    write({"dags/orders.py": source.replace(', trigger_rule="none_failed_min_one_success"', "")})

    def outcome(flags):
        status, report = checked(cli, f"--static dags/orders.py {flags}")
        return status, [finding["rule"] for finding in report["findings"]]

    assert outcome("") == (0, ["join-after-branch"])
    assert outcome("--fail-on warning") == (1, ["join-after-branch"])
    assert outcome("--fail-on warning --ignore join-after-branch,task-never-runs") == (0, [])
    assert "did you mean 'join-after-branch'" in cli("check --select join-after-brunch").stderr


def test_a_finding_of_another_file_is_reported_if_it_names_an_affected_dag(cli, write):
    sensor = """
        from airflow import DAG
        from airflow.sensors.external_task import ExternalTaskSensor

        with DAG("waiter", schedule=None):
            ExternalTaskSensor(task_id="wait", external_dag_id="feed", external_task_id="runs")
    """
    write({"dags/waiter.py": sensor, "dags/feed.py": dag("feed"), "dags/other.py": dag("other")})
    assert {each["file"] for each in checked(cli, "--static dags/feed.py")[1]["findings"]} == {
        "dags/waiter.py"
    }
    assert checked(cli, "--static dags/other.py")[1]["findings"] == []


def test_a_world_entry_that_matches_no_task_is_an_error_at_its_line(cli, write):
    write({"dags/a.py": dag("a"), "dagcheck.yml": "tasks:\n  run: {takes: 1m}\n  a.rnu: {takes: 1m}\n"})
    result = cli("check")
    assert result.exit_code == 2
    assert result.stderr.startswith("dagcheck.yml:3: error: no task matches")


def test_a_broken_expectation_is_a_finding(cli, write):
    scenario = "dag: a\nscenarios:\n  breaks:\n    date: 2027-01-01\n    expect: {state: failed}\n"
    write({"dags/a.py": dag("a"), "tests/a.dagcheck.yml": scenario})
    status, report = checked(cli)
    (finding,) = (each for each in report["findings"] if each["rule"] == "scenario")
    assert (status, finding["file"], finding["line"]) == (1, "tests/a.dagcheck.yml", 5)
    assert checked(cli, "--static")[0] == 0


def test_a_rule_that_crashes_exits_3_and_the_report_is_still_written(cli, write, monkeypatch):
    write({"dags/a.py": dag("a")})
    monkeypatch.setattr("dagcheck.project.check.CheckReport.crashes", ["KeyError: 'boom'"])
    result = cli("check")
    assert result.exit_code == 3
    assert "The check is incomplete" in result.stdout
    assert "Failed: 1 DAG in 1 file" in result.stdout


def test_a_witness_is_replayed_by_the_command_that_is_printed(cli, example):
    root = example("samples")
    witness = {"pick": {"follow": ["export"]}, "export": {"attempts": ["fail"]}, "rest": {"takes": 60}}
    finding = Finding(Location(str(root)), "", dag_id="orders", witness=witness)
    with dagcheck.load(root, var=["api_token=abcdef", "bucket=my files"]) as project:
        report = project.check(static=True)
    command = replay_command(report, finding)
    assert replay_command(report, replace(finding, witness=None)) is None
    assert "abcdef" not in command
    run = json.loads(cli(f"{shlex.join(shlex.split(command)[1:])} --format json").stdout)
    tasks = {task["task_id"]: task for task in run["tasks"]}
    assert [tasks[name]["state"] for name in ("rest", "export", "report")] == [
        "skipped",
        "failed",
        "upstream_failed",
    ]
    assert "my files" in tasks["export"]["rendered"]["bash_command"]
