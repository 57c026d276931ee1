from dagcheck.reports.export import export


def test_a_failure_shows_its_message_although_its_line_names_the_exception(simulate):
    run = simulate(
        """
        def alert(context):
            raise ValueError(f"{2 * 21} rows are late")

        BashOperator(task_id="load", bash_command="true", on_success_callback=alert)
        """
    )
    assert "ValueError: 42 rows are late" in export(run, "text")


def test_a_file_that_declares_no_text_encoding_is_a_finding(cli, write):
    write({"dags/a.py": "# coding: rot13\nfrom airflow import DAG\n"})
    result = cli("check --no-cache")
    assert (result.exit_code, "dags/a.py:1: error" in result.stdout) == (1, True)
