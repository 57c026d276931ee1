"""Checks the example DAGs inside a real Airflow, read where they lie, against its own `DagBag`."""

from collections.abc import Iterator
from pathlib import Path

import dagcheck
from ci.oracle.environments import example_folders
from ci.oracle.real import Json, RealAirflow
from dagcheck.model.dag import Dag


def compare(airflow: RealAirflow) -> Iterator[str]:
    """Yields each graph that differs, and each error that dagcheck reports on a DAG that Airflow loads."""
    dags = errors = 0
    for folder in example_folders(airflow.python):
        real = airflow.ask("graphs", folder)
        with dagcheck.load(folder, dags=folder, airflow=airflow.version, no_cache=True) as project:
            report = project.check()
        ours = {dag.dag_id: _graph(dag) for dag in report.dags}
        for dag_id, graph in real.items():
            yield from (f"{dag_id}: {difference}" for difference in _differences(ours.get(dag_id), graph))
        for finding in report.errors:
            errors += 1
            place = f"{Path(finding.location.file).name}:{finding.location.line}"
            yield f"{place}: {finding.message} [{finding.rule}]"
        dags += len(real)
    print(f"Airflow {airflow.version}, examples: {dags} DAGs, {errors} errors reported")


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
