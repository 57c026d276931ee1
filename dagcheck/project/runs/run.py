"""One simulated run, as a test or a report looks at it."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence, Set
from contextlib import AbstractContextManager, nullcontext
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec.structs import replace

from dagcheck.model.errors import UsageError
from dagcheck.model.jobs import Simulate
from dagcheck.model.masking import masked, triggered_by
from dagcheck.model.run import Effect, How, Run, State, TaskResult
from dagcheck.model.world import World
from dagcheck.project.frozen import thawed
from dagcheck.project.loaded_dag import DagDefinition
from dagcheck.project.names import ds_of, no_such
from dagcheck.project.runs.caveats import caveats_of
from dagcheck.project.runs.guesses import Doubt, Doubts
from dagcheck.project.runs.states import Undecided, has_started, tasks_in, tasks_where
from dagcheck.project.runs.undecided_values import UndecidedDict, UndecidedList
from dagcheck.project.strict import refused_tasks
from dagcheck.project.workspace import Workers
from dagcheck.worker.host.pool import WorkerPool
from dagcheck.worker.patching.replacements import RecordedPatch

# Undoes what `plain` made of a query's cells.
DRIVER_TYPES: dict[str | None, Callable[[Any], object]] = {
    "Decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "time": time.fromisoformat,
    "timedelta": lambda seconds: timedelta(seconds=seconds),
}


def _typed(cell: object, kind: str | None) -> object:
    return DRIVER_TYPES[kind](cell) if kind in DRIVER_TYPES and cell is not None else cell


class TaskEffect(NamedTuple):
    task_id: str | None  # None for the DAG's own callbacks
    kind: str
    summary: str
    details: dict[str, Any]


def firing_time(run: Run) -> datetime:
    """When the scheduler starts the run, in the DAG's time zone."""
    if run.timezone == "UTC":
        return run.slot.run_after
    from dagcheck.schedule import zone_named

    return run.slot.run_after.astimezone(zone_named(run.timezone))


def day_of(run: Run, by_fire_time: bool = False) -> date:
    dated = run.slot.logical_date
    return dated.date() if dated and not by_fire_time else firing_time(run).date()


def effects_of(
    run: Run, of_task: Callable[[TaskResult], list[Effect]] = attrgetter("effects")
) -> list[TaskEffect]:
    """List the effects of the tasks and of the DAG's callbacks, in the order in which they happened."""
    owned: list[tuple[str | None, Effect]] = [(str(t.instance), e) for t in run.tasks for e in of_task(t)]
    owned += [(None, effect) for effect in run.effects]
    owned.sort(key=lambda pair: pair[1].sequence)
    return [TaskEffect(name, e.kind, e.summary, e.details) for name, e in owned]


def _xcoms_and_effects(run: Run) -> object:
    return [(task.xcom, [effect.details for effect in task.effects]) for task in run.tasks]


def _require_none(doubts: list[Doubt], what: str) -> None:
    if doubts:
        raise Undecided(doubts[0].about(what))


