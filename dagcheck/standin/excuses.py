"""Recognises errors that the dry run's environment causes, and not the DAG."""

import ast
from traceback import walk_tb
from types import FunctionType, MethodType

from dagcheck.fakes.files import excuse_native_error
from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import current
from dagcheck.source.module import Source
from dagcheck.source.syntax import statements_at, walk
from dagcheck.standin.importing.optional_parts import missing_optional_part
from dagcheck.standin.libraries import excuse_other_release
from dagcheck.standin.loading.interpreter import other_python_behind
from dagcheck.unknowns.nodes import children_of
from dagcheck.unknowns.placeholder import EXTENDED_BY, handed_to_library, named_by, unknown_of, used
from dagcheck.unknowns.tracer import is_tracing

VALUE_ERRORS = (AssertionError, AttributeError, LookupError, TypeError, ValueError)
NAMES_OF_LOCATIONS = frozenset({"__file__", "getcwd", "cwd"})


def excuse(error: BaseException) -> None:
    """Mark the load or attempt if `error` is such an error."""
    excuse_native_error(error)
    if gap := missing_optional_part(error) or other_python_behind(error):
        current().mark(gap.kind, gap.name, gap.remedy)
    if isinstance(error, AttributeError):
        owner = getattr(error.obj, "__self_class__", None) if type(error.obj) is super else error.obj
        holder = owner if isinstance(owner, type | FunctionType | MethodType) else type(owner)
        if extended_by := getattr(holder, EXTENDED_BY, None):
            used(extended_by())
    names = _names_in_failing_statement(error)
    # An unknown that a library or the statement held may be the cause. In a search, the tracer decides.
    held = filter(None, map(unknown_of, names.values())) if isinstance(error, VALUE_ERRORS) else ()
    for unknown in named_by(error) + ([] if is_tracing() else [*handed_to_library(error), *held]):
        used(unknown)
    _excuse_surroundings(error, names)
    excuse_other_release(error)


def _excuse_surroundings(error: BaseException, names: dict[str, object]) -> None:
    """The deployment has other environment variables, another folder for the project, and a running clock."""
    sandbox = current()
    if type(error) is KeyError and error.args and not sandbox.is_complete("env"):
        has_copy = any(type(value) is dict and "AIRFLOW_HOME" in value for value in names.values())
        if ("environ" in names or has_copy) and (key := str(error.args[0])).isupper():
            sandbox.mark(UnknownKind.ENV, key, f"env: {{{key}: ...}}")
    elif type(error) in (AssertionError, IndexError, ValueError) and not NAMES_OF_LOCATIONS.isdisjoint(names):
        sandbox.mark(UnknownKind.UNMODELLED, "the project's folder in the deployment")
    elif type(error) is ZeroDivisionError and "float" in str(error) and sandbox.clock.looks:
        sandbox.mark(UnknownKind.UNMODELLED, "the time that the code takes")  # such as in rows per second


def _names_in_failing_statement(error: BaseException) -> dict[str, object]:
    """Give the words of the user's innermost statement, each with its value if it is a variable."""
    user_code = current().user_code
    entries = [each for each in walk_tb(error.__traceback__) if each[0].f_code.co_filename in user_code]
    if not entries:
        return {}
    frame, line = entries[-1]
    statements = statements_at(Source.of(frame.f_code.co_filename).tree, line)
    parts = (part for each in statements[-1:] for part in children_of(each))
    nodes = [
        node for part in parts if not isinstance(part, ast.stmt | ast.ExceptHandler) for node in walk(part)
    ]
    variables = frame.f_globals | dict(frame.f_locals)
    attributes = dict.fromkeys(node.attr for node in nodes if isinstance(node, ast.Attribute))
    return attributes | {node.id: variables.get(node.id) for node in nodes if isinstance(node, ast.Name)}
