"""Decides how an attempt ended, and whether that result is certain."""

from __future__ import annotations

from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from dagcheck.engine import Ending
from dagcheck.model.dag import Task
from dagcheck.model.run import Failure, How
from dagcheck.model.unknown import Unknown
from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.exceptions import (
    AirflowFailException,
    AirflowSensorTimeout,
    AirflowSkipException,
    AirflowTaskTimeout,
    NotModelled,
)
from dagcheck.standin.failures import failure_of
from dagcheck.standin.runtime import stubs
from dagcheck.standin.runtime.provenance import supplier_of
from dagcheck.standin.runtime.retry_policy import RetryAction
from dagcheck.standin.runtime.task_instance import TaskInstance
from dagcheck.unknowns.blame import blame, likeliest


class Judgement(Struct):
    ending: Ending
    how: How
    reason: str = ""
    failure: Failure | None = None
    is_cut_short: bool = False  # It is taken to succeed, although its code did not get to the end.
    is_undecided: bool = False  # Its choice among the tasks below it cannot be trusted.
    retry_delay: float | None = None


def judge(
    error: BaseException | Failure | None, ti: TaskInstance, task: Task, unknowns: list[Unknown]
) -> Judgement:
    """`error` is a `Failure` if the attempt took its worker with it."""
    how = How.STUBBED if stubs.replaces_code(ti) else How.RAN if task.runs_user_code else How.FAKED
    if error is None:
        return _succeeded(ti, how, unknowns)
    if isinstance(error, stubs.StubbedFailure | stubs.StubbedSkip):
        return Judgement(_ending(error), How.STUBBED, str(error))
    if isinstance(error, NotModelled):
        has_remedy = any(unknown.remedy for unknown in unknowns)
        return _taken_to_succeed(How.ASSUMED, _needs(unknowns) if has_remedy else str(error))
    is_given = isinstance(error, AirflowTaskTimeout) and bool(ti.stub and ti.stub.takes)
    if isinstance(error, Failure):
        failure = replace(error, excused_by=unknowns)
    else:
        supplier = supplier_of(error, task, ti.dagcheck_run.loaded)
        failure = failure_of(error, task.location, blame(error, () if is_given else unknowns, supplier))
    if failure.excused_by:
        return _taken_to_succeed(How.ASSUMED, reason_for(failure.excused_by), failure)
    if stubs.verdict_of(ti) == "success" and how is not How.STUBBED and not is_given:
        return _taken_to_succeed(How.STUBBED, "the world says that it succeeds")
    ending = Ending.FAILED if isinstance(error, Failure) else _ending(error)
    if ending is Ending.SKIPPED:
        return Judgement(ending, how, f"it skipped itself: {failure.message or 'AirflowSkipException'}")
    verdict = Judgement(ending, how, f"{failure.type}: {failure.message}".removesuffix(": "), failure)
    gave_up = not (ti.dagcheck_last_try or ti.task.retries)
    if gave_up and versions.TASK_MAY_CANCEL_ITS_RETRIES[current().airflow]:
        verdict.ending = Ending.FAILED_FOR_GOOD
    if ending is Ending.FAILED and ti.task.retry_policy and isinstance(error, BaseException):
        _apply_retry_policy(verdict, error, ti)
    return verdict


def _succeeded(ti: TaskInstance, how: How, unknowns: list[Unknown]) -> Judgement:
    if how is How.STUBBED:
        return Judgement(Ending.SUCCESS, how, "the world gives its result")
    if not unknowns:
        recorded = "recorded, not run" if ti.task.dagcheck_opaque else ""
        return Judgement(Ending.SUCCESS, how, ti.task.dagcheck_remark or recorded)
    if how is How.FAKED and not ti.task.dagcheck_opaque:
        return Judgement(Ending.SUCCESS, How.ASSUMED, _needs(unknowns), is_undecided=True)
    return Judgement(Ending.SUCCESS, how, _needs(unknowns), is_undecided=True)


def _taken_to_succeed(how: How, reason: str, failure: Failure | None = None) -> Judgement:
    return Judgement(Ending.SUCCESS, how, reason, failure, is_cut_short=True, is_undecided=True)


def reason_for(unknowns: list[Unknown]) -> str:
    """Say why a task is assumed. The last unknown is the one that mattered."""
    named = unknowns[-1] if unknowns[-1].remedy else likeliest(unknowns)
    more = f" (and {len(unknowns) - 1} more)" if len(unknowns) > 1 else ""
    return f"the {named} is unknown{more}" + (f"; settle it with {named.remedy}" if named.remedy else "")


def _needs(unknowns: list[Unknown]) -> str:
    """Say which unknowns a task needs.

    Without a failing line, the first is the likeliest cause of the others.
    """
    if len(unknowns) == 1:
        return reason_for(unknowns)
    first = likeliest(unknowns[::-1])
    return reason_for([*(each for each in unknowns if each is not first), first])


def _ending(error: BaseException) -> Ending:
    if isinstance(error, AirflowSkipException):
        return Ending.SKIPPED
    is_final_timeout = (
        isinstance(error, AirflowSensorTimeout) and not versions.RETRIES_SENSOR_TIMEOUT[current().airflow]
    )
    if isinstance(error, AirflowFailException) or is_final_timeout:
        return Ending.FAILED_FOR_GOOD
    return Ending.FAILED


def _apply_retry_policy(verdict: Judgement, error: BaseException, ti: TaskInstance) -> None:
    with suppress(Exception):  # Airflow ignores a policy that raises.
        decision = ti.task.retry_policy.evaluate(error, ti.try_number, ti.task.retries, ti.dagcheck_context)
        if decision.action is RetryAction.FAIL:
            verdict.ending = Ending.FAILED_FOR_GOOD
        elif decision.action is RetryAction.RETRY and decision.retry_delay is not None:
            verdict.retry_delay = decision.retry_delay.total_seconds()
