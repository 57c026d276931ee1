"""`with setup >> teardown:` blocks, which put the tasks made inside between the two."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from dagcheck.standin.definition.dependencies import cross_downstream
from dagcheck.standin.definition.scope import scope
from dagcheck.standin.exceptions import AirflowException

if TYPE_CHECKING:
    from dagcheck.standin.definition.operator import BaseOperator


class Block(list[Any]):
    """The setups, or the teardowns, that a `with` statement names."""

    def __enter__(self) -> Block:
        ends = [getattr(task, "operator", task) for task in self]
        if not all(task.is_setup or task.is_teardown for task in ends):
            raise AirflowException("only setup and teardown tasks can be used in a `with` statement")
        self.setups = [task for task in ends if task.is_setup] or _nearest(ends[0], "is_setup")
        self.teardowns = [task for task in ends if task.is_teardown] or _nearest(ends[0], "is_teardown")
        self.inside: list[BaseOperator] = []
        scope().setup_blocks.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        blocks = scope().setup_blocks
        block = blocks.pop()
        if work := [task for task in block.inside if not task.is_setup and not task.is_teardown]:
            first = [task for task in work if not task.upstream_task_ids] or work[:1]
            last = [task for task in work if not task.downstream_task_ids] or work[-1:]
            block.enclose(first, last)
        if blocks:
            blocks[-1].enclose(block.setups, block.teardowns)

    def enclose(self, first: list[BaseOperator], last: list[BaseOperator]) -> None:
        cross_downstream([task for task in self.setups if task not in first], first)
        cross_downstream([task for task in last if task not in self.teardowns], self.teardowns)

    @staticmethod
    def add_task(task: Any) -> None:
        if not scope().setup_blocks:
            raise AirflowException("add_task() can only be called inside the `with` block")
        scope().setup_blocks[-1].inside.append(getattr(task, "operator", task))


def _nearest(start: BaseOperator, flag: str) -> list[BaseOperator]:
    """Find the closest setups or teardowns, which are the other end of the block."""
    levels = _by_distance(start, start.upstream_list if flag == "is_setup" else start.downstream_list)
    return next(filter(None, ([task for task in level if getattr(task, flag)] for level in levels)), [])


def _by_distance(start: BaseOperator, level: list[BaseOperator]) -> Iterator[list[BaseOperator]]:
    """Yield the tasks that are one edge away from `start`, then those that are two, and so on."""
    seen = {start}
    while level:
        yield level
        seen.update(level)
        neighbours = (other for task in level for other in task.upstream_list + task.downstream_list)
        level = [other for other in neighbours if other not in seen]
