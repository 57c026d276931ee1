"""Whether one of the world's rules applies to a request."""

import json
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import unquote

from dagcheck.fakes.http.messages import Request
from dagcheck.model.world import HttpRule


def matches(rule: HttpRule, request: Request) -> bool:
    return (
        (rule.method or request.method).upper() == request.method
        and _url_matches(rule.url, request)
        and all(_has_parameter(request, name, value) for name, value in rule.query.items())
        and (rule.body is None or _body_matches(rule.body, request))
    )


def _fits(text: str, glob: str) -> bool:
    """Only `*` is special: `?` and brackets are everyday characters in URLs and JSON."""
    return fnmatchcase(text, glob.replace("[", "[[]").replace("?", "[?]"))


def _url_matches(glob: str, request: Request) -> bool:
    """A rule that names no query holds for any. Clients add the slash after a bare host."""
    spellings = (request.url, request.address, unquote(request.url), unquote(request.address))
    bare_host = request.address.count("/") == 3 and _fits(request.address, f"{glob}/")
    return bare_host or any(_fits(url, glob) for url in spellings)


def _has_parameter(request: Request, name: str, glob: str) -> bool:
    return any(key == name and _fits(value, glob) for key, value in request.query)


def _body_matches(expected: Any, request: Request) -> bool:
    text = request.body.decode(errors="replace")
    if isinstance(expected, str):
        return _fits(text, expected)
    if request.form and isinstance(expected, dict):
        return all((name, str(value)) in request.form for name, value in expected.items())
    try:
        return _contains(json.loads(text), expected)
    except ValueError:
        return False


def _contains(actual: Any, expected: Any) -> bool:
    if isinstance(actual, dict) and isinstance(expected, dict):
        return all(key in actual and _contains(actual[key], value) for key, value in expected.items())
    return bool(actual == expected)
