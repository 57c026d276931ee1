"""The one context manager that owns a load or a run, and restores everything afterwards."""

import random
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from datetime import datetime

from dagcheck.fakes.sandbox import Sandbox
from dagcheck.model.setup import Setup
from dagcheck.model.world import World
from dagcheck.worker import environment, guard, project_modules, timekeeping


@contextmanager
def isolated(setup: Setup, world: World, now: datetime) -> Iterator[Sandbox]:
    """An active sandbox. Its `inputs` are complete only once the block has ended."""
    random.seed(now.timestamp())
    with timekeeping.running_clock(now) as clock, environment.variables_of(world), chdir(setup.root):
        sandbox = Sandbox(setup, world, clock)
        with project_modules.importable(sandbox), sandbox.activate(), guard.enforced(sandbox):
            yield sandbox
