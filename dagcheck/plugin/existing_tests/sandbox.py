"""The sandbox of a whole pytest session. It makes nothing up, and it follows the process's environment."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from typing import Any, NoReturn, TypeVar

import pytest
from msgspec.structs import replace

from dagcheck.config import Configuration
from dagcheck.config.airflow_cfg import overlaid, settings_in
from dagcheck.config.layers import world_of
from dagcheck.model.errors import UsageError
from dagcheck.model.observation import Observed
from dagcheck.model.setup import Setup
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.model.world import ENV_PREFIXES, Connection, Kind, World
from dagcheck.plugin.existing_tests.clock import WallClock
from dagcheck.sandbox import Journal, Sandbox, current
from dagcheck.sandbox.user_code import UserCode

T = TypeVar("T")

CONNECTION_PREFIX = ENV_PREFIXES["connections"]
# The tests themselves say what there is of these. Files, objects and HTTP are the world's to describe.
COMPLETE: frozenset[Kind] = frozenset({"variables", "connections", "env", "sql"})


class NoModel(pytest.fail.Exception):  # type: ignore[name-defined,misc]
    """The test needs something that dagcheck would have to make up.

    It is no `Exception`, so neither `pytest.raises(Exception)` nor a task's `except` makes a pass of it.
    """


def refuse(what: str, remedy: str | None = None) -> NoReturn:
    __tracebackhide__ = True
    raise NoModel(f"dagcheck's stand-in for Airflow {what}. {remedy or 'Patch it in the test'}.")


class ExactSandbox(Sandbox):
    clock: WallClock

    def __init__(self, configuration: Configuration, setup: Setup, world: World) -> None:
        self.configuration = configuration
        self.stored_connections: dict[str, Connection] = {}  # Those of the metadata database.
        self._given = replace(world, complete=world.complete | COMPLETE)
        self._sources: object = None
        self.catch_up: Callable[[], None] = lambda: None  # This is called before any state is used.
        super().__init__(setup, world, WallClock())
        self.user_code = UserCode(("",))  # A test may keep a DAG file anywhere, as in `tmp_path`.

    @property
    def world(self) -> World:
        """The project's world, under what the test has put in the database and in the environment."""
        self.catch_up()
        sources = (self._given, self.stored_connections, getattr(os.environ, "_data", os.environ))
        if sources != self._sources:
            self._sources = (self._given, dict(self.stored_connections), dict(sources[-1]))
            self._world = _under_environment(self._given, self.stored_connections)
        return self._world

    @world.setter
    def world(self, world: World) -> None:
        self._given = replace(world, complete=world.complete | COMPLETE)

    @property
    def given_world(self) -> World:
        return self._given

    @property
    def is_closed(self) -> bool:
        """There are no runs but those that the tests have made."""
        return True

    def service(self, make: Callable[[Sandbox], T]) -> T:
        self.catch_up()
        return super().service(make)

    def mark(
        self, kind: UnknownKind, name: str, remedy: str | None = None, attempted: object = None
    ) -> Unknown:
        __tracebackhide__ = True
        if kind is UnknownKind.UNMODELLED:
            refuse(f"has no model of {name}")
        refuse(f"does not know the {kind} {name!r}", remedy and f"Patch it in the test, or give {remedy}")

    def observe(self, kind: Observed, subject: str, detail: str | None = None) -> None:
        """Airflow warns of what is deprecated, and a test may forbid such warnings."""
        super().observe(kind, subject, detail)
        if kind is Observed.DEPRECATED and (place := self.caller()):
            message = ": ".join(filter(None, [f"{subject} is deprecated", detail]))
            warnings.warn_explicit(message, DeprecationWarning, place.file, place.line)

    def begin_test(self) -> None:
        """The world's times count from each test's start. The journal would only grow."""
        self.clock.skipped = timedelta()
        self.started = self.clock.now
        self.journal = Journal()


def exact_sandbox() -> ExactSandbox:
    sandbox = current()
    assert isinstance(sandbox, ExactSandbox)
    sandbox.catch_up()
    return sandbox


def _under_environment(world: World, stored: Mapping[str, Connection]) -> World:
    environment = dict(os.environ)
    connections = world.connections | dict(stored)
    for name, text in environment.items():
        if name.startswith(CONNECTION_PREFIX) and (connection := _connection(text)):
            conn_id = name.removeprefix(CONNECTION_PREFIX)
            namesakes = [each for each in connections if each.upper() == conn_id]
            connections |= dict.fromkeys([conn_id.lower(), *namesakes], connection)
    config = overlaid(world.config, settings_in(environment))
    return replace(world, env=environment, connections=connections, config=config)


@lru_cache(maxsize=256)
def _connection(text: str) -> Connection | None:
    """Airflow, too, takes a connection that it cannot read for missing."""
    layer: dict[str, Any] = {"env": {f"{CONNECTION_PREFIX}ONE": text}}
    with suppress(UsageError):
        return world_of(layer).connections.get("one")
    return None
