"""`TaskGroup`, which also serves as a mapped task group."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

from dagcheck.model.cause import Cause
from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.definition.dependencies import DependencyMixin
from dagcheck.standin.definition.ids import SUFFIX
from dagcheck.standin.definition.partly_modelled import PartlyModelled
from dagcheck.standin.definition.scope import here, scope
from dagcheck.standin.definition.signatures import reject_unknown, validate_id
from dagcheck.standin.exceptions import AirflowException, DuplicateTaskIdFound, mistake
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT, unknown_of

if TYPE_CHECKING:
    from dagcheck.standin.definition.dag import DAG
    from dagcheck.standin.definition.expansion import ExpandInput
    from dagcheck.standin.definition.operator import BaseOperator


class TaskGroup(DependencyMixin, PartlyModelled):
    dagcheck_stands_for = "TaskGroup"
    expand_input: ExpandInput | None = None

    def __init__(
        self,
        group_id: str | None,
        prefix_group_id: bool = True,
        parent_group: TaskGroup | None = None,
        dag: DAG | None = None,
        default_args: dict[str, Any] | None = None,
        tooltip: str = "",
        ui_color: str = "CornflowerBlue",
        ui_fgcolor: str = "#000",
        add_suffix_on_collision: bool = False,
        **appearance: Any,
    ) -> None:
        reject_unknown("TaskGroup", appearance)
        self.__dict__.update(appearance, ui_color=ui_color, ui_fgcolor=ui_fgcolor)
        if not (isinstance(tooltip, versions.TOOLTIP_TYPES[current().airflow]) or unknown_of(tooltip)):
            error = TypeError(f"tooltip of group {group_id!r} must be text, not {type(tooltip).__name__}")
            raise mistake(error, Cause.INVALID_ARGUMENT, subject="tooltip")
        owner = dag or (parent_group.dag if parent_group else scope().dag)
        if owner is None:
            raise mistake(
                AirflowException(f"task group {group_id!r} is outside any DAG"), Cause.TASK_WITHOUT_DAG
            )
        self.dag: DAG = owner
        self.label = group_id
        self.prefix_group_id = prefix_group_id
        self.tooltip = tooltip
        self.children: dict[str, TaskGroup | BaseOperator] = {}
        self.task_group = None if group_id is None else parent_group or scope().group_for(owner)
        inherited = self.task_group.default_args if self.task_group else {}
        self.default_args: dict[str, Any] = {**inherited, **(default_args or {})}
        self.group_id: Any = None
        # These are linked to the group as a whole.
        self.upstream_task_ids: set[str] = set()
        self.downstream_task_ids: set[str] = set()
        self.upstream_group_ids: set[str] = set()
        self.downstream_group_ids: set[str] = set()
        self.dagcheck_location = here()
        if self.task_group:
            self._join(self.task_group, group_id, add_suffix_on_collision)

    def _join(self, parent: TaskGroup, label: Any, add_suffix: bool) -> None:
        airflow = current().airflow
        if self.prefix_group_id and (versions.CHECKS_GROUP_IDS[airflow] or unknown_of(label)):
            label = validate_id(label, "group id", dots=False)
        scope().will_grow(self.dag)
        used = self.dag.dagcheck_used_ids
        compared = parent.child_id(label) if versions.COMPARES_FULL_GROUP_IDS[airflow] else label
        if parent.child_id(label) in used.names and UNKNOWN_TEXT.search(
            str(label)
        ):  # The real ids may differ.
            compared, add_suffix = parent.child_id(label), True
        if add_suffix and compared in used.names:
            label = SUFFIX.sub("", label) + used.next_suffix(compared, "task", "group")
        self.label, self.group_id = label, parent.child_id(label)
        if clashes := used.names & ({self.group_id} if add_suffix else {self.group_id, compared}):
            message = f"group id {min(clashes)!r} is already used in DAG {self.dag.dag_id!r}"
            raise mistake(
                DuplicateTaskIdFound(message), Cause.DUPLICATE_TASK_ID, "give each group its own id"
            )
        used.take(self.group_id, "group")
        self.dag.task_group_dict[self.group_id] = parent.children[self.group_id] = self

    def __enter__(self) -> Self:
        scope().groups.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        scope().groups.pop()
        if self.expand_input:
            self.set_upstream(self.expand_input.sources)

    def __iter__(self) -> Iterator[BaseOperator]:
        for child in self.children.values():
            yield from child if isinstance(child, TaskGroup) else [child]

    def __getitem__(self, label: str) -> TaskGroup | BaseOperator:
        return self.children[self.child_id(label)]

    def __repr__(self) -> str:
        return f"<TaskGroup: {self.group_id}>"

    iter_tasks = __iter__
    get_child_by_label = __getitem__

    @property
    def node_id(self) -> Any:
        return self.group_id

    @property
    def dag_id(self) -> str:
        return self.dag.dag_id

    @property
    def is_root(self) -> bool:
        return self.task_group is None

    @property
    def parent_group(self) -> TaskGroup | None:
        return self.task_group

    def child_id(self, label: str) -> str:
        return f"{self.group_id}.{label}" if self.prefix_group_id and self.group_id else label

    def add(self, task: Any) -> Any:
        node_id = task.node_id
        earlier = task.task_group
        if earlier is not self and task.__dict__.get("_dag") and not scope().groups:
            _refuse_move(task, self)
        if earlier is not None:
            earlier.children.pop(node_id, None)
        if earlier is not self:
            task.task_group = self
        self.children[node_id] = task
        return task

    def has_task(self, task: BaseOperator) -> bool:
        return any(member is task for member in self)

    def iter_mapped_task_groups(self) -> Iterator[TaskGroup]:
        """Yield the mapped ones among this group and those around it, innermost first."""
        group: TaskGroup | None = self
        while group:
            if group.expand_input:
                yield group
            group = group.task_group

    @property
    def roots(self) -> list[BaseOperator]:
        members = {task.task_id: task for task in self}
        return [task for task in members.values() if members.keys().isdisjoint(task.upstream_task_ids)]

    @property
    def leaves(self) -> list[BaseOperator]:
        """What follows a group waits for its last work, not for its teardowns."""
        members = {task.task_id: task for task in self}
        last = [task for task in members.values() if members.keys().isdisjoint(task.downstream_task_ids)]
        return [leaf for task in last for leaf in _last_work_tasks(task, members)]

    def update_relative(self, other: DependencyMixin, upstream: bool = True) -> None:
        if isinstance(other, TaskGroup):
            (self.upstream_group_ids if upstream else self.downstream_group_ids).add(other.group_id)
        else:
            (self.upstream_task_ids if upstream else self.downstream_task_ids).update(
                t.task_id for t in other.roots
            )

    def set_downstream(self, task_or_task_list: Any, edge_modifier: object = None) -> None:
        super().set_downstream(task_or_task_list)
        if versions.EMPTY_GROUPS_PASS_EDGES_ON[current().airflow] and not any(self):
            for task in self._last_tasks():
                task.set_downstream(task_or_task_list)

    def _last_tasks(self) -> list[BaseOperator]:
        """Give the leaves. Failing that, give the tasks above the group, or those of the group around it."""
        found = self.leaves or [self.dag.task_dict[task_id] for task_id in sorted(self.upstream_task_ids)]
        return found or (self.task_group._last_tasks() if self.task_group else [])

    def get_roots(self) -> Iterator[BaseOperator]:
        return iter(self.roots)

    def get_leaves(self) -> Iterator[BaseOperator]:
        return iter(self.leaves)


def _refuse_move(task: BaseOperator, group: TaskGroup) -> None:
    if task.task_group and versions.TASKS_STAY_IN_THEIR_GROUP[current().airflow]:
        message = f"task {task.task_id!r} is already in its DAG, and cannot move to group {group.group_id!r}"
        hint = "define it inside the group's `with` block, or pass task_group="
        raise mistake(AirflowException(message), Cause.INVALID_DEPENDENCY, hint)


def _last_work_tasks(task: BaseOperator, members: dict[str, BaseOperator]) -> Iterator[BaseOperator]:
    """Yield the task itself or, for a teardown, the last ordinary tasks of the group above it."""
    if not task.is_teardown:
        yield task
        return
    for parent in (members[name] for name in sorted(task.upstream_task_ids) if name in members):
        children = (members[name] for name in parent.downstream_task_ids if name in members)
        if parent.is_teardown or (not parent.is_setup and all(child.is_teardown for child in children)):
            yield from _last_work_tasks(parent, members)
