"""What an executor may see of a run while it makes an attempt."""

from dagcheck.engine.board import Board
from dagcheck.engine.mapping import Expansions
from dagcheck.engine.plan import Plan
from dagcheck.model.run import Instance, State


class View:
    def __init__(self, plan: Plan, board: Board, expansions: Expansions) -> None:
        self._nodes = plan.nodes
        self._board = board
        self._expansions = expansions

    def states(self) -> dict[Instance, State]:
        return {
            entry.instance: State.RUNNING if entry.started and entry.state is State.NONE else entry.state
            for entry in self._board.all_entries()
        }

    def instance_count(self, task_id: str) -> int:
        return len(self._board.entries[self._nodes[task_id]])

    def relevant_indexes(self, instance: Instance, upstream_id: str) -> int | range | None:
        node, upstream = self._nodes[instance.task_id], self._nodes[upstream_id]
        return self._expansions.relevant_indexes(node, instance.map_index, upstream)
