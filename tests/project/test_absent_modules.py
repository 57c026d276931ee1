def test_a_module_that_is_only_imported_is_listed_as_made_up_after_what_was_used(project):
    source = (
        "import nowhere_at_all\n"
        "from airflow import DAG\n"
        "from airflow.models import Variable\n"
        "made = DAG('a', schedule=None, description=Variable.get('about'))\n"
    )
    report = project({"dags/a.py": source}).check()

    assert [unknown.name for unknown in report.assumptions.unknowns] == ["about", "nowhere_at_all"]
