"""Runs one task of a DAG alone, with the XComs that the other tasks would have left."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from dagcheck.engine import Attempt, AttemptResult, Ending, RunView, Simulation
from dagcheck.engine.plan import Plan
from dagcheck.engine.simulation import simulate
from dagcheck.model.dag import Dag, Expansion, Role, Task
from dagcheck.model.errors import UsageError
from dagcheck.model.run import RETURN_KEY, Instance, Run, State
from dagcheck.sandbox import current
from dagcheck.standin.definition.operator import BaseOperator
from dagcheck.standin.runtime.executor import RunExecutor
from dagcheck.standin.runtime.run_state import RunState


class OneTaskExecutor(RunExecutor):
    """The engine plays a DAG that has only the task and its children, which are there to be chosen from."""

    def __init__(self, run: RunState, task_id: str, xcoms: Mapping[str, Mapping[str, Any]]) -> None:
        """`xcoms` has values by task id and key."""
        super().__init__(run)
        self._task_id = task_id
        _supply_xcoms(run, task_id, xcoms)

    def simulate(self) -> Run:
        run = self._run
        ended = simulate(_alone(run.loaded.model, self._task_id), self, self._started, run.slot.logical_date)
        ended.fates = {key: fate for key, fate in ended.fates.items() if key.task_id == self._task_id}
        states = {fate.state for fate in ended.fates.values()}
        ended.state = next((each for each in (State.FAILED, State.UNKNOWN) if each in states), State.SUCCESS)
        ended.reason, ended.races = f"only {self._task_id!r} was run", []
        return self.finish(ended)

    def attempt(self, attempt: Attempt) -> AttemptResult:
        if attempt.instance.task_id != self._task_id:
            return AttemptResult(Ending.SUCCESS, attempt.now)
        attempt.run = _WithUpstream(attempt.run, self._run.loaded.model)
        result = super().attempt(attempt)
        result.reason = result.reason or "it was run alone"
        return result

    def _call_back(self, ended: Simulation) -> list[Any]:
        """The DAG's own callbacks belong to a whole run."""
        return []


class _WithUpstream:
    """Answers for the upstream tasks, which the engine does not see."""

    def __init__(self, view: RunView, dag: Dag) -> None:
        self.states, self.instance_count = view.states, view.instance_count
        self._nodes = Plan.of(dag).nodes

    def relevant_indexes(self, instance: Instance, upstream_id: str) -> int | None:
        is_beside = self._nodes[instance.task_id].shared_group(self._nodes[upstream_id])
        return instance.map_index if is_beside else None


def _alone(dag: Dag, task_id: str) -> Dag:
    """Without sources, a mapped task waits for nothing. Its length still comes from the XComs."""

    def unbound(expansion: Expansion | None) -> Expansion | None:
        return expansion and replace(expansion, sources=[])

    task = dag.tasks[task_id]
    children = {
        child: Task(child, "EmptyOperator", task.location, role=Role.EMPTY, upstream=[task_id])
        for child in task.downstream
    }
    alone = replace(task, upstream=[], expansion=unbound(task.expansion), trigger_rule="all_success")
    alone.is_setup = alone.is_teardown = False
    groups = {name: replace(group, expansion=unbound(group.expansion)) for name, group in dag.groups.items()}
    return replace(dag, groups=groups, dagrun_timeout=None).with_tasks({task_id: alone, **children})


def _supply_xcoms(run: RunState, task_id: str, xcoms: Mapping[str, Mapping[str, Any]]) -> None:
    """What an upstream task pushes is unknown, unless it is given here or by the world's `returns`."""
    upstream = run.dag.task_dict[task_id].get_flat_relative_ids(upstream=True)
    map_sources = Plan.of(run.loaded.model).map_sources
    for other in run.dag.tasks:
        values, stub = dict(xcoms.get(other.task_id, {})), run.stub_for(Instance(other.task_id))
        if stub and stub.returns is not UNSET and other.task_id in upstream:
            values.setdefault(RETURN_KEY, stub.returns)
        if values:
            _push(run, other, values)
        if other.task_id in upstream and run.loaded.model.tasks[other.task_id].role is not Role.EMPTY:
            run.xcoms.assume_the_rest([other.task_id])
            for pushed in run.xcoms.of_task(other.task_id):
                pushed.incomplete = not (other.task_id in map_sources and RETURN_KEY in values)
            if not current().is_closed:
                run.mark_opaque(other)


def _push(run: RunState, task: BaseOperator, values: Mapping[str, Any]) -> None:
    if not task.dagcheck_has_map_indexes:
        _push_one(run, task, Instance(task.task_id), values)
        return
    if not all(isinstance(each, list) for each in values.values()):
        raise UsageError(f"task {task.task_id!r} is mapped, so its XCom is a list of each index's value")
    for index in range(max(map(len, values.values()))):
        own = {key: each[index] for key, each in values.items() if index < len(each)}
        _push_one(run, task, Instance(task.task_id, index), own)


def _push_one(run: RunState, task: BaseOperator, instance: Instance, values: Mapping[str, Any]) -> None:
    pushed, returned = run.xcoms.start_instance(instance), values.get(RETURN_KEY)
    outputs = returned if task.multiple_outputs and isinstance(returned, Mapping) else {}
    for key, value in {**outputs, **values}.items():
        run.xcoms.push(pushed, key, value)
