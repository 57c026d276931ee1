"""Details of the context and of dates in which Airflow's versions differ."""

import pytest

DATE = "2024-03-05T00%3A00%3A00"
GRID = f"/dags/d/grid?dag_run_id=scheduled__{DATE}%2B00%3A00&task_id=a"


@pytest.mark.parametrize(
    ("airflow", "path"),
    [
        ("2.7", f"/log?execution_date={DATE}%2B00%3A00&task_id=a&dag_id=d&map_index=-1"),
        ("2.9", f"{GRID}&map_index=-1&tab=logs"),
        ("2.10", f"{GRID}&base_date={DATE}%2B0000&tab=logs"),
    ],
)
def test_the_address_of_a_log(simulate, airflow, path):
    run = simulate('PythonOperator(task_id="a", python_callable=lambda ti: ti.log_url)', airflow=airflow)
    assert run["a"].xcom["return_value"] == f"http://localhost:8080{path}"


@pytest.mark.parametrize(
    ("airflow", "text", "sunday"),
    [("2.7", "2024-03-03T00:00:00+00:00", 0), ("2.8", "2024-03-03 00:00:00+00:00", 6)],
)
def test_dates_made_in_code_are_those_of_airflows_pendulum(simulate, airflow, text, sunday):
    body = """
    @task
    def a():
        import pendulum
        dates = [
            pendulum.now("UTC").start_of("day").subtract(days=3),
            pendulum.yesterday("UTC").subtract(days=2),
            pendulum.datetime(2024, 3, 3),
            pendulum.parse("2024-03-03"),
            pendulum.from_format("03.03.2024", "DD.MM.YYYY"),
            pendulum.from_timestamp(1709424000),
            pendulum.instance(datetime(2024, 3, 3)),
        ]
        return [[str(date), int(date.day_of_week)] for date in dates]
    a()
    """
    assert simulate(body, airflow=airflow)["a"].xcom["return_value"] == [[text, sunday]] * 7


def test_deprecated_dates_are_proxies_only_in_kwargs(simulate):
    body = """
    from airflow.operators.python import PythonVirtualenvOperator

    def elsewhere(**context):
        return context["prev_ds"]

    PythonVirtualenvOperator(task_id="elsewhere", python_callable=elsewhere)
    for name, function in {
        "returned": lambda **context: context["execution_date"],
        "nested": lambda **context: {"day": context["prev_ds"]},
        "parsed": lambda **context: datetime.strptime(context["prev_ds"], "%Y-%m-%d"),
        "converted": lambda **context: [str(context["prev_ds"]), context["execution_date"].isoformat()],
        "stored": lambda **context: Variable.set("day", context["next_ds"]),
        "named": lambda prev_ds: prev_ds,
        "current": lambda **context: context["ds"],
    }.items():
        PythonOperator(task_id=name, python_callable=function)
    """
    run = simulate(body)
    assert run.failed == {"returned", "nested", "parsed"}
    assert not run.assumed
    assert run["stored"].effects[0].details["value"] == "2024-03-06"


@pytest.mark.parametrize(("airflow", "state"), [("2.11", "skipped"), ("3.0", "failed"), ("3.1", "skipped")])
def test_soft_fail_on_a_deferral_that_times_out(simulate, airflow, state):
    top = """
    from airflow.triggers.base import BaseTrigger, TriggerEvent

    class Slow(BaseTrigger):
        def serialize(self):
            return "d.Slow", {}

        async def run(self):
            await asyncio.sleep(600)
            yield TriggerEvent(True)

    class Waits(BaseSensorOperator):
        def execute(self, context):
            self.defer(trigger=Slow(), method_name="execute", timeout=timedelta(seconds=60))
    """
    assert simulate('Waits(task_id="a", soft_fail=True)', top, airflow)["a"].state == state


@pytest.mark.parametrize(
    ("airflow", "ceiling", "wait"), [("2.11", 60, 60), ("2.11", 100_000, 100_000), ("2.5", 60, 200_000)]
)
def test_the_setting_that_bounds_a_back_off(simulate, airflow, ceiling, wait):
    body = """
    BashOperator(
        task_id="a", bash_command="exit 1", retries=1, retry_exponential_backoff=True,
        retry_delay=timedelta(days=3), max_retry_delay=timedelta(seconds=200_000),
    )
    """
    config = {"core": {"max_task_retry_delay": str(ceiling)}}
    task = simulate(body, "from datetime import datetime", airflow, config=config)["a"]
    assert (task.ended - task.started).total_seconds() == wait


def test_the_id_of_a_run_without_a_logical_date_has_a_suffix(with_dag):
    body = 'PythonOperator(task_id="a", python_callable=lambda run_id: datetime.fromisoformat(run_id[17:]))'
    project = with_dag(body, "from airflow.sdk import Asset", 'schedule=[Asset("x")]', airflow="3.3")
    assert "+00:00_dagcheck" in project.dag("d").simulate()["a"].failure.message


