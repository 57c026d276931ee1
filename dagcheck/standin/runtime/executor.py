"""Runs a DAG: the engine decides what starts when, and this does each attempt."""

from __future__ import annotations

import inspect
from collections.abc import Sized
from contextlib import suppress
from functools import partial

from dagcheck.engine import Attempt, AttemptResult, Fate, Length, Simulation
from dagcheck.engine.simulation import simulate
from dagcheck.model.dag import Role
from dagcheck.model.plain import plain
from dagcheck.model.run import RETURN_KEY, Failure, Instance, Run, State, TaskResult
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.sandbox import Journal, current
from dagcheck.standin.definition.dag import DAG
from dagcheck.standin.definition.expansion import ExpandInput
from dagcheck.standin.definition.operator import BaseOperator
from dagcheck.standin.definition.task_settings import as_list
from dagcheck.standin.exceptions import NotModelled
from dagcheck.standin.history.records import PastRun
from dagcheck.standin.runtime.callbacks import run_callbacks
from dagcheck.standin.runtime.notifier import BaseNotifier
from dagcheck.standin.runtime.run_state import RunState
from dagcheck.standin.runtime.searching import is_passed_over, searched_length
from dagcheck.standin.runtime.states import airflow_state
from dagcheck.standin.runtime.task_run import TaskRun
from dagcheck.standin.supervisor import TaskProcess
from dagcheck.standin.waits import no_blind_waits
from dagcheck.templates import PreviousSuccess
from dagcheck.unknowns.placeholder import made_up, unknown_of

ON_FAILURE = ("on_failure_callback", "on_retry_callback")
STOPPED_ATTEMPT = Unknown(
    UnknownKind.UNMODELLED,
    "how far a stopped attempt got",
    "its effects and XComs are those of a whole attempt, so Airflow may show fewer",
)


def _code_of(callback: object) -> object:
    """A factory makes a new function or notifier for each task, and one of them stands for the others."""
    function = callback.func if isinstance(callback, partial) else callback
    if inspect.isfunction(function):
        return function.__code__
    fields = vars(function).values() if isinstance(function, BaseNotifier) else ()
    return type(function).__name__, *(each for each in fields if type(each) is str)


def _is_only_counted(task: TaskRun) -> bool:
    """Say whether a search runs none of its code. It then needs no process, which may cost a whole parse."""
    return (
        is_passed_over(task.model) and not task.ti.stub and "on_success_callback" not in task.model.functions
    )


