"""What can be worked out about a DAG before any run: who waits for whom, and under which rule."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from dagcheck.engine import setups, trigger_rules, versions
from dagcheck.engine.graph import Graph
from dagcheck.engine.trigger_rules import ALWAYS, RUN, Rule
from dagcheck.model.dag import Dag, Expansion, Group, Role, Task


@dataclass(slots=True, eq=False)
class Gate:
    """One thing that the scheduler asks of some upstream tasks before it starts a task."""

    rule: Rule
    name: str  # what to call it in a reason
    members: list[Node]
    by_index: list[Node]  # the members of which only some instances count
    holds_back: bool = False  # while it waits, the later gates are not asked


@dataclass(slots=True, eq=False)
class Node:
    task: Task
    task_id: str
    position: int  # in the order of definition
    mapped_groups: list[Group]  # innermost first
    expands: bool
    gates: list[Gate] = field(default_factory=list)
    watchers: list[tuple[Node, Gate]] = field(default_factory=list)  # the gates that count all its instances
    index_watchers: list[Node] = field(default_factory=list)  # the tasks that count only some

    @property
    def starts_early(self) -> bool:
        """Whether it may start while some of its upstream tasks have not ended."""
        if not self.task.upstream:
            return False
        rule = next((gate.rule for gate in self.gates if gate.holds_back), ALWAYS)
        return rule is ALWAYS or any(row.test.early and row.verdict is RUN for row in rule.rows)

    @property
    def can_fail(self) -> bool:
        return self.task.role is not Role.EMPTY

    def expansions(self) -> Iterator[tuple[Task | Group, Expansion]]:
        """What multiplies its instances, innermost first."""
        owners: list[Task | Group] = [self.task, *self.mapped_groups]
        return ((owner, owner.expansion) for owner in owners if owner.expansion)

    def shared_group(self, other: Node) -> Group | None:
        """The innermost mapped group that holds both tasks."""
        return next((g for g in self.mapped_groups if any(g is o for o in other.mapped_groups)), None)


class Plan:
    def __init__(self, dag: Dag) -> None:
        self.dag = dag
        self.graph = Graph(dag)
        position = {task_id: n for n, task_id in enumerate(dag.tasks)}
        self.nodes = {name: self._node(dag.tasks[name], position[name]) for name in self.graph.order}
        self.leaves = [self.nodes[leaf] for leaf in setups.deciding_leaves(dag)]
        self._rules = trigger_rules.TRIGGER_RULES[dag.airflow]
        self._indirect_setups = setups.indirect_setups(dag, self.graph)
        for node in self.nodes.values():
            self._add_gates(node)

    @staticmethod
    def of(dag: Dag) -> Plan:
        """The plan is kept on the DAG, beside its cached graph, for the next run."""
        cached = vars(dag)
        if "plan" not in cached:
            cached["plan"] = Plan(dag)
        plan: Plan = cached["plan"]
        return plan

    @cached_property
    def map_sources(self) -> frozenset[str]:
        expansions = (expansion for node in self.nodes.values() for _, expansion in node.expansions())
        return frozenset(source for expansion in expansions for source in expansion.sources)

    @cached_property
    def is_delicate(self) -> bool:
        """Whether the order of tasks can matter even where no failure meets a skip."""
        return self.dag.fail_fast or any(len(n.gates) > 1 or n.starts_early for n in self.nodes.values())

    def _node(self, task: Task, position: int) -> Node:
        mapped_groups = []
        group_id = task.group
        while group_id is not None:
            group = self.dag.groups[group_id]
            if group.expansion:
                mapped_groups.append(group)
            group_id = group.parent
        return Node(task, task.task_id, position, mapped_groups, bool(task.expansion or mapped_groups))

    def _add_gates(self, node: Node) -> None:
        task, version = node.task, self.dag.airflow
        if node.expands and versions.MAP_SOURCES_ARE_CHECKED[version]:
            _, nearest = next(node.expansions())
            self._add_gate(node, trigger_rules.MAP_SOURCES, "it", nearest.sources)
        rule = self._rules[task.trigger_rule]
        if rule is ALWAYS:
            return
        if indirect := self._indirect_setups.get(node.task_id):
            self._add_gate(node, trigger_rules.INDIRECT_SETUPS, "it", indirect)
        self._add_gate(node, rule, f"its trigger rule {task.trigger_rule}", task.upstream, holds_back=True)
        if task.trigger_rule == "all_done_setup_success":
            self._add_gate(node, trigger_rules.OWN_SETUPS, "a teardown", setups.own_setups(self.dag, task))
        if task.is_teardown and versions.TEARDOWN_WAITS_FOR_SCOPE[version]:
            scope = setups.teardown_scope(self.dag, self.graph, task)
            self._add_gate(node, trigger_rules.TEARDOWN_SCOPE, "a teardown", scope)

    def _add_gate(self, node: Node, rule: Rule, name: str, ids: list[str], holds_back: bool = False) -> None:
        if not ids:
            return
        gate = Gate(rule, name, [self.nodes[task_id] for task_id in dict.fromkeys(ids)], [], holds_back)
        node.gates.append(gate)
        for member in gate.members:
            if member.expands and (rule is trigger_rules.MAP_SOURCES or node.shared_group(member)):
                gate.by_index.append(member)
                member.index_watchers.append(node)
            else:
                member.watchers.append((node, gate))