def test_the_partition_that_a_mapper_gives_is_unknown(with_dag):
    body = """
    PythonOperator(task_id="a", python_callable=lambda dag_run: dag_run.partition_key.split("-"))
    PythonOperator(task_id="b", python_callable=lambda partition_key: partition_key.split("-"))
    """
    top = "from airflow.sdk import Asset, PartitionedAssetTimetable"
    project = with_dag(body, top, 'schedule=PartitionedAssetTimetable(assets=Asset("x"))', airflow="3.3")
    run = project.dag("d").simulate()
    assert not run.failed
    assert ["partition" in run[name].unknowns[0].name for name in "ab"] == [True, True]


def test_the_run_ids_that_an_external_sensor_pushes_are_unknown(simulate):
    body = """
    sensor = ExternalTaskSensor(task_id="a", external_dag_id="other", external_task_id="t")
    sensor >> PythonOperator(
        task_id="b", python_callable=lambda ti: ti.xcom_pull(task_ids="a", key="external_run_ids")[0]
    )
    """
    top = "from airflow.providers.standard.sensors.external_task import ExternalTaskSensor"
    run = simulate(body, top, "3.3", tasks={"other.t": {"attempts": ["success"]}})
    assert not run.failed
    assert [each.name for each in run["b"].unknowns] == ["a[external_run_ids]"]


@pytest.mark.parametrize("arguments", ["dagrun_timeout=timedelta(minutes=5)", "fail_stop=True"])
def test_a_stopped_attempt_is_labelled(with_dag, arguments):
    body = """
    PythonOperator(task_id="slow", python_callable=lambda: time.sleep(3600) or Variable.set("a", "1"))
    PythonOperator(task_id="quick", python_callable=lambda: Variable.set("b", "1"))
    PythonOperator(task_id="fails", python_callable=lambda: time.sleep(60) or Variable.set("c", "1") or 1 / 0)
    """
    run = with_dag(body, arguments=f'schedule="@daily", {arguments}').dag("d").simulate("2024-03-05")
    assert [name for name in run.states if run[name].unknowns] == ["slow"]


@pytest.mark.parametrize(("airflow", "module"), [("2.11", "airflow.io.path"), ("3.3", "airflow.sdk")])
def test_an_object_storage_path_is_rendered(simulate, airflow, module):
    body = f"""
    from {module} import ObjectStoragePath
    path = ObjectStoragePath("s3://lake/{{{{ task.task_id }}}}/day.sql", conn_id="aws")
    task(task_id="a", templates_exts=[".sql"])(lambda given: [given.key, str(given)])(path)
    """
    run = simulate(body, airflow=airflow)
    assert run["a"].xcom["return_value"] == ["a/day.sql", "s3://aws@lake/a/day.sql"]
    assert not run["a"].unknowns


def test_a_time_trigger_can_end_its_task(simulate):
    run = simulate("""
    from airflow.triggers.temporal import TimeDeltaTrigger

    class Waits(BaseOperator):
        def execute(self, context):
            trigger = TimeDeltaTrigger(timedelta(hours=1), end_from_trigger=self.task_id == "ended")
            self.defer(trigger=trigger, method_name="missing")

    Waits(task_id="ended"), Waits(task_id="resumed")
    """)
    assert run.failed == {"resumed"}


def test_an_output_passes_its_teardown_settings_to_its_task(simulate):
    run = simulate("""
    output = task(task_id="clean_up")(lambda: 1 / 0)().as_teardown()
    output.on_failure_fail_dagrun = True
    EmptyOperator(task_id="work") >> output
    """)
    assert run.state == "failed"


def test_what_a_task_reads_of_a_dag(simulate):
    run = simulate("""
    from airflow import Dataset

    @task
    def a():
        first = DAG("a", start_date=datetime(2024, 1, 1), schedule=[Dataset("orders")])
        second = DAG("b", schedule=None, params={"size": Param(1, description="in rows")})
        second.params["size"] = 2
        return [
            first.schedule_interval,
            [each.dag_id for each in sorted([second, first])],
            second.params.get_param("size").description,
            list(first.topological_sort(include_subdag_tasks=True)),
        ]

    a()
    """)
    assert run["a"].xcom["return_value"] == ["Dataset", ["a", "b"], "in rows", []]


def test_airflow_2_stores_no_pendulum_date_or_duration_in_an_xcom(simulate):
    run = simulate("""
    for name, function in {
        "date": lambda logical_date: logical_date.date(),
        "interval": lambda data_interval_start, data_interval_end: [data_interval_end - data_interval_start],
        "moment": lambda logical_date: logical_date,
        "standard": lambda: [datetime(2024, 1, 1).date(), timedelta(days=1)],
    }.items():
        PythonOperator(task_id=name, python_callable=function)
    """)
    assert run.failed == {"date", "interval"}


def test_a_setting_may_be_empty_or_have_a_comment(simulate):
    body = """
    from airflow.configuration import conf
    task(task_id="a")(lambda: [conf.getboolean("team", "on"), conf.get("team", "tag", fallback="none")])()
    """
    run = simulate(body, config={"team": {"on": "True # for now"}}, env={"AIRFLOW__TEAM__TAG": ""})
    assert run["a"].xcom["return_value"] == [True, ""]


def test_none_is_no_default_for_a_variable(simulate):
    body = 'task(task_id="a")(lambda: Variable.setdefault("size", None))()'
    assert simulate(body, complete=True).failed == {"a"}
    assert not simulate(body, variables={"size": "1"}).failed
    assert simulate(body).assumed == {"a"}
