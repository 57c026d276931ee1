"""Values that stand for something unknown. Using one marks the load or attempt that does so."""

from __future__ import annotations

import re
import sys
import traceback
from abc import ABCMeta
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from opcode import opname
from types import CodeType, FrameType
from typing import Any, Self, cast
from zlib import crc32

from dagcheck.model.observation import Observed
from dagcheck.model.regex import regex
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.sandbox import Sandbox, active, current
from dagcheck.sandbox.user_code import DAGCHECK
from dagcheck.unknowns.vanishing import note_placeholder

# Valid inside a task id, a path, a URL and an SQL name, and still recognisable after formatting.
UNKNOWN_PREFIX = "__unknown_"
UNKNOWN_TEXT = regex(rf"{UNKNOWN_PREFIX}(\w+?)__")
EXTENDED_BY = "__dagcheck_extended_by__"  # It gives the unknown behind a class's base or decorator.
LONGEST_LOOP = 100  # how often one condition finds a placeholder true, so that `while page:` ends
DEEPEST_STACK = 300  # A walk through a placeholder's parts has no end, and each level costs more.


def unknown_text(unknown: Unknown) -> str:
    return _text_for(unknown.name)


@lru_cache(maxsize=1024)
def _text_for(name: str) -> str:
    return f"__unknown_{re.sub(r'[^A-Za-z0-9]+', '_', name).strip('_') or 'value'}__"


def made_up(kind: UnknownKind, name: str, remedy: str | None = None) -> Any:
    """Mark the load or attempt, and give a value that takes any use."""
    unknown = current().mark(kind, name, remedy)
    note_placeholder(current(), unknown, unknown_text(unknown))
    return Placeholder(unknown)


def made_up_text(kind: UnknownKind, name: str, remedy: str | None = None) -> str:
    """Mark the load or attempt, and give a text that stands for the unknown."""
    return UnknownText(current().mark(kind, name, remedy))


def unknown_of(value: object) -> Unknown | None:
    return value._dagcheck_unknown if isinstance(value, (Placeholder, UnknownText)) else None


def used(unknown: Unknown) -> None:
    if sandbox := active():
        sandbox.journal.has_placeholder = True
        sandbox.mark(unknown.kind, unknown.name, unknown.remedy, unknown.attempted)


def shapes(unknown: Unknown) -> None:
    """Note that which tasks exist may depend on the unknown."""
    used(unknown)
    if (sandbox := active()) and unknown.name not in sandbox.journal.shaping:
        sandbox.journal.shaping.add(unknown.name)
        sandbox.observe(Observed.SHAPED_BY_UNKNOWN, unknown.name)


def _steers(unknown: Unknown) -> FrameType:
    """Note that a loop or a branch has tested an unknown, and give the frame that did."""
    frame = sys._getframe(2)
    if _is_users(frame):
        current().journal.has_tested_unknown = True
        current().journal.tested.add(unknown.name)
    used(unknown)
    return frame


def _is_users(frame: FrameType) -> bool:
    if (sandbox := active()) is None:
        return False
    return frame.f_code.co_filename in sandbox.user_code or "__jinja_template__" in frame.f_globals


def _instruction(frame: FrameType) -> tuple[str, int]:
    operation, argument = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
    return opname[operation], argument


def _items_expected(frame: FrameType) -> int:
    """Say how many items a placeholder must have: one, unless the caller unpacks it into several names."""
    operation, argument = _instruction(frame)
    return max(argument, 1) if operation in ("UNPACK_SEQUENCE", "UNPACK_EX") else 1


def _ends_a_loop(frame: FrameType) -> bool:
    """Count a test of a placeholder, and say whether it has been made so often that it must now turn."""
    tested = current().service(_conditions_tested)
    tested[frame.f_code, frame.f_lasti] += 1
    return tested[frame.f_code, frame.f_lasti] % LONGEST_LOOP == 0


def _conditions_tested(sandbox: Sandbox) -> Counter[tuple[CodeType, int]]:
    return Counter()


