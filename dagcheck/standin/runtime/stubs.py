"""Applies what the world states about a task: `attempts`, `returns`, `follow` and `takes`."""

from typing import Any

from msgspec import UNSET

from dagcheck.model.dag import Role
from dagcheck.model.errors import UsageError
from dagcheck.model.spelling import did_you_mean
from dagcheck.model.world import Attempt, TaskStub
from dagcheck.sandbox import current
from dagcheck.standin.definition.operator import Context
from dagcheck.standin.exceptions import AirflowException, AirflowSkipException
from dagcheck.standin.operators.branching import BranchMixIn, stop_unless
from dagcheck.standin.runtime.task_instance import TaskInstance


class StubbedFailure(AirflowException):
    pass


class StubbedSkip(AirflowSkipException):
    pass


def verdict_of(ti: TaskInstance) -> Attempt | None:
    attempts = ti.stub.attempts if ti.stub else []
    return attempts[min(ti.dagcheck_tries, len(attempts)) - 1] if attempts else None


def replaces_code(ti: TaskInstance) -> bool:
    """A `success` alone lets the code run, so that its XComs and effects are real. A sensor has none."""
    if (stub := ti.stub) is None:
        return False
    verdict = verdict_of(ti)
    decided = verdict in ("fail", "skip") or (verdict == "success" and ti.task.dagcheck_role is Role.SENSOR)
    return decided or stub.returns is not UNSET or stub.follow is not None


def take_time(stub: TaskStub) -> None:
    if stub.takes:
        current().clock.sleep(stub.takes)


def execute_stub(context: Context) -> Any:
    """Do what the world states, in place of `execute`."""
    ti = context["ti"]
    stub, task = ti.stub, ti.task
    if (verdict := verdict_of(ti)) == "fail":
        raise StubbedFailure("the world says that it fails")
    if verdict == "skip":
        raise StubbedSkip("the world says that it skips")
    if stub.follow is not None:
        _check_targets(ti, stub.follow)
        return BranchMixIn().do_branch(context, stub.follow[0] if len(stub.follow) == 1 else stub.follow)
    value = None if stub.returns is UNSET else stub.returns
    if task.dagcheck_role is Role.BRANCH:
        return BranchMixIn().do_branch(context, value)
    return stop_unless(context, value) if task.dagcheck_role is Role.SHORT_CIRCUIT else value


def _check_targets(ti: TaskInstance, targets: list[str]) -> None:
    dag = ti.task.dag
    known = [*dag.task_dict, *dag.task_group_dict]
    for target in targets:
        if target not in known:
            message = (
                f"the world has task {ti.task_id!r} follow {target!r}, which DAG {dag.dag_id!r} does not have"
            )
            raise UsageError(message, hint=did_you_mean(target, known))
