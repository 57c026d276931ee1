"""Python values as SQL, the way a driver writes them into a statement."""

import json
import math
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, auto
from numbers import Integral
from typing import Any
from uuid import UUID

from dagcheck.fakes.sql.dialects import POSTGRES, Dialect
from dagcheck.fakes.sql.errors import ProgrammingError
from dagcheck.fakes.sql.outcomes import Unsupported
from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import current
from dagcheck.unknowns.placeholder import unknown_of


class Driver(Enum):
    """Only psycopg2 is known to refuse NumPy's numbers."""

    PSYCOPG2 = auto()
    EITHER_PSYCOPG = auto()
    OTHER = auto()


class AsIs:
    """psycopg2's wrapper for text that is SQL already."""

    def __init__(self, adapted: object) -> None:
        self.adapted = adapted

    def getquoted(self) -> bytes:
        return b"NULL" if self.adapted is None else str(self.adapted).encode()


class Json:
    def __init__(self, adapted: object, dumps: Callable[[Any], str] | None = None) -> None:
        self.adapted = self.obj = adapted
        self.dumps = dumps or json.dumps

    def getquoted(self) -> bytes:
        return quote(self.dumps(self.adapted)).encode()

    def __str__(self) -> str:
        return self.getquoted().decode()


def adapters() -> dict[type, Callable[[Any], Any]]:
    """Hold what `register_adapter` was given. It lasts for the job, because runs share a file's load."""
    return current().once_in_job(_registered_adapters)


def _registered_adapters() -> dict[type, Callable[[Any], Any]]:
    return {}


def mark_unknown_driver(remedy: str) -> None:
    current().mark(UnknownKind.SQL, "whether the driver is psycopg or psycopg2", remedy)


def quote(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: Any, dialect: Dialect, driver: Driver = Driver.OTHER) -> str:
    if adapter := adapters().get(type(value)):
        value = adapter(value)
    elif (
        driver is not Driver.OTHER and type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0
    ):
        return _numpy_scalar(value, dialect, driver)
    if unknown_of(value):
        return quote(str(value))
    if isinstance(value, str):
        return _string(value, dialect)
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value).lower()
    if isinstance(value, Integral | float | Decimal):
        return _number(value)
    if isinstance(value, list | tuple):
        return _collection(value, dialect, driver)
    if hasattr(value, "getquoted"):
        return str(value.getquoted().decode())
    text, type_name = _typed_text(value, dialect)
    return f"{quote(text)}::{type_name}" if dialect is POSTGRES else quote(text)


def _numpy_scalar(value: Any, dialect: Dialect, driver: Driver) -> str:
    """psycopg2 takes a subclass of a type that it knows. It writes a float's `repr`, which NumPy 2 spoils."""
    for kind, adapter in adapters().items():
        if isinstance(value, kind):
            return literal(adapter(value), dialect)
    is_float, release = isinstance(value, float), current().setup.library_pins.get("numpy")
    if isinstance(value, str | bytes) or (is_float and (release == "1" or not math.isfinite(value))):
        return literal(value, dialect)
    if driver is Driver.EITHER_PSYCOPG:
        mark_unknown_driver("`.item()` on NumPy's values, which works with psycopg2 too")
    elif not is_float:
        raise ProgrammingError(f"can't adapt type 'numpy.{type(value).__name__}'")
    elif release:
        return f"np.float64({float(value)})"
    else:
        current().mark(UnknownKind.PACKAGE, "numpy", "a pin of numpy, or `float(...)` around the parameter")
    return literal(value, dialect)


def _string(value: str, dialect: Dialect) -> str:
    written = quote(value.replace("\\", "\\\\") if dialect.backslash_escapes else value)
    if value in current().secrets:  # a report must also know it in its escaped form
        current().secrets.add(written[1:-1])
    return written


def _number(value: Any) -> str:
    if isinstance(value, Integral):
        value = int(value)  # A member of an enum would be written as its name.
    elif not math.isfinite(value):
        return f"'{Decimal(value)}'::float"
    return f" {value}" if value < 0 else str(value)  # `1-%s` must not become a comment


def _collection(values: list[Any] | tuple[Any, ...], dialect: Dialect, driver: Driver) -> str:
    items = ", ".join(literal(value, dialect, driver) for value in values)
    if isinstance(values, tuple) or dialect is not POSTGRES:
        return f"({items})"
    return f"ARRAY[{items}]" if values else "'{}'"


def _typed_text(value: object, dialect: Dialect) -> tuple[str, str]:
    match value:
        case datetime():
            return value.isoformat(), "timestamptz" if value.tzinfo else "timestamp"
        case date() | time():
            return value.isoformat(), "date" if isinstance(value, date) else "time"
        case timedelta():
            return f"{value.days} days {value.seconds}.{value.microseconds:06} seconds", "interval"
        case UUID():
            return str(value), "uuid"
        case bytes() | bytearray() | memoryview() if dialect is POSTGRES:
            return "\\x" + value.hex(), "bytea"
        case dict() | set() if dialect is POSTGRES:
            raise ProgrammingError(f"can't adapt type {type(value).__name__!r}")
    raise Unsupported(f"a parameter of type {type(value).__name__}")
