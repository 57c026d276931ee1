"""Tells whether the user's code asked for a file or a process, or a library did so for its own needs."""

import sys
from opcode import opname
from types import FrameType

from dagcheck.sandbox import Sandbox

INTERCEPTING = (__name__, "dagcheck.fakes.files.", "dagcheck.fakes.refusal", "dagcheck.worker.")
# These play Airflow's part, or call a task's code, which may itself be a library's function.
ACTING_FOR_THE_USER = (
    "dagcheck.fakes.",
    "dagcheck.providers.",
    "dagcheck.sandbox",
    "dagcheck.standin.mail.",
    "dagcheck.standin.operators.",
    "dagcheck.standin.runtime.",
    "dagcheck.standin.storage.",
    "dagcheck.unknowns.",
)
# These packages look for files of their own, and work without them.
USE_THEIR_OWN_FILES = frozenset(
    {"dagcheck", "importlib", "_frozen_importlib", "_frozen_importlib_external"}
    | {"coverage", "pdb", "tempfile"}
    | {"gettext", "inspect", "linecache", "mimetypes", "netrc", "platform", "sysconfig", "uuid"}
    | {"dateutil", "pendulum", "pytz", "zoneinfo"}
)
# These functions and packages test a path, and work whether it exists or not.
ACCEPT_EITHER_ANSWER = frozenset(
    {"makedirs", "mkdir", "touch", "realpath", "resolve", "get_netrc_auth"}
    | {"copy", "copy2", "copyfile", "move", "make_archive", "extractall", "extract"}
    | {"botocore", "google", "matplotlib", "load_dotenv", "find_dotenv"}
)
TESTING_A_RESULT = ("POP_JUMP", "TO_BOOL", "UNARY_NOT")


def is_user(sandbox: Sandbox, *, only_testing: bool = False) -> bool:
    """Whether the user's code is the caller. `only_testing` is for calls such as `exists`."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename not in sandbox.user_code:
        module = frame.f_globals.get("__name__") or ""
        if not module.startswith(INTERCEPTING):
            if module.startswith(ACTING_FOR_THE_USER):
                return True
            package = module.partition(".")[0]
            if package in USE_THEIR_OWN_FILES:
                return False
            if only_testing and ACCEPT_EITHER_ANSWER & {package, frame.f_code.co_name}:
                return package == "dotenv" and _needs_its_dotenv(sandbox, frame)
        frame = frame.f_back
    return True


def _needs_its_dotenv(sandbox: Sandbox, frame: FrameType) -> bool:
    """Most code only adds a `.env` file to the environment, whose variables are unknowns of their own."""
    while frame.f_back and frame.f_code.co_filename not in sandbox.user_code:
        if frame.f_code.co_name == "dotenv_values" or frame.f_locals.get("raise_error_if_not_found"):
            return True
        frame = frame.f_back
    operations = (opname[code] for code in frame.f_code.co_code[frame.f_lasti + 2 :: 2])
    later = (name for name in operations if name not in ("CACHE", "CALL", "EXTENDED_ARG"))
    return next(later, "").startswith(TESTING_A_RESULT)


def is_making_folders() -> bool:
    """Whether this is `Path.mkdir(parents=True)`, which learns from the error that it must make a parent."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(INTERCEPTING):
        frame = frame.f_back
    return frame.f_code.co_name == "mkdir" and bool(frame.f_locals.get("parents"))
