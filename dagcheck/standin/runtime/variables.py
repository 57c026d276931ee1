"""`Variable`."""

import json
from typing import Any

from dagcheck.fakes import secrets
from dagcheck.model.cause import Cause
from dagcheck.model.spelling import did_you_mean
from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.definition.sentinel import NOTSET
from dagcheck.standin.exceptions import mistake
from dagcheck.standin.installed import airflow_class
from dagcheck.unknowns.placeholder import made_up, made_up_text, unknown_of
from dagcheck.unknowns.recovery import fills_blanks


def lookup(key: str, default: Any = NOTSET, deserialize_json: bool = False) -> Any:
    key = str(key)
    value = secrets.variable(key)
    if value is not None:
        try:
            return json.loads(value) if deserialize_json else value
        except ValueError:
            if not versions.UNREADABLE_VARIABLE_IS_MISSING[current().airflow]:
                raise
    is_blank = fills_blanks() and not default and secrets.variable_is_unknown(key)
    if default is not NOTSET and not is_blank:
        return default
    if secrets.variable_is_unknown(key):
        return (made_up if deserialize_json else made_up_text)(UnknownKind.VARIABLE, key)
    hint = (
        did_you_mean(key, secrets.variable_names()) or f"add it to the world: {secrets.variable_remedy(key)}"
    )
    if value is not None:
        hint = "its value is not JSON, and Airflow 3 then takes it for missing"
    kind: Any = KeyError
    if versions.VARIABLES_COME_FROM_API[current().airflow]:
        kind = airflow_class("airflow.sdk.exceptions.AirflowRuntimeError")
    raise mistake(kind(f"Variable {key} does not exist"), Cause.UNKNOWN_VARIABLE, hint, subject=key)


class _Store:
    @classmethod
    def set(cls, key: str, value: Any, description: str | None = None, serialize_json: bool = False) -> None:
        is_text = serialize_json or isinstance(value, str | None) or unknown_of(value)
        if not is_text and versions.VARIABLES_COME_FROM_API[current().airflow]:
            error = ValueError(f"the value of variable {key!r} must be text, not {type(value).__name__}")
            raise mistake(error, Cause.INVALID_ARGUMENT, "pass str(value), or serialize_json=True")
        as_json = serialize_json and not unknown_of(value)
        secrets.set_variable(key, json.dumps(value, indent=2) if as_json else str(value))

    @classmethod
    def delete(cls, key: str) -> None:
        secrets.set_variable(key, None)


class Variable(_Store):
    """`airflow.models.Variable`."""

    def __init__(self, key: str | None = None, val: Any = None, description: str | None = None) -> None:
        self.key, self.val, self.description = key, val, description

    @classmethod
    def set(cls, *args: Any, session: Any = None, **kwargs: Any) -> None:
        super().set(*args, **kwargs)

    @classmethod
    def delete(cls, key: str, session: Any = None) -> None:
        super().delete(key)

    @classmethod
    def get(
        cls, key: str, default_var: Any = NOTSET, deserialize_json: bool = False, session: Any = None
    ) -> Any:
        return lookup(key, default_var, deserialize_json)

    @classmethod
    def update(cls, key: str, value: Any, serialize_json: bool = False, session: Any = None) -> None:
        lookup(key)
        cls.set(key, value, serialize_json=serialize_json)

    @classmethod
    def setdefault(
        cls, key: str, default: Any, description: Any = None, deserialize_json: bool = False
    ) -> Any:
        value = lookup(key, None, deserialize_json)
        if value is None and default is None:
            raise ValueError(f"variable {key!r} does not exist, and its default cannot be None")
        if value is None:
            cls.set(key, default, serialize_json=deserialize_json)
        return default if value is None else value


class SdkVariable(_Store):
    """`airflow.sdk.Variable`, whose default has another name."""

    @classmethod
    def get(cls, key: str, default: Any = NOTSET, deserialize_json: bool = False) -> Any:
        return lookup(key, default, deserialize_json)

    @classmethod
    def keys(cls, prefix: str = "") -> list[str]:
        if not current().is_complete("variables"):
            current().mark(UnknownKind.VARIABLE, f"{prefix}*", "complete: [variables]")
        return [key for key in secrets.variable_names() if key.startswith(prefix or "")]


# Python names the method in a `TypeError`, and the user knows it under Airflow's name.
for _method in (_Store.set, _Store.delete, SdkVariable.get, SdkVariable.keys):
    _method.__func__.__qualname__ = f"Variable.{_method.__name__}"  # type: ignore[union-attr]
