"""A worker's life: set up once, then answer jobs until the host hangs up."""

import gc
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib import import_module

from msgspec import Raw

from dagcheck.fakes.imports import deferred, when_imported
from dagcheck.fakes.sql import relay
from dagcheck.model.encoding import encode
from dagcheck.model.errors import UsageError
from dagcheck.model.jobs import Job
from dagcheck.model.setup import Setup
from dagcheck.source.module import Source
from dagcheck.standin import importing
from dagcheck.worker import debugger, guard, measuring, own_coverage, progress
from dagcheck.worker.channel import to_host
from dagcheck.worker.isolation import capture, lifecycle, process_settings, shared_objects, timekeeping
from dagcheck.worker.messages import Broke, CoveredItself, Done, Ready, Start, UsageFailure

YOUNG_OBJECTS = 50_000  # between two garbage collections
MIDDLE_GENERATION = 1


class _Collector:
    """Frees a job's objects, so that their finalizers do not run in the next job's world."""

    has_old_garbage = False

    @contextmanager
    def between_jobs(self) -> Iterator[None]:
        """A large job needs a full collection. That is slow, so it waits until another job comes."""
        if self.has_old_garbage:
            gc.collect()
        self.has_old_garbage, older_generations = True, gc.get_stats()[MIDDLE_GENERATION:]
        yield
        if gc.get_stats()[MIDDLE_GENERATION:] == older_generations:
            gc.collect(MIDDLE_GENERATION)
            self.has_old_garbage = False


_collector = _Collector()


def serve(scratch: str) -> None:
    channel = to_host()
    try:
        progress.install(scratch)
        timekeeping.install()
        if start := channel.receive():
            channel.send(Ready(_set_up(start, scratch)))
            _answer_jobs(start)
    except BaseException as error:
        channel.send(_error_message(error, retiring=True, replaced=[]))
    progress.exit_now(0)  # the threads and exit handlers of user code must not hold it up


def _set_up(start: Start, scratch: str) -> str:
    capture.install()
    debugger.install(start)
    relay.ask = partial(progress.ask_host, "sql")
    when_imported("yaml", deferred("dagcheck.worker.yaml_cache:patch"))
    importing.install(start.setup)
    import_module("dagcheck.worker.jobs")  # the stand-in's classes are built from this version's catalog
    layers = guard.install(start.setup, scratch)
    lifecycle.install(start.setup)
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
    gc.enable()
    return layers


def _answer_jobs(start: Start) -> None:
    from dagcheck.worker.jobs import read_ahead

    channel = to_host()
    meter = measuring.Meter(start.setup, start.coverage) if start.coverage else None
    while work := channel.receive():
        sources = read_ahead(work.jobs)
        for job in work.jobs:
            with meter.reporting(channel.post) if meter else nullcontext():
                outcome = _outcome(start.setup, job, sources.pop(job.file, None))
            if lines := own_coverage.new_lines():
                channel.post(CoveredItself(lines))
            if isinstance(outcome, Broke) or outcome.retiring:
                channel.send(outcome)
                return
            channel.post(outcome)


def _outcome(setup: Setup, job: Job, source: Source | None) -> Done | UsageFailure | Broke:
    from dagcheck.worker import jobs

    sandbox_for = partial(lifecycle.isolated, setup, file=job.file)
    try:
        try:
            with progress.working(job.losses), _collector.between_jobs():
                answer = encode(jobs.handle(job, sandbox_for, source))
        finally:
            replaced = shared_objects.replaced_names()
    except BaseException as error:
        return _error_message(error, _must_be_replaced(), [*replaced, *sorted(process_settings.irreversible)])
    return Done(Raw(answer), retiring=_must_be_replaced())


def _must_be_replaced() -> bool:
    return threading.active_count() > 1 or bool(process_settings.irreversible)


def _error_message(error: BaseException, retiring: bool, replaced: list[str]) -> UsageFailure | Broke:
    if isinstance(error, UsageError):
        return UsageFailure(error.message, error.location, error.hint, retiring)
    return Broke("".join(traceback.format_exception(error)), replaced)
