"""Simple questions about a whole DAG file, which rules name as their clues."""

import ast
from typing import TYPE_CHECKING

from dagcheck.model.dag import Dag, Task
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.signatures import pinned_catalog
from dagcheck.rules.evidence import Evidence

if TYPE_CHECKING:
    from dagcheck.catalog.contracts.records import Contract


def is_partly_loaded(file: Evidence) -> bool:
    """Whether the load failed, or had to make something up."""
    loaded = file.loaded
    return bool(loaded.failure or loaded.further_failures or loaded.unknowns)


def has_effects(file: Evidence) -> bool:
    return bool(file.loaded.effects)


def names_an_exception(file: Evidence) -> bool:
    names = " ".join(file.names)
    return "Exception" in names or "Error" in names


def imports_inside_tasks(file: Evidence) -> bool:
    return any(use.body.has(ast.ImportFrom) for use in file.shared(Code).running)


def knows_connections(file: Evidence) -> bool:
    return bool(file.world.connections) or "connections" in file.world.complete


def empty_dags(file: Evidence) -> list[Dag]:
    return [dag for dag in file.dags if not dag.tasks]


def dags_that_catch_up(file: Evidence) -> list[Dag]:
    return [dag for dag in file.dags if dag.schedule.catchup]


def own_operators(file: Evidence) -> list[tuple[Dag, Task]]:
    """The tasks of an operator that the team has written."""
    return [(dag, task) for dag, task in file.tasks if task.attributes is not None]


def mapped_tasks(file: Evidence) -> list[tuple[Dag, Task]]:
    return [(dag, task) for dag, task in file.tasks if task.expansion]


def loose_tasks(file: Evidence) -> list[tuple[Dag, Task]]:
    """The tasks with no upstream and no downstream task, except those that are alone in their DAG."""
    unlinked = ((dag, task) for dag, task in file.tasks if not (task.upstream or task.downstream))
    return [(dag, task) for dag, task in unlinked if len(dag.tasks) > 1]


def sends_requests(file: Evidence) -> bool:
    """Whether the catalog knows a request that one of the operators makes of its arguments."""
    return any(contract.requests for contract in file.shared(_contracts))


def checks_when_run(file: Evidence) -> bool:
    """Whether one of the operators checks its arguments when its task runs."""
    return any(contract.when_run for contract in file.shared(_contracts))


def _contracts(file: Evidence) -> "list[Contract]":
    paths = {task.provider_class for _, task in file.tasks if task.provider_class}
    if not paths:
        return []
    from dagcheck.catalog.contracts.verdicts import contracts_of  # Only a provider's operator has one.

    return [contract for path in paths for _, contract in contracts_of(pinned_catalog(file.setup), path)]
