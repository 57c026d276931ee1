"""Choosing rules, silencing findings, and a team's own rules."""

import re
from pathlib import Path

import pytest

from dagcheck.model.errors import UsageError
from dagcheck.model.finding import Finding
from dagcheck.model.location import Location
from dagcheck.model.setup import RuleSettings, Setup
from dagcheck.model.versions import AirflowVersion
from dagcheck.rules import manual, validate
from dagcheck.rules.selection import file_rules
from dagcheck.rules.suppression import is_suppressed

DOCUMENTED = dict(
    re.findall(
        r"```(toml|python)\n(.*?)```", (Path(__file__).parents[2] / "docs/custom-rules.md").read_text(), re.S
    )
)
DAG_FILE = """
    from datetime import timedelta
    from airflow import DAG
    from airflow.models import Variable
    from airflow.operators.bash import BashOperator

    BUCKET = Variable.get("bucket", "exports")
    with DAG("export", schedule=None, default_args={"owner": "finance"}):
        for table in ["orders", "refunds"]:
            BashOperator(task_id=table, bash_command="export {ds}")
        BashOperator(
            task_id="slow",
            bash_command="export",
            execution_timeout=timedelta(hours=3),
            owner="sales",
        )
"""


def reported(report):
    return [(found.location.line, found.rule, found.severity) for found in report.findings]


def selected(**settings):
    rules = file_rules(RuleSettings(**settings)).with_own()
    return {name for name in rules.names if not rules[name].is_ignored}


def test_policies_are_off_until_they_are_selected():
    assert "race" in selected()
    assert "naming" not in selected()
    assert selected(extend_select=["naming"]) == selected() | {"naming"}


def test_a_rule_counts_for_more_than_its_group():
    assert "race" not in selected(select=["paths"], ignore=["race"])
    assert selected(select=["race"], ignore=["paths"]) == {"race", "import-error"}


def test_a_narrow_selection_does_not_let_a_broken_file_pass(project):
    broken = {"dags/a.py": "from airflow import DAG\nDAG('a', schedule=None, retries=1)"}

    assert reported(project(broken, select=["race"]).check()) == [(2, "import-error", "error")]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"ignore": ["hiden-failure"]}, "did you mean 'hidden-failure'"),
        ({"per_file_ignores": {"a.py": ["racy"]}}, "no rule 'racy'"),
        ({"options": {"paths": {}}}, "no rule 'paths'"),
        ({"options": {"naming": {"dagid": "x"}}}, "did you mean 'dag-id'"),
        ({"options": {"require-retries": {"minimum": "two"}}}, "Expected `int`"),
        ({"options": {"race": {"severity": "fatal"}}}, "'fatal'"),
    ],
)
def test_a_wrong_setting_is_named(settings, complaint):
    with pytest.raises(UsageError, match=complaint):
        validate(RuleSettings(**settings))


@pytest.mark.parametrize(
    ("text", "line", "is_silent"),
    [
        ("a()  # dagcheck: ignore[race]", 1, True),
        ("a()  # noqa  # dagcheck: ignore[cycle, paths]", 1, True),
        ("a()  # dagcheck: ignore", 1, True),
        ("a()  # dagcheck: ignore[cycle]", 1, False),
        ("a()  # dagcheck: ignore[race", 1, False),
        ("a()  # dagcheck: ignore[race]\nb()", 2, False),
        ("# dagcheck: ignore[race]\r\na(\r\n  b=1,\r\n)", 3, True),
        ("a(  # dagcheck: ignore[race]\n  b=1,\n)", 2, True),
        ("with a():  # dagcheck: ignore[race]\n  b()", 2, False),
        ("@task\ndef a():  # dagcheck: ignore[race]\n  b()", 1, True),
        ("a()\nb()\n# dagcheck: ignore-file[race]", 1, True),
        ("SELECT *\nFROM t -- dagcheck: ignore[race]", 2, True),
    ],
)
def test_what_a_comment_covers(tmp_path, text, line, is_silent):
    file = tmp_path / "a.py"
    file.write_bytes(text.encode())
    setup = Setup(str(tmp_path), str(tmp_path), AirflowVersion(2, 11))

    assert is_suppressed(Finding(Location(str(file), line), "", rule="race"), "paths", setup) is is_silent


