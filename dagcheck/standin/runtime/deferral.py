"""A deferred task: waits for its trigger on the virtual clock, then goes on."""

from contextlib import ExitStack
from datetime import datetime, timedelta
from typing import Any

from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.definition.operator import Context
from dagcheck.standin.exceptions import (
    AirflowException,
    AirflowFailException,
    AirflowSkipException,
    TaskDeferralTimeout,
    TaskDeferred,
)
from dagcheck.standin.runtime import triggers
from dagcheck.standin.runtime.execution import Work
from dagcheck.standin.runtime.serde import via_triggerer


def await_trigger(deferred: TaskDeferred, ti: Any, deadline: datetime | None) -> Work:
    """Move the clock to the trigger's event, and give what the task does then."""
    clock = current().clock
    timeout = deferred.timeout
    if timeout is not None:
        own = clock.now + (timeout if isinstance(timeout, timedelta) else timedelta(seconds=timeout))
        deadline = min(own, deadline or own)
    try:
        trigger = _rebuilt(deferred.trigger)
        trigger.task_instance = ti
        with ExitStack() as stack:
            if deadline:
                stack.enter_context(clock.alarm(deadline, _Expired))
            event = triggers.first_event(trigger)
    except _Expired:
        return _resuming("__fail__", {"error": TaskDeferralTimeout("the trigger timed out")})
    except Exception as error:
        return _resuming("__fail__", {"error": error})
    if isinstance(event, triggers.TaskEndEvent):
        return lambda context: _end(event, context)
    return _resuming(deferred.method_name, via_triggerer({**(deferred.kwargs or {}), "event": event.payload}))


def _rebuilt(trigger: Any) -> Any:
    """The triggerer has only what `serialize` gives. Airflow's own triggers are taken to lose nothing."""
    code = getattr(getattr(type(trigger), "serialize", None), "__code__", None)
    if code is None or code.co_filename not in current().user_code:
        return trigger
    path, arguments = trigger.serialize()
    named = (kind for kind in type(trigger).__mro__ if path.endswith(f".{kind.__name__}"))
    return next(named, type(trigger))(**via_triggerer(arguments))


class _Expired(BaseException):
    """The triggerer cancels a trigger, whatever exceptions that catches."""


def _resuming(method: str, arguments: dict[str, Any]) -> Work:
    return lambda context: context["ti"].task.resume_execution(method, arguments, context)


def _end(event: triggers.TaskEndEvent, context: Context) -> None:
    for key, value in event.xcoms.items():
        context["ti"].xcom_push(key, value)
    if isinstance(event, triggers.TaskFailedEvent):
        is_retried = versions.FAILURE_BY_TRIGGER_IS_RETRIED[current().airflow]
        raise (AirflowException if is_retried else AirflowFailException)("its trigger failed it")
    if isinstance(event, triggers.TaskSkippedEvent):
        raise AirflowSkipException("its trigger skipped it")