class UnknownText(str):
    _dagcheck_unknown: Unknown

    def __new__(cls, unknown: Unknown) -> Self:
        text = super().__new__(cls, unknown_text(unknown))
        text._dagcheck_unknown = unknown
        if sandbox := active():
            sandbox.journal.has_placeholder = True
            note_placeholder(sandbox, unknown, unknown_text(unknown))
        return text

    def __eq__(self, other: object) -> bool:
        _steers(self._dagcheck_unknown)
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        _steers(self._dagcheck_unknown)
        return super().__ne__(other)

    def __contains__(self, part: object) -> bool:
        _steers(self._dagcheck_unknown)
        return super().__contains__(str(part))

    def __bool__(self) -> bool:
        _steers(self._dagcheck_unknown)
        return True

    def __int__(self) -> int:
        _steers(self._dagcheck_unknown)
        return 1

    def __float__(self) -> float:
        _steers(self._dagcheck_unknown)
        return 1.0

    def __str__(self) -> str:
        """It stays recognisable in `str(value).lower() == "true"`. Libraries get an ordinary text."""
        return self if _is_users(sys._getframe(1)) else super().__str__()

    def _same(self, *args: object) -> Self:
        return self

    def _pieces(self, *args: object, **kwargs: object) -> Any:
        return _Pieces(self)

    def _has_affix(self, *args: object) -> bool:
        _steers(self._dagcheck_unknown)
        return False

    def __hash__(self) -> int:
        """A dictionary that lacks the text never compares it."""
        if _is_users(sys._getframe(1)):
            current().journal.has_tested_unknown = True
        return super().__hash__()

    lower = upper = casefold = title = capitalize = strip = lstrip = rstrip = replace = _same
    split = rsplit = splitlines = _pieces
    startswith = endswith = _has_affix

    def __reduce__(self) -> tuple[Any, ...]:
        return UnknownText, (self._dagcheck_unknown,)


class _Pieces(list[Any]):
    """An unknown text, split: it has as many pieces as the caller expects. The caller may change them."""

    def __init__(self, text: UnknownText) -> None:
        super().__init__([text])
        self._dagcheck_unknown = text._dagcheck_unknown

    def __getitem__(self, index: Any) -> Any:
        return self if isinstance(index, slice) else super().__getitem__(0)

    def __iter__(self) -> Iterator[Any]:
        count = _items_expected(_steers(self._dagcheck_unknown))
        return super().__iter__() if count == 1 else iter((self.copy() * count)[:count])


class Placeholder:
    """Native code refuses a value by its type, without using it. So each unknown has a type of its own."""

    _dagcheck_unknown: Unknown

    def __new__(cls, unknown: Unknown, *details: object) -> Self:
        name = f"{cls.__name__}_{crc32(ascii((unknown.kind, unknown.name)).encode()):08x}"
        if name not in _types:
            _types[name] = type(name, (cls,), {"_dagcheck_unknown": unknown})
        return cast(Self, super().__new__(_types[name]))

    def __init__(self, unknown: Unknown) -> None:
        vars(self)["_dagcheck_unknown"] = unknown

    def _use(self, *args: object, **kwargs: object) -> Any:
        used(self._dagcheck_unknown)
        return self

    def _ignore(self, *args: object) -> None:
        used(self._dagcheck_unknown)

    __getitem__ = __enter__ = __next__ = __neg__ = __pos__ = __abs__ = __invert__ = __round__ = _use
    __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = _use
    __mod__ = __rmod__ = __pow__ = __rpow__ = __matmul__ = __rmatmul__ = _use
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = __lt__ = __le__ = __gt__ = __ge__ = _use
    __setitem__ = __delitem__ = __exit__ = _ignore

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        if not {"task_id", "group_id", "dag_id", "dag"}.isdisjoint(kwargs):
            shapes(self._dagcheck_unknown)
        return self._use()

    def __getattr__(self, name: str) -> Any:
        if name == "__version__" and _is_users(sys._getframe(1)):
            return self._use()
        if name in ("__name__", "__qualname__", "__version__"):
            return unknown_text(self._dagcheck_unknown)
        if name.startswith(("__", "_dagcheck", "dagcheck_")):
            raise AttributeError(name)
        if name == "keys" and not _instruction(sys._getframe(1))[0].startswith("LOAD_"):
            shapes(self._dagcheck_unknown)
            if sandbox := active():
                sandbox.observe(Observed.SPREAD_UNKNOWN, self._dagcheck_unknown.name)
            return list  # `**` and `dict()` are asking, and no key could be right
        return self._attribute(name)

    def _attribute(self, name: str) -> Any:
        return self._use()

    def __setattr__(self, name: str, value: object) -> None:
        """Some placeholders outlive a job, so they keep only what the import system gives them."""
        if name.startswith("__"):
            vars(self)[name] = value

    def __add__(self, other: object) -> Any:
        return f"{self}{other}" if isinstance(other, str) else self._use()

    def __radd__(self, other: object) -> Any:
        return f"{other}{self}" if isinstance(other, str) else self._use()

    def _depend(self, other: object) -> object:
        shapes(self._dagcheck_unknown)
        return other

    def _be_depended_on(self, other: object) -> Self:
        shapes(self._dagcheck_unknown)
        return self

    __rshift__ = __lshift__ = _depend
    __rrshift__ = __rlshift__ = _be_depended_on

    def __iter__(self) -> Iterator[Placeholder]:
        count = _items_expected(_steers(self._dagcheck_unknown))
        with suppress(ValueError):
            sys._getframe(DEEPEST_STACK)
            raise RecursionError("maximum recursion depth exceeded")
        return iter([self] * count)

    def __bool__(self) -> bool:
        frame = _steers(self._dagcheck_unknown)
        sandbox = active()
        return not (sandbox and frame.f_code.co_filename in sandbox.user_code and _ends_a_loop(frame))

    def __eq__(self, other: object) -> bool:
        """An empty text marks the end of a stream, as in `iter(stream.readline, b"")`."""
        frame = _steers(self._dagcheck_unknown)
        is_end_of_stream = type(other) in (str, bytes) and not other
        return self is other or bool(is_end_of_stream and active() and _ends_a_loop(frame))

    def __contains__(self, item: object) -> bool:
        _steers(self._dagcheck_unknown)
        return True

    def __index__(self) -> int:
        _steers(self._dagcheck_unknown)
        return 1

    __hash__ = object.__hash__
    __len__ = __int__ = __index__
    __instancecheck__ = __subclasscheck__ = __contains__

    def __float__(self) -> float:
        _steers(self._dagcheck_unknown)
        return 1.0

    def __str__(self) -> str:
        self._use()
        return unknown_text(self._dagcheck_unknown)

    __repr__ = __fspath__ = __str__

    def __format__(self, specification: str) -> str:
        return str(self)

    def __await__(self) -> Generator[None, None, Any]:
        yield from ()
        return self._use()

    async def __aenter__(self) -> Any:
        return self._use()

    async def __aexit__(self, *exception: object) -> None:
        return None

    def __mro_entries__(self, bases: tuple[object, ...]) -> tuple[type]:
        self._use()
        members = {"_dagcheck_base": self, EXTENDED_BY: staticmethod(lambda: self._dagcheck_unknown)}
        return (type(_UnknownBase.__name__, (_UnknownBase,), members),)

    def __reduce__(self) -> tuple[Callable[[Unknown], Placeholder], tuple[Unknown]]:
        return Placeholder, (self._dagcheck_unknown,)