class RunResult:
    """`run["task"]` is one task's result. Values are as the tasks saw them; only the `repr` is masked.

    Where an unknown kept a task's own code from running to its end, `model` has that task as an assumed
    success. Here its state is `unknown`, and so is that of a run which would otherwise succeed.
    """

    def __init__(
        self, dag: DagDefinition, model: Run, origin: tuple[Simulate, RecordedPatch] | None = None
    ) -> None:
        self.dag = dag
        self.model = model
        self._origin = origin
        self.doubts = Doubts(model, dag.model)
        self.unfinished = self.doubts.unfinished
        self.state, self.reason = model.state, model.reason
        if doubts := self.doubts.of_state():
            self.state, self.reason = State.UNKNOWN, doubts[0].why
        self.run_id = model.run_id
        self.tasks = [
            replace(self.unfinished[task.instance], state=State.UNKNOWN)
            if self.unfinished and task.instance in self.unfinished
            else task
            for task in model.tasks
        ]
        self.races = model.races
        self.ds = ds_of(model.slot)
        self.logical_date = model.slot.logical_date
        self.data_interval_start = model.slot.data_interval_start
        self.data_interval_end = model.slot.data_interval_end
        self.run_after = model.slot.run_after

    @cached_property
    def shown(self) -> Run:
        """The run as a report may show it."""
        return self.model if self.dag.project.setup.show_secrets else masked(self.model)

    @property
    def started(self) -> Set[str]:
        """The tasks that the run reaches, however they end."""
        return tasks_where(self.model.tasks, self.simulated, "started", has_started)

    @property
    def succeeded(self) -> Set[str]:
        return tasks_in(self.tasks, self.instances, State.SUCCESS)

    @property
    def failed(self) -> Set[str]:
        return tasks_in(self.tasks, self.instances, State.FAILED)

    @property
    def skipped(self) -> Set[str]:
        return tasks_in(self.model.tasks, self.simulated, State.SKIPPED)

    @property
    def upstream_failed(self) -> Set[str]:
        return tasks_in(self.model.tasks, self.simulated, State.UPSTREAM_FAILED)

    @property
    def unknown(self) -> set[str]:
        return {str(task.instance) for task in self.tasks if task.state is State.UNKNOWN}

    @property
    def assumed(self) -> set[str]:
        return {str(task.instance) for task in self.tasks if task.how is How.ASSUMED}

    @property
    def states(self) -> dict[str, str]:
        return {str(task.instance): task.state.value for task in self.tasks}

    @property
    def effects(self) -> Sequence[TaskEffect]:
        """Every statement, request, command, file and message of the run, in order."""
        for task in self.tasks:
            for doubt in self.doubts.of_effects(task):
                certain = replace(self.model, effects=[e for e in self.model.effects if not e.guessed])
                return UndecidedList(effects_of(certain, self.doubts.certain_effects), doubt.why)
        return effects_of(self.model)

    @property
    def triggered(self) -> list[RunResult]:
        """The runs of the project's other DAGs that this one started."""
        return [RunResult(self._find_dag(run.dag_id), run) for run in triggered_by(self.model)]

    @property
    def caveats(self) -> list[str]:
        """Why Airflow's dates, or its result, for this run may differ."""
        return caveats_of(self.dag.model, [self.model], self._world)

    @property
    def strict_failures(self) -> list[TaskResult]:
        """The tasks that fail the run under `strict`."""
        return refused_tasks(self.shown) if self.dag.project.configuration.strict else []

    @property
    def passed(self) -> bool:
        return self.passes_as_assumed and not self.unfinished

    @property
    def passes_as_assumed(self) -> bool:
        """Whether it passes if every assumed task succeeds. Commands that expect nothing go by this."""
        decided = all(task.state is not State.UNKNOWN for task in self.model.tasks)
        return self.model.state is State.SUCCESS and decided and not self.strict_failures

    def simulated(self, name: str) -> list[TaskResult]:
        """A task's instances as the simulation has them, in which an assumed one counts as a success."""
        return [self.unfinished.get(task.instance, task) for task in self._find(name)]

    def instances(self, name: str) -> list[TaskResult]:
        """Every instance of a task, or the one that `task[0]` names."""
        return list(map(self._without_guesses, self._find(name)))

    def _find(self, name: str) -> list[TaskResult]:
        if name in self._by_name:
            return self._by_name[name]
        if name in self.dag.tasks:
            raise UsageError(
                f"task {name!r} has no instance in this run: the date lies outside its own dates"
            )
        raise no_such(f"this run of {self.model.dag_id!r} has no task", name, self._by_name)

    def __getitem__(self, name: str) -> TaskResult:
        first, *others = self.instances(name)
        if others:
            hint = f'use run["{name}[0]"] or run.instances("{name}")'
            raise UsageError(f"task {name!r} is mapped, and has {len(others) + 1} instances", hint=hint)
        return first

    def query(self, conn_id: str, sql: str) -> list[tuple[Any, ...]]:
        """The rows that a statement gives once the run has ended, with the types that a driver gives."""
        _require_none(self.doubts.of_rows(sql), f"the query on {conn_id!r}")
        (answer,) = self._again(self.dag.project.pool, queries=[(conn_id, sql)]).answers
        if answer.error:
            raise UsageError(f"the query on {conn_id!r} has no answer: {answer.error}")
        return [tuple(_typed(cell, answer.types.get(i)) for i, cell in enumerate(row)) for row in answer.rows]

    def read(self, path: str) -> str | None:
        """The text of a file or an object once the run has ended, or None if there is none."""
        text = self._again(self.dag.project.pool, reads=[path]).files[path]
        _require_none(self.doubts.of_file(path, is_absent=text is None), path)
        return text

    @thawed()
    def previews(self) -> list[TaskResult]:
        """The tasks that the run did not start, with the fields that they would have had, masked."""
        run = self.shown
        if self._origin and not all(map(has_started, run.tasks)):
            job, recording = self._origin
            again = self.dag.project.pool.run(replace(job, render_all=True), recording.rewound())
            run = RunResult(self.dag, again).shown
        return [task for task in run.tasks if not has_started(task)]

    def debug(self, terminal: Callable[[], AbstractContextManager[object]] = nullcontext) -> None:
        """Run it again, and open the debugger wherever a task raises."""
        with WorkerPool(self.dag.project.setup, terminal=terminal, post_mortem=True) as pool:
            self._again(pool)

    def __repr__(self) -> str:
        run = RunResult(self.dag, self.shown)
        day = run.ds or run.run_id
        names = [str(task.instance) for task in run.tasks]
        width = max(map(len, names), default=0)
        rows = [
            f"  {n:{width}}  {t.state:15}  {t.reason}".rstrip() for n, t in zip(names, run.tasks, strict=True)
        ]
        return "\n".join([f"<run of {self.dag.dag_id!r} for {day}: {run.state}", *rows]) + ">"

    @thawed()
    def _find_dag(self, dag_id: str) -> DagDefinition:
        return DagDefinition(self.dag.project, self.dag.project.finder.find(dag_id, self._world))

    @property
    def _world(self) -> World:
        return self._origin[0].world if self._origin else self.dag.project.world

    def _without_guesses(self, task: TaskResult) -> TaskResult:
        """The task as a test gets it. Looking at a value that rests on a guess raises `Undecided`."""
        values: dict[str, Any] = {}
        for doubt in self.doubts.of_rendered(task):
            values["rendered"] = UndecidedDict(doubt.why)
        for doubt in self.doubts.of_xcom(task):
            values["xcom"] = UndecidedDict(doubt.why)
        for doubt in self.doubts.of_effects(task):
            values["effects"] = UndecidedList(self.doubts.certain_effects(task), doubt.why)
        return replace(task, **values) if values else task

    @cached_property
    def _by_name(self) -> dict[str, list[TaskResult]]:
        by_name: dict[str, list[TaskResult]] = {}
        for task in self.tasks:
            for name in {task.task_id, str(task.instance)}:
                by_name.setdefault(name, []).append(task)
        return by_name

    @thawed()
    def _again(self, pool: Workers, **changes: Any) -> Run:
        """A run's fakes end with it, so whatever is asked later takes a second run."""
        if self._origin is None:
            raise UsageError("only a run that `simulate` returned can be queried or debugged")
        job, recording = self._origin
        run: Run = pool.run(replace(job, **changes), recording.rewound())
        if changes and _xcoms_and_effects(run) != _xcoms_and_effects(self.model):
            message = "the run was repeated to answer this, and its XComs or effects came out differently"
            warnings.warn(f"{message}; patch what makes them vary, such as uuid.uuid4", stacklevel=4)
        return run
