"""Helpers for fakes that cover only part of a real class or module. The rest is unknown, not an error."""

import sys
from collections.abc import Collection
from importlib import import_module
from types import ModuleType
from typing import Any

from dagcheck.fakes.refusal import STUB_THE_TASK
from dagcheck.model.spelling import nearest
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.unknowns.placeholder import Placeholder, made_up

ONE_LETTER_OFF = 0.9  # how alike two names of ten letters are if they differ in one
FAKES = ("dagcheck.fakes.", "dagcheck.providers.", "dagcheck.standin.")


def unmodelled(name: str) -> Any:
    return made_up(UnknownKind.UNMODELLED, name, STUB_THE_TASK)


def unmodelled_once_used(name: str) -> Any:
    """Give an unknown that marks the attempt only if the task's code looks at it."""
    return Placeholder(Unknown(UnknownKind.UNMODELLED, name, STUB_THE_TASK))


def is_called_by_a_fake() -> bool:
    """Whether the function that asks this was called by dagcheck's own code, and not by the user's."""
    return str(sys._getframe(2).f_globals.get("__name__")).startswith(FAKES)


class PartialFake:
    """An attribute that the fake lacks is an unknown, unless the real class is known to lack it too."""

    stands_for: str
    absent: Collection[str] = ()  # names that the real class does not have
    # All that the real class has beyond the fake, if that is known.
    only_others: Collection[str] | None = None
    # The real names that are spelt much like one of the fake's. If these are listed, any other is a typo.
    lookalikes: Collection[str] | None = None

    def __getattr__(self, name: str) -> Any:
        is_misspelt = hasattr(type(self), plain := name.replace("_", "").lower()) and plain != name
        if self.lookalikes is not None and name not in self.lookalikes:
            faked = (other for other in dir(type(self)) if not other.startswith("_") and other != name)
            is_misspelt |= bool(nearest(name, faked, ONE_LETTER_OFF))
        is_unlisted = self.only_others is not None and name not in self.only_others
        if name.startswith(("_", "dagcheck_")) or name in self.absent or is_misspelt or is_unlisted:
            raise AttributeError(f"{self.stands_for} has no attribute {name!r}", name=name, obj=self)
        return unmodelled(f"{self.stands_for}.{name}")


def leave_the_rest_unknown(module: ModuleType, *submodules: str) -> None:
    """Make every other name of a module that dagcheck supplies an unknown."""

    def missing(name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        path = f"{module.__name__}.{name}"
        return import_module(path) if name in submodules else unmodelled_once_used(path)

    vars(module)["__getattr__"] = missing
