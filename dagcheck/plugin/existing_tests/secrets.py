"""What `Connection` and `Variable` gain where there is a metadata database."""

from __future__ import annotations

import json
import os
from typing import Any

from msgspec.structs import asdict

from dagcheck.fakes import secrets
from dagcheck.model import world
from dagcheck.model.connection_uri import conn_type_of, fields_of_uri
from dagcheck.plugin.existing_tests import versions
from dagcheck.plugin.existing_tests.metadata import unique_violation
from dagcheck.plugin.existing_tests.sandbox import exact_sandbox
from dagcheck.plugin.existing_tests.signatures import bound_arguments
from dagcheck.standin.definition.sentinel import NOTSET
from dagcheck.standin.exceptions import AirflowNotFoundException
from dagcheck.standin.installed import airflow_class
from dagcheck.standin.runtime import variables
from dagcheck.standin.runtime.connections import Connection
from dagcheck.standin.runtime.current import is_in_task

CONNECTION_FIELDS = world.Connection.__struct_fields__

_initialise = Connection.__init__


class StoredConnection:
    conn_id: Any
    dagcheck_stored_as: str | None = None

    def __init__(self: Any, *positional: Any, **given: Any) -> None:
        _initialise(self, **bound_arguments("airflow.models.Connection", positional, given))

    @classmethod
    def from_json(cls, value: str, conn_id: str | None = None) -> Connection:
        fields = json.loads(value)
        if fields.get("conn_type"):
            fields["conn_type"] = conn_type_of(fields["conn_type"])
        if fields.get("port"):
            fields["port"] = int(fields["port"])
        return Connection(conn_id, **fields)

    def as_json(self: Any) -> str:
        fields = {name: getattr(self, name) for name in CONNECTION_FIELDS} | {"extra": self.extra_dejson}
        return json.dumps({name: value for name, value in fields.items() if value not in (None, "", {})})

    def parse_from_uri(self: Any, uri: str) -> None:
        vars(self).update(vars(Connection(self.conn_id, **fields_of_uri(uri))))

    @classmethod
    def dagcheck_rows(cls) -> list[Connection]:
        stored = exact_sandbox().stored_connections
        rows = [Connection(conn_id, **asdict(fields)) for conn_id, fields in stored.items()]
        for row in rows:
            vars(row)["dagcheck_stored_as"] = row.conn_id
        return rows

    def dagcheck_store(self) -> None:
        sandbox = exact_sandbox()
        is_second = self.conn_id in sandbox.stored_connections and self.dagcheck_stored_as != self.conn_id
        if is_second and versions.CONNECTION_IDS_ARE_UNIQUE[sandbox.airflow]:
            raise unique_violation("connection", conn_id=self.conn_id)
        fields = {name: getattr(self, name) for name in CONNECTION_FIELDS}
        sandbox.stored_connections[self.conn_id] = world.Connection(**fields)
        self.dagcheck_stored_as = self.conn_id

    def dagcheck_update(self) -> None:
        if self.dagcheck_stored_as:
            self.dagcheck_store()

    def dagcheck_delete(self) -> None:
        exact_sandbox().stored_connections.pop(self.conn_id, None)
        self.dagcheck_stored_as = None


class StoredVariable:
    key: str
    val: Any

    @classmethod
    def get(cls, key: str, default_var: Any = NOTSET, deserialize_json: bool = False) -> Any:
        """Outside a task, Airflow 3 too reads the database, and raises as Airflow 2 does."""
        if default_var is NOTSET and not is_in_task() and secrets.variable(key) is None:
            raise KeyError(f"Variable {key} does not exist")
        return variables.lookup(key, default_var, deserialize_json)

    @classmethod
    def set(
        cls, key: str, value: Any, description: Any = None, serialize_json: bool = False, session: Any = None
    ) -> None:
        secrets.set_variable(key, json.dumps(value, indent=2) if serialize_json else str(value))

    @classmethod
    def dagcheck_rows(cls) -> list[variables.Variable]:
        return [variables.Variable(key, secrets.variable(key)) for key in secrets.variable_names()]

    def dagcheck_store(self) -> None:
        secrets.set_variable(self.key, self.val)

    def dagcheck_delete(self) -> None:
        secrets.set_variable(self.key, None)


_get_connection, _set_sdk_variable = Connection.get, variables.SdkVariable.set


class SdkConnection:
    """The task SDK reaches the database through a server, which is there only while a task runs."""

    @classmethod
    def get(cls, conn_id: str) -> Any:
        sandbox = exact_sandbox()
        is_visible = is_in_task() or versions.HOOKS_READ_THE_DATABASE[sandbox.airflow]
        is_given = (
            f"AIRFLOW_CONN_{str(conn_id).upper()}" in os.environ or conn_id in sandbox.given_world.connections
        )
        if not (is_visible or is_given):
            raise AirflowNotFoundException(f"The conn_id `{conn_id}` isn't defined")
        return _get_connection(conn_id)


class SdkVariable:
    """The task SDK reads stored variables only in a task. The world's are like a secrets backend."""

    @classmethod
    def get(cls, key: str, default: Any = NOTSET, deserialize_json: bool = False) -> Any:
        is_given = f"AIRFLOW_VAR_{key.upper()}" in os.environ or key in exact_sandbox().world.variables
        if (is_in_task() or is_given) and secrets.variable(key) is not None:
            return variables.lookup(key, default, deserialize_json)
        if default is NOTSET:
            error = airflow_class("airflow.sdk.exceptions.AirflowRuntimeError")
            raise error(f"VARIABLE_NOT_FOUND: {{'message': 'Variable {key} not found'}}")
        return default

    @classmethod
    def set(cls, *args: Any, **kwargs: Any) -> None:
        if not is_in_task():
            raise ImportError(
                "cannot import name 'SUPERVISOR_COMMS': the task SDK sets variables only in a task"
            )
        _set_sdk_variable(*args, **kwargs)
