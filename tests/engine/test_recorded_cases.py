"""Every run and calendar that was recorded on real Airflow, through the public API."""

import json
from collections import Counter
from contextlib import ExitStack
from datetime import datetime
from functools import cache
from pathlib import Path

import pytest

import dagcheck

CASES = Path(__file__).parents[2] / "fixtures" / "cases"
SLOT_KEYS = ("logical_date", "data_interval_start", "data_interval_end", "run_after")


def recorded(kind):
    return [
        pytest.param(entry, id=f"{file.parent.name}-{entry['airflow']}")
        for file in sorted((CASES / kind).glob("*/case.json"))
        for entry in json.loads(file.read_text(encoding="utf-8"))[kind]
    ]


@pytest.fixture(scope="module")
def projects():
    """The cases of one kind are one project for each version, so that they share a worker."""
    with ExitStack() as stack:

        @cache
        def project(kind, airflow):
            options = {"dags": CASES / kind, "airflow": airflow, "no_cache": True, "workers": 1}
            return stack.enter_context(dagcheck.load(CASES / kind, **options))

        yield project


@pytest.mark.parametrize("case", recorded("runs"))
def test_run(case, projects):
    world = {key: case[key] for key in ("variables", "connections") if key in case}
    dag = projects("runs", case["airflow"]).dag(case["dag_id"], complete=True, **world)
    run = dag.simulate(case["date"], now=case.get("now"), conf=case.get("conf"))

    expect = case["expect"]
    assert (run.state, run.states) == (expect["state"], expect["tasks"]), run
    assert {name: run[name].tries for name in expect.get("tries", {})} == expect.get("tries", {})
    for part in ("xcom", "rendered"):
        for name, values in expect.get(part, {}).items():
            found = getattr(run[name], part)
            assert {key: found.get(key) for key in values} == values, f"{part} of {name}"


@pytest.mark.parametrize("case", recorded("calendars"))
def test_calendar(case, projects):
    calendar = projects("calendars", case["airflow"]).dag(case["dag_id"]).calendar(case["from"], case["to"])
    slots = [[getattr(run, key) for key in SLOT_KEYS] for run in calendar.runs]
    assert slots == [[datetime.fromisoformat(slot[key]) for key in SLOT_KEYS] for slot in case["expect"]]


@pytest.mark.parametrize("kind", ["runs", "calendars"])
def test_no_two_cases_share_a_dag_id(kind):
    homes = {(case.values[0]["dag_id"], case.id.rpartition("-")[0]) for case in recorded(kind)}
    assert [dag_id for dag_id, count in Counter(dag_id for dag_id, _ in homes).items() if count > 1] == []