_types: dict[str, type[Placeholder]] = {}


def named_by(error: BaseException) -> list[Unknown]:
    """Give the unknowns whose placeholders the error is about."""
    if isinstance(error, AttributeError):
        return _of_types([type(error.obj).__name__])
    return _of_types(re.findall(r"\w+", str(error))) if type(error) is TypeError else []


def handed_to_library(error: BaseException) -> list[Unknown]:
    """Give the unknowns whose placeholders a library held when it raised the error."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    inner = takewhile(_is_of_a_library, reversed(frames))
    foreign = (frame for frame in inner if not frame.f_code.co_filename.startswith(DAGCHECK))
    return _of_types([type(value).__name__ for frame in foreign for value in frame.f_locals.values()])


def _is_of_a_library(frame: FrameType) -> bool:
    """In a traceback, Jinja stands for a template with a frame that holds its whole context."""
    return not (_is_users(frame) or "__jinja_exception__" in frame.f_globals)


def _of_types(names: list[str]) -> list[Unknown]:
    return [_types[name]._dagcheck_unknown for name in names if name in _types]


class _UnknownClass(ABCMeta):
    _dagcheck_base: Placeholder

    def __getattr__(cls, name: str) -> Any:
        """Answer only the user's code, since `dataclass` would take the answer for a field's default."""
        sandbox = active()
        if sandbox is None or sys._getframe(1).f_code.co_filename not in sandbox.user_code:
            raise AttributeError(name)
        return getattr(cls._dagcheck_base, name)


class _UnknownBase(metaclass=_UnknownClass):
    """What a class inherits from a placeholder. It takes any argument and has any attribute."""

    _dagcheck_base: Placeholder

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__()

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        self._dagcheck_base(*args, **kwargs)
        vars(self).update(kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._dagcheck_base, name)

    def __getitem__(self, key: object) -> Any:
        return self._dagcheck_base[key]

    def __iter__(self) -> Iterator[Placeholder]:
        return iter(self._dagcheck_base)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        used(self._dagcheck_base._dagcheck_unknown)
