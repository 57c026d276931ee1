"""`TaskInstance`, as a row that a test creates, runs and looks at."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from dagcheck.engine import Attempt, AttemptResult, Ending, Steering
from dagcheck.engine.plan import Plan
from dagcheck.engine.steering import followed_children
from dagcheck.engine.trigger_rules import ENDED, RUN, TRIGGER_RULES, deciding_row
from dagcheck.model.run import Instance, State
from dagcheck.model.world import TaskStub
from dagcheck.plugin.existing_tests import versions
from dagcheck.plugin.existing_tests.in_process import refuse_if_assumed, task_errors
from dagcheck.plugin.existing_tests.metadata import add_columns
from dagcheck.plugin.existing_tests.run_state import TASK_INSTANCE, StoredRunState
from dagcheck.plugin.existing_tests.runs import DATE_NAMES, DagRun, find_run, stored_runs, task_state
from dagcheck.plugin.existing_tests.signatures import bound_arguments, has_member
from dagcheck.sandbox import current
from dagcheck.standin import versions as core_versions
from dagcheck.standin.definition.dag import DAG
from dagcheck.standin.definition.mapped import MappedOperator
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.installed import airflow_class
from dagcheck.standin.runtime import task_instance
from dagcheck.standin.runtime.task_run import TaskRun
from dagcheck.standin.runtime.xcoms import InstanceXComs
from dagcheck.standin.timing.timezone import convert_to_utc, utcnow

COLUMNS = ("dag_id", "task_id", "run_id", "map_index", "state")
RUNNABLE = (None, "up_for_retry", "up_for_reschedule", "queued")
ENDINGS = {Ending.SUCCESS: "success", Ending.SKIPPED: "skipped"}


class _RowsView:
    """The run as one task instance sees it, when no scheduler is playing the run."""

    def __init__(self, run: StoredRunState) -> None:
        self._run = run

    def states(self) -> Mapping[Instance, State]:
        return {instance: _ended_as(ti) for instance, ti in self._run.instances.items()}

    def instance_count(self, task_id: str) -> int:
        return sum(instance.task_id == task_id for instance in self._run.instances)

    def relevant_indexes(self, instance: Instance, upstream_id: str) -> int | None:
        nodes = Plan.of(self._run.loaded.model).nodes
        return instance.map_index if nodes[instance.task_id].shared_group(nodes[upstream_id]) else None


def _ended_as(ti: TaskInstance) -> State:
    return next((state for state in ENDED if state == ti.state), State.NONE)


class TaskInstance(task_instance.TaskInstance):
    """A task instance. One that a test constructs joins its run when it is run or stored."""

    hostname = ""

    def __init__(self, *positional: Any, **named: Any) -> None:
        given = bound_arguments(TASK_INSTANCE, positional, named)
        self._describe(given["task"], given.get("run_id"), given.get("map_index", -1))
        self.state = given.get("state")
        if (date := given.get("execution_date")) and not self.run_id:
            self.run_id = self._run_on(date).run_id

    @classmethod
    def dagcheck_of(cls, run: StoredRunState, instance: Instance) -> TaskInstance:
        ti = cls.__new__(cls)
        index = -1 if instance.map_index is None else instance.map_index
        ti._describe(run.dag.task_dict[instance.task_id], run.run_id, index)
        ti.dag_run = run.row
        return ti

    def _describe(self, task: BaseOperator, run_id: Any, map_index: int) -> None:
        self.task, self.task_id, self.dag_id = task, task.task_id, task.dag_id
        self.run_id, self.map_index = run_id, map_index
        self.dagcheck_instance = Instance(task.task_id, None if map_index < 0 else map_index)
        self.dagcheck_waits = {}

    def _run_on(self, date: datetime) -> DagRun:
        if date.tzinfo is None and self.task.has_dag():
            date = date.replace(tzinfo=self.task.dag.timezone)
        if run := find_run(self.dag_id, date=convert_to_utc(date)):
            return run
        if versions.INSTANCES_NEED_A_RUN[current().airflow]:
            raise _no_run(f"DagRun for {self.dag_id!r} with date {date} not found")
        run = DagRun(dag_id=self.dag_id, run_id=f"unlisted__{date.isoformat()}", execution_date=date)
        run.dagcheck_is_listed = False
        run.dagcheck_store()
        return run

    def __getattr__(self, name: str) -> Any:
        if name in DATE_NAMES and has_member(TASK_INSTANCE, name):
            return self.dag_run.dagcheck_date
        return super().__getattr__(name)

    @property
    def dag_run(self) -> DagRun:
        run: DagRun | None = vars(self).get("dagcheck_row") or find_run(self.dag_id, self.run_id or "none")
        if run is None:
            raise _no_run(f"DagRun for {self.dag_id!r} with run_id {self.run_id!r} not found")
        return run

    @dag_run.setter
    def dag_run(self, run: DagRun) -> None:
        vars(self).update(dagcheck_row=run, run_id=run.run_id)

    def get_dagrun(self, session: Any = None) -> DagRun:
        return self.dag_run

    @property
    def dagcheck_run(self) -> StoredRunState:  # type: ignore[override]
        return self.dag_run.dagcheck_state or self._bound_run()

    def _bound_run(self) -> StoredRunState:
        if not self.task.has_dag() and not versions.INSTANCES_NEED_A_RUN[current().airflow]:
            self.task.dag = DAG(self.dag_id, start_date=self.dag_run.dagcheck_date, schedule_interval=None)
        return self.dag_run.dagcheck_bound_to(self.task.dag)

    @property
    def dagcheck_xcoms(self) -> InstanceXComs:
        return self.dagcheck_run.pushed_by(self.dagcheck_instance)

    @dagcheck_xcoms.setter
    def dagcheck_xcoms(self, pushed: InstanceXComs) -> None:
        """The run has it already, and there every object for this row finds it."""

    @property
    def stub(self) -> TaskStub | None:  # type: ignore[override]
        return self.dagcheck_run.stub_for(self.dagcheck_instance)

    @property
    def try_number(self) -> int:
        return super().try_number

    @try_number.setter
    def try_number(self, number: int) -> None:
        self.dagcheck_tries = number

    def xcom_pull(self, task_ids: Any = None, dag_id: str | None = None, *args: Any, **options: Any) -> Any:
        own, run_id = self.dag_run, options.pop("run_id", None)
        reader = self
        if dag_id not in (None, self.dag_id) or run_id not in (None, self.run_id):
            by_id = run_id or (versions.INSTANCES_NEED_A_RUN[current().airflow] and self.run_id)
            other = find_run(dag_id or self.dag_id, by_id or None, own.dagcheck_date)
            if other is None or other.dagcheck_state is None:
                return options.get("default")
            reader = copy.copy(self)
            reader.dag_id, reader.dag_run = other.dag_id, other
        earlier = (
            DagRun.find(reader.dag_id, execution_end_date=own.dagcheck_date) if own.dagcheck_date else []
        )
        states = (run.dagcheck_state for run in reversed(earlier) if run is not reader.dag_run)
        reader.dagcheck_run.history.xcoms = [state.xcoms for state in states if state]
        return task_instance.TaskInstance.xcom_pull(reader, task_ids, None, *args, **options)

    def get_template_context(self, *args: Any, **options: Any) -> Context:
        if self.state == "running" and "dagcheck_context" in vars(self):
            return super().get_template_context()
        return self._bound_run().context_for(self)

    def render_templates(self, context: Context | None = None, jinja_env: Any = None) -> BaseOperator:
        context, original = context or self.get_template_context(), self.task
        if isinstance(original, MappedOperator):
            self.task = context["task"] = original.unmap(context)
        self.task.render_template_fields(context)
        return original

    def refresh_from_task(self, task: BaseOperator, pool_override: str | None = None) -> None:
        self.task = task

    def refresh_from_db(self, *args: Any, **options: Any) -> None:
        row = self.dagcheck_run.instances.get(self.dagcheck_instance)
        for name in ("state", "start_date", "end_date", "dagcheck_tries") if row else ():
            setattr(self, name, getattr(row, name))

    def current_state(self, session: Any = None) -> Any:
        row = self.dagcheck_run.instances.get(self.dagcheck_instance)
        return row and row.state

    def set_state(self, state: Any, session: Any = None) -> bool:
        has_changed, self.state = self.state != state, state
        self.dagcheck_store()
        return bool(has_changed)

    def clear_xcom_data(self, session: Any = None) -> None:
        self.dagcheck_xcoms.values.clear()

    def run(
        self,
        verbose: bool = True,
        ignore_all_deps: bool = False,
        *,
        ignore_task_deps: bool = False,
        ignore_ti_state: bool = False,
        mark_success: bool = False,
        test_mode: bool = False,
        **options: Any,
    ) -> None:
        """Like Airflow, this does nothing if the instance may not run now."""
        if not has_member(TASK_INSTANCE, "run"):
            raise AttributeError("'TaskInstance' object has no attribute 'run'")
        self._bound_run()
        self.refresh_from_db()
        if not ignore_all_deps:
            is_in_future = (self.dag_run.dagcheck_date or utcnow()) > utcnow()
            if is_in_future or not (ignore_ti_state or self.state in RUNNABLE) or self._awaits_retry():
                return
            if not (ignore_task_deps or self.are_dependencies_met()):
                return
        self.dagcheck_tries += core_versions.TRY_NUMBER_LOOKS_AHEAD[current().airflow]
        self._run_raw_task(mark_success, test_mode)

    def are_dependencies_met(self, *args: Any, **options: Any) -> bool:
        instances = self.dagcheck_run.instances.values()
        seen = {
            state
            for task_id in self.task.upstream_task_ids
            for state in [_ended_as(ti) for ti in instances if ti.task_id == task_id] or [State.NONE]
        }
        rule = TRIGGER_RULES[current().airflow][self.task.trigger_rule]
        row = deciding_row(rule, frozenset(seen))
        return not seen or (row is not None and row.decision is RUN)

    def _awaits_retry(self) -> bool:
        is_retrying = self.state == "up_for_retry" and self.end_date is not None
        return is_retrying and current().clock.now < self.end_date + self.task.retry_delay  # type: ignore[operator]

    def _run_raw_task(self, mark_success: bool = False, test_mode: bool = False, **options: Any) -> None:
        run = self._bound_run()
        if not test_mode:
            self.dagcheck_store()
        self.test_mode, self.start_date = test_mode, utcnow()
        if mark_success:
            self.state, self.end_date = task_state("success"), utcnow()
            return
        with task_errors() as errors:
            result = self._attempt(run)
        if result.ending is Ending.WAITING:
            self.state = task_state("deferred" if result.is_deferred else "up_for_reschedule")
        elif result.ending in ENDINGS:
            self.state = task_state(ENDINGS[result.ending])
        if result.steering:
            _skip_below(run, self.task_id, result.steering)
        if errors:
            raise errors[-1]

    def _attempt(self, run: StoredRunState) -> AttemptResult:
        """Make one try. A sensor in poke mode makes all its pokes within that try."""
        task_run, tries, now = TaskRun(self), self.dagcheck_tries, current().clock.now
        is_last = not self.task.retries or tries > self.task.retries
        run.view = view = _RowsView(run)
        try:
            while True:
                result = task_run.attempt(Attempt(self.dagcheck_instance, tries, now, is_last, True, view))
                if not task_run.is_paused:
                    refuse_if_assumed(task_run.result)
                    return result
                now = result.ended
        finally:
            run.view = None

    def dagcheck_column(self, name: str) -> Any:
        return self.dag_run.dagcheck_date if name in DATE_NAMES else None

    @classmethod
    def dagcheck_rows(cls) -> list[TaskInstance]:
        return [ti for run in stored_runs() for ti in run.task_instances]

    def dagcheck_store(self) -> None:
        self.dagcheck_run.instances[self.dagcheck_instance] = self

    def dagcheck_delete(self) -> None:
        self.clear_xcom_data()
        self.dagcheck_run.instances.pop(self.dagcheck_instance, None)


def _no_run(message: str) -> Exception:
    error: Exception = airflow_class("airflow.exceptions.DagRunNotFound")(message)
    return error


def _skip_below(run: StoredRunState, task_id: str, steering: Steering) -> None:
    plan, skipped = Plan.of(run.loaded.model), set(steering.skip)
    if steering.follow is not None:
        node = plan.nodes[task_id]
        skipped |= set(node.task.downstream).difference(followed_children(plan, node, steering.follow))
    for child in skipped:
        run.task_instance(Instance(child)).state = task_state("skipped")


add_columns(TaskInstance, [*COLUMNS, *(name for name in DATE_NAMES if has_member(TASK_INSTANCE, name))])
