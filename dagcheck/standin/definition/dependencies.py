"""`>>`, `<<` and the functions that wire tasks together."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

from dagcheck.model.cause import Cause
from dagcheck.model.observation import Observed
from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.exceptions import AirflowException, mistake
from dagcheck.unknowns.placeholder import unknown_of

if TYPE_CHECKING:
    from dagcheck.standin.definition.operator import BaseOperator


class DependencyMixin:
    """The base of all that can stand beside `>>`: a task, a group, a task's output or a label."""

    @property
    def roots(self) -> Sequence[BaseOperator]:
        raise NotImplementedError

    @property
    def leaves(self) -> Sequence[BaseOperator]:
        raise NotImplementedError

    def set_downstream(self, task_or_task_list: Any, edge_modifier: object = None) -> None:
        if edge_modifier:
            _refuse_as_label(self, edge_modifier)
        for other in _nodes(task_or_task_list):
            if isinstance(other, EdgeModifier):
                other.set_upstream(self)
            else:
                _connect(self, other)

    def set_upstream(self, task_or_task_list: Any, edge_modifier: object = None) -> None:
        if edge_modifier:
            _refuse_as_label(self, edge_modifier)
        for other in _nodes(task_or_task_list):
            if isinstance(other, EdgeModifier):
                other.set_downstream(self)
            else:
                _connect(other, self)

    def update_relative(self, other: DependencyMixin, upstream: bool = True) -> None:
        """Note a link to another node. Only a group needs to."""

    def __rshift__(self, other: Any) -> Any:
        self.set_downstream(other)
        return other

    def __lshift__(self, other: Any) -> Any:
        self.set_upstream(other)
        return other

    def __rrshift__(self, other: Any) -> Self:
        self << other
        return self

    def __rlshift__(self, other: Any) -> Self:
        self >> other
        return self


class EdgeModifier(DependencyMixin):
    """The label in `a >> Label("why") >> b`. It remembers one side until it has seen the other."""

    def __init__(self, label: str | None = None) -> None:
        self.label = label
        self._above: list[DependencyMixin] = []
        self._below: list[DependencyMixin] = []

    def set_upstream(self, task_or_task_list: Any, edge_modifier: object = None) -> None:
        nodes = _nodes(task_or_task_list)
        self._above += nodes
        for below in self._lifted_to_groups(self._below):
            below.set_upstream(nodes)

    def set_downstream(self, task_or_task_list: Any, edge_modifier: object = None) -> None:
        nodes = _nodes(task_or_task_list)
        self._below += nodes
        for above in self._lifted_to_groups(self._above):
            above.set_downstream(nodes)

    def _lifted_to_groups(self, side: list[DependencyMixin]) -> list[DependencyMixin]:
        """Across a group's border, Airflow attaches the label, and so the edge, to the whole group."""
        ends = [getattr(node, "operator", node) for node in (*self._above, *self._below)]
        if len({id(getattr(end, "task_group", None)) for end in ends}) == 1:
            return side
        groups = (getattr(node, "task_group", None) for node in side)
        return [
            node if group is None or group.is_root else group
            for node, group in zip(side, groups, strict=True)
        ]


def Label(label: str) -> EdgeModifier:
    return EdgeModifier(label)


def _refuse_as_label(node: DependencyMixin, second: object) -> None:
    """A task refuses further tasks as its second argument. A group may take them and do nothing."""
    is_a_task = hasattr(type(node), "dagcheck_link")
    if is_a_task and isinstance(second, DependencyMixin | list) and not isinstance(second, EdgeModifier):
        error = AttributeError("the second argument of set_upstream() and set_downstream() is no task")
        raise mistake(error, Cause.INVALID_DEPENDENCY, "pass the tasks as one list")


def _nodes(given: Any) -> list[DependencyMixin]:
    if isinstance(given, DependencyMixin):
        return [given]
    kind = Iterable if versions.SHIFTS_ANY_ITERABLE[current().airflow] else Sequence
    items = list(given) if isinstance(given, kind) and not isinstance(given, str) else [given]
    return [item for item in items if _is_node(item)]


def _is_node(item: object) -> bool:
    if isinstance(item, DependencyMixin):
        return True
    if unknown := unknown_of(item):  # It may be an operator from a package that is not installed.
        current().observe(Observed.SHAPED_BY_UNKNOWN, unknown.name)
        return False
    message = f"a dependency can only be set between tasks, not with {_described(item)}"
    raise mistake(AirflowException(message), Cause.INVALID_DEPENDENCY, _advice(item))


def _described(item: object) -> str:
    if hasattr(item, "function"):
        return f"the decorated function {getattr(item, '__name__', '')!r}"
    if isinstance(item, Iterable) and not isinstance(item, str):
        return f"a {'nested ' * isinstance(item, list | tuple)}{type(item).__name__}"
    return repr(item)


def _advice(item: object) -> str | None:
    if hasattr(item, "function"):
        return "call it, as in `name()`, to make the task"
    if isinstance(item, list | tuple):
        return "flatten the list (a stray comma makes a tuple), or use chain() or cross_downstream()"
    if isinstance(item, Iterable) and not isinstance(item, str):
        return "wrap it in list()"
    return "a function that builds a task must return it" if item is None else None


def _connect(above: DependencyMixin, below: DependencyMixin) -> None:
    below.update_relative(above)
    above.update_relative(below, upstream=False)
    children = below.roots
    for parent in above.leaves:
        if not children:  # An empty group may pass the edge on.
            below.update_relative(parent)
        for child in children:
            parent.dagcheck_link(child)


def chain(*tasks: Any) -> None:
    for above, below in pairwise(tasks):
        if isinstance(above, DependencyMixin):
            above.set_downstream(below)
        elif isinstance(below, DependencyMixin):
            below.set_upstream(above)
        else:
            _chain_pairwise(above, below)


def _chain_pairwise(above: Any, below: Any) -> None:
    """Link two lists item by item. An item of the second may itself be a list."""
    parents = _nodes(above)
    children: Sequence[Any] = (
        [_nodes(each) for each in below] if isinstance(below, list | tuple) else _nodes(below)
    )
    if len(parents) != len(children) and not (_is_made_up(above) or _is_made_up(below)):
        message = f"chain() cannot pair a list of {len(parents)} tasks with a list of {len(children)}"
        hint = "use chain_linear() or cross_downstream() to connect each with each"
        raise mistake(AirflowException(message), Cause.INVALID_DEPENDENCY, hint)
    for parent, child in zip(parents, children, strict=False):
        parent.set_downstream(child)


def _is_made_up(tasks: Any) -> bool:
    return any(map(unknown_of, tasks if isinstance(tasks, list | tuple) else [tasks]))


def cross_downstream(from_tasks: Any, to_tasks: Any) -> None:
    for task in from_tasks:
        task.set_downstream(to_tasks)


def chain_linear(*elements: Any) -> None:
    if any(isinstance(element, EdgeModifier) for element in elements):
        raise mistake(ValueError("chain_linear() does not take labels"), Cause.INVALID_DEPENDENCY)
    if not any(_nodes(element) for element in elements[:-1]):
        hint = "pass the tasks as separate arguments: chain_linear(*tasks)"
        raise mistake(ValueError("chain_linear() set no dependency"), Cause.INVALID_DEPENDENCY, hint)
    for above, below in pairwise(elements):
        cross_downstream(_nodes(above), below)
