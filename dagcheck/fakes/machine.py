"""Marks the user's questions about the machine, since Airflow's machine has other answers than this one."""

import sys
from collections.abc import Callable
from functools import partial, wraps
from types import FrameType, ModuleType
from typing import Any

from dagcheck.fakes.imports import when_imported
from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import active
from dagcheck.sandbox.user_code import DAGCHECK

ANSWERS_DIFFER = {
    "getpass": ["getuser"],
    "grp": ["getgrnam", "getgrgid"],
    "multiprocessing": ["cpu_count"],
    "os": ["cpu_count", "getlogin"],
    "platform": ["node"],
    "pwd": ["getpwnam", "getpwuid"],
    "socket": ["gethostname"],
}
MAY_FAIL_ONLY_HERE = {"locale": ["setlocale"]}


def install() -> None:
    for table in (ANSWERS_DIFFER, MAY_FAIL_ONLY_HERE):
        for module, names in table.items():
            when_imported(module, partial(_patch, names))


def _patch(names: list[str], module: ModuleType) -> None:
    for name in names:
        setattr(module, name, _marking(getattr(module, name), module.__name__, name))


def _marking(function: Callable[..., Any], module: str, name: str) -> Callable[..., Any]:
    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            answer = function(*arguments, **keywords)
        except Exception as error:
            if not isinstance(error, TypeError):  # That is a wrong call, on any machine.
                _mark(f"{module}.{name}")
            raise
        if module in ANSWERS_DIFFER and (sandbox := active()) and not sandbox.is_closed:
            _mark(f"{module}.{name}")
        return answer

    return call


def _mark(name: str) -> None:
    """Libraries ask these questions for their own needs, so only the user's count."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename.startswith(DAGCHECK):
        frame = frame.f_back
    if (sandbox := active()) and frame and frame.f_code.co_filename in sandbox.user_code:
        sandbox.mark(UnknownKind.UNMODELLED, name)
