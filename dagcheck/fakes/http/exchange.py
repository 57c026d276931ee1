"""Answers one request: finds the world's rule for it, waits, and records the effect."""

from __future__ import annotations

import errno
import json
import mimetypes
import os
from collections import Counter

from msgspec import UNSET

from dagcheck.fakes.content import described
from dagcheck.fakes.files import source_path
from dagcheck.fakes.http.credentials import secrets_in_response, secrets_of
from dagcheck.fakes.http.matching import matches
from dagcheck.fakes.http.messages import Request, Response
from dagcheck.fakes.refusal import refuse
from dagcheck.model.plain import plain
from dagcheck.model.unknown import UnknownKind
from dagcheck.model.world import HttpRule
from dagcheck.sandbox import Sandbox, active

LONGEST_WAIT = 24 * 3600  # how long a client without a time-out waits for a server that never answers
ROUTINE_HEADERS = {"accept", "accept-encoding", "connection", "content-length", "host", "user-agent"}
TEXT_FORMATS = (".csv", ".tsv", ".txt", ".xml", ".html", ".yaml", ".yml")


class Exchange:
    """Creating an exchange sends the request, and raises `ConnectionRefusedError` if nothing takes it."""

    def __init__(self, request: Request) -> None:
        self._sandbox = sandbox = active() or refuse(f"request {request.address}")
        self._request = request
        rule = _take_rule(sandbox, request)
        _record(sandbox, request, rule)
        if rule is None:
            if not sandbox.is_complete("http"):
                body = "text" if request.address.endswith(TEXT_FORMATS) else "json"
                remedy = f'http: [{{url: "{request.address}", {body}: ...}}]'
                sandbox.mark(UnknownKind.HTTP, f"{request.method} {request.address}", remedy)
                sandbox.journal.has_tested_unknown = True  # The code may catch the refusal, and go on.
            raise ConnectionRefusedError(errno.ECONNREFUSED, "no `http` rule of the world matches")
        if rule.error == "connection":
            sandbox.clock.sleep(rule.delay)
            raise ConnectionRefusedError(errno.ECONNREFUSED, "Connection refused")
        self._rule = rule
        self._details = sandbox.journal.effects[-1].details

    def response(self, timeout: float | None) -> Response:
        """Wait on the run's clock, and raise `TimeoutError` if the client gives up first."""
        limit = LONGEST_WAIT if timeout is None else timeout
        if self._rule.error == "timeout" or self._rule.delay > limit:
            self._details.update(status=None, error="timeout")
            self._sandbox.clock.sleep(limit)
            raise TimeoutError("timed out")
        self._sandbox.clock.sleep(self._rule.delay)
        content_type, body = _content(self._rule)
        self._sandbox.secrets.update(secrets_in_response(body))
        given = {name.title(): value for name, value in self._rule.headers.items()}
        headers = {"Content-Type": content_type, "Content-Length": str(len(body)), **given}
        bodiless = self._request.method == "HEAD" or self._rule.status in (204, 304)
        return Response(self._rule.status, headers, b"" if bodiless else body)


def _uses(sandbox: Sandbox) -> Counter[int]:
    return Counter()


def _take_rule(sandbox: Sandbox, request: Request) -> HttpRule | None:
    uses, now = sandbox.service(_uses), sandbox.elapsed
    for place, rule in enumerate(sandbox.world.http):
        in_force = now >= rule.after and (rule.until is None or now < rule.until)
        if in_force and uses[place] != rule.times and matches(rule, request):
            uses[place] += 1
            return rule
    return None


def _content(rule: HttpRule) -> tuple[str, bytes]:
    if rule.json is not UNSET:
        return "application/json", json.dumps(plain(rule.json)).encode()
    if rule.source:
        with open(source_path(rule.source), "rb") as file:
            kind = mimetypes.types_map.get(os.path.splitext(rule.source)[1], "application/octet-stream")
            return f"{kind}; charset=utf-8" if kind.startswith("text/") else kind, file.read()
    return "text/plain; charset=utf-8", rule.text.encode()


def _record(sandbox: Sandbox, request: Request, rule: HttpRule | None) -> None:
    sandbox.secrets.update(secrets_of(request))
    error = rule.error if rule else "unmatched"
    sandbox.record(
        "http",
        f"{request.method} {request.url}",
        method=request.method,
        url=request.url,
        query=dict(request.query),
        headers={name: value for name, value in request.headers.items() if name not in ROUTINE_HEADERS},
        **(described(request.body) if request.body else {}),
        status=rule.status if rule and not error else None,
        error=error,
    )
