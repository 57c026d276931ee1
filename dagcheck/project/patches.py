"""Remembers what a test's replacements answered, so that a replayed run does not call them again."""

from collections.abc import Callable, Mapping
from typing import Any


class Patches:
    def __init__(self, replacements: Mapping[str, object]) -> None:
        self.names = list(replacements)
        self._replacements = replacements
        self._calls: dict[str, list[tuple[Any, Exception | None]]] = {name: [] for name in replacements}

    def recording(self) -> dict[str, object]:
        return self._wrapped(self._recorder)

    def replaying(self) -> dict[str, object]:
        return self._wrapped(self._player)

    def _wrapped(self, wrap: Callable[[str, Callable[..., Any]], object]) -> dict[str, object]:
        return {name: wrap(name, new) if callable(new) else new for name, new in self._replacements.items()}

    def _recorder(self, name: str, function: Callable[..., Any]) -> object:
        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                result = function(*args, **kwargs)
            except Exception as error:
                self._calls[name].append((None, error))
                raise
            self._calls[name].append((result, None))
            return result

        return call

    def _player(self, name: str, function: Callable[..., Any]) -> object:
        calls = iter(self._calls[name])

        def call(*args: Any, **kwargs: Any) -> Any:
            result, error = next(calls, None) or (function(*args, **kwargs), None)
            if error:
                raise error
            return result

        return call
