"""The Gantt chart of a timeline, in a browser."""

from pathlib import Path

import pytest

import dagcheck

NIGHTLY = Path(__file__).parents[3] / "fixtures" / "nightly"


@pytest.fixture(scope="module")
def late_night():
    with dagcheck.load(NIGHTLY, no_cache=True) as project:
        result = project.timeline("2027-01-04", "2027-01-05", tasks={"load.extract": {"takes": "2h"}})
        return dagcheck.export(result, "html")


def test_each_dag_has_a_bar_for_each_run_and_the_pools_lie_below(show, late_night):
    tab = show(late_night)
    assert tab.each(".dag-row", "it.querySelectorAll('.bar').length") == [2, 2, 2, 2]
    assert "peak 2 of 2 slots" in tab.text(".pools")
    assert tab.each(".deadline", "it.dataset.tone") == ["failed", "failed"]
    assert "missed-deadline" in tab.text(".panel")


def test_a_task_says_what_held_it_and_survives_a_reload(show, late_night):
    tab = show(late_night)
    tab.click(".dag-row a[title='load']")
    tab.click(".task-row a[title='extract']")
    tab.reload()
    assert "for pool 'warehouse' (2 slots), filled by cleanup." in tab.text(".panel")


def test_zooming_to_a_run_leaves_the_other_days_out(show, late_night):
    tab = show(late_night, "#dag=report")
    tab.click(".panel .row")
    tab.click(".panel .onward")
    assert len(tab.texts(".deadline")) == 1


def test_a_search_keeps_the_matching_dags(show, late_night):
    assert show(late_night, "#q=dash").each(".dag-row a", "it.title") == ["dashboard"]


def test_a_deadline_that_rests_on_a_missing_duration_is_not_shown_as_met(show, with_dag):
    project = with_dag('BashOperator(task_id="t", bash_command="load")', world={"deadlines": {"d": "1h"}})
    page = dagcheck.export(project.timeline("2024-03-05", "2024-03-06"), "html")
    assert set(show(page).texts(".deadline")) == {"The deadline of d is not decided"}
