"""A timeline together with its DAGs: finds tasks by reference, and follows what each one waited for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import datetime, tzinfo
from functools import cached_property

from dagcheck.model.dag import Dag, Role, Task
from dagcheck.model.grouping import grouped
from dagcheck.model.run import State
from dagcheck.model.timeline import DEFAULT_POOL, Obstacle, Ref, TimedRun, TimedTask, Timeline, Timing, Wait
from dagcheck.model.world import World
from dagcheck.schedule import zone_named


class Played:
    def __init__(self, timeline: Timeline, dags: Mapping[str, Dag], world: World) -> None:
        self.timeline, self.runs, self.dags, self.world = timeline, timeline.runs, dags, world
        self._tasks: dict[int, dict[str, list[TimedTask]]] = {}

    @cached_property
    def by_dag(self) -> dict[str, list[int]]:
        """The numbers of each DAG's runs."""
        return grouped(range(len(self.runs)), lambda number: self.runs[number].dag_id)

    def zone(self, dag_id: str) -> tzinfo:
        return zone_named(self.dags[dag_id].schedule.timezone if dag_id in self.dags else "UTC")

    def instances(self, ref: Ref) -> list[TimedTask]:
        """Return what a reference stands for: a run's tasks, a task's instances, or one of those."""
        if ref.task_id is None:
            return self.runs[ref.run].tasks
        if ref.run not in self._tasks:
            self._tasks[ref.run] = grouped(self.runs[ref.run].tasks, lambda task: task.task_id)
        found = self._tasks[ref.run].get(ref.task_id, [])
        return found if ref.map_index is None else found[ref.map_index : ref.map_index + 1]

    def states(self, ref: Ref) -> set[State]:
        """Return the states of a task's instances, or the state of a whole run."""
        return {task.state for task in self.instances(ref)} if ref.task_id else {self.runs[ref.run].state}

    def target(self, ref: Ref) -> tuple[str, str | None]:
        return self.runs[ref.run].dag_id, ref.task_id

    def ended(self, ref: Ref) -> datetime | None:
        if ref.task_id is None:
            return self.runs[ref.run].ended
        ends = [task.ended for task in self.instances(ref)]
        return max(filter(None, ends)) if ends and all(ends) else None

    def instances_of(self, dag_id: str, task_id: str | None) -> list[TimedTask]:
        """Return a task's instances in all the runs of its DAG."""
        return [task for run in self.by_dag.get(dag_id, ()) for task in self.instances(Ref(run, task_id))]

    def waits(self) -> Iterator[tuple[Ref, TimedRun, TimedTask, Wait]]:
        for number, run in enumerate(self.runs):
            for task in run.tasks:
                for wait in task.waits:
                    yield Ref(number, task.task_id, task.map_index), run, task, wait

    def critical_path(self, end: Ref) -> list[Ref]:
        """Return the chain of task instances that decided when this one ends, the earliest first."""
        path: dict[Ref, None] = {}
        step = self._last_of(end)
        while step and step not in path:
            path[step] = None
            step = (cause := self._cause_of(step)) and self._last_of(cause)
        return list(reversed(path))

    def without_duration(self, end: Ref, before_only: bool = False) -> set[tuple[str, str]]:
        """Return the tasks with no duration that this one waits for, or competes with for a pool."""
        needed = self._needed_by(end, before_only)
        pools = {task.pool for ref in needed for task in self.instances(ref)}
        return self._untimed(needed).union(*(self._untimed_by_pool.get(pool, ()) for pool in pools))

    def untimed_before(self, ref: Ref) -> set[tuple[str, str]]:
        """Return the tasks with no duration that must end before this one is ready."""
        return self._untimed(self._needed_by(ref, before_only=True))

    def _untimed(self, refs: set[Ref]) -> set[tuple[str, str]]:
        tasks = ((self.runs[ref.run].dag_id, task) for ref in refs for task in self.instances(ref))
        return {(dag_id, task.task_id) for dag_id, task in tasks if task.timing is Timing.MISSING}

    def may_be_met_later(self, ref: Ref) -> bool:
        """Return whether it is a sensor that gives up, but might be met if all durations were known."""
        task = self._definition(ref)
        if not (task and task.role is Role.SENSOR):
            return False
        instances = self.instances(ref)
        gives_up = any(each.started and each.state in (State.FAILED, State.SKIPPED) for each in instances)
        waits = (wait for each in instances for wait in each.waits[-1:])
        is_hopeless = any(map(self._is_hopeless, waits))
        return gives_up and not is_hopeless and bool(self.without_duration(ref, before_only=True))

    def _is_hopeless(self, wait: Wait) -> bool:
        """Return whether what a sensor waits for never ends, or has ended without satisfying it."""
        ended = self.ended(wait.held_by[-1]) if wait.held_by else None
        return wait.obstacle is Obstacle.OTHER_RUN and not (ended and wait.until and ended > wait.until)

    @cached_property
    def _untimed_by_pool(self) -> dict[str, set[tuple[str, str]]]:
        limited = {pool.name for pool in self.timeline.pools if pool.slots is not None} - {DEFAULT_POOL}
        found: dict[str, set[tuple[str, str]]] = {}
        for run in self.runs if limited else ():
            for task in run.tasks:
                if task.timing is Timing.MISSING and task.pool in limited:
                    found.setdefault(task.pool, set()).add((run.dag_id, task.task_id))
        return found

    def _needed_by(self, end: Ref, before_only: bool) -> set[Ref]:
        """Return the task, all that lies upstream of it, and what their sensors and their runs waited for."""
        found: set[Ref] = set()
        pending = self._parents(end) if before_only else [end]
        while pending:
            if (ref := pending.pop()) in found:
                continue
            found.add(ref)
            pending += self._parents(ref)
            waits = (wait for task in self.instances(ref) for wait in task.waits)
            pending += [
                other for wait in waits if wait.obstacle is Obstacle.OTHER_RUN for other in wait.held_by
            ]
        return found

    def _definition(self, ref: Ref) -> Task | None:
        dag = self.dags.get(self.runs[ref.run].dag_id)
        return dag.tasks.get(ref.task_id or "") if dag else None

    def _parents(self, ref: Ref) -> list[Ref]:
        task = self._definition(ref)
        upstream = [Ref(ref.run, parent) for parent in task.upstream] if task else []
        return upstream or list(self.runs[ref.run].triggered_by)

    def _parents_in_run(self, ref: Ref) -> list[Ref]:
        return [parent for parent in self._parents(ref) if parent.run == ref.run]

    def _last_of(self, ref: Ref) -> Ref | None:
        """Return the instance that ended last, or one that is stuck. If none ran, look upstream."""
        pending, seen, candidates = [ref], set(), []
        while pending:
            if (each := pending.pop()) not in seen:
                seen.add(each)
                reached = [task for task in self.instances(each) if task.ready]
                candidates += reached
                pending += [] if reached else self._parents_in_run(each)
        if not candidates:
            return None
        last = max(reversed(candidates), key=lambda task: (task.ended is None, task.ended or 0))
        return Ref(ref.run, last.task_id, last.map_index)

    def _cause_of(self, ref: Ref) -> Ref | None:
        """Return what this instance waited for last."""
        run, (task,) = self.runs[ref.run], self.instances(ref)[:1]
        for wait in reversed(task.waits):
            if cause := wait.released_by or next(reversed(wait.held_by), None):
                return cause
        parents = filter(None, map(self._last_of, self._parents_in_run(ref)))
        ends = {each: end for each in parents if (end := self.ended(each)) and end <= (task.ready or end)}
        if ends:
            return max(ends, key=ends.__getitem__)
        released_by = [wait.released_by for wait in run.waits if wait.released_by]
        return next(iter([*released_by, *reversed(run.triggered_by)]), None)
