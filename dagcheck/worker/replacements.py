"""The host's side of `patch=`: it calls the test's own objects on a task's behalf."""

import inspect
import operator
from collections.abc import Callable, Mapping
from typing import Any

from dagcheck.worker import crossing


class Snapshot:
    """An argument that could not leave the worker, as it was at the call: its text and plain attributes."""

    def __init__(self, text: str, attributes: dict[str, object]) -> None:
        vars(self).update(attributes, _text=text)

    def __repr__(self) -> str:
        return str(vars(self)["_text"])

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"{self!r} is a copy from the task's process, with data attributes only: no {name!r}"
        )


def _parameters(replacement: object) -> list[tuple[str, int, bool]] | None:
    """Of a plain function. A mock takes whatever the original takes."""
    if not inspect.isfunction(replacement):
        return None
    parameters = inspect.signature(replacement).parameters.values()
    return [(each.name, int(each.kind), each.default is each.empty) for each in parameters]


def _call(
    target: Callable[..., object], arguments: tuple[object, ...], keywords: dict[str, object]
) -> object:
    result = target(*arguments, **keywords)
    if inspect.iscoroutine(result):
        import asyncio

        return asyncio.run(result)
    return result


def _special(target: object, name: str, *arguments: object) -> object:
    if not hasattr(type(target), name):
        raise TypeError(f"{type(target).__name__!r} object does not support {name}")
    return getattr(target, name)(*arguments)


OPERATIONS: dict[str, Callable[..., object]] = {
    "parameters": _parameters,
    "call": _call,
    "special": _special,
    "getattr": getattr,
    "setattr": setattr,
    "bool": bool,
    "iter": iter,
    "contains": operator.contains,
}


class Replacements:
    def __init__(self, patch: Mapping[str, object]) -> None:
        self._operations = OPERATIONS | {"look up": patch.__getitem__}
        self._lent: dict[int, object] = {}

    def answer(self, request: bytes) -> bytes:
        operation, arguments = crossing.loads(request, self._resolve)
        reply: tuple[object, Exception | None]
        try:
            reply = self._operations[operation](*arguments), None
        except Exception as error:
            reply = None, error
        return crossing.dumps(reply, self._lend)

    def _lend(self, value: object) -> tuple[int, bool]:
        self._lent[id(value)] = value
        return id(value), callable(value)

    def _resolve(self, token: tuple[str, Any]) -> object:
        kind, content = token
        if kind == "lent":
            return self._lent[content]
        return Snapshot(*content) if kind == "snapshot" else content
