import ast
from collections.abc import Iterator
from pathlib import Path

from dagcheck.model.dag import Dag
from dagcheck.model.schedule import ScheduleKind
from dagcheck.rules import Finding, clues, finding, rule
from dagcheck.rules.analysis.places import written
from dagcheck.rules.analysis.project import ProjectEvidence, has_custom_timetables
from dagcheck.source.module import Source


@rule("unregistered-timetable", needs=clues.found_by(has_custom_timetables))
def unregistered_timetable(project: ProjectEvidence) -> Iterator[Finding]:
    """A DAG is scheduled by a timetable class of the project's that no plugin registers.

    The file imports, but Airflow cannot serialise the DAG, so the scheduler never sees it.

    Bad:
        # plugins/workdays.py
        from airflow.timetables.interval import CronDataIntervalTimetable

        class Workdays(CronDataIntervalTimetable):
            pass

        # dags/example.py
        from workdays import Workdays

        with DAG("sales", start_date=START, schedule=Workdays("0 6 * * 1-5", "UTC"), catchup=False):
            EmptyOperator(task_id="load")

    Good:
        # plugins/workdays.py
        from airflow.plugins_manager import AirflowPlugin
        from airflow.timetables.interval import CronDataIntervalTimetable

        class Workdays(CronDataIntervalTimetable):
            pass

        class Timetables(AirflowPlugin):
            name = "timetables"
            timetables = [Workdays]

        # dags/example.py
        from workdays import Workdays

        with DAG("sales", start_date=START, schedule=Workdays("0 6 * * 1-5", "UTC"), catchup=False):
            EmptyOperator(task_id="load")

    False alarms: a plugin that is kept in another repository.
    """
    for loaded in project.files:
        for dag in loaded.dags:
            if dag.schedule.recurrence.kind is not ScheduleKind.CUSTOM:
                continue
            imported = [Source.of(file) for file in {dag.file, *loaded.inputs.files} if file.endswith(".py")]
            own = {node.name for source in imported for node in source.all(ast.ClassDef)}
            for argument, name in _scheduling_calls(dag):
                if name in own and not _is_registered(name, [*imported, *_plugins(project)]):
                    message = f"no plugin registers {name}, so Airflow cannot serialise DAG {dag.dag_id!r}"
                    hint = f"add an AirflowPlugin with `timetables = [{name}]` to the plugins folder"
                    yield finding(dag, None, message, hint, at=argument)


def _scheduling_calls(dag: Dag) -> Iterator[tuple[str, str]]:
    """The DAG's argument that holds its timetable, and the name of what is called there."""
    for name in ("schedule", "timetable"):
        if (found := written(dag, None, name)) and isinstance(found.value, ast.Call):
            yield name, found.source.dotted(found.value).rpartition(".")[2]


def _plugins(project: ProjectEvidence) -> Iterator[Source]:
    setup = project.setup
    for folder in setup.pythonpath:
        if folder == setup.plugins_folder or Path(folder).name == "plugins":
            yield from (Source.of(str(file)) for file in Path(folder).rglob("*.py"))


def _is_registered(name: str, sources: list[Source]) -> bool:
    return any(source.names >= {"AirflowPlugin", "timetables", name} for source in sources)
