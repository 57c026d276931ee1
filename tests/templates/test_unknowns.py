SOURCE = """
    from datetime import datetime
    from airflow import DAG
    from airflow.operators.bash import BashOperator
    from absent_package import Secret, shorten
    HELPERS = {"user_defined_macros": {"shorten": shorten}, "user_defined_filters": {"short": shorten}}
    with DAG("d", start_date=datetime(2024, 1, 1), schedule="@daily", **HELPERS):
        BashOperator(task_id="hive", bash_command="echo {{ macros.hive.max_partition('t') }}")
        BashOperator(task_id="macro", bash_command="echo {{ shorten(ds) }}")
        BashOperator(task_id="filter", bash_command="echo {{ ds | short }}")
        BashOperator(task_id="object", bash_command="echo {{ ds }}", env={"KEY": Secret("a")})
"""


def test_what_is_unknown_does_not_stop_a_template_from_rendering(project):
    run = project({"dags/d.py": SOURCE}).dag("d").simulate("2024-03-05")
    assert [task.failure for task in run.tasks] == [None] * 4
    assert run["hive"].rendered["bash_command"] == "echo __unknown_macros_hive__"
    assert run["object"].rendered["bash_command"] == "echo 2024-03-05"
