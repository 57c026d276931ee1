"""The world's `tasks` entries."""

import pytest

from dagcheck.model.errors import UsageError

PIPELINE = """
    @task(retries=2)
    def count():
        return 3

    @task.short_circuit
    def any_rows(rows):
        return rows

    pick = BranchPythonOperator(task_id="pick", python_callable=lambda: "a")
    any_rows(count()) >> pick >> [BashOperator(task_id=name, bash_command="./load") for name in "ab"]
"""


def test_a_success_after_a_failure_runs_the_code(simulate):
    result = simulate(PIPELINE, tasks={"count": {"attempts": ["fail", "success"]}})["count"]
    assert (result.tries, result.how, result.xcom) == (2, "ran", {"return_value": 3})


def test_a_given_result_reaches_its_readers(simulate):
    run = simulate(PIPELINE, tasks={"count": {"returns": 0}})
    assert (run["count"].how, run.skipped) == ("stubbed", {"pick", "a", "b"})


@pytest.mark.parametrize("stub", [{"follow": ["b"]}, {"returns": "b"}])
def test_a_branch_can_be_steered(simulate, stub):
    assert simulate(PIPELINE, tasks={"d.pi*": stub}).skipped == {"a"}


@pytest.mark.parametrize(("code", "state"), [(0, "success"), (99, "skipped"), (1, "failed")])
def test_an_exit_code_decides_a_command(simulate, code, state):
    assert simulate(PIPELINE, tasks={"a": {"exit_code": code}})["a"].state == state


def test_following_a_task_that_does_not_exist_is_the_worlds_fault(simulate):
    with pytest.raises(UsageError, match="'c'"):
        simulate(PIPELINE, tasks={"pick": {"follow": ["c"]}})
