"""Checks the example DAGs inside a real Airflow, read where they lie, against its own `DagBag`."""

from collections.abc import Iterator
from pathlib import Path

import dagcheck
from ci.oracle.environments import example_folders
from ci.oracle.real import Json, RealAirflow
from dagcheck.model.dag import Dag

# These tasks fail on real Airflow too.
REAL_ERRORS = {
    ("example_passing_params_via_test_command", "also_run_this"): "`params.foo` comes from the command line",
    ("tutorial_taskflow_templates", "template_test"): "sql/test.sql is not in the 2.11 package",
    ("example_external_task_marker_child", "child_task2"): "it waits for a group that does not exist",
    ("read_dataset_event_from_classic", "read_dataset_event_from_classic"): "templates know no `Dataset`",
    ("example_failed_dag", "fail_task"): "it raises on purpose",
}


def compare(airflow: RealAirflow) -> Iterator[str]:
    """Yields each graph that differs, and each error that Airflow would not give."""
    dags = real_errors = 0
    for folder in example_folders(airflow.python):
        real = airflow.ask("graphs", folder)
        with dagcheck.load(folder, dags=folder, airflow=airflow.version, no_cache=True) as project:
            report = project.check()
        ours = {dag.dag_id: _graph(dag) for dag in report.dags}
        for dag_id, graph in real["dags"].items():
            yield from (f"{dag_id}: {difference}" for difference in _differences(ours.get(dag_id), graph))
        for finding in report.errors:
            file = Path(finding.location.file).name
            if file in real["broken"] or (finding.dag_id, finding.task_id) in REAL_ERRORS:
                real_errors += 1
            else:
                yield f"{file}:{finding.location.line}: {finding.message} [{finding.rule}]"
        dags += len(real["dags"])
    if not dags:
        yield f"found no example DAG in the environment of {airflow.python}"
    print(f"Airflow {airflow.version}, examples: {dags} DAGs compared, {real_errors} real errors reported")


def _graph(dag: Dag) -> Json:
    return {
        task_id: {
            "operator": task.operator,
            "trigger_rule": task.trigger_rule,
            "downstream": sorted(task.downstream),
        }
        for task_id, task in dag.tasks.items()
    }


def _differences(ours: Json | None, real: Json) -> Iterator[str]:
    if ours is None:
        yield "dagcheck does not find it"
        return
    for task_id in ours | real:
        if ours.get(task_id) != real.get(task_id):
            yield f"{task_id} is {ours.get(task_id)}, but Airflow gives {real.get(task_id)}"
