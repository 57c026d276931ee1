"""What a worker does for each kind of job.

The code that only some kinds need is imported late, so that a static check starts sooner.
"""

from __future__ import annotations

import gc
import os
from contextlib import suppress
from typing import TypeVar

from dagcheck.model.errors import UsageError
from dagcheck.model.fingerprint import FingerprintedFile
from dagcheck.model.jobs import Calendar, Check, Job, Load, PlayTimeline, Simulate, TakeFingerprints
from dagcheck.model.loaded import CheckedFile, LoadedFile
from dagcheck.model.masking import Masker
from dagcheck.model.run import Run
from dagcheck.model.schedule import When
from dagcheck.model.timeline import Timeline
from dagcheck.sandbox import current
from dagcheck.schedule import load_time
from dagcheck.source.module import Source, held, holding
from dagcheck.standin.loading.compiling import compile_ahead
from dagcheck.worker.checking import check, loaded_file
from dagcheck.worker.sessions import SUPERVISOR, FileSession, SandboxFor

T = TypeVar("T")

SMALL_FILE = 30_000  # In bytes. A larger file is compiled in its job, where the limits apply.


def read_ahead(jobs: list[Job]) -> dict[str, Source]:
    """Compile the jobs' files in a row. That is a third faster, as the compiler stays in the CPU's cache."""
    sources = {}
    for job in (job for job in jobs if not job.losses):
        with holding(file := job.file):
            if (source := held(file)) and len(source.content) < SMALL_FILE:
                sources[file] = source
                with suppress(SyntaxError, ValueError, RecursionError, MemoryError):  # Its job reports it.
                    compile_ahead(source.content, file)
                    if isinstance(job, Check):
                        source.build_indexes()
    if len(sources) > 1:  # This moves the trees to the oldest generation, so that no collection walks them.
        gc.freeze()
        gc.unfreeze()
    return sources


def handle(
    job: Job, sandbox_for: SandboxFor, source: Source | None = None
) -> LoadedFile | FingerprintedFile | CheckedFile | Run | list[Run] | Timeline:
    session = FileSession(job.file, job.world, sandbox_for, getattr(job, "dag_files", None))
    with holding(job.file, source), session:
        try:
            match job:
                case Load():
                    return _masked(loaded_file(session.load(load_time(When())), session), session)
                case TakeFingerprints():
                    return _fingerprinted(job, session)
                case Check():
                    return _masked(_checked(job, session), session)
                case Simulate():
                    from dagcheck.worker.running import simulate

                    return simulate(job, session)
                case Calendar():
                    from dagcheck.worker.running import calendar

                    return calendar(job, session)
                case PlayTimeline():
                    from dagcheck.worker.timeline import play_timeline

                    return _masked(play_timeline(job, session), session)
        except UsageError as error:
            error.message = Masker(session.secrets).text(error.message)
            raise


def _checked(job: Check, session: FileSession) -> CheckedFile:
    """The details are most of what there is to mask, to send and to store."""
    checked = check(job, session)
    for run in () if job.detailed else checked.dry_runs:
        for result in run.tasks:
            result.drop_details()
    return checked


def _masked(answer: T, session: FileSession) -> T:
    """Mask the secrets in an answer, since it will be cached."""
    return answer if current().setup.show_secrets else Masker(session.secrets).value(answer)


def _fingerprinted(job: TakeFingerprints, session: FileSession) -> FingerprintedFile:
    from dagcheck.standin.loading.fingerprints import fingerprints

    environment = os.environ.copy()
    bag = session.load(load_time(When()))
    dags = fingerprints(bag, SUPERVISOR, job, environment)
    return FingerprintedFile(loaded_file(bag, session), bag.sources, dags, sorted(session.secrets))
