"""Uses of Airflow that its own examples do not show."""

import pytest

HOOK = """
    from airflow.hooks.base import BaseHook
    from airflow.utils.decorators import apply_defaults

    class Hook(BaseHook):
        @apply_defaults
        def __init__(self, name):
            self.name = name
"""
SUBDAG = """
    from airflow.operators.subdag import SubDagOperator

    def child():
        with DAG("d.child", start_date=datetime(2024, 1, 1)) as dag:
            BashOperator(task_id="a", bash_command="true")
        return dag
"""


def test_the_sdks_variable_takes_default(check, dag_source):
    body = "BashOperator(task_id=Variable.get('name', default='a'), bash_command='true')"
    source = dag_source("from airflow.sdk import Variable", body)
    assert check({"dags/d.py": source}, "--airflow 3.1")["tasks"] == {"d": ["a"]}


def test_apply_defaults_leaves_a_hook_alone(check, dag_source):
    source = dag_source(HOOK, "BashOperator(task_id=Hook('a').name, bash_command='true')")
    assert check({"dags/d.py": source})["tasks"] == {"d": ["a"]}


def test_a_subdag_made_in_a_with_block_is_no_duplicate(check, dag_source):
    report = check({"dags/d.py": dag_source(SUBDAG, "SubDagOperator(task_id='child', subdag=child())")})
    assert (report["errors"], sorted(report["tasks"])) == ([], ["d", "d.child"])


def test_the_settings_session_is_unknown_and_not_none(check):
    source = """
        from datetime import datetime
        from airflow import DAG, settings
        from airflow.operators.python_operator import PythonOperator

        dag = DAG("d", start_date=datetime(2024, 1, 1))
        PythonOperator(task_id="a", python_callable=lambda: settings.Session().commit(), dag=dag)
    """
    assert check({"dags/d.py": source}, "--airflow 1.10")["errors"] == []


@pytest.mark.parametrize("schedule", ["None", "'@daily'"])
def test_a_task_that_joins_its_dag_late_has_the_dags_params(check, dag_source, schedule):
    top = "late = BashOperator(task_id='late', bash_command='echo {{ params.alias }}')"
    body = "BashOperator(task_id='a', bash_command='true') >> late"
    source = dag_source(top, body, f"params={{'alias': 'x'}}, schedule={schedule}")
    assert check({"dags/d.py": source})["findings"] == []


def test_a_driver_takes_the_database_by_keyword(check, dag_source):
    top = "import psycopg2\nCONNECTION = psycopg2.connect(host='db.test', database='shop')"
    assert "guessed-result" not in check({"dags/d.py": dag_source(top)})["rules"]


def test_a_hooks_client_is_unknown_and_not_none(check, dag_source):
    top = "from airflow.providers.github.hooks.github import GithubHook"
    body = 'PythonOperator(task_id="a", python_callable=lambda: GithubHook("hub").client.get_repo("a/b"))'
    assert check({"dags/d.py": dag_source(top, body)})["errors"] == []


def test_an_import_of_old_internals_points_to_an_old_airflow(check, dag_source):
    report = check({"dags/d.py": dag_source("from airflow.jobs.base_job import BaseJob")}, "")
    assert (report["airflow"], report["errors"]) == ("2.5", [])


def test_a_name_that_only_some_isolated_runs_reach_is_a_warning(check, dag_source):
    body = """
        @task.virtualenv
        def export(rows):
            if rows:
                print(json.dumps(rows))

        export([])
    """
    report = check({"dags/d.py": dag_source("from airflow.decorators import task", body)})
    assert (report["errors"], "isolated-function" in report["rules"]) == ([], True)
