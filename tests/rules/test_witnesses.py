"""What a finding on paths says can happen, does happen when its witness is replayed."""

import pytest

from dagcheck.engine.explorer import survey
from dagcheck.rules import Evidence, check_file

HEAD = """
    from airflow import DAG
    from airflow.operators.bash import BashOperator
    from airflow.operators.python import BranchPythonOperator, ShortCircuitOperator

    def step(name, rule="all_success"):
        return BashOperator(task_id=name, bash_command="work", trigger_rule=rule)

    def branch(name, choices):
        return BranchPythonOperator(task_id=name, python_callable=lambda ds: choices[int(ds[-1]) % 2])
"""
PATHS = """
    with DAG("join", schedule=None):
        branch("pick", "ab") >> [step("a"), step("b")] >> step("end")
    with DAG("hidden", schedule=None):
        step("work") >> step("end", "all_done")
    with DAG("stopped", schedule=None):
        gate = ShortCircuitOperator(task_id="gate", python_callable=lambda: True)
        gate >> step("a") >> step("end", "none_failed")
"""


def test_each_witness_replays(project):
    loaded = project({"dags/a.py": HEAD + PATHS})
    runs = {
        found.rule: loaded.dag(found.dag_id).simulate("2027-01-01", tasks=found.witness)
        for found in loaded.check(static=True).findings
    }

    assert runs.keys() == {"join-after-branch", "hidden-failure", "trigger-rule-overridden"}
    assert "end" in runs["join-after-branch"].skipped
    assert "end" in runs["trigger-rule-overridden"].skipped
    assert (runs["hidden-failure"].state, runs["hidden-failure"]["work"].state) == ("success", "failed")


@pytest.mark.parametrize(("last_rule", "expected"), [("none_failed", []), ("all_success", ["join_39"])])
def test_forty_branches_in_a_row_are_explored_in_full(checker, last_rule, expected):
    code = f"""
above = EmptyOperator(task_id="start")
for n in range(40):
    pick = BranchPythonOperator(task_id=f"pick_{{n}}", python_callable=lambda ti: "a" + ti.task_id[4:])
    join = EmptyOperator(task_id=f"join_{{n}}", trigger_rule={last_rule!r} if n == 39 else "none_failed")
    above = above >> pick >> [EmptyOperator(task_id=f"a_{{n}}"), EmptyOperator(task_id=f"b_{{n}}")] >> join
"""
    found = [each for each, _ in checker.example(code, static=True) if not each.rule.startswith("require")]

    assert [each.task_id for each in found] == expected


def test_a_search_that_is_cut_short_says_so(project, monkeypatch):
    loaded = project({"dags/a.py": HEAD + PATHS})
    [checked] = loaded.check(static=True).files
    previews = {dag_id: [] for dag_id in checked.slots}
    evidence = Evidence(checked.loaded, [], checked.slots, previews, [], loaded.setup, loaded.world)
    monkeypatch.setattr(survey, "BUDGET", 1)

    findings, crashes = check_file(evidence)

    assert not crashes
    assert ("join", "unexplored-paths") in {(found.dag_id, found.rule) for found in findings}


def test_a_dag_that_stops_at_its_first_failure_is_told_that_its_run_stays_green(checker):
    code = """
with DAG("orders", start_date=START, schedule="@daily", catchup=False, fail_stop=True):
    BashOperator(task_id="load", bash_command="load") >> EmptyOperator(task_id="done")
"""
    [found] = [each for each, _ in checker.example(code) if each.rule == "hidden-failure"]

    assert found.severity == "note"
    assert found.message == "the run still succeeds when 'load' fails, since fail_stop skips the last tasks"
