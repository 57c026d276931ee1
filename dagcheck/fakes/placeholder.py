"""Values that stand for something unknown. Using one marks the load or attempt that does so."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from dagcheck.fakes.sandbox import active, current
from dagcheck.model.unknown import Unknown, UnknownKind

# Valid inside a task id, a path, a URL and an SQL name, and still recognisable after formatting.
UNKNOWN_TEXT = re.compile(r"__unknown_(\w+?)__")


def unknown_text(unknown: Unknown) -> str:
    return f"__unknown_{re.sub(r'[^A-Za-z0-9]+', '_', unknown.name).strip('_') or 'value'}__"


def made_up(kind: UnknownKind, name: str, remedy: str | None = None) -> Any:
    """Mark the load or attempt, and give a value that takes any use."""
    return Placeholder(current().mark(kind, name, remedy))


def made_up_text(kind: UnknownKind, name: str, remedy: str | None = None) -> str:
    """The same where Airflow would give a string."""
    return UnknownText(current().mark(kind, name, remedy))


def unknown_of(value: object) -> Unknown | None:
    return value._dagcheck_unknown if isinstance(value, Placeholder | UnknownText) else None


def _used(unknown: Unknown) -> None:
    if sandbox := active():
        sandbox.mark(unknown.kind, unknown.name, unknown.remedy)


class UnknownText(str):
    _dagcheck_unknown: Unknown

    def __new__(cls, unknown: Unknown) -> UnknownText:
        text = super().__new__(cls, unknown_text(unknown))
        text._dagcheck_unknown = unknown
        return text

    def __int__(self) -> int:
        return 1

    def __float__(self) -> float:
        return 1.0

    def __reduce__(self) -> tuple[Any, ...]:
        return UnknownText, (self._dagcheck_unknown,)


class Placeholder:
    def __init__(self, unknown: Unknown) -> None:
        self._dagcheck_unknown = unknown

    def _use(self, *args: object, **kwargs: object) -> Placeholder:
        _used(self._dagcheck_unknown)
        return self

    __call__ = __getitem__ = __enter__ = _use
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _use

    def __getattr__(self, name: str) -> Placeholder:
        if name.startswith(("__", "_dagcheck")):
            raise AttributeError(name)
        return self._use()

    def __exit__(self, *exception: object) -> None:
        return None

    def __iter__(self) -> Iterator[Placeholder]:
        yield self._use()

    def __bool__(self) -> bool:
        self._use()
        return True

    def __str__(self) -> str:
        self._use()
        return unknown_text(self._dagcheck_unknown)

    __repr__ = __fspath__ = __str__
