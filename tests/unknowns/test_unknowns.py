"""What dagcheck makes up is labelled, and is never the ground for an error."""

import pytest

BRANCH = """
    @task.branch
    def pick():
        return "a" if {condition} else "b"

    end = EmptyOperator(task_id="end", trigger_rule="none_failed")
    pick() >> [EmptyOperator(task_id=name) for name in "abc"] >> end
"""
RATIO = """
    @task
    def ratio():
        return 1 / len(Variable.get("rows").partition(",")[2])
    ratio()
"""


def test_a_task_that_raises_over_a_missing_variable_is_assumed(simulate):
    result = simulate(RATIO)["ratio"]
    assert (result.state, result.how) == ("unknown", "assumed")
    assert "variables: {rows: ...}" in result.reason


@pytest.mark.parametrize("world", [{"variables": {"rows": "1"}}, {"complete": ["variables"]}])
def test_the_same_task_fails_once_the_world_speaks(simulate, world):
    assert simulate(RATIO, **world).failed == {"ratio"}


def test_a_name_error_is_never_excused(simulate):
    run = simulate('PythonOperator(task_id="t", python_callable=lambda: Variable.get("x") + sufix)')
    assert run.failed == {"t"}


@pytest.mark.parametrize(
    ("call", "fails"),
    [
        ("pair(Variable.get('x'))", True),
        ("pair(1, Variable.get('x'), c=3)", True),
        ("pair(*[Variable.get('x')])", False),
    ],
)
def test_nor_is_a_call_that_cannot_fit_the_users_own_function(simulate, call, fails):
    run = simulate(f'PythonOperator(task_id="t", python_callable=lambda: {call})', "def pair(a, b): ...")
    assert run["t"].state == ("failed" if fails else "unknown")


def test_only_the_tasks_that_differ_below_an_undecided_branch_are_unknown(simulate):
    run = simulate(BRANCH.format(condition='Variable.get("mode") == "full"'))
    assert run.states == {"pick": "success", "a": "unknown", "b": "unknown", "c": "skipped", "end": "success"}


def test_a_value_made_up_during_the_load_leaves_the_branch_that_reads_it_undecided(simulate):
    top = 'LIMIT = int(Variable.get("limit"))\nIS_LARGE = LIMIT > 5'
    assert simulate(BRANCH.format(condition="IS_LARGE"), top).unknown == {"a", "b"}


@pytest.mark.parametrize(
    ("call", "unknown"),
    [
        ("build(LIMIT, 1)", {"a", "b"}),
        ("build(rows=LIMIT + 1, other=1)", {"a", "b"}),
        ('build(os.getenv("ROWS", 9), 1)', {"a", "b"}),
        ("build(9, LIMIT)", set()),
    ],
)
def test_such_a_value_is_followed_into_the_function_that_builds_the_tasks(simulate, call, unknown):
    top = 'LIMIT = int(Variable.get("limit"))\ndef build(rows, other):' + BRANCH.format(condition="rows > 5")
    assert simulate(call, top).unknown == unknown


def test_but_not_a_branch_that_reads_something_else(simulate):
    top = 'LIMIT = int(Variable.get("limit"))\nIS_LARGE = True'
    assert simulate(BRANCH.format(condition="IS_LARGE"), top).skipped == {"b", "c"}


def test_the_output_of_a_command_that_was_not_run_marks_its_reader(simulate):
    run = simulate("""
        @task
        def parse(text):
            raise ValueError(f"cannot parse {text}")
        parse(BashOperator(task_id="count", bash_command="wc -l rows.csv").output)
    """)
    assert (run["count"].how, run["parse"].how) == ("faked", "assumed")


def test_a_task_mapped_over_an_unknown_output_gets_one_instance(simulate):
    run = simulate("""
        @task
        def load(name):
            return name
        load.expand(name=task(lambda: Variable.get("names", deserialize_json=True), task_id="names")())
    """)
    assert [(result.map_index, result.state) for result in run.instances("load")] == [(0, "unknown")]


def test_absent_conf_is_unknown_in_a_triggered_run_but_a_fact_in_a_scheduled_one(with_dag):
    dag = with_dag('PythonOperator(task_id="t", python_callable=lambda dag_run: dag_run.conf["day"])').dag(
        "d"
    )
    assert dag.simulate("2024-03-05", manual=True)["t"].unknowns[0].name == "day"
    assert dag.simulate("2024-03-05").failed == {"t"}


def test_polling_for_something_unknown_ends(simulate):
    run = simulate("""
        @task
        def wait():
            while not os.path.exists("/srv/ready"):
                time.sleep(5)
        wait()
    """)
    assert run.assumed == {"wait"}


@pytest.mark.parametrize(
    ("top", "is_error"),
    [
        ('host, port = Variable.get("address").split(":")', False),
        ('address = Variable.get("address")\nhost, port = "localhost".split(":")', True),
        ("import missing_package\nrows = [1][2]", True),
    ],
)
def test_a_failed_load_is_an_error_unless_an_unknown_can_have_caused_it(with_dag, top, is_error):
    findings = with_dag("pass", top).check(static=True).findings
    assert any(finding.severity == "error" for finding in findings) is is_error


