"""The exceptions of the DB-API. Every faked driver shares them, under psycopg's names."""

from functools import cache

from dagcheck.fakes.partial import PartialFake
from dagcheck.fakes.sql.error_text import abridged


class Diagnostics(PartialFake):
    stands_for = "diag"

    def __init__(self, sqlstate: str | None, message: str) -> None:
        self.sqlstate, self._message = sqlstate, message

    @property
    def message_primary(self) -> str:
        return abridged(self._message)


class Warning(Exception):
    pass


class Error(Exception):
    pgcode: str | None = None
    sqlstate: str | None = None

    def __str__(self) -> str:
        text = super().__str__()
        return abridged(text) if self.sqlstate else text

    @property
    def pgerror(self) -> str:
        return abridged(f"ERROR:  {self}")

    @property
    def diag(self) -> Diagnostics:
        return Diagnostics(self.sqlstate, str(self))


class InterfaceError(Error):
    pass


class DatabaseError(Error):
    pass


class DataError(DatabaseError):
    pass


class OperationalError(DatabaseError):
    pass


class IntegrityError(DatabaseError):
    pass


class InternalError(DatabaseError):
    pass


class ProgrammingError(DatabaseError):
    pass


class NotSupportedError(DatabaseError):
    pass


STANDARD: list[type[Exception]] = [Warning, Error, *Error.__subclasses__(), *DatabaseError.__subclasses__()]
# By the first two characters of the SQLSTATE.
CLASSES: dict[str, type[DatabaseError]] = {
    "0A": NotSupportedError,
    "21": ProgrammingError,
    "22": DataError,
    "23": IntegrityError,
    "25": InternalError,
    "2B": InternalError,
    "3F": ProgrammingError,
    "42": ProgrammingError,
    "P0": InternalError,
}
CONDITIONS = {
    "0A000": "FeatureNotSupported",
    "21000": "CardinalityViolation",
    "22001": "StringDataRightTruncation",
    "22003": "NumericValueOutOfRange",
    "22007": "InvalidDatetimeFormat",
    "22008": "DatetimeFieldOverflow",
    "22012": "DivisionByZero",
    "22P02": "InvalidTextRepresentation",
    "22P04": "BadCopyFileFormat",
    "23502": "NotNullViolation",
    "23503": "ForeignKeyViolation",
    "23505": "UniqueViolation",
    "23514": "CheckViolation",
    "25001": "ActiveSqlTransaction",
    "25P02": "InFailedSqlTransaction",
    "2BP01": "DependentObjectsStillExist",
    "3F000": "InvalidSchemaName",
    "42601": "SyntaxError",
    "42701": "DuplicateColumn",
    "42702": "AmbiguousColumn",
    "42703": "UndefinedColumn",
    "42704": "UndefinedObject",
    "42710": "DuplicateObject",
    "42803": "GroupingError",
    "42804": "DatatypeMismatch",
    "42809": "WrongObjectType",
    "42883": "UndefinedFunction",
    "428C9": "GeneratedAlways",
    "42P01": "UndefinedTable",
    "42P06": "DuplicateSchema",
    "42P07": "DuplicateTable",
    "42P10": "InvalidColumnReference",
    "42P16": "InvalidTableDefinition",
    "P0001": "RaiseException",
}


@cache
def lookup(sqlstate: str) -> type[DatabaseError]:
    base = CLASSES.get(sqlstate[:2], OperationalError)
    attributes = {"pgcode": sqlstate, "sqlstate": sqlstate, "__module__": "psycopg2.errors"}
    return type(CONDITIONS.get(sqlstate, base.__name__), (base,), attributes)


@cache
def named(name: str) -> type[Exception]:
    """Give the class of that name. An unknown name gets a new class, so that code can catch it."""
    by_name: dict[str, type[Exception]] = {error.__name__: error for error in STANDARD}
    by_name |= {condition: lookup(sqlstate) for sqlstate, condition in CONDITIONS.items()}
    return by_name.get(name) or type(name, (OperationalError,), {})
