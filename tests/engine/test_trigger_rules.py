import pytest

from tests.engine.sketch import (
    BRANCH,
    FAIL,
    SETUP,
    SKIP,
    TEARDOWN,
    TaskStub,
    fate,
    play,
    rule,
    sketch,
    states,
)

RAN, SKIPPED, BLOCKED = "success", "skipped", "upstream_failed"
PARENTS = ["ok", "skips", "fails", "blocked", "ok skips", "ok fails", "fails blocked"]
EXPECTED = {
    "all_success": [RAN, SKIPPED, BLOCKED, BLOCKED, SKIPPED, BLOCKED, BLOCKED],
    "all_failed": [SKIPPED, SKIPPED, RAN, RAN, SKIPPED, SKIPPED, RAN],
    "all_done": [RAN] * 7,
    "always": [RAN] * 7,
    "all_skipped": [SKIPPED, RAN, SKIPPED, SKIPPED, SKIPPED, SKIPPED, SKIPPED],
    "all_done_min_one_success": [RAN, SKIPPED, BLOCKED, BLOCKED, SKIPPED, RAN, BLOCKED],
    "one_success": [RAN, SKIPPED, BLOCKED, BLOCKED, RAN, RAN, BLOCKED],
    "one_failed": [SKIPPED, SKIPPED, RAN, RAN, SKIPPED, RAN, RAN],
    "one_done": [RAN, SKIPPED, RAN, SKIPPED, RAN, RAN, RAN],
    "none_failed": [RAN, RAN, BLOCKED, BLOCKED, RAN, BLOCKED, BLOCKED],
    "none_failed_min_one_success": [RAN, SKIPPED, BLOCKED, BLOCKED, RAN, BLOCKED, BLOCKED],
    "none_skipped": [RAN, SKIPPED, RAN, RAN, SKIPPED, RAN, RAN],
}


def below(parents, trigger_rule, airflow="3.3"):
    dag = sketch(f"fails > blocked; {parents} > task", airflow, task=rule(trigger_rule))
    return play(dag, {"fails": FAIL, "skips": SKIP})


@pytest.mark.parametrize("name", EXPECTED)
def test_each_rule_below_each_mix_of_parents(name):
    assert [states(below(parents, name))["task"] for parents in PARENTS] == EXPECTED[name]


@pytest.mark.parametrize(("airflow", "state"), [("1.10", SKIPPED), ("2.0", SKIPPED), ("2.1", BLOCKED)])
def test_one_success_below_only_failures(airflow, state):
    assert states(below("fails", "one_success", airflow))["task"] == state


def test_all_skipped_below_a_blocked_task_deadlocks_before_2_7():
    run = below("blocked", "all_skipped", "2.6")
    assert (run.state, states(run)["task"]) == ("failed", "none")
    assert run.reason == "it is deadlocked: 'task' can never start"


def test_the_reason_names_the_rule_and_the_tasks_that_decided():
    run = play(sketch("a b c d e ok > join"), dict.fromkeys("abcde", SKIP))
    assert fate(run, "join").reason == (
        "its trigger rule all_success needs every upstream task to succeed, "
        "but 'a', 'b', 'c' and 2 more were skipped"
    )


def test_only_leaves_decide_the_run():
    run = play(sketch("work > clean", clean=rule("all_done")), {"work": FAIL})
    assert (run.state, run.reason) == (
        "success",
        "'work' failed, but only the last tasks decide a run's state",
    )


def test_a_branch_spares_a_child_below_the_chosen_one():
    dag = sketch("pick > a b join; a > join", pick=BRANCH, b=rule("all_done"))
    run = play(dag, {"pick": TaskStub(follow=["a"])})
    assert states(run) == {"pick": RAN, "a": RAN, "b": SKIPPED, "join": RAN}
    assert fate(run, "pick").followed == ["a", "join"]
    assert fate(run, "b").reason == "branch 'pick' chose 'a' and 'join'"


def test_a_short_circuit_skips_all_below_it_but_teardowns():
    dag = sketch("up > go > a > b > down; up > down", up=SETUP, b=rule("all_done"), down=TEARDOWN)
    run = play(dag, {"go": TaskStub(returns=False)})
    assert states(run) == {"up": RAN, "go": RAN, "a": SKIPPED, "b": SKIPPED, "down": RAN}


def test_a_failed_setup_blocks_its_whole_scope_and_no_more():
    lenient = rule("all_done")
    dag = sketch("up > a > b > down > after; up > down", up=SETUP, b=lenient, down=TEARDOWN, after=lenient)
    assert states(play(dag, {"up": FAIL})) == {"up": "failed", "after": RAN} | dict.fromkeys(
        ["a", "b", "down"], BLOCKED
    )


@pytest.mark.parametrize(("asks", "state"), [(False, "success"), (True, "failed")])
def test_a_failed_teardown_fails_the_run_only_if_it_asks_to(asks, state):
    dag = sketch("up > work > down; up > down", up=SETUP, down=TEARDOWN | {"on_failure_fail_dagrun": asks})
    assert play(dag, {"down": FAIL}).state == state


@pytest.mark.parametrize(("airflow", "waits"), [("3.1", False), ("3.2", True)])
def test_a_teardown_waits_for_its_whole_scope_from_3_2(airflow, waits):
    dag = sketch("up > slow fails > join > down; up > down", airflow, up=SETUP, down=TEARDOWN)
    run = play(dag, {"slow": TaskStub(takes=60), "fails": FAIL})
    assert (fate(run, "down").started == fate(run, "slow").ended) == waits