@pytest.mark.parametrize(
    ("condition", "certain"), [('Variable.get("stage") == "prod"', False), ("True", True)]
)
def test_a_graph_that_branched_on_an_unknown_is_not_certain(with_dag, condition, certain):
    project = with_dag(f'if {condition}:\n    EmptyOperator(task_id="t")', 'owner = Variable.get("owner")')
    assert project.dag("d").model.certain is certain


@pytest.mark.parametrize("airflow", ["2.11", "3.3"])
def test_earlier_xcoms_are_unknown_in_one_run_and_known_in_a_sequence(with_dag, airflow):
    body = """
        @task
        def count(ti=None):
            return (ti.xcom_pull(task_ids="count", include_prior_dates=True, map_indexes=-1) or 0) + 1
        count()
    """
    dag = with_dag(body, airflow=airflow).dag("d")
    assert dag.simulate("2024-03-05")["count"].unknowns
    runs = dag.calendar("2024-03-05", "2024-03-07", detailed=True).runs
    assert [run["count"].xcom["return_value"] for run in runs] == [1, 2, 3]


def test_a_reason_and_the_list_of_unknowns_name_the_cause(with_dag):
    project = with_dag("""
        @task
        def read():
            return open(os.getenv("ROOT", "/srv/") + Variable.get("name")).read()
        read()
    """)
    assert "the variable 'name'" in project.dag("d").simulate("2024-03-05")["read"].reason
    assert {unknown.name for unknown in project.check().assumptions.unknowns} == {"ROOT", "name"}


def test_a_missing_file_is_not_listed_again_as_a_folder(simulate):
    top = "from airflow.sensors.filesystem import FileSensor"
    run = simulate('FileSensor(task_id="wait", filepath="/srv/orders.txt")', top)
    assert [each.name for each in run["wait"].unknowns if each.kind == "file"] == ["/srv/orders.txt"]


@pytest.mark.parametrize(("airflow", "failed"), [("2.11", set()), ("3.3", {"a", "b", "c"})])
def test_the_metadata_database_is_unknown_until_airflow_forbids_it(simulate, airflow, failed):
    top = "from airflow import settings\nfrom airflow.utils.session import create_session, provide_session"
    body = """
        PythonOperator(task_id="a", python_callable=lambda: settings.Session().query().count())
        PythonOperator(task_id="b", python_callable=lambda: create_session().__enter__().query().count())
        PythonOperator(task_id="c", python_callable=provide_session(lambda session=None: session.query()))
    """
    assert simulate(body, top, airflow).failed == failed


@pytest.mark.parametrize(
    ("put", "read"),
    [
        ('Path("/tmp/rows").write_text(text)', 'Path("/tmp/rows").read_text()'),
        ('Path("/tmp/a").write_text(text); os.rename("/tmp/a", "/tmp/b")', 'Path("/tmp/b").read_text()'),
        ('Variable.set("copy", text)', 'Variable.get("copy")'),
        ('S3Hook().load_string(text, "rows", "lake")', 'S3Hook().read_key("rows", "lake")'),
    ],
)
def test_what_a_marked_attempt_stores_marks_its_reader(with_dag, put, read):
    top = "from pathlib import Path\nfrom airflow.providers.amazon.aws.hooks.s3 import S3Hook"
    body = f"""
        @task
        def store():
            text = Variable.get("rows")
            {put}
        store() >> PythonOperator(task_id="parse", python_callable=lambda: json.loads({read}))
    """
    dag = with_dag(body, top).dag("d")
    assert dag.simulate("2024-03-05").assumed == {"parse"}
    assert dag.simulate("2024-03-05", variables={"rows": "not JSON"}).failed == {"parse"}


def test_making_a_folder_if_it_is_missing_leaves_no_mark(simulate):
    run = simulate("""
        @task
        def prepare():
            if not os.path.exists("/tmp/out"):
                os.makedirs("/tmp/out")
        prepare()
    """)
    assert run["prepare"].unknowns == []


def test_a_file_written_into_an_unknown_folder_is_a_fact(simulate):
    run = simulate(
        """
        save = PythonOperator(task_id="save", python_callable=lambda: Path("/data/rows").write_text("x"))
        save >> PythonOperator(task_id="parse", python_callable=lambda: int(Path("/data/rows").read_text()))
    """,
        "from pathlib import Path",
    )
    assert run.failed == {"parse"}


def test_a_field_that_cannot_be_walked_is_a_finding_on_any_task(with_dag):
    body = """
        BashOperator(task_id="first", bash_command="true")
        second = PythonOperator(task_id="second", python_callable=lambda rows: None, op_args=[[]])
        second.op_args[0].append(second.op_args)
    """
    findings = with_dag(body).check(static=True).findings
    assert [finding.task_id for finding in findings if finding.severity == "error"] == ["second"]


def test_groups_whose_ids_are_made_up_alike_do_not_clash(with_dag):
    body = """
        for _ in range(3):
            with TaskGroup(group_id=Variable.get("suite")):
                with TaskGroup(group_id="provision"):
                    EmptyOperator(task_id="create")
    """
    project = with_dag(body, "from airflow.utils.task_group import TaskGroup")

    assert [each.rule for each in project.check().findings if each.severity == "error"] == []
    assert len(project.dag("d").graph) == 3
