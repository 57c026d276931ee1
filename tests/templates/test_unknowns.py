import pytest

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


PLUGIN = """
    from airflow.plugins_manager import AirflowPlugin

    def shout(text):
        return text.upper()

    class Tools(AirflowPlugin):
        name = "tools"
        macros = [shout]
"""


def rendering(project, template, arguments="", **options):
    source = f"""
        from datetime import datetime
        from airflow import DAG
        from airflow.operators.bash import BashOperator
        from absent_package import SHARED
        with DAG("d", start_date=datetime(2024, 1, 1), schedule="@daily", catchup=False, {arguments}):
            BashOperator(task_id="t", bash_command="echo {{{{ {template} }}}}")
    """
    return project({"dags/d.py": source, "plugins/tools.py": PLUGIN}, **options)


def errors(loaded):
    return [each.rule for each in loaded.check().findings if each.severity != "note"]


@pytest.mark.parametrize(
    ("template", "arguments"),
    [
        ("quarter(ds)", "user_defined_macros={**SHARED, 'team': 'data'}"),
        ("params.region", "params={**SHARED, 'team': 'data'}"),
        ("quarter(ds) ~ params.region", "**SHARED"),
        ("ds | quarter", "user_defined_filters={**SHARED}"),
    ],
)
def test_what_is_spread_from_a_missing_package_may_hold_any_name(project, template, arguments):
    loaded = rendering(project, template, arguments)
    assert errors(loaded) == []
    assert loaded.dag("d").simulate("2024-03-05")["t"].how == "assumed"


def test_what_is_spread_elsewhere_excuses_no_name(project):
    loaded = rendering(project, "ds_no_dash", "\n            default_args={**SHARED}")
    assert errors(loaded) == ["template-undefined"]


@pytest.mark.parametrize("airflow", ["2.11", "3.3"])
def test_the_deployment_may_have_a_plugin_that_the_project_lacks(project, airflow):
    assert errors(rendering(project, "macros.fiscal.quarter(ds)", airflow=airflow)) == []


def test_a_complete_world_has_no_other_plugin(project):
    assert errors(rendering(project, "macros.fiscal.quarter(ds)", world={"complete": True})) == [
        "template-undefined"
    ]


@pytest.mark.parametrize("call", ["quarter", "tool.whisper", "fiscal.shout", "datetme.now", "pendulum.parse"])
def test_a_slip_is_not_taken_for_a_plugin(project, call):
    assert errors(rendering(project, f"macros.{call}(ds)")) == ["template-undefined"]
