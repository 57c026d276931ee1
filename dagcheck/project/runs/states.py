"""Task states as tests ask about them: no answer may rest on a typo, or on a state that is unknown."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Set
from typing import Any

from dagcheck.model.run import Run, State, TaskResult

# The state of a mapped task as a whole is the first of these that one of its instances has.
PRECEDENCE = (State.FAILED, State.UPSTREAM_FAILED, State.UNKNOWN, State.NONE, State.SUCCESS, State.SKIPPED)

Find = Callable[[str], list[TaskResult]]  # gives the instances that a name stands for
Test = Callable[[TaskResult], bool]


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


def has_started(task: TaskResult) -> bool:
    return task.how is not None


def tasks_in(tasks: list[TaskResult], find: Find, state: State) -> Set[str]:
    """The tasks that ended in one state. An instance of a mapped task is `task[0]`."""
    return tasks_where(tasks, find, state, lambda task: task.state is state)


def tasks_where(tasks: list[TaskResult], find: Find, label: str, test: Test) -> Set[str]:
    is_decided = all(task.state is not State.UNKNOWN for task in tasks)
    return (TaskSet if is_decided else UndecidedTaskSet)(tasks, find, label, test)


class _Members:
    def __init__(self, tasks: list[TaskResult], find: Find, label: str, test: Test) -> None:
        self._tasks, self._find, self._label, self._test = tasks, find, label, test
        self._known = sorted(str(task.instance) for task in tasks if test(task))

    def __contains__(self, name: object) -> bool:
        instances = self._find(str(name))
        require_decided(instances)
        answers = set(map(self._test, instances))
        if len(answers) > 1:
            raise Undecided(f"only some instances of {name!r} are {self._label}: name one, as in '{name}[0]'")
        return True in answers

    def __repr__(self) -> str:
        return "{" + ", ".join(map(repr, self._known)) + "}" if self._known else "set()"


class TaskSet(_Members, set[str]):
    def __init__(self, tasks: list[TaskResult], find: Find, label: str, test: Test) -> None:
        super().__init__(tasks, find, label, test)
        self.update(self._known)


class UndecidedTaskSet(_Members, Set[str]):
    """A task in an unknown state may or may not belong to it, so it answers only about named tasks.

    It is no `set`, since Python would read the members of one without asking.
    """

    def __iter__(self) -> Iterator[str]:
        require_decided(self._tasks)
        return iter(self._known)

    def __len__(self) -> int:
        return len(list(iter(self)))

    def issuperset(self, names: Iterable[str]) -> bool:
        return all(name in self for name in names)

    __ge__ = issuperset

    def __getattr__(self, name: str) -> Any:
        """The methods that only a `set` has, such as `union`."""
        if name.startswith("_") or not hasattr(set, name):
            raise AttributeError(name)
        return getattr(set(self), name)

    @classmethod
    def _from_iterable(cls, names: Iterable[Any]) -> set[Any]:
        return set(names)
