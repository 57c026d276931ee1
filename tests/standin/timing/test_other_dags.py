"""One DAG's run, where it depends on other DAGs of the project."""

from datetime import UTC, datetime

import pytest

HEAD = """
    import time
    from datetime import datetime, time as clock, timedelta
    from airflow import DAG
    from airflow.decorators import task, task_group
    from airflow.operators.bash import BashOperator
    from airflow.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sensors.external_task import ExternalTaskSensor
    from airflow.sensors.time_sensor import TimeSensor
    from airflow.sensors.weekday import DayOfWeekSensor
    START = datetime(2026, 1, 1)
"""

LOAD = f"""{HEAD}
    with DAG("load", start_date=START, schedule="0 4 * * *", catchup=False):
        @task
        def extract():
            time.sleep(1800)
        @task_group
        def copy():
            BashOperator(task_id="rows", bash_command="copy")
        extract() >> copy()
"""


def report(sensor, schedule="0 4 * * *"):
    return f"""{HEAD}
    with DAG("report", start_date=START, schedule={schedule!r}, catchup=False):
        ExternalTaskSensor(task_id="wait", {sensor}) >> BashOperator(task_id="extract", bash_command="go")
    """


@pytest.fixture
def both(project):
    def load(sensor, schedule="0 4 * * *", **options):
        return project({"dags/load.py": LOAD, "dags/report.py": report(sensor, schedule)}, **options)

    return load


@pytest.mark.parametrize("airflow", ["2.11", "3.3"])
@pytest.mark.parametrize("target", ["", "external_task_id='extract'", "external_task_group_id='copy'"])
def test_a_sensor_ends_when_the_other_dag_gets_there(both, airflow, target):
    run = both(f"external_dag_id='load', {target}", airflow=airflow).dag("report").simulate(on="2026-03-02")
    assert (run["wait"].state, run.assumed) == ("success", set())
    assert run["wait"].ended == datetime(2026, 3, 2, 4, 30, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("sensor", "schedule", "why"),
    [
        ("external_task_id='extract'", "0 5 * * *", "has no run with the logical date 2026-03-01T05:00:00"),
        ("external_task_id='extract', timeout=600", "0 4 * * *", "is running"),
        ("external_task_id='extrakt'", "0 4 * * *", "has no task 'extrakt'"),
    ],
)
def test_a_sensor_that_is_never_met_fails_and_says_why(both, sensor, schedule, why):
    run = both(f"external_dag_id='load', {sensor}", schedule).dag("report").simulate("2026-03-01")
    assert (run.state, run["extract"].state) == ("failed", "upstream_failed")
    assert why in run["wait"].reason


def test_a_failure_higher_up_in_the_other_dag_reaches_the_sensor(both):
    dag = both("external_dag_id='load', external_task_id='copy.rows', timeout=7200").dag("report")
    assert dag.simulate("2026-03-01", tasks={"load.extract": {"attempts": ["fail"]}}).failed == {"wait"}
    # A bare name means this DAG's own task of that name.
    assert dag.simulate("2026-03-01", tasks={"extract": {"attempts": ["fail"]}}).failed == {"extract"}


def test_the_world_can_still_settle_a_sensor(both):
    dag = both("external_dag_id='load', external_task_id='extract'", "0 5 * * *").dag("report")
    assert dag.simulate("2026-03-01", tasks={"load.extract": {"attempts": ["success"]}}).state == "success"


def test_a_paused_dag_never_meets_a_sensor(both):
    assert both("external_dag_id='load'").dag("report").simulate("2026-03-01", paused=["lo*"]).failed == {
        "wait"
    }


def test_a_dag_that_waits_for_its_previous_run_takes_it_as_done(both):
    run = both("external_dag_id='report', execution_delta=timedelta(1)").dag("report").simulate("2026-03-01")
    assert (run.state, run.assumed) == ("success", {"wait"})


@pytest.mark.parametrize(("complete", "state"), [(True, "failed"), (False, "success")])
def test_a_dag_outside_the_project_exists_unless_the_world_is_complete(both, complete, state):
    dag = both("external_dag_id='elsewhere', check_existence=True").dag("report")
    assert dag.simulate("2026-03-01", complete=complete).state == state


def test_a_scenario_does_not_pass_on_a_sensor_that_is_never_met(both, write):
    write({"a.dagcheck.yml": "dag: report\nscenarios:\n  made: {date: 2026-03-01, expect: {state: success}}"})
    checked = both("external_dag_id='load'", "0 5 * * *").check()
    assert [scenario.passed for scenario in checked.scenarios] == [False]
    assert {finding.rule for finding in checked.findings} == {"external-dates", "scenario"}


