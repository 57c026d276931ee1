"""Any value in JSON form, so that it can leave the worker."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import date, time, timedelta
from enum import Enum
from types import FunctionType
from typing import Any

MAX_DEPTH = 50  # also ends a structure that contains itself
ALREADY_PLAIN = frozenset({str, type(None), bool, int})
ADDRESS = re.compile(r" at 0x[0-9a-f]+")


def plain(value: object, depth: int = 0) -> Any:
    """Tuples and sets become lists, dates ISO text, durations seconds, and other objects their text."""
    if type(value) in ALREADY_PLAIN:
        return value
    if depth > MAX_DEPTH:
        return "..."
    if type(value) is FunctionType:  # most tasks have one, and it would pass every test below
        return f"<function {value.__qualname__}>"
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, (dict, Mapping)):
        return {str(plain(key, depth + 1)): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, (list, tuple, Sequence)) and not isinstance(value, (str, bytes, bytearray, range)):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, (set, frozenset)):
        return sorted((plain(item, depth + 1) for item in value), key=str)
    return _plain_scalar(value)


def _plain_scalar(value: object) -> Any:
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    if isinstance(value, date | time):
        return value.isoformat()
    return ADDRESS.sub("", str(value))  # an address would differ from run to run
