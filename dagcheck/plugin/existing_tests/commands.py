"""The functions of `airflow.utils.db` with which a fixture prepares the metadata database."""

from typing import Any

from dagcheck.fakes import secrets
from dagcheck.model.world import Connection
from dagcheck.plugin.existing_tests.command_line import AirflowCommand
from dagcheck.plugin.existing_tests.runs import stored_runs
from dagcheck.plugin.existing_tests.sandbox import exact_sandbox
from dagcheck.standin.runtime.configuration import is_true, setting

# Those of Airflow's default connections that lead to no server.
DEFAULT_CONNECTIONS = {
    "aws_default": Connection("aws"),
    "fs_default": Connection("fs", extra='{"path": "/"}'),
    "google_cloud_default": Connection("google_cloud_platform", schema="default"),
    "sqlite_default": Connection("sqlite", host="/tmp/sqlite_default.db"),
}


def upgradedb(*args: object, **options: object) -> None:
    """Do nothing, since the tables always exist."""


def initdb(*args: object, load_connections: bool = True, **options: object) -> None:
    sandbox = exact_sandbox()
    wanted = setting("database", "load_default_connections") or setting("core", "load_default_connections")
    if load_connections and is_true(wanted or "true"):
        for conn_id in DEFAULT_CONNECTIONS.keys() - sandbox.world.connections.keys():
            sandbox.stored_connections[conn_id] = DEFAULT_CONNECTIONS[conn_id]


def resetdb(*args: object, **options: object) -> None:
    """Empty the database. The world's values come back, since they stand for the deployment."""
    sandbox = exact_sandbox()
    sandbox.stored_connections.clear()
    stored_runs().clear()
    for key in {*secrets.variable_names(), *sandbox.world.variables}:
        secrets.set_variable(key, sandbox.world.variables.get(key))
    initdb()


def carry_out(command: AirflowCommand) -> None:
    """Do what a subprocess has asked for since the database was last used."""
    for name in command.take_requests():
        (resetdb if name == "resetdb" else initdb)()


def merge_conn(conn: Any, session: object = None) -> None:
    if conn.conn_id not in exact_sandbox().stored_connections:
        conn.dagcheck_store()
