BODY = """
    @task
    def report(dag, dag_run, ti):
        from airflow.models import DagRun

        last, before = dag.get_last_dagrun(), dag_run.get_previous_dagrun()
        return {
            "is_last": last.run_id == dag_run.run_id,
            "before": before and [str(before.execution_date.date()), before.state.value],
            "flaky": before and before.get_task_instance("flaky").state.value,
            "succeeded": [str(run.execution_date.date()) for run in DagRun.find(dag_id="d", state="success")],
            "last_success": str(ti.get_previous_execution_date(state="success"))[:10],
        }

    @task
    def flaky(ds):
        assert ds != "2024-03-02"

    report(), flaky()
"""


def test_a_run_finds_the_simulated_runs_before_it(with_dag):
    dag = with_dag(BODY, world={"complete": True}).dag("d")
    first, _, third = (run["report"] for run in dag.calendar("2024-03-01", "2024-03-03", detailed=True).runs)
    assert first.xcom["return_value"] == {
        "is_last": True,
        "before": None,
        "flaky": None,
        "succeeded": [],
        "last_success": "None",
    }
    assert third.xcom["return_value"] == {
        "is_last": True,
        "before": ["2024-03-02", "failed"],
        "flaky": "failed",
        "succeeded": ["2024-03-01"],
        "last_success": "2024-03-01",
    }


def test_in_an_open_world_only_the_current_run_is_known(simulate):
    run = simulate("""
        task(task_id="last")(lambda dag: dag.get_last_dagrun().run_id)()
        task(task_id="before")(lambda ti: ti.get_previous_ti())()
    """)
    assert (run["last"].xcom["return_value"], run["last"].unknowns) == (
        "scheduled__2024-03-05T00:00:00+00:00",
        [],
    )
    assert [unknown.name for unknown in run["before"].unknowns] == ["the other runs of DAG d"]


def test_the_current_run_is_the_only_active_one_in_a_complete_world(with_dag):
    body = """
        @task
        def count(dag):
            return [str(day.date()) for day in dag.get_active_runs()], dag.get_num_active_runs()

        count()
    """
    dag = with_dag(body, world={"complete": True}).dag("d")
    _, second = dag.calendar("2024-03-01", "2024-03-02", detailed=True).runs
    assert second["count"].xcom["return_value"] == [["2024-03-02"], 1]


def test_runs_that_overlap_in_a_timeline_see_each_other(with_dag):
    body = """
        @task
        def alone(dag):
            assert dag.get_num_active_runs() == 1

        BashOperator(task_id="slow", bash_command="true") >> alone()
    """
    project = with_dag(body, world={"complete": True, "tasks": {"slow": {"takes": "30h"}}})
    first, *_ = project.timeline("2024-03-01", "2024-03-05").runs
    assert first.state == "failed"


def test_a_run_must_have_both_the_date_and_the_id_that_are_asked_for(simulate):
    body = """
    @task
    def a(dag, logical_date, run_id):
        return [bool(dag.get_dagrun(logical_date, each)) for each in (run_id, "other", None)]

    a()
    """
    assert simulate(body, complete=True)["a"].xcom["return_value"] == [True, False, True]


def test_the_previous_instance_is_also_an_attribute(with_dag):
    body = 'task(task_id="a")(lambda ti: [ti.previous_ti and str(ti.previous_ti.execution_date.date())])()'
    dag = with_dag(body, world={"complete": True}).dag("d")
    runs = dag.calendar("2024-03-01", "2024-03-02", detailed=True).runs
    assert [run["a"].xcom["return_value"] for run in runs] == [[None], ["2024-03-01"]]
