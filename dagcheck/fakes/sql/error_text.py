"""The text of a database's error, which is shorter than the server's. Code that searches it is marked."""

import re
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count
from typing import Any, Self

from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import Journal, active, current

REGEX_SEARCHES = frozenset({"search", "match", "fullmatch", "findall", "finditer"})
MOST_WATCHED_CALLS = 100_000  # Watching slows the code down, and a handler is over long before.


class AbridgedMessage(str):
    """A search that finds nothing in this text is unknown."""

    def __contains__(self, part: object) -> bool:
        return _checked(super().__contains__(str(part)))

    def startswith(self, *arguments: Any) -> bool:
        return _checked(super().startswith(*arguments))

    def endswith(self, *arguments: Any) -> bool:
        return _checked(super().endswith(*arguments))

    def find(self, *arguments: Any) -> int:
        position = super().find(*arguments)
        _checked(position >= 0)
        return position

    def lower(self) -> Self:
        return type(self)(super().lower())

    def upper(self) -> Self:
        return type(self)(super().upper())

    def strip(self, *arguments: Any) -> Self:
        return type(self)(super().strip(*arguments))


def abridged(text: str) -> str:
    """Give the text for `__str__` or a property to return. Only the user's code gets a watched one."""
    reader = sys._getframe(2).f_code
    if not _is_users(reader.co_filename):
        return text
    sys.setprofile(partial(_watch_for_regex, current().journal, count()))
    return AbridgedMessage(text)


def _watch_for_regex(journal: Journal, calls: Iterator[int], frame: Any, event: str, callee: Any) -> None:
    """Mark the attempt if it uses a regular expression, which could read the text unseen, from C."""
    sandbox = active()
    if sandbox is None or sandbox.journal is not journal or next(calls) > MOST_WATCHED_CALLS:
        sys.setprofile(None)
    elif event == "c_call" and type(callee.__self__) is re.Pattern and callee.__name__ in REGEX_SEARCHES:
        caller = frame.f_back if frame.f_globals is vars(re) else frame
        if _is_users(caller.f_code.co_filename):
            _mark()


def abridging(to_text: Callable[[Any], str], applies: Callable[[Any], object]) -> Callable[[Any], str]:
    """Make the `__str__` of a library's exception that may wrap a database's error."""
    return lambda error: abridged(to_text(error)) if applies(error) else to_text(error)


def with_abridged_text(error: Exception) -> Exception:
    """Make a client's own exception, which stands for a database's error, hand out its text as abridged."""
    cls: type = type(error)
    error.__class__ = _abridged_subclass(cls)
    if "message" in vars(error):
        vars(error)["message"] = AbridgedMessage(vars(error)["message"])
    return error


@cache
def _abridged_subclass(base: Any) -> type[Exception]:
    body = {"__module__": base.__module__, "__str__": abridging(base.__str__, lambda error: True)}
    return type(base.__name__, (base,), body)


def _checked(is_found: bool) -> bool:
    if not is_found and _is_users(sys._getframe(2).f_code.co_filename):
        _mark()
    return is_found


def _is_users(file: str) -> bool:
    sandbox = active()
    return sandbox is not None and file in sandbox.user_code


def _mark() -> None:
    remedy = "a test of the error's class or SQLSTATE instead"
    current().mark(UnknownKind.SQL, "the whole text of a database's error", remedy)
