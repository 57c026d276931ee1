"""What a missing package holds. A name's spelling says whether it is an exception or an operator."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from functools import cache, wraps
from types import FrameType, FunctionType
from typing import Any

from dagcheck.fakes.placeholder import Placeholder, shapes, used
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.standin.importing import frames

EXCEPTION = re.compile(
    r"(\.(exceptions?|errors?|exc)\.[A-Z]\w*"
    r"|\.(?=[A-Z])\w*(Error|Exception|Warning|NotFound|DoesNotExist|AlreadyExists|Denied|Exceeded|Failed))$"
)
OPERATOR = re.compile(r"\.[A-Z]\w*(Operator|Sensor)(Async)?$")
BUILDS_TASKS = re.compile(r"(TaskGroup|Dag|DAG|Dags|dags?|Factory)$")


def missing_package(module: str) -> Unknown:
    package = module.partition(".")[0]
    remedy = f"install the package that provides `{package}`, or set `python` to an interpreter that has it"
    return Unknown(UnknownKind.PACKAGE, package, remedy)


class Member(Placeholder):
    """A missing package, or something in it."""

    _dagcheck_path: str

    def __init__(self, unknown: Unknown, path: str) -> None:
        super().__init__(unknown)
        vars(self).update(_dagcheck_path=path, __all__=[])

    def _attribute(self, name: str) -> Any:
        caller = sys._getframe(2)
        if not (frames.is_machinery(caller) or frames.is_from_import(caller)):
            self._use()
        path = f"{self._dagcheck_path}.{name}"
        if EXCEPTION.search(path):
            return _exception(path)
        if OPERATOR.search(path):
            from dagcheck.standin.importing.unknown_operator import unknown_operator

            return unknown_operator(path, self._dagcheck_unknown)
        return Member(self._dagcheck_unknown, path)

    def __call__(self, /, *args: Any, **kwargs: object) -> Any:
        if BUILDS_TASKS.search(self._dagcheck_path):
            shapes(self._dagcheck_unknown)
        super().__call__(*args, **kwargs)
        if len(args) == 1 and not kwargs and _is_being_defined(args[0], sys._getframe(1)):
            return self._decorated(args[0]) if isinstance(args[0], FunctionType) else args[0]
        return Member(self._dagcheck_unknown, f"{self._dagcheck_path}()")

    def _decorated(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def decorated(*args: object, **kwargs: object) -> Any:
            self._use()
            return function(*args, **kwargs)

        return decorated


def _is_being_defined(argument: object, caller: FrameType) -> bool:
    """A decorator is handed a function or a class that its name does not yet stand for."""
    if isinstance(argument, Placeholder) or not callable(argument):
        return False
    name = getattr(argument, "__name__", "<anonymous>")
    is_local = getattr(argument, "__module__", None) == caller.f_globals.get("__name__")
    is_bound = any(names.get(name) is argument for names in (caller.f_locals, caller.f_globals))
    return is_local and name.isidentifier() and not is_bound


@cache
def _exception(path: str) -> type[Exception]:
    """`except` needs a real class, and the same one each time."""
    module, _, name = path.rpartition(".")

    def __init__(error: Exception, /, *args: object, **details: object) -> None:
        used(missing_package(path))
        vars(error).update(details)

    return type(name, (Exception,), {"__module__": module, "__init__": __init__})
