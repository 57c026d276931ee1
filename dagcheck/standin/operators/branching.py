"""How a task skips others."""

from collections.abc import Iterable
from typing import Any

from dagcheck.engine import Steering, short_circuit
from dagcheck.model.cause import Cause
from dagcheck.model.dag import Role
from dagcheck.model.spelling import did_you_mean
from dagcheck.model.versions import BRANCH_ACCEPTS_GROUPS, BRANCH_ACCEPTS_NONE
from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.definition.logs import LoggingMixin
from dagcheck.standin.definition.node import TaskNode
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.exceptions import AirflowException, DownstreamSkipped, NotModelled, mistake
from dagcheck.standin.runtime.current import get_current_context
from dagcheck.unknowns.placeholder import unknown_of


def steer(ti: Any, steering: Steering, skips_any: bool) -> None:
    ti.dagcheck_steering = steering
    if skips_any and ti.map_index < 0 and versions.SKIPPING_ENDS_THE_TASK[current().airflow]:
        raise DownstreamSkipped


def stop_unless(context: Context, condition: Any, has_children: bool = True) -> Any:
    """Skip what follows the task if the condition is false, and give what the task returns."""
    if not condition and has_children:
        ti = context["ti"]
        deep = getattr(ti.task, "ignore_downstream_trigger_rules", True) is True
        steering = short_circuit(ti.dagcheck_run.loaded.model, ti.task_id, deep)
        steer(ti, steering, bool(steering.skip))
    return condition if bool(condition) in versions.SHORT_CIRCUIT_RETURNS[current().airflow] else None


class SkipMixin(LoggingMixin):
    def skip(self, *args: Any, tasks: Iterable[Any] | None = None, **kwargs: Any) -> None:
        """The tasks follow `dag_run, execution_date` before Airflow 3, and `ti` from then on."""
        given = args[min(len(args), 3) - 1] if tasks is None else tasks
        skipped = frozenset(task.task_id for task in given if isinstance(task, TaskNode))
        if skipped:
            steer(get_current_context()["ti"], Steering(skip=skipped), True)

    def skip_all_except(self, ti: Any, branch_task_ids: Any) -> None:
        task = ti.task
        chosen = _names(task, branch_task_ids)
        if not task.downstream_task_ids and not versions.BRANCH_CHECKS_WITHOUT_CHILDREN[current().airflow]:
            return
        for name in chosen:
            if name not in task.dag.task_dict:
                raise _no_such_task(task, name)
        below = (task.dag.task_dict[name].get_flat_relative_ids() for name in chosen)
        ends_task = versions.SKIPPING_ENDS_THE_TASK[current().airflow]  # Only then is the walk needed.
        skips_any = ends_task and bool(task.downstream_task_ids.difference(chosen, *below))
        steer(ti, Steering(follow=frozenset(chosen)), skips_any)


class BranchMixIn(SkipMixin):
    def do_branch(self, context: Context, branches_to_execute: Any) -> Any:
        airflow = current().airflow
        ti = context["ti"]
        groups = ti.task.dag.task_group_dict if BRANCH_ACCEPTS_GROUPS[airflow] else {}
        names = _names(ti.task, branches_to_execute)
        roots = (
            [root.task_id for root in groups[name].roots] if name in groups else [name] for name in names
        )
        self.skip_all_except(ti, [task_id for task_ids in roots for task_id in task_ids])
        return branches_to_execute if versions.BRANCH_RETURNS_ITS_CHOICE[airflow] else None


class BaseBranchOperator(BaseOperator, BranchMixIn):
    dagcheck_role = Role.BRANCH

    def choose_branch(self, context: Context) -> Any:
        raise NotImplementedError

    def execute(self, context: Context) -> Any:
        return self.do_branch(context, self.choose_branch(context))


def _names(task: BaseOperator, choice: Any) -> list[str]:
    if unknown_of(choice):
        raise NotModelled(f"its choice is {choice}")
    if choice is None and BRANCH_ACCEPTS_NONE[current().airflow]:
        return []
    names = list(choice) if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
    for name in names:
        if not isinstance(name, str):
            message = f"branch {task.task_id!r} chose {name!r}, which is not a task id"
            raise mistake(
                AirflowException(message), Cause.BRANCH_TARGET, "return a task id as text, or a list of them"
            )
    return names


def _no_such_task(task: BaseOperator, name: str) -> Exception:
    task.dag.dagcheck_mark_made_up_ids()
    children = sorted(task.downstream_task_ids)
    prefixed = [child for child in children if child.endswith(f".{name}")]
    hint = (
        f"a task in a group has the group's prefix: {prefixed[0]!r}"
        if prefixed
        else did_you_mean(name, children)
    )
    error = AirflowException(f"branch {task.task_id!r} chose {name!r}, but its DAG has no such task")
    return mistake(error, Cause.BRANCH_TARGET, hint or f"its children are {children}", subject=name)
