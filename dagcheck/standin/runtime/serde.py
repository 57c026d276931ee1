"""What becomes of a value on its way through XCom."""

import copy
import dataclasses
import json
from collections.abc import Iterable, Sequence
from datetime import date, timedelta, tzinfo
from decimal import Decimal
from enum import Enum
from fnmatch import fnmatchcase
from math import isfinite
from typing import Any
from uuid import UUID

from msgspec import Struct

from dagcheck.model.cause import Cause
from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.definition.xcom_arg import LazyItems
from dagcheck.standin.exceptions import mistake
from dagcheck.standin.runtime.configuration import is_true, setting
from dagcheck.unknowns.placeholder import unknown_of

# Airflow has serialisers for the types of these packages, and for its own.
SERIALISED_PACKAGES = frozenset({"airflow", "dagcheck", "deltalake", "kubernetes", "pendulum", "pyiceberg"})
# Airflow finds a serialiser by the exact class, so those of `date` and `timedelta` do not cover these.
REFUSED_BY_AIRFLOW_2 = ("Date", "Time", "Duration", "Interval")
SCALARS = frozenset({str, int, bool, type(None)})  # These come back as they went in.


class LazyXComSequence(Sequence[Any]):
    """The values of several task instances. As Airflow's, it is a sequence but not a list."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.dagcheck_items = list(values)

    def __len__(self) -> int:
        return len(self.dagcheck_items)

    def __getitem__(self, index: Any) -> Any:
        return self.dagcheck_items[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self.dagcheck_items == list(other)

    def __repr__(self) -> str:
        return f"LazySelectSequence([{len(self)} item{'s' * (len(self) != 1)}])"


def stored(value: Any) -> Any:
    """Give the value as a reader would get it back. Raise where Airflow cannot store it."""
    if type(value) in SCALARS or unknown_of(value):
        return value
    if isinstance(value, LazyXComSequence) and versions.XCOM_TAKES_LAZY_SEQUENCES[current().airflow]:
        value = list(value)
    style = versions.XCOM_FORMAT[current().airflow]
    try:
        if setting("core", "xcom_backend") not in (None, "airflow.models.xcom.BaseXCom"):
            return copy.deepcopy(value)
        if style == "pickle" or (style != "typed" and is_true(setting("core", "enable_xcom_pickling"))):
            return _pickled(value)
        if style == "json":
            return json.loads(json.dumps(value))
        return _typed(value) if style == "typed" or isinstance(value, tuple) else _as_json(value)
    except (TypeError, AttributeError, RecursionError) as error:
        hint = "return plain data (text, numbers, lists, dicts), or store the object and return its path"
        raise mistake(
            TypeError(f"the value cannot be stored in XCom: {error}"), Cause.XCOM_NOT_SERIALISABLE, hint
        ) from None


def _pickled(value: Any) -> Any:
    import pickle  # Few projects store their XComs this way.

    try:
        return pickle.loads(pickle.dumps(value))
    except pickle.PickleError as error:
        raise TypeError(str(error)) from None


def via_triggerer(arguments: dict[str, Any]) -> dict[str, Any]:
    """Give what reaches a trigger or comes back from one. Airflow 2 has a more lenient format for these."""
    return dict(stored(arguments) if _is_typed() else copy.deepcopy(arguments))


def loaded(value: Any) -> Any:
    """Give a copy for one reader. Airflow rebuilds only the classes that its settings allow."""
    if type(value) in SCALARS or type(value) is float or unknown_of(value):
        return value
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(map(loaded, value))
    if type(value) is dict:
        return {key: loaded(item) for key, item in value.items()}
    if isinstance(value, CustomObject):
        value.require_permission()
        return copy.deepcopy(value.value)
    return copy.deepcopy(value)


class CustomObject(Struct, frozen=True):
    value: Any

    def __str__(self) -> str:
        return str(self.value)

    def require_permission(self) -> None:
        sandbox = current()
        name = f"{type(self.value).__module__}.{type(self.value).__qualname__}"
        allowed = setting("core", "allowed_deserialization_classes")
        if allowed is None and not sandbox.is_complete("env"):
            remedy = "config: {core: {allowed_deserialization_classes: ...}}"
            sandbox.mark(UnknownKind.CONFIG, "core.allowed_deserialization_classes", remedy)
        elif not any(fnmatchcase(name, pattern.replace("\\", "")) for pattern in (allowed or "").split()):
            error = ImportError(f"{type(self.value).__name__} is not in allowed_deserialization_classes")
            raise mistake(
                error, Cause.XCOM_NOT_SERIALISABLE, "return plain data, or allow the class in airflow.cfg"
            )


def _as_json(value: Any) -> Any:
    """Airflow 2 leaves to the JSON encoder what that knows, so nested tuples come back as lists."""
    if type(value) in SCALARS:
        return value
    if isinstance(value, dict):
        return {_json_key(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    return _typed(value)


def _json_key(key: Any) -> str:
    if type(key) is str:
        return key
    if not isinstance(key, str | int | float | None):
        raise TypeError(f"a dict's keys must be text or numbers, not {type(key).__name__}")
    return str.__str__(key) if isinstance(key, str) else json.dumps(key)


def _typed(value: Any) -> Any:
    if type(value) in SCALARS:
        return value
    if isinstance(value, dict):
        return {str(key): _typed(item) for key, item in value.items()}
    if isinstance(value, LazyXComSequence | LazyItems):
        raise TypeError("mapped, zipped or joined results are a lazy sequence; wrap them in list()")
    for kind in (list, tuple, frozenset, set):
        if isinstance(value, kind):
            return kind(map(_typed, value))
    return _typed_object(value)


def _is_typed() -> bool:
    return versions.XCOM_FORMAT[current().airflow] == "typed"


def _typed_object(value: Any) -> Any:
    cls = type(value)
    package = cls.__module__.partition(".")[0]
    if cls.__name__ == "Proxy":
        dates = "the dates of the previous success" if _is_typed() else "the deprecated dates in **kwargs"
        raise TypeError(f"{dates} are proxies; convert them with str()")
    if isinstance(value, float) and not isfinite(value) and _is_typed():
        raise TypeError(f"JSON has no {value}")
    if isinstance(value, str | int | float | None):
        return value.value if isinstance(value, Enum) else value
    if isinstance(value, Decimal) and value.is_finite():
        return Decimal(str(float(value) if int(value.as_tuple().exponent) < 0 else int(value)))
    if package == "pandas" and cls.__name__ != "DataFrame":
        raise TypeError(f"Airflow cannot serialise a pandas {cls.__name__}")
    if package == "pendulum" and cls.__name__ in REFUSED_BY_AIRFLOW_2 and not _is_typed():
        raise TypeError(f"Airflow cannot serialise a pendulum {cls.__name__}")
    is_numpy_scalar = package == "numpy" and getattr(value, "ndim", None) == 0
    is_known = isinstance(value, date | timedelta | tzinfo | Decimal) or package in SERIALISED_PACKAGES
    is_uuid = isinstance(value, UUID) and _is_typed()
    if is_known or is_numpy_scalar or is_uuid or package == "pandas":
        return value if unknown_of(value) else copy.deepcopy(value)
    if dataclasses.is_dataclass(cls) or any(
        hasattr(cls, name) for name in ("serialize", "model_dump", "__attrs_attrs__")
    ):
        return CustomObject(copy.deepcopy(value))
    raise TypeError(f"Airflow cannot serialise an object of type {cls.__name__}")
