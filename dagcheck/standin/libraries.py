"""Recognises errors that may arise only because a library's release here is not the project's."""

import sys
from collections.abc import Iterator
from functools import cache
from types import ModuleType

from dagcheck.model.regex import regex
from dagcheck.model.spelling import nearest
from dagcheck.model.unknown import UnknownKind, missing_package
from dagcheck.model.versions import ByVersion
from dagcheck.sandbox import current
from dagcheck.source.module import Source
from dagcheck.unknowns.errors import message_of, modules_passed, user_frames
from dagcheck.unknowns.placeholder import used

UNEXPECTED_KEYWORD = regex(r"(\w+)[\w.]*\(\) got an unexpected keyword argument")
ALIKE = 0.8
# Their releases have dropped much that DAGs use.
OFTEN_BREAKING = ("httpx", "numpy", "pandas", "pydantic", "sqlalchemy")
# These match errors that the present major release raises, and that the one before did not.
NEWLY_REFUSED = {
    "sqlalchemy": regex(r"should be explicitly declared as text\(|Not an executable object"),
    "yaml": regex(r"required positional argument: 'Loader'"),
}
# They add methods and accessors to data frames.
EXTENDING_PANDAS = ("hvplot", "janitor", "pandarallel", "pandas_ta", "swifter", "tqdm", "ydata_profiling")
# These major releases came out after that Airflow.
TOO_NEW: ByVersion[dict[str, str]] = ByVersion({"1.10": {"pandas": "3"}, "3.2": {}})


def excuse_other_release(error: BaseException) -> None:
    """Mark the load or attempt if the project's release may have what the installed one lacks."""
    if isinstance(error, AttributeError) and _may_lack("pandas", error):
        sources = [Source.of(place.file) for place in user_frames(error)]
        for name in EXTENDING_PANDAS:
            if not isinstance(sys.modules.get(name), ModuleType) and any(each.uses(name) for each in sources):
                used(missing_package(name))
    for library, installed, pinned in _releases():
        if pinned and _may_lack(library, error):
            remedy = f"{library} {pinned} in place of {installed}, or `python` set to the project's own"
            current().mark(UnknownKind.PACKAGE, library, remedy)


def release_in_doubt(error: BaseException) -> str | None:
    """Name the library whose release decides whether the error is raised."""
    is_of_sqlalchemy = type(error).__module__.startswith("sqlalchemy.")
    if not (is_of_sqlalchemy or isinstance(error, AttributeError | ImportError | TypeError | ValueError)):
        return None
    raiser = next(reversed(modules_passed(error.__traceback__)), "").partition(".")[0]
    for library, installed, pinned in _releases():
        is_other = pinned or TOO_NEW[current().airflow].get(library) == installed.partition(".")[0]
        is_refused = is_other and raiser == library and not isinstance(error, AttributeError)
        if is_refused or _may_lack(library, error):
            return f"the release of {library}, which is {installed} here and may be another in production"
    return None


def _releases() -> Iterator[tuple[str, str, str | None]]:
    """Give each library in use that is not pinned to the installed major release, with both releases."""
    pins = current().setup.library_pins
    for library in dict.fromkeys((*pins, *OFTEN_BREAKING)):
        installed = _release_of(module) if isinstance(module := sys.modules.get(library), ModuleType) else ""
        if installed and installed.partition(".")[0] != pins.get(library):
            yield library, installed, pins.get(library)


@cache
def _release_of(module: ModuleType) -> str:
    """Some libraries read their metadata from the disk each time."""
    return str(getattr(module, "__version__", ""))


def _may_lack(library: str, error: BaseException) -> bool:
    """Whether the error may say that the library lacks a name or an argument, or has become stricter."""
    if library in NEWLY_REFUSED and NEWLY_REFUSED[library].search(message_of(error)):
        return True
    if isinstance(error, AttributeError) and error.name is None:  # The library has raised it by hand.
        owner = next(reversed(modules_passed(error.__traceback__)), "")
    elif isinstance(error, AttributeError):
        owner = error.obj.__name__ if type(error.obj) is ModuleType else type(error.obj).__module__
        return owner.partition(".")[0] == library and not _is_misspelt(error.name or "", dir(error.obj))
    elif isinstance(error, ImportError):
        owner = error.name or ""
    else:
        found = UNEXPECTED_KEYWORD.match(str(error)) if type(error) is TypeError else None
        return found is not None and _defines(library, found[1])
    return owner.partition(".")[0] == library


def _defines(library: str, name: str) -> bool:
    modules = (module for path, module in list(sys.modules.items()) if path.partition(".")[0] == library)
    return any(name in vars(module) for module in modules if module)


def _is_misspelt(name: str, known: list[str]) -> bool:
    """A removed name is rarely one typo away from one that remains, except as `int` is from `int8`."""
    return any(name not in other and other not in name for other in nearest(name, known, ALIKE))
