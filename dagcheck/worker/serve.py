"""A worker's life: set up once, then answer jobs until the host hangs up."""

import gc
import threading
import traceback
from contextlib import nullcontext
from functools import partial

from msgspec import Raw

from dagcheck.model.errors import UsageError
from dagcheck.model.jobs import Job
from dagcheck.model.setup import Setup
from dagcheck.worker import (
    capture,
    debugger,
    environment,
    measuring,
    messages,
    progress,
    project_modules,
    timekeeping,
)
from dagcheck.worker.channel import to_host
from dagcheck.worker.messages import Broke, Done, Ready, Refused, Start


def serve(scratch: str) -> None:
    channel = to_host()
    try:
        progress.install(scratch)
        _import_everything()
        if start := channel.receive():
            channel.send(Ready(_set_up(start, scratch)))
            _answer_jobs(start)
    except BaseException as error:
        channel.send(_complaint(error, retiring=True))
    progress.exit_now(0)  # the threads and exit handlers of user code must not hold it up


def _import_everything() -> None:
    """Before the first message, since a worker may be started ahead of its settings."""
    gc.disable()
    timekeeping.install()
    import dagcheck.worker.isolation
    import dagcheck.worker.jobs  # noqa: F401


def _set_up(start: Start, scratch: str) -> str:
    from dagcheck.standin import importing
    from dagcheck.worker import guard

    capture.install()
    debugger.install(start)
    environment.install(start.setup)
    project_modules.install(start.setup)
    layers = guard.install(start.setup, scratch)
    importing.install(start.setup)
    gc.freeze()
    gc.enable()
    return layers


def _answer_jobs(start: Start) -> None:
    channel = to_host()
    meter = measuring.Meter(start.setup, start.coverage) if start.coverage else None
    while work := channel.receive():
        with meter.reporting(channel.send) if meter else nullcontext():
            outcome = _outcome(start.setup, work.job)
        channel.send(outcome)
        if isinstance(outcome, Broke) or outcome.retiring:
            return


def _outcome(setup: Setup, job: Job) -> Done | Refused | Broke:
    from dagcheck.worker.isolation import isolated
    from dagcheck.worker.jobs import handle

    try:
        with progress.working(job.losses):
            answer = messages.encode(handle(job, partial(isolated, setup)))
    except BaseException as error:
        return _complaint(error, retiring=_threads_are_left())
    return Done(Raw(answer), retiring=_threads_are_left())


def _threads_are_left() -> bool:
    return threading.active_count() > 1


def _complaint(error: BaseException, retiring: bool) -> Refused | Broke:
    if isinstance(error, UsageError):
        return Refused(error.message, error.location, error.hint, retiring)
    return Broke("".join(traceback.format_exception(error)))
