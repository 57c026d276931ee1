"""The task that is running now, for code that is not handed its context."""

from __future__ import annotations

from typing import Any

from dagcheck.model.cause import Cause
from dagcheck.standin.exceptions import AirflowException, mistake
from dagcheck.standin.wording import RefusalKind, worded

_contexts: list[dict[str, Any]] = []


class set_current_context:
    def __init__(self, context: dict[str, Any]) -> None:
        self._context = context

    def __enter__(self) -> None:
        _contexts.append(self._context)

    def __exit__(self, *exception: object) -> None:
        _contexts.pop()


def get_current_context() -> dict[str, Any]:
    if not _contexts:
        error = AirflowException("get_current_context() is called while no task is running")
        hint = "call it inside the task's function"
        raise mistake(worded(error, RefusalKind.NO_CONTEXT), Cause.OUTPUT_USED_AT_PARSE_TIME, hint)
    return _contexts[-1]


def is_in_task() -> bool:
    return bool(_contexts)


def is_current_context(mapping: object) -> bool:
    return bool(_contexts) and mapping is _contexts[-1]


def instance_running(task: object) -> Any:
    """Give the task instance, unless the operator's `execute` is called by another task or by a test."""
    ti = _contexts[-1].get("ti") if _contexts else None
    return ti if ti and ti.task is task else None


def instance_for_bookkeeping(context: Any) -> Any:
    """Give the running instance to a fake whose real operator takes any context, even an empty one."""
    return (_contexts[-1] if _contexts else context)["ti"]
