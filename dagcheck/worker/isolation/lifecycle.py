"""The one context manager that owns a load or a run, and restores everything afterwards."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial

from dagcheck.fakes import machine
from dagcheck.fakes.imports import when_imported
from dagcheck.model.setup import Setup
from dagcheck.model.world import World
from dagcheck.sandbox import Sandbox, active
from dagcheck.sandbox.undo import UndoStack
from dagcheck.standin.loading import interpreter
from dagcheck.worker import certificates, guard
from dagcheck.worker.isolation import (
    command_line,
    environment,
    process_settings,
    project_modules,
    shared_objects,
    stalls,
    submodules,
    timekeeping,
    user_imports,
)


def install(setup: Setup) -> None:
    """Set the worker up. This is called once, before the first job."""
    environment.install(setup)
    command_line.install()
    certificates.install()
    interpreter.install()
    project_modules.install(setup)
    user_imports.install()
    submodules.install()
    shared_objects.install()
    machine.install()
    stalls.install()
    process_settings.install()
    when_imported("numpy.random", lambda module: _seed_numpy())
    environment.note_the_start()


@contextmanager
def isolated(setup: Setup, world: World, now: datetime, *, file: str) -> Iterator[Sandbox]:
    """An active sandbox for the DAG file. Its `inputs` are complete only once the block has ended."""
    with timekeeping.running_clock(now) as clock, UndoStack() as undo:
        undo += partial(environment.become, environment.saved()), partial(environment.return_to, setup.root)
        environment.add_variables_of(world)
        environment.return_to(setup.root)
        sandbox = Sandbox(setup, world, clock)
        project_modules.make_importable(sandbox, file, undo)
        undo.append(submodules.checkpoint())
        process_settings.restore_with(undo)
        with sandbox.activate(), guard.enforced(sandbox), shared_objects.restored(sandbox):
            random.seed(now.timestamp())
            _seed_numpy()
            yield sandbox


def _seed_numpy() -> None:
    if (sandbox := active()) and hasattr(generator := sys.modules.get("numpy.random"), "mtrand"):
        generator.seed(int(sandbox.started.timestamp()) % 2**32)  # type: ignore[union-attr]
