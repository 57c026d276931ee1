"""`with setup >> teardown:` blocks, which put the tasks made inside between the two."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from dagcheck.standin.definition.scope import scope
from dagcheck.standin.exceptions import AirflowException

if TYPE_CHECKING:
    from dagcheck.standin.definition.operator import BaseOperator


class Block(list[Any]):
    """The setups, or the teardowns, that a `with` statement names."""

    @property
    def _ends(self) -> list[BaseOperator]:
        return [getattr(task, "operator", task) for task in self]

    def __enter__(self) -> Block:
        if not all(task.is_setup or task.is_teardown for task in self._ends):
            raise AirflowException("only setup and teardown tasks can be used in a `with` statement")
        scope().setup_blocks.append([])
        return self

    def __exit__(self, *exception: object) -> None:
        blocks = scope().setup_blocks
        inside = blocks.pop()
        ends = self._ends
        setups = [task for task in ends if task.is_setup] or _nearest(ends[0], "is_setup")
        teardowns = [task for task in ends if task.is_teardown] or _nearest(ends[0], "is_teardown")
        _enclose(inside, setups, teardowns)
        if blocks:
            blocks[-1] += [task for task in (*setups, *teardowns) if task not in blocks[-1]]

    @staticmethod
    def add_task(task: Any) -> None:
        if not scope().setup_blocks:
            raise AirflowException("add_task() can only be called inside the `with` block")
        scope().setup_blocks[-1].append(getattr(task, "operator", task))


def _enclose(inside: list[BaseOperator], setups: list[BaseOperator], teardowns: list[BaseOperator]) -> None:
    if not inside:
        return
    first = [task for task in inside if not task.upstream_task_ids and not task.is_teardown]
    last = [task for task in inside if not task.downstream_task_ids and not task.is_setup]
    for setup in setups:
        setup.set_downstream(first or inside[0])
    for teardown in teardowns:
        teardown.set_upstream(last or inside[-1])


def _nearest(start: BaseOperator, flag: str) -> list[BaseOperator]:
    """The closest tasks at the block's other end."""
    rings = _rings(start, start.upstream_list if flag == "is_setup" else start.downstream_list)
    return next(filter(None, ([task for task in ring if getattr(task, flag)] for ring in rings)), [])


def _rings(start: BaseOperator, ring: list[BaseOperator]) -> Iterator[list[BaseOperator]]:
    seen = {start}
    while ring:
        yield ring
        seen.update(ring)
        ring = [
            other for task in ring for other in task.upstream_list + task.downstream_list if other not in seen
        ]