def test_check_does_not_assume_a_sensor_on_the_projects_dag(both):
    checked = both("external_dag_id='load'").check()
    assert (checked.findings, checked.assumptions.tasks) == ([], {})


TRIGGERED = f"""{HEAD}
    with DAG("child", start_date=START, schedule=None):
        TimeSensor(task_id="morning", target_time=clock(8, 5), timeout=8 * 3600)
        DayOfWeekSensor(task_id="monday", week_day="monday", timeout=60)
        ExternalTaskSensor(task_id="load", external_dag_id="load", timeout=60)
"""


def test_no_failure_rests_on_a_trigger_time_that_nobody_gave(project):
    loaded = project({"dags/load.py": LOAD, "dags/child.py": TRIGGERED})
    assert loaded.check().errors == []
    assert loaded.dag("child").simulate().assumed == {"morning", "monday", "load"}
    assert loaded.dag("child").simulate(now="2026-03-03T00:00").failed == {"morning", "monday", "load"}


def test_a_trigger_waits_as_long_as_its_run_takes(project):
    parent = f"""{HEAD}
    with DAG("parent", start_date=START, schedule="@daily"):
        WAIT = dict(wait_for_completion=True, poke_interval=700)
        TriggerDagRunOperator(task_id="go", trigger_dag_id="load", **WAIT)
    """
    task = (
        project({"dags/load.py": LOAD, "dags/parent.py": parent}).dag("parent").simulate("2026-03-01")["go"]
    )
    assert (task.state, (task.ended - task.started).total_seconds()) == ("success", 2100)


def test_a_sensor_is_undecided_if_the_awaited_code_does_not_get_to_its_end(project):
    load = f"""{HEAD}
    with DAG("load", start_date=START, schedule="0 4 * * *", catchup=False):
        @task
        def extract():
            import requests
            if requests.get("https://example.test/ready").json()["is_ready"]:
                raise ValueError("found out too late")
        extract()
    """
    files = {"dags/load.py": load, "dags/report.py": report("external_dag_id='load'")}
    run = project(files).dag("report").simulate("2026-03-01")
    assert "it waits for load.extract, where" in run["wait"].reason
    assert (run.state, run.passed) == ("unknown", False)


def test_a_run_that_many_paths_lead_to_is_simulated_once(project):
    """Each DAG waits for all before it, so there are 2**14 paths from the last to the first."""
    layers = f"""{HEAD}
    for number in range(16):
        with DAG(f"layer_{{number}}", start_date=START, schedule="@daily"):
            BashOperator(task_id="work", bash_command="work")
            for earlier in range(number):
                ExternalTaskSensor(task_id=f"wait_{{earlier}}", external_dag_id=f"layer_{{earlier}}")
    """
    run = project({"dags/layers.py": layers}).dag("layer_15").simulate("2026-03-01")
    assert (run.state, run.assumed) == ("success", set())


@pytest.mark.parametrize(
    ("airflow", "given", "handled", "triggered"),
    [
        ("2.11", "context", "KeyError", ["one", "two"]),
        ("2.11", "context", "Exception", ["one", "two"]),
        ("3.3", "context", "KeyError", ["one"]),
        ("3.3", "{}", "KeyError", ["one"]),
        ("3.3", "context", "Exception", []),
    ],
)
def test_on_airflow_3_a_trigger_inside_a_task_is_an_exception(project, airflow, given, handled, triggered):
    fan_out = f"""{HEAD}
    with DAG("fan_out", start_date=START, schedule=None):
        @task
        def start(**context):
            for name in ("one", "two"):
                try:
                    trigger = TriggerDagRunOperator(task_id=name, trigger_dag_id="load", trigger_run_id=name)
                    trigger.execute({given})
                except {handled}:
                    pass
        start()
    """
    dags = project({"dags/load.py": LOAD, "dags/fan_out.py": fan_out}, airflow=airflow)
    run = dags.dag("fan_out").simulate("2026-03-01")
    assert run["start"].state == "success"
    assert [effect.details["run_id"] for effect in run["start"].effects] == triggered


FACTORY = f"""{HEAD}
    for number in range(4):
        with DAG(f"part_{{number}}", start_date=START, schedule="0 4 * * *", catchup=False):
            @task
            def extract(minutes):
                import os
                assert minutes != 30 and "LEFT" not in os.environ
                os.environ["LEFT"] = "behind"
                time.sleep(60 * minutes)
            extract(10 * number)
"""
WAITS_FOR_ALL = """
    with DAG("report", start_date=START, schedule="0 4 * * *", catchup=False):
        for number in range(4):
            ExternalTaskSensor(
                task_id=f"wait_{number}", external_dag_id=f"part_{number}", failed_states=["failed"]
            )
"""


