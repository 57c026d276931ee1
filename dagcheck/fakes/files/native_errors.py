"""An I/O error from C code proves nothing about the DAG: that code saw the guard, not the overlay."""

from __future__ import annotations

import dis
import re
from traceback import walk_tb

from msgspec.structs import replace

from dagcheck.fakes.files.native import mark_outdated_reads
from dagcheck.fakes.refusal import STUB_THE_TASK, Refused
from dagcheck.model.location import Location
from dagcheck.model.regex import regex
from dagcheck.model.unknown import Attempted, UnknownKind
from dagcheck.sandbox import current

IO_ERROR_TEXT = regex(
    "(?P<file>no such file|no files found|unable to open|not authorized|authorization denied"
    "|cannot open file|read-only file system)"
    "|permission denied|operation not permitted"
    "|could not translate host name|name resolution|name or service not known"
    "|failed to (?:download|install local) extension",
    re.IGNORECASE,
)
RAISE = dis.opmap["RAISE_VARARGS"]


def excuse_native_error(error: BaseException) -> None:
    """Mark the load or attempt if `error`, or one that led to it, is such an error."""
    mark_outdated_reads()
    seen: list[BaseException] = []
    cause: BaseException | None = error
    while cause and cause not in seen:
        if isinstance(cause, Refused) and not _has_refusal():  # A library asked while it was imported.
            _mark("what a library does as it is imported", error)
        if _is_from_native_code(cause) and (found := IO_ERROR_TEXT.search(str(cause))):
            name = f"native I/O ({type(cause).__name__}: {found[0]})"
            _mark(name, error, None if found["file"] else Attempted.NETWORK)
            return
        seen.append(cause)
        cause = cause.__cause__ or cause.__context__


def _mark(name: str, error: BaseException, attempted: Attempted | None = None) -> None:
    """The user's code has ended by now, so the unknown's place is taken from the traceback."""
    sandbox = current()
    places = (Location(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__))
    own = [place for place in places if place.file in sandbox.user_code]
    unknown = sandbox.mark(UnknownKind.REFUSED, name, STUB_THE_TASK, attempted)
    sandbox.journal.unknowns[unknown.kind, name] = replace(unknown, location=own[-1] if own else None)


def _has_refusal() -> bool:
    return any(kind is UnknownKind.REFUSED for kind, _ in current().journal.unknowns)


def _is_from_native_code(error: BaseException) -> bool:
    """Python code raises with a `raise` statement. An error from C surfaces at a call."""
    at = error.__traceback__
    while at and at.tb_next:
        at = at.tb_next
    if at is None or isinstance(error, Refused):
        return False
    code = at.tb_frame.f_code
    return code.co_filename.endswith((".pyx", ".pxi")) or code.co_code[at.tb_lasti] != RAISE
