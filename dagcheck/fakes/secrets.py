"""Variables and connections, as the world gives them and as tasks change them."""

import os

from dagcheck.model.masking import secrets_in
from dagcheck.model.observation import Observed
from dagcheck.model.unknown import UnknownKind
from dagcheck.model.world import Connection, World
from dagcheck.sandbox import Sandbox, current


def _variables(sandbox: Sandbox) -> dict[str, str | None]:
    """Give the variables by key. None stands for a variable that a task deleted."""
    return dict(sandbox.world.variables)


def variable(key: str) -> str | None:
    """Give the variable's value, or None. Unless the world settles it, the lookup counts as an unknown."""
    sandbox = current()
    sandbox.observe(Observed.VARIABLE, key)
    sandbox.read(f"variable {key}")
    known = sandbox.service(_variables)
    from_environment = os.environ.get(f"AIRFLOW_VAR_{key.upper()}")
    if from_environment is None and variable_is_unknown(key):
        sandbox.mark(UnknownKind.VARIABLE, key, variable_remedy(key))
        if sample := sandbox.setup.samples.get(key):
            sandbox.secrets.update(_variable_secrets(key, sample.value))
            return sample.value
    return known.get(key) if from_environment is None else from_environment


def variable_is_unknown(key: str) -> bool:
    sandbox = current()
    return key not in sandbox.service(_variables) and not sandbox.is_complete("variables")


def variable_remedy(key: str) -> str:
    setup = current().setup
    if sample := setup.samples.get(key):
        return f"include: [{os.path.relpath(sample.file, setup.root)}]"
    return f"variables: {{{key}: ...}}"


def variable_names() -> list[str]:
    return [key for key, value in current().service(_variables).items() if value is not None]


def set_variable(key: str, value: str | None) -> None:
    sandbox = current()
    sandbox.service(_variables)[key] = value
    sandbox.wrote(f"variable {key}")
    sandbox.secrets.update(_variable_secrets(key, value or ""))
    sandbox.record("variable", f"{'delete' if value is None else 'set'} {key}", key=key, value=value)


def copy_variables(other: Sandbox) -> None:
    current().service(_variables).update(other.service(_variables))


def connection(conn_id: str) -> Connection | None:
    """Give the connection, or None. Unless its absence is a fact, the lookup counts as an unknown."""
    sandbox = current()
    conn_id = str(conn_id)
    sandbox.observe(Observed.CONNECTION, conn_id)
    known = sandbox.world.connections
    # AIRFLOW_CONN_* names are upper case, and answer for an id in any case.
    by_environment = f"AIRFLOW_CONN_{conn_id.upper()}" in sandbox.world.env
    found = known.get(conn_id) or (known.get(conn_id.lower()) if by_environment else None)
    if found is None and not sandbox.is_complete("connections"):
        sandbox.mark(UnknownKind.CONNECTION, conn_id, connection_remedy(conn_id))
    return found


def connection_remedy(conn_id: str) -> str:
    return f"connections: {{{conn_id}: {{conn_type: ...}}}}"


def world_secrets(world: World) -> set[str]:
    """Every value of the world's that no report may show."""
    secrets = set(secrets_in([world.env, world.config]))
    for key, value in world.variables.items():
        secrets.update(_variable_secrets(key, value))
    for entry in world.connections.values():
        secrets.update(secrets_in({"password": entry.password, "extra": entry.extra}))
    return secrets


def _variable_secrets(key: str, value: str) -> list[str]:
    return list(secrets_in({key: value}))