@pytest.mark.parametrize(
    "files",
    [{"dags/a.py": FACTORY + WAITS_FOR_ALL}, {"dags/a.py": FACTORY, "dags/b.py": HEAD + WAITS_FOR_ALL}],
    ids=["same file", "other file"],
)
def test_awaited_dags_that_share_a_load_each_have_their_own_run(project, files):
    run = project(files).dag("report").simulate(on="2026-03-02")

    sensors = [run[f"wait_{number}"] for number in range(4)]
    assert [each.state for each in sensors] == ["success", "success", "success", "failed"]
    assert [each.ended.minute // 10 for each in sensors[:3]] == [0, 1, 2]


@pytest.mark.parametrize(
    ("at_load", "in_task", "seen"),
    [
        ("helper.rows.append('waiting')", "pass", "helper.rows"),
        ("os.environ['STAGE'] = 'waiting'", "pass", "dict(os.environ).get('STAGE')"),
        ("json.stage = 'waiting'", "pass", "getattr(json, 'stage', None)"),
        ("", "Variable.set('stage', 'waiting')", "Variable.get('stage')"),
    ],
)
def test_an_awaited_dag_sees_nothing_that_the_waiting_one_has_changed(project, at_load, in_task, seen):
    head = f"{HEAD}\n    import helper, json, os\n    from airflow.models import Variable"
    awaited = f"""{head}
    AT_LOAD = str({seen})
    for number in range(3):
        with DAG(f"part_{{number}}", start_date=START, schedule="0 4 * * *", catchup=False):
            @task
            def look():
                assert "waiting" not in AT_LOAD + str({seen})
            look()
    """
    waiting = f"""{head}
    {at_load}
    with DAG("report", start_date=START, schedule="0 4 * * *", catchup=False):
        @task
        def change():
            {in_task}
        @task
        def look():
            assert "waiting" in str({seen})
        change() >> [
            ExternalTaskSensor(task_id=f"wait_{{n}}", external_dag_id=f"part_{{n}}", failed_states=["failed"])
            for n in range(3)
        ] >> look()
    """
    files = {"dags/a.py": awaited, "dags/b.py": waiting, "dags/helper.py": "rows = []"}

    run = project(files).dag("report").simulate(on="2026-03-02", variables={"stage": "new"})

    assert run.succeeded


def test_a_tests_patch_holds_in_an_awaited_dag(project):
    awaited = LOAD.replace("time.sleep(1800)", "import helper; assert helper.is_ready()")
    waiting = report("external_dag_id='load', failed_states=['failed']") + "\n    import helper"
    files = {"dags/a.py": awaited, "dags/b.py": waiting, "dags/helper.py": "def is_ready(): return False"}
    dag = project(files).dag("report")

    assert dag.simulate(on="2026-03-02")["wait"].state == "failed"
    assert dag.simulate(on="2026-03-02", patch={"helper.is_ready": lambda: True})["wait"].state == "success"


def test_a_triggered_dag_of_the_same_file_is_parsed_with_what_the_run_has_set(project):
    source = f"""{HEAD}
    from airflow.models import Variable
    with DAG("next", start_date=START, schedule=None):
        BashOperator(task_id=Variable.get("stage"), bash_command="go")
    with DAG("first", start_date=START, schedule="0 4 * * *", catchup=False):
        before, after = (TriggerDagRunOperator(task_id=name, trigger_dag_id="next") for name in "ab")
        before >> task(lambda: Variable.set("stage", "new"), task_id="change")() >> after
    """

    run = project({"dags/a.py": source}).dag("first").simulate(on="2026-03-02", variables={"stage": "old"})

    assert [list(each.states) for each in run.triggered] == [["old"], ["new"]]


def test_a_triggered_dag_of_the_same_file_draws_its_own_random_id(project):
    source = f"""{HEAD}
    from uuid import uuid4
    TOKEN = str(uuid4())
    with DAG("next", start_date=START, schedule=None):
        task(lambda dag_run: dag_run.conf["token"] == TOKEN, task_id="is_same")()
    with DAG("first", start_date=START, schedule="0 4 * * *", catchup=False):
        TriggerDagRunOperator(task_id="go", trigger_dag_id="next", conf={{"token": TOKEN}})
    """

    (triggered,) = project({"dags/a.py": source}).dag("first").simulate(on="2026-03-02").triggered

    assert triggered["is_same"].xcom == {"return_value": False}
