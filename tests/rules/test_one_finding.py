"""A rule's finding stands for the failure that its mistake causes, and for no other."""

import pytest


@pytest.mark.parametrize(
    ("result", "rules"), [("rows[0]", ["lost-result"]), ("int('x')", ["lost-result", "task-failure"])]
)
def test_a_lost_result_explains_the_line_that_uses_it(with_dag, result, rules):
    project = with_dag(f"""
        @task
        def first():
            rows = [2, 1].sort()
            {result}
            return rows[0]
        first()
    """)

    assert [each.rule for each in project.check().errors] == rules


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("from airflow.sdk import DAGG", [(2, "import-error")]),
        ("from airflow.sdk import (\n    Asset,\n    DAGG,\n)", [(2, "import-error")]),
        ("from airflow.sdk import (\n    DAGG,\n    Assett,\n)", [(2, "import-error"), (4, "removed-name")]),
        ("import airflow\nSTART = airflow.utils.dates.days_ago(1)", [(3, "import-error")]),
        (
            "import airflow\nSTART = absent or airflow.utils.dates.days_ago(1)",
            [(3, "import-error"), (3, "removed-name")],
        ),
    ],
)
def test_the_name_that_stops_the_load_is_reported_once(checker, code, expected):
    found = [each for each, _ in checker.example(code, "3.3") if each.severity == "error"]

    assert [(each.location.line, each.rule) for each in found] == expected


def test_an_import_error_keeps_the_advice_for_a_removed_name(checker):
    code = "import airflow\nSTART = airflow.utils.dates.days_ago(1)"
    [found] = [each for each, _ in checker.example(code, "3.3") if each.severity == "error"]

    assert "pendulum.today" in found.hint
    assert "pendulum.today" in found.fix.title


def test_a_misspelt_argument_does_not_hide_a_removed_one_on_another_line(checker):
    code = (
        'with DAG("export", schedule_interval=None):\n'
        '    BashOperator(task_id="export", bash_command="export", retrys=1,\n'
        "        task_concurrency=2)"
    )
    found = [each for each, _ in checker.example(code, "3.3") if each.rule == "unknown-argument"]

    assert [(each.location.line, bool(each.fix)) for each in found] == [(2, True), (3, False), (4, True)]
