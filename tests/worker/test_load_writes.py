"""Airflow parses the file for each task, so what the file writes as it loads is there for each."""

import pytest

WRITES = """
    import pathlib, shutil
    os.makedirs("/tmp/work/in", exist_ok=True)
    NOTE = pathlib.Path("/tmp/work/in/note.txt")
    NOTE.write_text("loaded")
    Variable.set("stage", "loaded")
"""
TWO_TASKS = 'task(lambda: {} and None, task_id="first")() >> task(lambda: {}, task_id="second")()'


@pytest.mark.parametrize(
    "change",
    [
        "NOTE.unlink()",
        "NOTE.write_text('changed')",
        "shutil.rmtree('/tmp/work')",
        "os.rename('/tmp/work', '/tmp/done')",
        "Variable.delete('stage')",
        "Variable.set('stage', 'changed')",
    ],
)
def test_what_a_task_removes_or_changes_is_written_again_for_the_next(simulate, change):
    run = simulate(TWO_TASKS.format(change, "[NOTE.read_text(), Variable.get('stage')]"), WRITES)

    assert (run["second"].xcom, run["second"].unknowns) == ({"return_value": ["loaded", "loaded"]}, [])


def test_also_for_tasks_that_run_no_code_of_the_users(simulate):
    body = """
        from airflow.sensors.filesystem import FileSensor
        wait = FileSensor(task_id="wait", filepath=str(NOTE), timeout=60)
        show = BashOperator(task_id="show", bash_command="echo {{ var.value.stage }}")
        task(lambda: NOTE.unlink(), task_id="a")() >> wait
        wait >> task(lambda: Variable.set("stage", "changed"), task_id="b")() >> show
    """
    run = simulate(body, WRITES, complete=True, connections={"fs_default": {"conn_type": "fs"}})

    assert (run["wait"].state, run["show"].rendered["bash_command"]) == ("success", "echo loaded")


def test_a_write_on_a_condition_keeps_what_the_task_wrote(simulate):
    top = "if not Variable.get('stage', None):\n    Variable.set('stage', 'loaded')"
    run = simulate(TWO_TASKS.format("Variable.set('stage', 'changed')", "Variable.get('stage')"), top)

    assert run["second"].xcom == {"return_value": "changed"}


@pytest.mark.parametrize(
    ("change", "is_parsed_again"),
    [("NOTE.unlink()", True), ("NOTE.with_name('b').touch()", False), ("Variable.set('b', '1')", False)],
)
def test_only_a_change_to_what_the_load_wrote_costs_a_parse(simulate, change, is_parsed_again):
    body = f"""
        first = task(lambda: [{change}, id(NOTE)][1], task_id="a")()
        first >> task(lambda: id(NOTE), task_id="b")() >> task(lambda: id(NOTE), task_id="c")()
    """
    a, b, c = (each.xcom["return_value"] for each in simulate(body, WRITES).tasks)

    assert (a != b, b) == (is_parsed_again, c)


def test_a_task_is_marked_if_the_file_cannot_write_it_again(simulate):
    top = WRITES.replace(", exist_ok=True", "")
    run = simulate(TWO_TASKS.format("Variable.set('stage', 'changed')", "Variable.get('stage')"), top)

    assert [each.name for each in run["second"].unknowns] == [
        "what an earlier task left in the files and variables of the load"
    ]
