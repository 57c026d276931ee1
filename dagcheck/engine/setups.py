"""Which tasks lie in the scope of a setup and its teardown."""

from dagcheck.engine.graph import Graph
from dagcheck.model.dag import Dag, Task


def indirect_setups(dag: Dag, graph: Graph) -> dict[str, list[str]]:
    """For each task, the setups further up than its parents that must succeed for it to run.

    A setup's scope ends at its teardowns. Without one it takes in everything below the setup.
    """
    setups: dict[str, list[str]] = {}
    for setup in dag.tasks.values():
        if not setup.is_setup:
            continue
        scope = graph.below[setup.task_id] & ~graph.bits(setup.downstream)
        if teardowns := [child for child in setup.downstream if dag.tasks[child].is_teardown]:
            before_teardown = 0
            for teardown in teardowns:
                before_teardown |= graph.above[teardown]
            scope &= before_teardown
        for task_id in graph.ids(scope):
            if not dag.tasks[task_id].is_teardown:
                setups.setdefault(task_id, []).append(setup.task_id)
    return setups


def own_setups(dag: Dag, teardown: Task) -> list[str]:
    return [parent for parent in teardown.upstream if dag.tasks[parent].is_setup]


def teardown_scope(dag: Dag, graph: Graph, teardown: Task) -> list[str]:
    """The tasks between a teardown and its setups, other than its parents."""
    after_setup = 0
    for setup in own_setups(dag, teardown):
        after_setup |= graph.below[setup]
    return list(graph.ids(after_setup & graph.above[teardown.task_id] & ~graph.bits(teardown.upstream)))


def deciding_leaves(dag: Dag) -> list[str]:
    """The tasks whose states decide the run's. Teardowns count only if they ask to."""
    tasks = dag.tasks.values()
    ignored = {task.task_id for task in tasks if task.is_teardown and not task.on_failure_fail_dagrun}
    leaves = [t.task_id for t in tasks if t.task_id not in ignored and ignored.issuperset(t.downstream)]
    return leaves or [task.task_id for task in tasks if not task.downstream]
