from collections.abc import Iterator

from dagcheck.model.location import Location
from dagcheck.model.observation import Observed
from dagcheck.rules import Evidence, Finding, clues, rule


@rule("broken-plugin", needs=clues.observed(Observed.BROKEN_PLUGIN))
def broken_plugin(file: Evidence) -> Iterator[Finding]:
    """A file in the plugins folder raises an exception when Airflow imports it.

    Airflow goes on without the macros and timetables that it defines.

    Bad:
        # plugins/macros.py
        from airflow.plugins_manager import AirflowPlugin

        class Macros(AirflowPlugin):
            name = "team"
            macros = [last_workday]

        # dags/example.py
        BashOperator(task_id="export", bash_command="export {{ ds }}")

    Good:
        EmptyOperator(task_id="start")
    """
    while_rendering = [seen for _, _, preview in file.rendered for seen in preview.observations]
    for seen in (*file.loaded.observations, *while_rendering):
        if seen.kind == Observed.BROKEN_PLUGIN:
            yield Finding(Location(seen.subject), f"this plugin does not import: {seen.detail}")
