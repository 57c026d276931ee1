"""What happens when code asks for something that a dry run never does."""

import errno
from typing import NoReturn

from dagcheck.fakes import caller
from dagcheck.model.unknown import Attempted, UnknownKind
from dagcheck.sandbox import active

STUB_THE_TASK = "tasks: {TASK_ID: {returns: ...}}"


class Refused(PermissionError):
    """An `OSError`, so that libraries clean up and fall back as they would under any sandbox."""


def refuse(action: str, remedy: str = STUB_THE_TASK, attempted: Attempted | None = None) -> NoReturn:
    sandbox = active()
    if sandbox and caller.is_user(sandbox):
        sandbox.mark(UnknownKind.REFUSED, action, remedy, attempted)
        sandbox.journal.has_tested_unknown = True  # The code may catch the refusal, and go on.
    raise Refused(errno.EPERM, f"a dry run does not {action}")
