"""Task states as tests ask about them: no answer may rest on a typo, or on a state that is unknown."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from dagcheck.model.run import Run, State, TaskResult

if TYPE_CHECKING:
    from dagcheck.project.run import RunResult

# The state of a mapped task as a whole is the first of these that one of its instances has.
PRECEDENCE = (State.FAILED, State.UPSTREAM_FAILED, State.UNKNOWN, State.NONE, State.SUCCESS, State.SKIPPED)


class Undecided(AssertionError):
    """The answer hangs on something that the world does not give."""


def task_states(run: Run) -> dict[str, State]:
    """One state for each task, mapped or not."""
    states: dict[str, State] = {}
    for task in run.tasks:
        other = states.get(task.task_id)
        states[task.task_id] = min(other, task.state, key=PRECEDENCE.index) if other else task.state
    return states


def require_decided(tasks: Iterable[TaskResult]) -> None:
    for task in tasks:
        if task.state is State.UNKNOWN:
            raise Undecided(f"the state of {str(task.instance)!r} is unknown: {task.reason}")


class TaskSet(frozenset[str]):
    """The tasks of a run that ended in one state. An instance of a mapped task is `task[0]`."""

    _run: RunResult
    _state: State

    def __new__(cls, run: RunResult, state: State) -> TaskSet:
        tasks = super().__new__(cls, (str(task.instance) for task in run.tasks if task.state is state))
        tasks._run, tasks._state = run, state
        return tasks

    def __contains__(self, name: object) -> bool:
        instances = self._run.instances(str(name))
        require_decided(instances)
        verdicts = {task.state is self._state for task in instances}
        if len(verdicts) > 1:
            raise Undecided(f"only some instances of {name!r} are {self._state}: name one, as in '{name}[0]'")
        return True in verdicts

    def __eq__(self, other: object) -> bool:
        require_decided(self._run.tasks)
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        require_decided(self._run.tasks)
        return super().__ne__(other)

    def __len__(self) -> int:
        require_decided(self._run.tasks)
        return super().__len__()

    __hash__ = frozenset.__hash__

    def __repr__(self) -> str:
        names = sorted(iter(self))
        return "{" + ", ".join(map(repr, names)) + "}" if names else "set()"
