"""Questions about the roles of a DAG's tasks."""

from dagcheck.model.dag import Dag, Role

# The user's own condition decides what these skip.
DECIDERS = frozenset({Role.BRANCH, Role.SHORT_CIRCUIT})
# These skip either everything below them or nothing.
STOPPERS = frozenset({Role.SHORT_CIRCUIT, Role.LATEST_ONLY})


def has_a_decider(dag: Dag) -> bool:
    return any(task.role in DECIDERS for task in dag.tasks.values())
