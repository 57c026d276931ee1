"""Any value in JSON form, so that it can leave the worker."""

import math
from collections.abc import Mapping, Sequence
from datetime import date, time, timedelta
from enum import Enum
from itertools import repeat
from operator import is_
from types import FunctionType
from typing import Any

from dagcheck.model.regex import regex

MAX_DEPTH = 50
LONGEST_QUOTE = 80
LONGEST_INTEGER = 14_000  # In bits. Python refuses to turn an integer of over 4,300 digits into text.
ALREADY_PLAIN = frozenset({str, type(None), bool, int})
ADDRESS = regex(r" at 0x[0-9a-f]+")


def plain(value: Any, around: tuple[object, ...] = ()) -> Any:
    """Tuples and sets become lists, dates ISO text, durations seconds, and other objects their text.

    `around` has the collections that the value lies in. One that contains itself is cut short.
    """
    kind = type(value)
    if kind in ALREADY_PLAIN:
        is_long = kind is int and (bits := value.bit_length()) > LONGEST_INTEGER
        return f"<an integer of {bits:,} bits>" if is_long else value
    if kind is FunctionType:  # most tasks have one, and it would pass every test below
        return f"<function {value.__qualname__}>"
    if isinstance(value, timedelta):
        return value.total_seconds()
    if kind not in (dict, list) and hasattr(kind, "_dagcheck_unknown"):
        return _plain_scalar(value)  # Each placeholder has a new class, which is slow to test for a Mapping.
    if around and (len(around) > MAX_DEPTH or any(map(is_, around, repeat(value)))):
        return "..."
    inside = (*around, value)
    if kind is not list and isinstance(value, (dict, Mapping)):
        return {
            key if type(key) is str else str(plain(key, inside)): plain(item, inside)
            for key, item in value.items()
        }
    if isinstance(value, (list, tuple, Sequence)) and not isinstance(value, (str, bytes, bytearray, range)):
        return [plain(item, inside) for item in value]
    if isinstance(value, (set, frozenset)):
        return sorted((plain(item, inside) for item in value), key=str)
    return _plain_scalar(value)


def _plain_scalar(value: Any) -> Any:
    if type(value).__name__ == "Proxy" and hasattr(type(value), "__wrapped__"):  # as in Airflow's context
        return plain(value.__wrapped__)
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return plain(int(value))
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    if isinstance(value, date | time):
        return value.isoformat()
    try:
        if hasattr(type(value), "openapi_types"):  # one of Kubernetes's models
            return plain(value.to_dict())
        return ADDRESS.sub("", str(value))  # an address would differ from run to run
    except (Exception, SystemExit):  # the user's own `__str__`, which Airflow may never call
        return f"<{type(value).__name__}>"


def brief(value: object) -> str:
    """The value as a message quotes it. A long one is left out, since a cut could split a secret."""
    try:
        text = repr(value)
    except ValueError:  # It holds an integer that is too long to print.
        return f"a long {type(value).__name__}"
    return text if len(text) <= LONGEST_QUOTE else f"a long {type(value).__name__}"
