"""Whom a branch or a short circuit skips."""

from dagcheck.engine import versions
from dagcheck.engine.contract import Steering
from dagcheck.engine.plan import Node, Plan
from dagcheck.engine.versions import Reach
from dagcheck.model.dag import Dag


def short_circuit(dag: Dag, task_id: str, ignore_trigger_rules: bool = True) -> Steering:
    """What a short circuit does when its condition is false."""
    graph = Plan.of(dag).graph
    below = graph.ids(graph.below[task_id]) if ignore_trigger_rules else dag.tasks[task_id].downstream
    spares_teardowns = versions.SHORT_CIRCUIT_SPARES_TEARDOWNS[dag.airflow]
    return Steering(skip=frozenset(t for t in below if not (spares_teardowns and dag.tasks[t].is_teardown)))


def one_child_at_a_time(dag: Dag, task_id: str) -> tuple[Steering, ...]:
    """The choices of a branch of which nothing else is known."""
    return tuple(Steering(follow=frozenset([child])) for child in dag.tasks[task_id].downstream)


def followed_children(plan: Plan, branch: Node, follow: frozenset[str]) -> list[str]:
    """A child that lies below a chosen task is followed too."""
    graph = plan.graph
    chosen = [task_id for task_id in follow if task_id in plan.nodes]
    reached = graph.bits(chosen)
    for task_id in chosen:
        reached |= graph.below[task_id]
    return list(graph.ids(reached & graph.bits(branch.task.downstream)))


def skipped_tasks(plan: Plan, node: Node, steering: Steering) -> list[Node]:
    skipped = set(steering.skip & plan.nodes.keys())
    if steering.follow is not None:
        skipped |= set(node.task.downstream).difference(followed_children(plan, node, steering.follow))
    return [plan.nodes[task_id] for task_id in sorted(skipped)]


def reach(plan: Plan, node: Node, steering: Steering) -> tuple[Reach, Reach]:
    """Which instances are skipped at once, and which when the scheduler comes to them."""
    reaches = versions.SKIP_REACH[plan.dag.airflow]
    own = (
        reaches.mapped if node.task.expansion else reaches.in_mapped_group if node.expands else reaches.plain
    )
    return own.skip if steering.follow is None else own.branch, own.remembered
