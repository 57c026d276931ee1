"""Turns an exception into a `Failure`, which says where it lies in the user's code."""

import linecache
import os

from dagcheck.fakes.files import overlay
from dagcheck.model.location import Location
from dagcheck.model.run import Failure
from dagcheck.sandbox import current
from dagcheck.standin.libraries import release_in_doubt
from dagcheck.templates import problem_of
from dagcheck.unknowns.blame import Blame
from dagcheck.unknowns.errors import message_of, user_frames

MAX_FRAMES = 20
CERTAIN = Blame()


def failure_of(error: BaseException, fallback: Location, blame: Blame = CERTAIN) -> Failure:
    labels = vars(error)
    frames = user_frames(error)
    problem, place = problem_of(error), labels.get("dagcheck_location")
    if problem and place:  # a template may have been found under `/opt/airflow`
        place = Location(overlay().tree.canonical(place.file), place.line)
    return Failure(
        type=type(error).__name__,
        message=problem.message if problem and problem.cause else message_of(error),
        location=place or _own_file(error) or (frames[-1] if frames else fallback),
        traceback=_traceback(frames),
        cause=labels.get("dagcheck_cause"),
        hint=labels.get("dagcheck_hint"),
        subject=labels.get("dagcheck_subject"),
        excused_by=list(blame.excused_by),
        condition=blame.condition or (None if blame.excused_by else release_in_doubt(error)),
    )


def _own_file(error: BaseException) -> Location | None:
    if isinstance(error, SyntaxError) and error.filename and error.filename in current().user_code:
        return Location(error.filename, error.lineno or 1)
    return None


def _traceback(frames: list[Location]) -> str:
    return "\n".join(current().once_in_job(_quoted, frame) for frame in frames[-MAX_FRAMES:])


def _quoted(frame: Location) -> str:
    linecache.checkcache(frame.file)
    source = linecache.getline(frame.file, frame.line).strip()
    return f"{os.path.relpath(frame.file, current().setup.root)}:{frame.line}: {source}"
