"""Recognises an installed library that fails because an optional dependency is missing.

Libraries never get placeholders, so `pandas.read_excel` raises here unless openpyxl is installed. That
says nothing about the DAG: the deployment may well have the package.
"""

import sys
from collections.abc import Iterator
from opcode import opname
from types import TracebackType

from dagcheck.model.unknown import Unknown, UnknownKind, missing_package
from dagcheck.sandbox import current

NOT_LIBRARIES = sys.stdlib_module_names | {"dagcheck", "airflow"}


def missing_optional_part(error: BaseException) -> Unknown | None:
    """Find the package whose absence made a library raise this error, or an error that led to it."""
    for each in _chain(error):
        if isinstance(each, ImportError) and (library := _library_that_raised(each)):
            if each.name is None:
                remedy = f"the optional package that {library} asks for: install it, or set `python`"
                return Unknown(UnknownKind.PACKAGE, f"an optional part of {library}", remedy)
            if each.name.partition(".")[0] not in sys.modules:
                return missing_package(each.name)
    return None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _library_that_raised(error: ImportError) -> str | None:
    """Name the library that raised the error, or give None for the user's own `import` or `raise`."""
    library, entry = None, error.__traceback__
    while entry:
        package = str(entry.tb_frame.f_globals.get("__name__")).partition(".")[0]
        if entry.tb_frame.f_code.co_filename in current().user_code:
            # Compiled code has no frame, so the error seems to come from the user's call.
            library = "a compiled library" if entry.tb_next is None and _is_call(entry) else None
        elif package not in NOT_LIBRARIES:
            library = package
        entry = entry.tb_next
    return library


def _is_call(entry: TracebackType) -> bool:
    return "CALL" in opname[entry.tb_frame.f_code.co_code[entry.tb_lasti]]
