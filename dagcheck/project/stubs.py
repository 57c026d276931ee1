"""Checks that a world's `tasks` entries name real tasks. Otherwise a typo would silently stub nothing."""

from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase

from dagcheck.model.dag import Dag
from dagcheck.model.errors import UsageError
from dagcheck.model.regex import regex
from dagcheck.model.world import TaskStub
from dagcheck.project.names import no_such

# In the name of a task's class or of one of its bases.
HAS_EXIT_CODE = regex("Bash|SSH|Docker|Pod|Spark")


def matches(key: str, dag: Dag) -> bool:
    """Whether a key names one of a DAG's tasks, or another DAG's task that it waits for."""
    return any(fnmatchcase(name, key) for name in names_in(dag)) or key.startswith(tuple(_awaited_dags(dag)))


def matches_in_full(key: str, dag: Dag) -> bool:
    """Whether a key names a task together with its DAG."""
    return any(fnmatchcase(f"{dag.dag_id}.{task_id}", key) for task_id in dag.tasks)


def names_in(dag: Dag) -> Iterator[str]:
    for task_id, task in dag.tasks.items():
        yield task_id
        yield f"{dag.dag_id}.{task_id}"
        if other := task.arguments.get("external_dag_id"):
            yield from (f"{other}.{awaited}" for awaited in _awaited_tasks(task.arguments))


def unmatched(key: str, stub: TaskStub, dags: Iterable[Dag]) -> UsageError:
    names = {name for dag in dags for name in names_in(dag) if "." in key or name in dag.tasks}
    return no_such("no task matches the world's `tasks` entry", key, names, stub.location)


def require_targets(stubs: Mapping[str, TaskStub], dags: list[Dag]) -> None:
    """Refuse an entry that fits no task of these DAGs."""
    for key, stub in stubs.items():
        if not any(matches(key, dag) for dag in dags):
            raise unmatched(key, stub, dags)
        require_exit_code(key, stub, dags)


def require_exit_code(key: str, stub: TaskStub, dags: Iterable[Dag]) -> None:
    """Refuse an `exit_code` for a task that cannot have one. A glob is not checked."""
    if stub.exit_code is None:
        return
    operator = None
    for dag in dags:
        if task := dag.tasks.get(key) or dag.tasks.get(key.removeprefix(f"{dag.dag_id}.")):
            if any(map(HAS_EXIT_CODE.search, task.ancestry)):
                return
            operator = task.operator
    if operator:
        hint = "only a Bash, SSH, Docker, Kubernetes or Spark task has one; use `attempts: [fail]` to fail it"
        raise UsageError(f"task {key!r} ({operator}) has no exit code", stub.location, hint)


def _awaited_tasks(arguments: dict[str, object]) -> list[object]:
    several, one = arguments.get("external_task_ids"), arguments.get("external_task_id")
    return several if isinstance(several, list) else [one] if one else []


def _awaited_dags(dag: Dag) -> Iterator[str]:
    """Where a sensor waits for a whole DAG or a group, any task of that DAG may be meant."""
    for task in dag.tasks.values():
        if (other := task.arguments.get("external_dag_id")) and not _awaited_tasks(task.arguments):
            yield f"{other}."
