"""A missing object gives an unknown value, not an error or a "no", unless its absence is a fact."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from types import FunctionType
from typing import Any

from dagcheck.fakes.objects.store import store
from dagcheck.fakes.partial import PartialFake, is_called_by_a_fake
from dagcheck.unknowns.placeholder import Placeholder, unknown_of


def or_unknown(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call the function. If it missed an object that may well exist, give an unknown for its outcome."""
    misses = store().misses
    before = len(misses)
    try:
        result = function(*args, **kwargs)
    except Exception:
        if len(misses) == before:
            raise
    return result if len(misses) == before else Placeholder(misses[before])


def content_of(data: Any, encoding: str = "utf-8") -> bytes:
    """Give the bytes that uploading text, bytes or an unknown would store."""
    if unknown_of(data) or isinstance(data, str):
        return str(data).encode(encoding)
    return bytes(memoryview(data))


def content_of_file(path: Any) -> bytes:
    """Give the bytes that uploading a local file would store. Its path may be an unknown."""
    return content_of(path) if unknown_of(path) else Path(path).read_bytes()


class StoreClient(PartialFake):
    """A client of the store. When the user's code calls one of its methods, `or_unknown` does so."""

    def __init_subclass__(cls) -> None:
        for name, member in list(vars(cls).items()):
            if isinstance(member, FunctionType) and not name.startswith("_"):
                setattr(cls, name, _for_users(member))


def _for_users(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(*args: Any, **kwargs: Any) -> Any:
        return method(*args, **kwargs) if is_called_by_a_fake() else or_unknown(method, *args, **kwargs)

    return call