class RunExecutor:
    def __init__(self, run: RunState) -> None:
        self._run = run
        self._tasks: dict[Instance, TaskRun] = {}
        self._paused: dict[Instance, TaskProcess] = {}  # A poking sensor keeps its process.
        self._started = current().clock.now
        run.history.active_runs[run.run_id] = run.dag_run
        given = run.dag.dagcheck_arguments
        self._templates_run_user_code = "user_defined_macros" in given or "user_defined_filters" in given

    def simulate(self) -> Run:
        run = self._run
        return self.finish(
            simulate(run.loaded.model, self, self._started, run.slot.logical_date, run.history.states)
        )

    def finish(self, ended: Simulation) -> Run:
        """Call the DAG's own callback, and describe the run that the engine has played."""
        run, sandbox, started = self._run, current(), self._started
        sandbox.clock.move_to(ended.ended)
        journal = sandbox.journal = Journal()
        callback_failures = self._call_back(ended)
        run.history.states = {instance: fate.state for instance, fate in ended.fates.items()}
        run.history.xcoms.insert(0, run.xcoms)
        run.history.active_runs.pop(run.run_id, None)
        run.history.runs[run.run_id] = PastRun(run.dag_run, ended)
        if ended.state is State.SUCCESS:
            run.history.success = PreviousSuccess(run.slot, started, ended.ended)
        tasks = [self._result(instance, fate) for instance, fate in ended.fates.items()]
        if ended.may_have_more_races:
            tasks[0].caveats.append("The run was not played in every order, so it may have further races")
        return Run(
            dag_id=run.dag.dag_id,
            run_id=run.run_id,
            slot=run.slot,
            timezone=run.loaded.model.schedule.timezone,
            state=ended.state,
            reason=ended.reason,
            tasks=tasks,
            races=ended.races,
            unknowns=run.loaded.bag.unknowns,
            effects=journal.effects,
            callback_failures=callback_failures,
            observations=journal.observations,
            triggered=run.triggered,
        )

    def attempt(self, attempt: Attempt) -> AttemptResult:
        self._run.view = attempt.run
        instance = attempt.instance
        if instance not in self._tasks:
            self._tasks[instance] = TaskRun(self._run.task_instance(instance))
        task = self._tasks[instance]
        if not self._needs_a_process(task, instance):
            return task.attempt(attempt)
        process = self._paused.pop(instance, None) or self._start_process(instance.task_id)
        self._switch_to(process.dag)
        with process.running():
            result = task.attempt(attempt)
            process.is_paused = task.is_paused
        if process.is_paused:
            self._paused[instance] = process
        return result

    def _needs_a_process(self, task: TaskRun, instance: Instance) -> bool:
        """Without code of the user's, a task needs one only for what its parse of the file writes."""
        if task.has_functions or self._templates_run_user_code:
            return not _is_only_counted(task)
        if self._run.loaded.bag.file in current().loads_to_repeat and not task.is_paused:
            return task.model.role is not Role.EMPTY
        return instance in self._paused

    def _start_process(self, task_id: str | None) -> TaskProcess:
        run = self._run
        conf = run.dag_run.conf if type(run.dag_run.conf) is dict else {}  # An absent one marks its reader.
        return run.supervisor.start_process(run.loaded, task_id, conf)

    def _switch_to(self, dag: DAG) -> None:
        """Make the run hand out this copy of the DAG from now on."""
        if dag is not self._run.dag:
            self._run.dag = dag
            vars(self._run).pop("_shared_context", None)

    def task_length(self, task_id: str) -> Length:
        return self._length(self._run.dag.task_dict[task_id].expand_input)

    def group_length(self, group_id: str) -> Length:
        return self._length(self._run.dag.task_group_dict[group_id].expand_input)

    def _length(self, over: ExpandInput | None) -> Length:
        assert over is not None
        instances = [pushed for source in over.sources for pushed in self._run.xcoms.of_task(source.task_id)]
        is_unknown = over.is_made_up or any(pushed.incomplete or pushed.is_tainted for pushed in instances)
        return Length(searched_length(over.length(self._measure)), certain=not is_unknown)

    def _measure(self, source: BaseOperator) -> int | None:
        instances = [
            pushed for pushed in self._run.xcoms.of_task(source.task_id) if pushed.offers(RETURN_KEY)
        ]
        if source.dagcheck_has_map_indexes:
            return len(instances) if source.expand_input else None
        if not instances:
            return None
        value = instances[0].values.get(RETURN_KEY)
        if instances[0].incomplete and (value is None or unknown_of(value)):
            return 1
        return len(value) if isinstance(value, Sized) and not isinstance(value, str) else None

    def _call_back(self, ended: Simulation) -> list[Failure]:
        run = self._run
        name = {State.SUCCESS: "on_success_callback", State.FAILED: "on_failure_callback"}.get(ended.state)
        if not name or not getattr(run.dag, name) or not ended.fates:
            return []
        process = self._start_process(None)
        self._switch_to(process.dag)
        label = f"{name} of DAG {run.dag.dag_id!r}"
        with process.running():
            if lost := run.supervisor.begin(label, run.dag.dagcheck_location):
                return [lost]
            run.dag_run.state = airflow_state("DagRunState", ended.state.value)
            run.dag_run.end_date = ended.ended
            run.task_instances()
            context = run.context_for(run.task_instance(next(reversed(ended.fates))))
            context["reason"] = "success" if ended.state is State.SUCCESS else "task_failure"
            with run.supervisor.captured():
                return run_callbacks(run.dag, name, context, run.dag.dagcheck_location, run.loaded.bag)

    def rehearse_failure(self, run: Run) -> None:
        """Call each callback for a failure once, and add to the run what no real failure could prevent.

        The tasks, their XComs and the exception would all be different, so any other exception is excused.
        """
        state, called = self._run, set()
        for result in run.tasks:
            for name in ON_FAILURE if result.state is not State.FAILED else ():
                task = state.loaded.dag.task_dict[result.task_id]
                callbacks = tuple(map(_code_of, as_list(getattr(task, name, None) or ())))
                if callbacks and callbacks not in called:
                    called.add(callbacks)
                    result.callback_failures += self._rehearse(result.instance, name)

    def _rehearse(self, instance: Instance, name: str) -> list[Failure]:
        run, process = self._run, self._start_process(instance.task_id)
        self._switch_to(process.dag)
        ti, location = run.task_instance(instance), run.loaded.model.tasks[instance.task_id].location
        ti.task = run.dag.task_dict[instance.task_id]
        current().journal = Journal()
        with process.running(), run.supervisor.captured(), suppress(Exception, NotModelled):
            if not run.supervisor.begin(f"{name} of task {instance.task_id!r}", location):
                context = run.context_for(ti)
                context["exception"] = made_up(UnknownKind.UNMODELLED, "the exception of a failed task")
                with no_blind_waits():
                    failures = run_callbacks(ti.task, name, context, location, self._run.loaded.bag)
                return [each for each in failures if not each.excused_by]
        return []

    def _result(self, instance: Instance, fate: Fate) -> TaskResult:
        task = self._tasks.get(instance) if fate.started else None
        result = task.result if task else TaskResult(instance.task_id, instance.map_index, fate.state, "")
        result.state, result.reason, result.tries = fate.state, fate.reason, fate.tries
        result.started, result.ended, result.followed = fate.started, fate.ended, fate.followed
        if task:
            result.xcom = plain(task.ti.dagcheck_xcoms.values)
        if fate.is_stopped and (result.effects or result.xcom):
            result.unknowns = [*result.unknowns, STOPPED_ATTEMPT]
        return result
