"""The environment variables and the working folder that user code sees.

Asking for a variable that the world lacks marks an unknown.
"""

import os
import sys
import time
from types import CodeType, FrameType
from typing import Any

from dagcheck.model.setup import Setup
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.model.world import World
from dagcheck.sandbox import active
from dagcheck.unknowns.placeholder import UnknownText
from dagcheck.unknowns.recovery import fills_blanks

Variables = dict[bytes, bytes]

# These ask on behalf of their caller, as `expandvars` and `Template.substitute` do.
GO_BETWEENS = (__name__, "os", "posixpath", "string")

_only_in_python: set[bytes] = set()
_at_start: Variables = {}


class _Environ(os._Environ):  # type: ignore[type-arg]
    def __getitem__(self, name: str) -> Any:
        try:
            return super().__getitem__(name)
        except KeyError:
            if unknown := _missing(name):
                return UnknownText(unknown)
            raise

    def __contains__(self, name: Any) -> bool:
        return self.get(name) is not None

    def get(self, key: str, default: Any = None) -> Any:
        try:
            return super().__getitem__(key)
        except KeyError:
            unknown = _missing(key)
            return UnknownText(unknown) if unknown and not default and fills_blanks() else default


def _missing(name: str) -> Unknown | None:
    """Libraries ask for many optional variables, so only the user's own questions count."""
    sandbox = active()
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_globals.get("__name__") in GO_BETWEENS:
        frame = frame.f_back
    if sandbox is None or frame is None or sandbox.is_complete("env"):
        return None
    if frame.f_code.co_filename in sandbox.user_code and _may_ask_for(frame.f_code, name):
        return sandbox.mark(UnknownKind.ENV, name, f"env: {{{name}: ...}}")
    return None


def _may_ask_for(code: CodeType, name: str) -> bool:
    """A compiled library has no frame of its own, so its questions seem to come from its caller."""
    return name in code.co_consts or any(
        "env" in each.lower() or each == "expandvars" for each in (*code.co_names, *code.co_varnames)
    )


def install(setup: Setup) -> None:
    os.environ.__class__ = _Environ
    in_a_home = os.path.basename(setup.dag_folder) == "dags"
    os.environ["AIRFLOW_HOME"] = os.path.dirname(setup.dag_folder) if in_a_home else setup.root
    os.environ.update(setup.host_env)


def saved() -> Variables:
    """A copy of the present variables. They stay encoded, since this runs for each attempt of a task."""
    return _present().copy()


def add_variables_of(world: World) -> None:
    become(_present() | {os.fsencode(name): os.fsencode(value) for name, value in world.env.items()})


def note_the_start() -> None:
    _at_start.update(_present())


def start_over(world: World) -> None:
    """Take away the variables that user code has set."""
    become(_at_start)
    add_variables_of(world)


def add_for_python(variables: dict[str, str]) -> None:
    """Add variables to `os.environ` alone. No process can be started that would inherit them."""
    present = _present()
    for name, value in variables.items():
        present[key := name.encode()] = value.encode(errors="surrogateescape")
        _only_in_python.add(key)


def become(wanted: Variables) -> None:
    """Make the environment hold exactly these variables."""
    present = _present()
    if present == wanted:
        return
    changes_zone = present.get(b"TZ") != wanted.get(b"TZ")
    for name in present.keys() - wanted.keys():
        if name not in _only_in_python:
            os.unsetenv(name)
        del present[name]
    for name, value in wanted.items() if present != wanted else ():
        if present.get(name) != value:
            os.putenv(name, value)
            present[name] = value
    if changes_zone:
        time.tzset()


def return_to(folder: str) -> None:
    """Make it the working folder again. The one that user code has left behind may be gone."""
    try:
        is_there = os.getcwd() == folder
    except FileNotFoundError:
        is_there = False
    if not is_there:
        os.chdir(folder)


def _present() -> Variables:
    stored: Variables = vars(os.environ)["_data"]
    return stored
