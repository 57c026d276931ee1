"""Task states as tests ask about them: no answer may rest on a typo, or on a state that is unknown."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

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


def _once_decided(method: Callable[..., Any]) -> Callable[..., Any]:
    """For a question about the whole set, which a task in an unknown state may or may not belong to."""

    def ask(tasks: TaskSet, *others: object) -> Any:
        require_decided(tasks._run.tasks)
        return method(tasks, *others)

    return ask


class TaskSet(set[str]):
    """The tasks of a run that ended in one state. An instance of a mapped task is `task[0]`.

    As a subclass of `set`, it also has the first say in `{"a"} == run.failed`.
    """

    def __init__(self, run: RunResult, state: State) -> None:
        super().__init__(str(task.instance) for task in run.tasks if task.state is state)
        self._run = run
        self._state = state

    def __contains__(self, name: object) -> bool:
        instances = self._run.instances(str(name))
        require_decided(instances)
        verdicts = {task.state is self._state for task in instances}
        if len(verdicts) > 1:
            raise Undecided(f"only some instances of {name!r} are {self._state}: name one, as in '{name}[0]'")
        return True in verdicts

    __eq__ = _once_decided(set.__eq__)
    __ne__ = _once_decided(set.__ne__)
    __le__ = _once_decided(set.__le__)
    __lt__ = _once_decided(set.__lt__)
    __len__ = _once_decided(set.__len__)
    __iter__ = _once_decided(set.__iter__)
    __and__ = __rand__ = intersection = _once_decided(set.intersection)
    __or__ = __ror__ = union = _once_decided(set.union)
    __xor__ = __rxor__ = symmetric_difference = _once_decided(set.symmetric_difference)
    __sub__ = difference = _once_decided(set.difference)
    __rsub__ = _once_decided(set.__rsub__)
    issubset = _once_decided(set.issubset)
    isdisjoint = _once_decided(set.isdisjoint)

    def __repr__(self) -> str:
        names = sorted(super().__iter__())
        return "{" + ", ".join(map(repr, names)) + "}" if names else "set()"
