"""The second pass of `check`, which decides the sensors that wait for the project's other DAGs."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from dagcheck.model.dag import Dag
from dagcheck.model.jobs import Check
from dagcheck.model.loaded import CheckedFile, LoadedFile
from dagcheck.model.schedule import When
from dagcheck.project.linked_dags import SENSOR, linked_dags, targets_of
from dagcheck.project.workspace import Workspace


def with_sensors_decided(
    project: Workspace,
    files: Iterable[CheckedFile],
    when: When,
    is_wanted: Callable[[LoadedFile], bool],
    detailed: bool = True,
) -> Iterator[CheckedFile]:
    """Yield the files in order, with new dry runs where a sensor waits for one of the project's DAGs.

    A file is first checked alone, where its sensors are assumed. The findings stay those of that check: it
    reaches the tasks below a sensor that is never met, and the rules that compare files report the sensor.
    Only a file that `is_wanted` gets new dry runs.
    """
    dags: list[Dag] = []
    held_back: list[CheckedFile] = []
    for checked in files:
        dags += checked.loaded.dags
        if held_back or (_awaited_by(checked) and is_wanted(checked.loaded)):
            held_back.append(checked)
        else:
            yield checked
    deployment_of = project.setup.deployment_of
    by_deployment: dict[str, dict[str, Dag]] = {}
    for dag in dags if held_back else ():
        by_deployment.setdefault(deployment_of(dag.file), {}).setdefault(dag.dag_id, dag)
    jobs = {}
    for checked in held_back:
        file, awaited = checked.loaded.file, _awaited_by(checked)
        beside = by_deployment.get(deployment_of(file), {})
        if awaited & {None, *beside} and is_wanted(checked.loaded):
            linked = _linked_files(awaited, beside)
            jobs[file] = Check(file, project.world, when=when, detailed=detailed, dag_files=linked)
    answers = project.pool.map(jobs.values())
    for checked in held_back:
        if checked.loaded.file in jobs:
            checked.dry_runs = next(answers).dry_runs or checked.dry_runs
        yield checked


def _awaited_by(checked: CheckedFile) -> set[str | None]:
    dags = checked.loaded.dags if checked.dry_runs else ()
    return {dag_id for dag in dags for dag_id in targets_of(dag, [SENSOR])}


def _linked_files(dag_ids: set[str | None], dags: Mapping[str, Dag]) -> dict[str, str]:
    """Name only the DAGs that are reached, so that a new DAG elsewhere leaves the cached answer valid."""
    linked = linked_dags(dag_ids, dags.get, dags.values)
    return dict(sorted((dag.dag_id, dag.file) for dag in linked))