@pytest.mark.parametrize(
    ("pattern", "is_silent"), [("dags/old/**", True), ("a.py", True), ("dags/*.py", False)]
)
def test_what_a_file_pattern_covers(tmp_path, pattern, is_silent):
    settings = RuleSettings(per_file_ignores={pattern: ["paths"]})
    setup = Setup(str(tmp_path), str(tmp_path / "dags"), AirflowVersion(2, 11), rules=settings)
    found = Finding(Location(str(tmp_path / "dags/old/a.py")), "", rule="race")

    assert is_suppressed(found, "paths", setup) is is_silent


def test_the_documented_settings_and_rule(project):
    files = {
        "pyproject.toml": DOCUMENTED["toml"],
        "checks/team_rules.py": DOCUMENTED["python"],
        "dags/a.py": DAG_FILE,
    }
    loaded = project(files)
    report = loaded.check(static=True)

    assert reported(report) == [
        (9, "needs-timeout", "error"),
        (9, "single-braces", "warning"),
        (13, "needs-timeout", "error"),
        (14, "require-owner", "error"),
    ]
    assert report.findings[0].message == "task 'orders' needs an execution_timeout of at most 7200 seconds"
    assert manual("needs-timeout", loaded.setup.rules).summary.startswith("A Bash task has no")


def test_a_rule_that_crashes_fails_the_check_and_the_others_go_on(project):
    own = "from dagcheck.rules import rule\n@rule('broken')\ndef broken(dag):\n    return dag.owner"
    settings = '[tool.dagcheck]\ncustom-rules = ["own.py"]'
    report = project({"pyproject.toml": settings, "own.py": own, "dags/a.py": DAG_FILE}).check(static=True)

    [crash] = report.crashes
    assert crash.startswith("your rule 'broken' crashed")
    assert "has no attribute 'owner'" in crash
    assert {found.rule for found in report.findings} == {"parse-time-lookup", "single-braces"}
    assert not report.passed


@pytest.mark.parametrize(
    ("definition", "complaint"),
    [
        ("@rule('race')\ndef own(dag): ...", "own.py:2: the name 'race' is taken"),
        ("@rule('own')\ndef own(dags): ...", "own.py:2: .* must take `file`, `dag` or `task`"),
        ("@rule('own')\ndef own(project): ...", "own.py:2: .* one file at a time"),
        ("@rule\ndef own(dag): ...", "own.py:2: .* needs a name"),
        ("def own(", "own.py:2: .*SyntaxError"),
    ],
)
def test_a_faulty_rule_file_is_named_with_its_line(tmp_path, definition, complaint):
    file = tmp_path / "own.py"
    file.write_text(f"from dagcheck.rules import rule\n{definition}")
    settings = RuleSettings(custom=[str(file)])

    with pytest.raises(UsageError, match=complaint):
        validate(settings) or file_rules(settings).with_own()


def test_an_ignored_mistake_comes_back_only_where_it_fails_the_run(project):
    text = """
        from airflow.decorators import dag, task

        @dag(schedule=None)
        def orders():
            pick = task.branch(task_id="pick")(lambda ds: "a" if ds < "2030" else "b")
            a = task(task_id="a")(lambda ti: ti.xcom_pull("pik") + "!")
            b = task(task_id="b")(lambda: None)
            pick() >> [a(), b()] >> b.override(task_id="end")()

        orders()
    """
    report = project({"dags/a.py": text}, ignore=["join-after-branch", "xcom-source"]).check()

    assert reported(report) == [(6, "task-failure", "error")]
