"""Runs random DAGs on real Airflow and on dagcheck, and compares every state and count of tries."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import dagcheck
from ci.oracle import random_dags
from ci.oracle.real import ORDERS, Json, RealAirflow
from dagcheck.model.run import State

RUN = "(the run)"


def compare(airflow: RealAirflow, seeds: range, mapped_groups: bool, reuse: bool) -> Iterator[str]:
    """Yields each disagreement. With `reuse`, Airflow is asked only what it has not been asked before."""
    blueprints = {
        f"seed_{seed}": random_dags.blueprint(airflow.version, seed, mapped_groups) for seed in seeds
    }
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory(prefix="random-dags-") as scratch:
        for dag_id, blueprint in blueprints.items():
            random_dags.write(blueprint, Path(scratch, "dags", dag_id))
        with dagcheck.load(
            scratch, airflow=airflow.version, no_cache=True, world={"complete": True}
        ) as project:
            for dag_id, blueprint in blueprints.items():
                ours = project.dags[dag_id].simulate(random_dags.DATE)
                real = _RealRuns(airflow, blueprint, Path(scratch, "blueprint"), reuse)
                differences = list(_differences(ours, real))
                tally["differ" if differences else "agree on a race" if ours.races else "agree"] += 1
                if differences:
                    yield f"{dag_id}: {'; '.join(differences)}"
    print(
        f"Airflow {airflow.version}, random DAGs:",
        ", ".join(f"{n} {what}" for what, n in sorted(tally.items())),
    )


class _RealRuns:
    def __init__(self, airflow: RealAirflow, blueprint: Json, folder: Path, reuse: bool) -> None:
        random_dags.write(blueprint, folder)
        self._airflow, self._folder = airflow, folder
        self._subject = json.dumps(blueprint) if reuse else None

    def in_order(self, order: str) -> Json:
        details = {"dag_id": self._folder.name, "date": random_dags.DATE, "order": order}
        if self._subject:
            return self._airflow.ask_once(self._subject, "run", self._folder, **details)
        return self._airflow.ask("run", self._folder, **details)


def _differences(ours: dagcheck.RunResult, real: _RealRuns) -> Iterator[str]:
    """One order will do if it agrees and dagcheck sees no race. Where orders differ, a state is unknown."""
    states = ours.states | {RUN: ours.state}
    results = [real.in_order(ORDERS[0])]
    if ours.races or states != _states(results[0]):
        results += map(real.in_order, ORDERS[1:])
    answers = [_states(result) for result in results]
    for name in states | answers[0]:
        found = [answer.get(name) for answer in answers]
        if states.get(name) != (found[0] if len(set(found)) == 1 else State.UNKNOWN):
            yield f"{name} is {states.get(name)}, but Airflow gives {found}"
    # Airflow also counts a try that was scheduled and then skipped before it began.
    for task in (task for task in ours.tasks if task.state in (State.SUCCESS, State.FAILED)):
        tries = [result["tries"].get(str(task.instance)) for result in results]
        if task.tries not in tries:
            yield f"{task.instance} was tried {task.tries} times, but Airflow gives {tries}"


def _states(result: Json) -> dict[str, str]:
    return {name: state or State.NONE.value for name, state in result["tasks"].items()} | {
        RUN: result["state"]
    }
