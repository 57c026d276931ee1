"""Google's exceptions. The fakes raise the library's own if it is installed, and these if not."""

from functools import cache
from http import HTTPStatus
from importlib import import_module
from types import ModuleType
from typing import Any

# Each exception's base, and the HTTP status that it stands for.
FAMILY = {
    "GoogleAPICallError": ("GoogleAPIError", None),
    "RetryError": ("GoogleAPIError", None),
    "ClientError": ("GoogleAPICallError", None),
    "ServerError": ("GoogleAPICallError", None),
    "BadRequest": ("ClientError", HTTPStatus.BAD_REQUEST),
    "Conflict": ("ClientError", HTTPStatus.CONFLICT),
    "Forbidden": ("ClientError", HTTPStatus.FORBIDDEN),
    "NotFound": ("ClientError", HTTPStatus.NOT_FOUND),
    "PreconditionFailed": ("ClientError", HTTPStatus.PRECONDITION_FAILED),
    "AlreadyExists": ("Conflict", HTTPStatus.CONFLICT),
    "InvalidArgument": ("BadRequest", HTTPStatus.BAD_REQUEST),
    "PermissionDenied": ("Forbidden", HTTPStatus.FORBIDDEN),
}


def google_error(name: str, message: str) -> Exception:
    error: Exception = getattr(import_module("google.api_core.exceptions"), name)(message)
    return error


class GoogleAPIError(Exception):
    code: HTTPStatus | None = None

    def __init__(self, message: object = "", errors: Any = (), *_: object, **details: object) -> None:
        super().__init__(message)
        self.message, self.errors = message, list(errors or ())
        vars(self).update({"details": [], "reason": None, "response": None, **details})

    def __str__(self) -> str:
        return f"{self.code} {self.message}" if self.code else str(self.message)


@cache
def _exception_class(name: str) -> type[Exception]:
    """Give the class of that name. An unknown name gets a new class, so that code can catch it."""
    if not name[0].isupper():
        raise AttributeError(name)
    if name == "GoogleAPIError":
        return GoogleAPIError
    if name == "GoogleCloudError":
        return _exception_class("GoogleAPICallError")
    base, code = FAMILY.get(name, ("GoogleAPICallError", None))
    return type(name, (_exception_class(base),), {"code": code, "__module__": "google.api_core.exceptions"})


def fill_exceptions(module: ModuleType) -> None:
    vars(module)["__getattr__"] = _exception_class
